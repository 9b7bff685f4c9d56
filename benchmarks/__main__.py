"""python -m benchmarks [FOLDER]: prints the comparison as Markdown tables."""

import tempfile
import warnings
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

import treegen
from benchmarks.run import Run
from benchmarks.sources import Pool, written

# Each is a module with compare(run).
PARTS = ["code", "stated", "builds", "calls", "reading", "windows", "forests"]
ON_REQUEST = ["ablation", "events"]
Part = StrEnum("Part", PARTS + ON_REQUEST)


def main(
    folder: Annotated[
        Path | None,
        typer.Argument(exists=True, file_okay=False, help="CSV files, in place of a pool."),
    ] = None,
    pool: Annotated[
        Pool | None, typer.Option(help="By default held-out; for ablation tuning.")
    ] = None,
    only: Annotated[list[Part] | None, typer.Option(help="Just this part. Repeatable.")] = None,
    plots: Annotated[Path | None, typer.Option(help="Draw pictures into this folder.")] = None,
    rows: Annotated[int, typer.Option(min=1000, help="Of the large table.")] = 1_000_000,
    smoke: Annotated[bool, typer.Option("--smoke", help="Only show that all of it runs.")] = False,
) -> None:
    """Compare treegen with scikit-learn plus emlearn, m2cgen or micromlgen, and with YDF."""
    for kind in (treegen.Attention, treegen.Note):  # about the tables, and no part of the figures
        warnings.simplefilter("ignore", kind)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        is_tuning = smoke or not set(only or ()).isdisjoint(ON_REQUEST)
        pool = pool or (Pool.TUNING if is_tuning else Pool.HELD_OUT)
        packaged = written(pool, scratch / "tables")
        tables = sorted(folder.resolve().glob("*.csv") if folder else packaged)
        if smoke:
            tables, rows = [min(tables, key=lambda path: path.stat().st_size)], 3000
        for part in only or PARTS:
            import_module(f"benchmarks.{part}").compare(Run(tables, rows, smoke, plots, scratch))


if __name__ == "__main__":
    typer.run(main)
