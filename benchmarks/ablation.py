"""Turns each mechanism of the learner off, and shows what it buys. Run it on the tuning pool."""

import contextlib
import difflib
import math
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice, pairwise
from unittest import mock

import numpy as np
import pandas as pd

import treegen
from benchmarks import tables
from benchmarks.report import print_table
from benchmarks.run import Run
from treegen.codegen.size import measure
from treegen.learn.job import Job
from treegen.learn.tree.pruning import Tuning
from treegen.library.tables import Frame
from treegen.model.options import Options
from treegen.pipeline.training import without_validation

Switch = dict[str, object]  # names below treegen.learn.tree, and what stands in for them
Work = Callable[[tables.Split], list[float]]
_SPLITS = 3  # of a small table

LEARNING: dict[str, Switch] = {
    "lookahead": {"search.look_ahead": lambda *_: None},
    "leaving out splits far behind": {"graph._FAR_BEHIND": math.inf},
    "preferring the test of highest gain": {"graph._RUNNER_UP_SIZE": 0},
    "validating alpha": {"pruning._validated": lambda *_: Tuning()},
    "further rounds on a small table": {"pruning._MOST_ROUNDS": 1},
    "the mean of alphas, for the best": {"pruning._TEMPERATURE": 1e-6},
    "the prior on alpha": {"pruning._PRIOR": 0},
    "the one-standard-error rule": {"pruning._SIZE_ERRORS": 0, "pruning._SIZE_SHARE": 0},
    "the sizes of tests": {"objective.Objective.size": lambda *_: 1.0},
}
DEPTH_3: dict[str, Switch] = {
    "the wide search": {"search.look_widely": lambda *_: False},
    "mistakes as the last test's criterion": {"graph.Graph.is_last": lambda *_: False},
}
REBUILDING: dict[str, Switch] = {
    "the penalty for a change": {"rebuild._PENALTY": 0, "rebuild._LEAST_PENALTY": 0},
    "its fading": {"rebuild._FADING_ADDED": 0, "rebuild._FADING_LOST": 0},
    "its fading over several rebuilds": {"rebuild._share_kept": lambda _: 0},
    "pruning less readily than growing": {"rebuild._ADDED_MISTAKE": 1},
    "the test of a moved threshold": {"replay._MOVE_ERRORS": 0},
}


def compare(run: Run) -> None:
    splits = [(p.stem, s) for p in run.tables for s in islice(tables.splits(p), _SPLITS)]
    firsts = list(dict(reversed(splits)).items())
    costs = ["M0+ flash", "CPU time"]
    _report("Learning", LEARNING, _learned, splits, costs)
    _report("Under --max-depth 3", DEPTH_3, partial(_learned, max_depth=3), splits, costs)
    _report(
        "Five rebuilds, as the rows triple",
        REBUILDING,
        _rebuilt,
        firsts,
        ["changed lines", "leaves lost"],
    )


def _report(
    title: str,
    switches: dict[str, Switch],
    work: Work,
    splits: list[tuple[str, tables.Split]],
    costs: list[str],
) -> None:
    names, each = zip(*splits, strict=True)

    def by_table(mechanism: str) -> pd.DataFrame:
        with ProcessPoolExecutor() as pool:
            figures = pool.map(partial(_without, mechanism, work), each)
            return pd.DataFrame(figures, names).groupby(level=0).mean()

    def rows() -> Iterator[list[str]]:
        whole = by_table("")
        for mechanism in switches:
            figures = by_table(mechanism)
            ratios = np.exp(np.log(figures / whole).mean())[1:]
            points = 100 * (figures[0] - whole[0]).mean()
            yield [mechanism, f"{points:+.2f}", *(f"{ratio:.2f}" for ratio in ratios)]

    print_table(title, ["without", "accuracy, in points", *costs], rows())


@contextlib.contextmanager
def turned_off(mechanism: str) -> Iterator[None]:
    with contextlib.ExitStack() as patches:
        for name, stand_in in (LEARNING | DEPTH_3 | REBUILDING).get(mechanism, {}).items():
            patches.enter_context(mock.patch(f"treegen.learn.tree.{name}", stand_in))
        yield


def _without(mechanism: str, work: Work, split: tables.Split) -> list[float]:
    with turned_off(mechanism), warnings.catch_warnings(action="ignore"):
        return work(split)


def _learned(split: tables.Split, max_depth: int | None = None) -> list[float]:
    """Without the stated accuracy, whose folds would take most of the time."""
    options, start = Options(label="label", max_depth=max_depth), time.process_time()
    table = Frame(split.train).for_training(options, None)
    tree = treegen.Classifier(without_validation(table, Job("model", options)).model)
    seconds = time.process_time() - start
    flash = measure(tree.model, "cortex-m0plus").flash
    return [tree.evaluate(split.test).accuracy, max(flash, 1), seconds]


def _rebuilt(split: tables.Split) -> list[float]:
    """The leaves that are lost count as a factor: 1 if the tree never shrinks."""
    tree, headers, leaves = None, [], []
    for share in np.geomspace(1 / 3, 1, 6):
        rows = split.train[: round(share * len(split.train))]
        tree = treegen.train(rows, "label", previous=tree, accept=True)
        headers.append(tree.emit().splitlines())
        leaves.append(len(tree.model.leaves))
    changes = (line for pair in pairwise(headers) for line in difflib.unified_diff(*pair, n=0))
    lines = 1 + sum(line[0] in "+-" for line in changes)
    lost = math.prod(max(before / after, 1) for before, after in pairwise(leaves))
    return [tree.evaluate(split.test).accuracy, lines, lost]
