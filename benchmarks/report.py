"""Figures as Markdown."""

from collections.abc import Iterable


def print_table(title: str, heads: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Each row is printed as soon as it is measured."""
    names = list(heads)
    print(f"\n### {title}\n\n| {' | '.join(names)} |\n|---|{'--:|' * (len(names) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
