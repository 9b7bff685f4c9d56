"""python -m benchmarks [FOLDER]: prints the comparison as Markdown tables."""

import tempfile
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import code, sources, speed, tables


class Part(StrEnum):
    CODE = "code"
    BUILDS = "builds"
    CALLS = "calls"


def main(
    folder: Annotated[
        Path | None,
        typer.Argument(
            exists=True, file_okay=False, help="CSV files; by default, packaged tables."
        ),
    ] = None,
    only: Annotated[list[Part] | None, typer.Option(help="Just this part. Repeatable.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw accuracy against flash here.")] = None,
    rows: Annotated[int, typer.Option(min=1000, help="Of the large table.")] = 1_000_000,
) -> None:
    """Compare treegen with scikit-learn plus emlearn, m2cgen or micromlgen, and with YDF."""
    parts = only or list(Part)
    with tempfile.TemporaryDirectory() as scratch:
        packaged = sources.written(sources.Pool.HELD_OUT, Path(scratch))
        paths = sorted(folder.glob("*.csv") if folder else packaged)
        if Part.CODE in parts:
            code.compare(paths, plot)
        if Part.BUILDS in parts:
            speed.builds(paths if folder else [tables.MUSHROOMS], rows)
    if Part.CALLS in parts:
        speed.calls(rows)


typer.run(main)
