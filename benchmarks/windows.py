"""From raw samples to a header, against NumPy features, scikit-learn and emlearn.

Run as `windows.py FILE [tuned]`, this file is the peer, so it imports no more than that needs.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
lazy import emlearn
lazy from sklearn.model_selection import GridSearchCV, GroupKFold
lazy from sklearn.tree import DecisionTreeClassifier

lazy from benchmarks.report import print_table
lazy from benchmarks.run import Run
lazy from benchmarks.timing import HEADS, TREEGEN, process, race

WINDOW, _TAKE, _CLASSES = 128, 2_000, 6


def simulated_log(path: Path, samples: int) -> Path:
    """Three axes of six kinds of motion, which differ in pace and size, and overlap."""
    dice, takes = np.random.default_rng(0), max(samples // _TAKE, 2 * _CLASSES)
    kinds, size = np.arange(takes) % _CLASSES, (takes, 1, 3)
    pace = (0.1 * 1.5 ** (kinds % 3) * dice.lognormal(0, 0.1, takes))[:, None, None]
    reach = (100 * 1.8 ** (kinds // 3))[:, None, None] * dice.lognormal(0, 0.2, size)
    waves = np.sin(pace * np.arange(_TAKE)[:, None] + dice.uniform(0, 6.3, size))
    cells = reach * waves + dice.normal([0, 0, 1000], 100, size) + dice.normal(0, 40, waves.shape)
    frame = pd.DataFrame(cells.reshape(-1, 3).round().astype(int), columns=["ax", "ay", "az"])
    frame["class"] = np.repeat([f"kind{kind}" for kind in kinds], _TAKE)
    frame.to_csv(path, index=False)
    return path


def compare(run: Run) -> None:
    log = simulated_log(run.scratch / "log.csv", run.rows)
    tenth = simulated_log(run.scratch / "tenth.csv", run.rows // 10)

    def ours(path: Path):
        return process(*TREEGEN, "build", path, "--window", WINDOW, "--no-pictures")

    job, peer = f"{run.rows:,} samples", "NumPy, scikit-learn and emlearn"
    pairs = {
        f"{peer}, one untuned tree": process(sys.executable, __file__, log),
        f"{peer}, pruning validated": process(sys.executable, __file__, log, "tuned"),
        "treegen on a tenth of them": ours(tenth),
    }
    rows = (race(job, against, ours(log), theirs, run) for against, theirs in pairs.items())
    print_table("From raw samples to a header, in seconds", HEADS, rows)


def window_features(cells: np.ndarray) -> np.ndarray:
    """By window: the usual statistics of each axis and the magnitude, and of their differences."""
    columns = []
    for series in (cells, np.diff(cells, axis=1)):
        series = np.dstack([series, np.linalg.norm(series, axis=2)])
        quartiles = np.quantile(series, [0, 0.25, 0.5, 0.75, 1], axis=1)
        rms = np.sqrt((series**2).mean(1))
        columns += [*quartiles, quartiles[3] - quartiles[1], series.mean(1), series.std(1), rms]
    return np.hstack(columns)


def _peer(path: str, is_tuned: bool) -> None:
    """Windows overlap by half, as is usual."""
    frame = pd.read_csv(path, engine="pyarrow")
    labels = frame.pop("class").factorize()[0]
    takes = np.append(0, np.diff(labels) != 0).cumsum()
    starts = np.arange(0, len(frame) - WINDOW + 1, WINDOW // 2)
    starts = starts[takes[starts] == takes[starts + WINDOW - 1]]
    matrix = window_features(frame.to_numpy(float)[starts[:, None] + np.arange(WINDOW)])
    tree = DecisionTreeClassifier(criterion="entropy", random_state=0)
    if is_tuned:
        search = GridSearchCV(tree, {"ccp_alpha": [0.01, 0.003, 0.001]}, cv=GroupKFold(3))
        tree = search.fit(matrix, labels[starts], groups=takes[starts]).best_estimator_
    else:
        tree.fit(matrix, labels[starts])
    emlearn.convert(tree, method="inline", dtype="float").save(file="tree.h", name="tree")


if __name__ == "__main__":
    _peer(sys.argv[1], is_tuned=len(sys.argv) > 2)
