"""`treegen diff`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from treegen.cli import options as shared
from treegen.cli.options import given, taking
from treegen.cli.terminal import progress, say, say_json, styled
from treegen.errors import InputError
from treegen.model.options import READING
from treegen.text import counted

if TYPE_CHECKING:
    from treegen.review.diff import Difference

_MOST_RULES = 100


@taking(READING)
def diff(
    old: Annotated[
        str,
        typer.Argument(
            metavar="OLD", help="A model, or REVISION:PATH. Alone, it is compared with HEAD."
        ),
    ],
    new: Annotated[
        str | None, typer.Argument(metavar="NEW", help="A model, or REVISION:PATH.")
    ] = None,
    data: Annotated[
        list[Path] | None,
        typer.Option("--data", metavar="DATA", help="Count the rows changed, fixed and broken."),
    ] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Report as a pull request's comment.")
    ] = False,
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help="Exit 1 if any answer differs.")
    ] = False,
    everything: Annotated[
        bool, typer.Option("--all", help=f"List past the first {_MOST_RULES} changes.")
    ] = False,
    json: shared.Json = False,
    **reading: Any,
) -> None:
    """Say exactly what changed in meaning between two models."""
    from treegen.review import report
    from treegen.review.diff import compare
    from treegen.review.revisions import load_committed, load_either

    if markdown and json:
        raise InputError("--markdown and --json exclude each other.")
    first = load_either(old)
    before, after = (load_committed(Path(old)), first) if new is None else (first, load_either(new))
    difference = compare(before, after)
    if data:
        from treegen.data.matching import read_for
        from treegen.review.effect import add_effects

        reading = given(**reading)
        with progress(["counting the rows"]):
            add_effects(difference, read_for(after, data, reading, labelled=True))
    if json:
        say_json(difference.as_json())
    elif markdown:
        typer.echo(report.markdown(difference), nl=False)
    else:
        say(_lines(difference, None if everything else _MOST_RULES))
    if exit_code and difference.changes:
        raise typer.Exit(1)


def _lines(difference: "Difference", most: int | None) -> Iterator[str]:
    from treegen.review.report import effect_words, verdict, worded

    if difference.interface:
        yield styled("Interface:", bold=True)
        yield from (f"  {styled(change, 'yellow')}" for change in difference.interface)
        yield ""
    yield styled(verdict(difference), bold=True)
    if difference.effect:
        yield f"Of {counted(difference.rows, 'row')}, {effect_words(difference.effect)}."
    for change in islice(difference.changes, most):
        when, old, new, example, effect = worded(difference, change)
        yield f"  {when}: {styled(old, 'red')} -> {styled(new, 'green')}"
        rows = f"{effect_words(effect)}; " if effect else ""
        yield styled(f"      {rows}for example {example}", dim=True)
    if most is not None and len(difference.changes) > most:
        yield f"{len(difference.changes) - most:,} more not shown; --all lists them."
