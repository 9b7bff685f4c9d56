"""Streams of samples that test a window's generated code, at its extremes and its thresholds.

Samples cannot be computed back from features, so windows are found by search. Random signals reach
the rules' answers. Bisecting between two signals with different answers then gives a pair of
windows so close that the smallest error in the code would change an answer.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.codegen.verify.probes import Probe, holdable
from treegen.model.decide import decide, ends
from treegen.model.float_keys import float_keys
from treegen.model.keys import MISSING, PRESENT, float_value
from treegen.model.model import Model
from treegen.model.windows.window import Window
from treegen.windows.inputs import decided, windows_of

_SEARCHED_SAMPLES = 300_000  # samples of random signals, which take some tenths of a second
_MOST_SAMPLES = 30_000  # samples in the stream
_FEWEST_WINDOWS = 4  # windows in the stream, even if they hold more samples than that
_HALVINGS = 16  # as many as a level has bits

type Windows = dict[int, Ints]  # for each column of the log, its keys by window and position


def stream(model: Model) -> list[Probe]:
    """A probe for each sample, starting from a fresh state. The most useful windows come first."""
    assert model.window is not None
    length, stride = model.window.length, model.stride
    hold = model.trigger.threshold if model.trigger else model.options.hold
    search = _Search(model, model.window)
    # Each window is repeated for a whole number of strides, so that the code cuts the next one just
    # as it was found. Where windows overlap, one stride more moves the next to another slot.
    spare = model.window.open_at_once(stride) if stride < length else 0
    windows = list(search.windows(max(_MOST_SAMPLES // stride // (spare + hold), _FEWEST_WINDOWS)))
    # A stage may show an answer only after a run of windows. Every third run is one too short.
    runs = [max(hold - 1, 1) if at % 3 == 2 else hold for at in range(len(windows))]
    most = max(_MOST_SAMPLES // length, _FEWEST_WINDOWS) * length
    stops = np.minimum(np.cumsum([(spare + run) * stride for run in runs]), most)
    repeats = list(zip(windows, np.diff(stops, prepend=0), strict=True))
    keys = {
        at: np.concatenate([np.resize(window[at], samples) for window, samples in repeats])
        for at in search.columns
    }
    inputs = windows_of(model, keys, np.zeros(stops[-1], int))
    answers, confidences, _ = decided(model, inputs)
    cells = {at: column.tolist() for at, column in keys.items()}
    probes = [Probe({at: cells[at][n] for at in cells}, None) for n in range(stops[-1])]
    for row, answer, confidence in zip(inputs.rows, answers, confidences, strict=True):
        probes[row] = Probe(probes[row].keys, int(answer), int(confidence))
    return probes


class _Search:
    def __init__(self, model: Model, window: Window) -> None:
        # Each signal is one window, so the search cuts them back to back.
        self._model = replace(model, options=replace(model.options, stride=window.length))
        self._window = window
        self.columns = model.data_indices_read
        self._random = np.random.default_rng(0)
        self._held = {at: holdable(model, window.samples[at]) for at in self.columns}

    def windows(self, most: int) -> Iterator[Windows]:
        """The kinds of window take turns, so that a shortened stream still has some of each."""
        count = max(
            _SEARCHED_SAMPLES // self._window.length // max(len(self.columns), 1),
            2 * _FEWEST_WINDOWS,
        )
        signals = {at: self._signals(at, count) for at in self.columns}
        model, features = self._model, self._features(signals, count)
        answers, turns = decide(model, count, features).answers, np.empty(count, int)
        # Number the windows within each leaf, so that every leaf gets one before any gets two.
        for _, some in ends(model, model.trees[0], count, features):
            turns[some] = np.arange(len(some))
        chosen = np.lexsort((self._random.random(count), turns))[: most // 2 + 1]
        near, far = self._edges(signals, answers, chosen, np.roll(chosen, -1))
        extremes, spoiled = self._extremes(), self._spoiled(_one(near, 0))
        for at in range(len(chosen)):
            yield _one(near, at)
            yield from (each for each in (next(extremes, None), next(spoiled, None)) if each)
            yield _one(far, at)

    def _signals(self, at: int, count: int) -> Floats:
        """Random signals in the log's units: a level, two waves, noise and spikes, of any size."""
        column, length, random = self._window.samples[at], self._window.length, self._random
        if not column.is_number:
            return random.integers(len(column.values), size=(count, length)).astype(float)
        low, high = (float_value(k) if column.kind == "float" else float(k) for k in column.seen)

        def sizes() -> Floats:
            present = random.random((count, 1)) < 0.7
            return np.asarray((high - low) * 2 ** random.uniform(-10, 0, (count, 1)) * present)

        def wave() -> Floats:
            turns = length ** random.uniform(-0.2, 1, (count, 1)) / 2
            phases = turns * np.arange(length) / length + random.random((count, 1))
            return np.sin(2 * np.pi * phases)

        noise = random.uniform(-1, 1, (count, length))
        shapes = (wave(), wave(), noise, noise**15)
        return random.uniform(low, high, (count, 1)) + sum(sizes() * each for each in shapes)

    def _keys(self, at: int, signals: Floats) -> Ints:
        """The nearest valid keys that the column's field can hold."""
        column = self._window.samples[at]
        if column.kind == "float":
            keys = float_keys(signals.clip(-3e38, 3e38))
        else:
            keys = signals.clip(-(2.0**62), 2.0**62).round().astype(np.int64)
        lows, highs = np.array((self._held[at] & column.present & column.in_range).spans).T
        span = np.maximum(lows.searchsorted(keys, side="right") - 1, 0)
        return np.asarray(keys.clip(lows[span], highs[span]))

    def _features(self, signals: dict[int, Floats], count: int) -> dict[int, Ints]:
        keys = {at: self._keys(at, each).ravel() for at, each in signals.items()}
        return windows_of(self._model, keys, np.zeros(count * self._window.length, int)).keys

    def _edges(
        self, signals: dict[int, Floats], answers: Ints, starts: Ints, goals: Ints
    ) -> tuple[Windows, Windows]:
        """Bisects from each start toward its goal, for the windows on both sides of a threshold."""

        def mixed(shares: Floats) -> dict[int, Floats]:
            part = shares[:, None]
            return {at: s[starts] * (1 - part) + s[goals] * part for at, s in signals.items()}

        near, far = np.zeros(len(starts)), np.ones(len(starts))
        for _ in range(_HALVINGS):
            middle = (near + far) / 2
            features = self._features(mixed(middle), len(starts))
            is_same = decide(self._model, len(starts), features).answers == answers[starts]
            near, far = np.where(is_same, middle, near), np.where(is_same, far, middle)
        one, other = ({at: self._keys(at, s) for at, s in mixed(x).items()} for x in (near, far))
        return one, other

    def _extremes(self) -> Iterator[Windows]:
        """The ends of each field's type, in the patterns that make each sum largest."""
        length, samples = self._window.length, self._window.samples
        readings = {at: (self._held[at] & samples[at].present).spans for at in self.columns}
        limits = {at: np.array([spans[0].low, spans[-1].high]) for at, spans in readings.items()}
        for run in (1, length, *(2**n for n in range(1, 7) if 2**n < length), (length + 1) // 2):
            for first in (0, 1):
                yield {at: limits[at][(np.arange(length) // run + first) % 2] for at in limits}
        yield {at: self._random.choice(limits[at], length) for at in limits}

    def _spoiled(self, usual: Windows) -> Iterator[Windows]:
        """A window with one sample that is missing, never seen or out of range."""
        for at in self.columns:
            column = self._window.samples[at]
            bad = self._held[at] - (column.present & column.in_range)
            keys = [*(bad - PRESENT), *(key for span in (bad & PRESENT).spans for key in span)]
            for key in keys:
                cells = usual[at].copy()
                cells[0 if key == MISSING else self._random.integers(len(cells))] = key
                yield usual | {at: cells}


def _one(windows: Windows, at: int) -> Windows:
    return {column: keys[at] for column, keys in windows.items()}
