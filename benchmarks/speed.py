"""Whole builds and single calls, timed in turns with what they replace."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import m2cgen
import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

import treegen
from benchmarks import tables
from benchmarks.report import print_table

Job = Callable[[], object]
_TREEGEN = (sys.executable, "-m", "treegen")
_PIPELINE = (sys.executable, "-P", Path(__file__).with_name("pipeline.py"))
_HEADS = ["job", "against", "treegen", "peer", "ratio"]
_ENOUGH = 20  # seconds, after which no further round starts


def builds(paths: list[Path], rows: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        large = Path(scratch, f"{rows:,} rows.csv")
        tables.large(rows).to_csv(large, index=False)
        races = (row for path in (*paths, large) for row in _build_races(path.resolve()))
        print_table("From a CSV file to a header, in seconds", _HEADS, races)


def calls(rows: int) -> None:
    print_table("Commands and calls, in seconds", _HEADS, _call_races(rows))


def _build_races(path: Path) -> Iterator[list[str]]:
    label = treegen.train(path, max_depth=0).label
    ours = _process(*_TREEGEN, "build", path, "--no-pictures", "--max-depth=10")
    for name, peer in (("scikit-learn, emlearn", "sklearn"), ("YDF", "ydf")):
        yield _race(
            f"{path.stem}, depth 10", name, ours, _process(*_PIPELINE, peer, path, label, 10)
        )
    yield _race(
        f"{path.stem}, defaults",
        "scikit-learn, plot_tree, emlearn",
        _process(*_TREEGEN, "build", path),
        _process(*_PIPELINE, "sklearn-picture", path, label),
    )


def _call_races(rows: int) -> Iterator[list[str]]:
    model, pandas = tables.MUSHROOMS.with_suffix(".tree.json"), "import pandas"
    for words in (
        ["--help"],
        ["show", model],
        ["diff", model, model],
        ["emit", model, "--no-pictures"],
    ):
        ours, theirs = _process(*_TREEGEN, *words), _process(sys.executable, "-c", pandas)
        yield _race(f"`treegen {words[0]}`", f"`{pandas}`", ours, theirs)
    frame = tables.large(rows)
    cells, sample = frame.drop(columns="label"), frame[:100_000]
    words = list(cells.select_dtypes(exclude="number"))
    encoder = make_column_transformer((OrdinalEncoder(), words), remainder="passthrough")
    tree = DecisionTreeClassifier(criterion="entropy", max_depth=10)
    peer = make_pipeline(encoder, tree).fit(cells[: len(sample)], sample["label"])
    trained = treegen.train(sample, max_depth=10)
    yield _race(
        f"`predict` on {rows:,} rows",
        "scikit-learn, with its encoding",
        lambda: trained.predict(cells),
        lambda: peer.predict(cells),
    )
    predict = _defined(trained.emit("python"), "predict")
    score = _defined(m2cgen.export_to_python(tree), "score")
    mappings = cells[: len(sample)].to_dict("records")
    lists = np.asarray(encoder.transform(cells[: len(sample)])).tolist()
    yield _race(
        f"generated Python, {len(sample):,} rows",
        "m2cgen, on rows encoded beforehand",
        lambda: [predict(row) for row in mappings],
        lambda: [(shares := score(row)).index(max(shares)) for row in lists],
    )
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, f"{half}.json") for half in range(2)]
        for half, file in enumerate(files):
            treegen.train(sample[half::2], no_prune=True, max_leaves=1000).save(file)
        (seconds,) = _medians(_process(*_TREEGEN, "diff", *files))
    yield ["`treegen diff`, two unrelated trees of 1,000 leaves", "-", f"{seconds:.2f}", "-", "-"]


def _defined(source: str, name: str) -> Any:
    names: dict[str, Any] = {}
    exec(source, names)
    return names[name]


def _process(*words: object) -> Job:
    """Each run is in an empty folder, with bytecode cached as on a user's machine."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}

    def job() -> None:
        with tempfile.TemporaryDirectory() as folder:
            command = list(map(str, words))
            subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)

    return job


def _race(job: str, against: str, ours: Job, theirs: Job) -> list[str]:
    mine, peers = _medians(ours, theirs)
    return [job, against, f"{mine:.2f}", f"{peers:.2f}", f"{mine / peers:.2f}"]


def _medians(*jobs: Job) -> list[float]:
    rounds: list[list[float]] = []
    while len(rounds) < 7 and sum(map(sum, rounds)) < _ENOUGH:
        rounds.append([])
        for job in jobs:
            start = time.perf_counter()
            job()
            rounds[-1].append(time.perf_counter() - start)
    return [statistics.median(times) for times in zip(*rounds, strict=True)]
