"""`treegen diff`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from treegen.cli import options as shared
from treegen.cli.options import given, taking
from treegen.cli.terminal import note, progress, say, say_json, styled, table
from treegen.errors import InputError
from treegen.model.options import READING_AND_RATE, check_chip
lazy from treegen.codegen.size import measure
lazy from treegen.data.matching import read_for
lazy from treegen.pipeline.up_to_date import is_whole_training
lazy from treegen.review.diff.difference import Difference, compare
lazy from treegen.review.diff.gate import not_worse
lazy from treegen.review.diff.report import Report, as_markdown, report
lazy from treegen.review.diff.revisions import load_pair
lazy from treegen.review.diff.trained_on import trained_on

_MOST_LINES = 100


@taking(READING_AND_RATE)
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
        typer.Option(
            "--data",
            metavar="DATA",
            callback=shared.with_globs,
            help="Score both models, and count changed rows.",
        ),
    ] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Report as a pull request's comment.")
    ] = False,
    exit_code: Annotated[
        bool,
        typer.Option("--exit-code", help="Exit 1 unless the code is proven to return the same."),
    ] = False,
    is_gated: Annotated[
        bool,
        typer.Option(
            "--not-worse", help="Exit 1 if the new model does worse on --data than chance explains."
        ),
    ] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="List every edit and every region.")
    ] = False,
    mcu: Annotated[
        str | None,
        typer.Option(metavar="CHIP", help="Compare flash on this chip; by default the model's."),
    ] = None,
    compiler: shared.Compiler = None,
    json: shared.Json = False,
    **reading: Any,
) -> None:
    """Say exactly what changed in meaning between two models."""
    if markdown and json:
        raise InputError("--markdown and --json exclude each other.")
    if is_gated and not data:
        raise InputError("--not-worse needs --data, with labelled rows that trained neither model.")
    before, after = load_pair(old, new)
    with progress(["comparing"]):
        rows = trained = verdict = None
        if data:
            rows = read_for(after, data, given(**reading), labelled=True)
            trained = trained_on(after, rows)
            if after.window and not after.training.sketch and is_whole_training(after, rows):
                trained = True
            if is_gated:
                verdict = not_worse(before, after, rows, trained)
        difference = compare(before, after, rows)
        if difference.replay:
            difference.replay.trained = trained
        notes = [*(rows.notes if rows else ()), *_measure(difference, mcu, compiler)]
    for text in notes:
        note(text)
    if json:
        say_json(difference.as_json() | ({"not_worse": verdict.as_json()} if verdict else {}))
    elif markdown:
        typer.echo(as_markdown(difference), nl=False)
        if verdict:
            typer.echo(f"\n**{verdict.words}**")
    else:
        say(_lines(report(difference, None if everything else _MOST_LINES)))
        if verdict:
            say(["", styled(verdict.words, bold=True)])
    if (exit_code and not difference.equivalent) or (verdict and not verdict.ok):
        raise typer.Exit(1)


def _measure(difference: Difference, asked: str | None, compiler: str | None) -> list[str]:
    """Adds each model's flash to the difference, and returns any notes.

    A missing compiler is an error only if the user asked for the chip.
    """
    old, new = difference.old, difference.new
    named = new.options.mcu or (old.options.mcu if old else None)
    if (chip := asked or (named if difference.replay else None)) is None:
        return []
    check_chip(chip)
    try:
        was, now = (measure(each, chip, compiler).flash if each else None for each in (old, new))
    except InputError as error:
        if asked:
            raise
        return [f"flash is not compared: {error}"]
    difference.chip, difference.flash = chip, (was, now)
    return []


def _lines(found: Report) -> Iterator[str]:
    for title, items, hidden in found.sections:
        yield styled(f"{title}:" if items else f"{title}.", bold=True)
        yield from (f"  {item}" for item in items)
        if hidden:
            yield f"  {hidden:,} more not shown; --all lists them."
        yield ""
    if found.figures:
        yield from (*table(found.figures), *found.caveats, "")
    yield styled(found.conclusion, bold=True)
    if found.effect:
        yield found.effect
    for when, old, new, example, _, effect in found.regions:
        yield f"  {when}: {styled(old, 'red')} -> {styled(new, 'green')}"
        yield styled(f"      {effect + '; ' if effect else ''}for example {example}", dim=True)
    if found.omitted:
        yield f"{found.omitted}; --all lists them."
