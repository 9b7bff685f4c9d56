"""Quick commands and single calls, timed in turns with what they replace."""

import sys
from collections.abc import Iterator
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
from benchmarks.run import Run
from benchmarks.timing import HEADS, TREEGEN, medians, process, race


def compare(run: Run) -> None:
    print_table("Commands and calls, in seconds", HEADS, _races(run))


def _races(run: Run) -> Iterator[list[str]]:
    model, pandas = tables.MUSHROOMS.with_suffix(".tree.json"), "import pandas"
    for words in (
        ["--help"],
        ["show", model],
        ["diff", model, model],
        ["emit", model, "--no-pictures"],
    ):
        ours, theirs = process(*TREEGEN, *words), process(sys.executable, "-c", pandas)
        yield race(f"`treegen {words[0]}`", f"`{pandas}`", ours, theirs, run)
    frame = tables.large(run.rows)
    cells, sample = frame.drop(columns="label"), frame[:100_000]
    words = list(cells.select_dtypes(exclude="number"))
    encoder = make_column_transformer((OrdinalEncoder(), words), remainder="passthrough")
    tree = DecisionTreeClassifier(criterion="entropy", max_depth=10)
    peer = make_pipeline(encoder, tree).fit(cells[: len(sample)], sample["label"])
    trained = treegen.train(sample, max_depth=10)
    yield race(
        f"`predict` on {run.rows:,} rows",
        "scikit-learn, with its encoding",
        lambda: trained.predict(cells),
        lambda: peer.predict(cells),
        run,
    )
    predict = _defined(trained.emit("python"), "predict")
    score = _defined(m2cgen.export_to_python(tree), "score")
    mappings = cells[: len(sample)].to_dict("records")
    lists = np.asarray(encoder.transform(cells[: len(sample)])).tolist()
    yield race(
        f"generated Python, {len(sample):,} rows",
        "m2cgen, on rows encoded beforehand",
        lambda: [predict(row) for row in mappings],
        lambda: [(shares := score(row)).index(max(shares)) for row in lists],
        run,
    )
    files = [run.scratch / f"{half}.json" for half in range(2)]
    for half, file in enumerate(files):
        treegen.train(sample[half::2], no_prune=True, max_leaves=1000).save(file)
    (seconds,) = medians([process(*TREEGEN, "diff", *files)], run)
    yield ["`treegen diff`, two unrelated trees of 1,000 leaves", "-", f"{seconds:.2f}", "-", "-"]


def _defined(source: str, name: str) -> Any:
    names: dict[str, Any] = {}
    exec(source, names)
    return names[name]
