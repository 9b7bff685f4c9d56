"""--trees against scikit-learn's random forest, compiled by emlearn: accuracy, flash and time."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold, cross_val_score

from benchmarks import tables
from benchmarks.chips import M0, Program, cost
from benchmarks.contenders import OURS, Tuned, emlearn_header, rows_on_chip, treegen_entry
from benchmarks.report import print_table
from benchmarks.run import Run
from benchmarks.timing import HEADS, TREEGEN, medians, process, race
from treegen.errors import CheckFailed

_PEER = "emlearn's forest"
_BUDGETS = (128, 512, 2048, 8192, 32768)
_TABLES = 4  # with most rows outside the commonest class, on which one split says most
_SHAPES = [(trees, leaves) for trees in (1, 3, 10, 30) for leaves in (2, 5, 16, 64, 200)]
_PEER_BUILD = """
import sys, emlearn, pandas
from sklearn.ensemble import RandomForestClassifier
frame = pandas.read_csv(sys.argv[1], engine="pyarrow")
labels = frame.pop("label")
for name in frame.select_dtypes(exclude="number"):
    frame[name] = frame[name].astype("category").cat.codes
forest = RandomForestClassifier(100, n_jobs=-1).fit(frame, labels)
emlearn.convert(forest, method="inline", dtype="float").save(file="forest.h", name="forest")
"""


def compare(run: Run) -> None:
    paths = sorted(run.tables, key=_rows_to_find, reverse=True)[:_TABLES]
    budgets = _BUDGETS[1:2] if run.smoke else _BUDGETS
    records = pd.DataFrame(each for path in paths for each in _measured(path, budgets, run.smoke))
    print_table(
        f"Forests on a {M0}: the best that fits each budget",
        ["table", "budget", "generator", "accuracy", "flash", "instructions"],
        (
            [
                r.table,
                f"{r.budget:,}",
                r.generator,
                f"{r.accuracy:.2%}",
                f"{r.flash:,}",
                f"{r.time:.0f}",
            ]
            for r in records.sort_values(["table", "budget"], kind="stable").itertuples()
        ),
    )
    if run.plots:
        _draw(records).savefig(run.plots / "forests.png", dpi=110, metadata={"Software": None})
    print_table("From a CSV file to a forest's header, in seconds", HEADS, _races(run))


def _rows_to_find(path: Path) -> int:
    return next(tables.splits(path)).train["label"].value_counts().iloc[1:].sum()


def _measured(path: Path, budgets: tuple[int, ...], smoke: bool) -> Iterator[dict[str, object]]:
    split = next(tables.splits(path))
    peers = list(_peers(split, _SHAPES[5:6] if smoke else _SHAPES))
    for budget in budgets:
        keys = {"table": path.stem, "budget": budget}
        with contextlib.suppress(CheckFailed):  # nothing fits
            _, accuracy, program = treegen_entry(split, trees=200, mcu=M0, max_flash=budget)
            if size := cost(program, M0):
                yield keys | {"generator": OURS, "accuracy": accuracy, **size._asdict()}
        if fitting := [each for each in peers if each["flash"] <= budget]:
            yield keys | max(fitting, key=lambda each: each["validated"])


def _peers(split: tables.Split, shapes: list[tuple[int, int]]) -> Iterator[dict[str, Any]]:
    """A forest of each shape, on the encoding that suits scikit-learn's tree best."""
    coded, labels = Tuned(split), split.train["label"]
    rows, width = coded.test[: rows_on_chip(coded.test.shape[1])], coded.test.shape[1]
    inputs = [", ".join(f"{cell:.17g}" for cell in row) for row in rows]
    for trees, leaves in shapes:
        forest = RandomForestClassifier(
            trees,
            max_leaf_nodes=leaves,
            max_features=0.4 if trees > 1 else None,
            bootstrap=trees > 1,
            random_state=0,
        )
        scores = cross_val_score(forest, coded.train, labels, cv=KFold(3), scoring=_accuracy)
        forest.fit(coded.train, labels)
        program = Program(
            emlearn_header(forest, coded.element),
            f"struct {{ {coded.element} x[{width}]; }}",
            f"return m_predict(in->x, {width});",
            inputs,
            _votes(forest, rows).tolist(),
        )
        if size := cost(program, M0):
            accuracy = _accuracy(forest, coded.test, split.test["label"])
            yield {
                "generator": _PEER,
                "accuracy": accuracy,
                "validated": scores.mean(),
                **size._asdict(),
            }


def _votes(forest: Any, rows: Any) -> Any:
    """emlearn's code counts the trees' votes, where scikit-learn would average their shares."""
    votes = np.array([tree.predict(rows) for tree in forest.estimators_], int)
    return np.eye(forest.n_classes_)[votes].sum(0).argmax(1)


def _accuracy(forest: Any, rows: Any, labels: Any) -> float:
    return float((forest.classes_[_votes(forest, rows)] == labels).mean())


def _races(run: Run) -> Iterator[list[str]]:
    rows = run.rows // 10
    paths = [run.scratch / f"forest{size}.csv" for size in (rows, run.rows)]
    for path, size in zip(paths, (rows, run.rows), strict=True):
        tables.large(size).to_csv(path, index=False)
    ours, larger = (process(*TREEGEN, "build", p, "--trees=100", "--no-pictures") for p in paths)
    theirs = process(sys.executable, "-c", _PEER_BUILD, paths[0])
    first = race(f"{rows:,} rows, 100 trees", "scikit-learn, emlearn", ours, theirs, run)
    yield first
    (seconds,) = medians([larger], run)
    ratio = f"{seconds / float(first[2]):.2f}"
    yield [f"{run.rows:,} rows, 100 trees", "itself on a tenth", f"{seconds:.2f}", first[2], ratio]


def _draw(records: pd.DataFrame) -> Figure:
    names = records["table"].unique()
    figure = Figure(figsize=(2.6 * len(names) + 0.5, 3.4), layout="constrained")
    for at, table in enumerate(names, 1):
        axes = figure.add_subplot(1, len(names), at, title=table, xscale="log")
        for marker, name in (("o", OURS), ("s", _PEER)):
            own = records[(records["table"] == table) & (records["generator"] == name)]
            axes.plot(own["budget"], 100 * own["accuracy"], marker=marker, label=name)
        axes.set_xticks(_BUDGETS, [f"{b // 1024}K" if b > 1023 else str(b) for b in _BUDGETS])
        axes.minorticks_off()
    figure.supxlabel("flash allowed on a Cortex-M0+, in bytes")
    figure.supylabel("accuracy on held-out rows, in %")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure
