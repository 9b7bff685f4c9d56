"""Events in simulated streams, against a random forest on sliding windows."""

import json
import math
import subprocess

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.ensemble import RandomForestClassifier

from benchmarks.report import print_table
from benchmarks.run import Run
from benchmarks.streams import AXES, BACKGROUND, KINDS, simulated
from benchmarks.timing import TREEGEN, medians, process
from benchmarks.windows import window_features
from treegen.windows.events.matching import Timeline, counts_of
from treegen.windows.events.stream import Stream, events_in

_SEED = 1_000  # the constants were chosen on streams of other seeds
_FOREST = ("--trees", 200, "--mcu", "cortex-m0plus", "--max-flash", 4096)
_RATE = 100  # Hz, for the timings


def compare(run: Run) -> None:
    heads = ["stream", "one tree", "stated", "trees in 4 KB", "stated", "state", "random forest"]
    kinds = ["few gestures"] if run.smoke else list(KINDS)
    print_table("F1 on the streams of other people", heads, (_row(name, run) for name in kinds))
    hours = [0.2] if run.smoke else [1, 10]
    print_table(
        "Building one tree, in seconds", ["hours", "seconds"], (_timed(n, run) for n in hours)
    )


def _row(name: str, run: Run) -> list[object]:
    window, frame = KINDS[name].window, simulated(KINDS[name], _SEED)
    folder = run.scratch / name
    folder.mkdir()
    for is_test, part in frame.groupby("test"):
        path = folder / ("test.csv" if is_test else "train.csv")
        part[[*AXES, "group", "class"]].to_csv(path, index=False)
    cells: list[object] = [name]
    for options in (("--mcu", "cortex-m0plus"),) * 2 if run.smoke else ((), _FOREST):
        words = ("build", "train.csv", "--test", "test.csv", "--group", "group", "--reset")
        words += ("--window", window, "--background", BACKGROUND, "--no-pictures", "--json")
        command = map(str, (*TREEGEN, *words, *options))
        built = json.loads(subprocess.check_output(list(command), cwd=folder))
        cells += (f"{100 * built[key]['events']['f1']:.1f}" for key in ("test", "validation"))
    return [*cells, built["size"]["state"], f"{100 * _peer(frame, window):.1f}"]


def _timed(hours: float, run: Run) -> list[object]:
    kind, path, samples = KINDS["rare bangs"], run.scratch / "long.csv", int(hours * 3600 * _RATE)
    # Sixteen people have this many events each, and a tenth more leaves room for chance.
    events = math.ceil(1.1 * samples / (16 * kind.gap * kind.window))
    frame = simulated(kind._replace(events=events), _SEED).iloc[:samples]
    frame[[*AXES, "group", "class"]].to_csv(path, index=False)
    words = (
        "--window",
        kind.window,
        "--background",
        BACKGROUND,
        "--group",
        "group",
        "--no-pictures",
    )
    (seconds,) = medians([process(*TREEGEN, "build", path, *words)], run)
    return [hours, f"{seconds:.1f}"]


def _peer(frame: pd.DataFrame, window: int) -> float:
    """A forest of 2,000 tests. It answers at a peak of its probability, and then pauses.

    Its threshold is the best one for the test streams, which favours it.
    """
    classes, names = frame["class"].factorize()
    background, recordings = names.get_loc(BACKGROUND), frame["recording"].to_numpy()
    is_test, readings = frame["test"].to_numpy(), frame[AXES].to_numpy(float)

    def windows(is_wanted: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray]:
        starts = np.arange(0, len(frame) - window + 1, stride)
        starts = starts[is_wanted[starts] & (recordings[starts] == recordings[starts + window - 1])]
        cells = sliding_window_view(readings, window, axis=0)[starts].swapaxes(1, 2)
        sixths = np.array_split(cells, 6, axis=1)
        parts = [measure(part, axis=1) for part in sixths for measure in (np.mean, np.std)]
        return starts, np.hstack([window_features(cells), *parts])

    # It learns from the same kind of windows as treegen: -1 is background, and -2 is left out.
    starts, matrix = windows(~is_test, window // 12)
    labels = np.full(len(starts), -1)
    for first, last, label in zip(*events_in(recordings, classes, background), strict=True):
        distances = abs(starts + window / 2 - (first + last) / 2)
        labels[(distances < window / 2 + (last - first) / 4) & (labels == -1)] = -2
        labels[distances <= window / 4 + max(last - first - window, 0) / 2] = label
    forest = RandomForestClassifier(20, max_leaf_nodes=101, random_state=0)
    forest.fit(matrix[labels != -2], labels[labels != -2])
    starts, matrix = windows(is_test, window // 4)
    chances = forest.predict_proba(matrix)[:, 1:]

    rows = np.flatnonzero(frame["test"])  # the test people come first
    stream = Stream(rows, rows, recordings[rows], classes[rows])
    timeline = Timeline.of(stream, starts + window - 1, background, window)
    best, events = chances.max(1), forest.classes_[1:][chances.argmax(1)]

    def f1(threshold: float) -> float:
        answers, silent_until = np.full(len(best), background), -1
        for at in np.flatnonzero(best[:-1] >= threshold):
            if at > silent_until and best[at] >= best[at + 1]:
                answers[at + 1] = events[at]
            if answers[at + 1] != background or at <= silent_until:
                silent_until = at + 2
        return counts_of([timeline.matches(answers)], None).f1

    return max(map(f1, np.arange(0.2, 0.95, 0.05)))
