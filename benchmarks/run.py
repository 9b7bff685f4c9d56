"""What each part of the benchmarks is given."""

from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    tables: list[Path]  # CSV files
    rows: int  # of the large table
    smoke: bool  # only show that it runs
    plots: Path | None  # a folder for pictures
    scratch: Path
