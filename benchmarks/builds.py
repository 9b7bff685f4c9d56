"""Whole builds, from CSV files to a header, timed in turns with what they replace."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import tables, yggdrasil
from benchmarks.report import print_table
from benchmarks.run import Run
from benchmarks.timing import HEADS, TREEGEN, process, race

_PIPELINE = (sys.executable, "-P", Path(__file__).with_name("pipeline.py"))
_CAPTURES, _ROWS_EACH = 5000, 100


def compare(run: Run) -> None:
    yggdrasil.install()
    print_table("From CSV files to a header, in seconds", HEADS, _races(run))


def _races(run: Run) -> Iterator[list[str]]:
    if not run.smoke:
        yield from _table_races("mushrooms", tables.MUSHROOMS, "class", run)
    for rows in [run.rows] if run.smoke else [2000, run.rows]:
        path = run.scratch / f"noisy{rows}.csv"
        tables.large(rows).to_csv(path, index=False)
        yield from _table_races(f"{rows:,} noisy rows", path, "label", run)
    yield _folder_race(40 if run.smoke else _CAPTURES, run)


def _table_races(name: str, path: Path, label: str, run: Run) -> Iterator[list[str]]:
    ours = process(*TREEGEN, "build", path, "--no-pictures", "--max-depth=10")
    peers = {"scikit-learn, emlearn": _PIPELINE, "YDF": (*yggdrasil.COMMAND, "build")}
    for against, command in peers.items():
        theirs = process(*command, path, label, 10)
        yield race(f"{name}, depth 10", against, ours, theirs, run)
    yield race(
        f"{name}, defaults",
        "scikit-learn, plot_tree, emlearn",
        process(*TREEGEN, "build", path),
        process(*_PIPELINE, path, label),
        run,
    )


def _folder_race(files: int, run: Run) -> list[str]:
    frame, folder, joined = (
        tables.captures(files, _ROWS_EACH),
        run.scratch / "logs",
        run.scratch / "logs.csv",
    )
    frame.to_csv(joined, index=False)
    for (label, take), rows in frame.groupby(["label", "take"]):
        (folder / label).mkdir(parents=True, exist_ok=True)
        rows.drop(columns=["label", "take"]).to_csv(folder / label / f"{take}.csv", index=False)
    build = (*TREEGEN, "build", "--no-pictures", "--max-depth=10")
    return race(
        f"{files:,} captures of {_ROWS_EACH} rows, depth 10",
        "treegen on the same rows in one file",
        process(*build, folder, "--label-from-folder"),
        process(*build, joined, "--group=take"),
        run,
    )
