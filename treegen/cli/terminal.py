"""Results to standard output; notes, progress and errors to standard error."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence

import typer


def say(lines: Iterable[str]) -> None:
    typer.echo("\n".join(lines))


def say_json(document: object) -> None:
    typer.echo(json.dumps(document, indent=2))


def note(text: str) -> None:
    typer.echo(f"{styled('note:', 'yellow')} {text}", err=True)


def complain(kind: str, text: str) -> None:
    typer.echo(f"{styled(kind + ':', 'red', bold=True)} {text}", err=True)


def styled(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """typer takes the colour out again where the output is no terminal."""
    if os.environ.get("NO_COLOR"):
        return text
    return typer.style(text, fg=colour, bold=bold or None, dim=dim or None)


def _width(text: str) -> int:
    return len(text) + sum(
        unicodedata.east_asian_width(each) in "WF" for each in text if each > "~"
    )


def table(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Aligned columns under a bold first row: so many to the left, and the rest to the right."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = (" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        cells = (
            c + gap if at < left else gap + c
            for at, (c, gap) in enumerate(zip(row, gaps, strict=True))
        )
        lines.append("  ".join(cells).rstrip())
    return [styled(lines[0], bold=True), *lines[1:]]


@contextlib.contextmanager
def progress(stages: Sequence[str], wanted: bool = True) -> Iterator[Callable[[str], None]]:
    """A bar through the stages on a terminal, and nothing in a log. It starts at the first."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), TimeElapsedColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(stages[0], total=len(stages) if stages[1:] else None)
        yield lambda stage: bar.update(task, description=stage, completed=stages.index(stage))
