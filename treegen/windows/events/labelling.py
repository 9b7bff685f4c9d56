"""Chooses the windows that a model of events learns from, and the class of each."""

import math
import os
from collections.abc import Sequence

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.data.dataset import Dataset
from treegen.windows.cutting import TrainingWindows, window_starts
from treegen.windows.events.episodes import episodes_of, units_of
from treegen.windows.events.stream import Events, Stream, events_in, readings, stream_of


def K(name, default):
    return float(os.environ.get(name, default))


_ALIGNMENTS = K("ALIGN", 16)
_REACH = K("REACH", 0.25)
_UNSURE = K("UNSURE", 1)
_MOST_EVENT_WINDOWS = K("MOSTE", 6000)
_BACKGROUND_RATIO = K("RATIO", 3)
_LEAST_BACKGROUND = K("LEASTB", 2000)
_POWER = K("POWER", 1)
_ACTIVE = K("ACTIVE", 0.25)
_LEFT_OUT = -1


def reach_of(sizes: Ints, length: int, stride: int) -> Floats:
    """How far a window's middle may lie from that of an event of each size, and still show it."""
    return np.asarray(
        max(_REACH * length, stride / 2) + K("LONG", 1) * np.maximum(sizes - length, 0) / 2
    )


def windows_of_events(
    data: Dataset, samples: dict[int, Ints], background: int, length: int, stride: int
) -> TrainingWindows:
    """`stride` is that of the generated code. The training windows lie closer together."""
    assert data.recordings is not None
    columns, step = data.schema.columns, math.ceil(length / _ALIGNMENTS)
    stream = stream_of(columns, samples, data.recordings, data.labels, background, length)
    samples = stream.padded(samples)
    values = readings(columns, samples)
    starts = window_starts(stream.recordings, length, step)
    events = _located(stream, values, background, length)
    labels = _classes(starts, events, stream.recordings, background, length, stride)
    shown = np.flatnonzero((labels != background) & (labels != _LEFT_OUT))
    shown = _drawn(shown, np.ones(len(shown)), _MOST_EVENT_WINDOWS)
    quiet = np.flatnonzero(labels == background)
    most = max(_BACKGROUND_RATIO * len(shown), _LEAST_BACKGROUND)
    ranks = _variances(values, starts[quiet], length).argsort(kind="stable").argsort()
    weights = 1 / (1.02 - ranks / max(len(ranks), 1)) ** _POWER
    chosen = np.sort(np.append(shown, _drawn(quiet, weights, most)))
    rows = stream.rows[starts[chosen] + length // 2]
    units = units_of(data, episodes_of(data, background, length))[rows]
    return TrainingWindows(samples, starts[chosen], labels[chosen], rows, units, step)


def _drawn(windows: Ints, weights: Floats, most: float) -> Ints:
    if len(windows) <= most:
        return windows
    shares = np.minimum(weights * most / weights.sum(), 1)
    return windows[np.diff(np.floor(shares.cumsum()), prepend=0) > 0]


def _classes(
    starts: Ints, events: Events, recordings: Ints, background: int, length: int, stride: int
) -> Ints:
    labels = np.full(len(starts), background, np.int16)
    middles, sizes = (
        (events.firsts + events.lasts + 1 - length) / 2,
        events.lasts - events.firsts + 1,
    )
    own = recordings[starts]
    earliest, latest = (
        own.searchsorted(recordings[events.firsts], side) for side in ("left", "right")
    )

    def within(reach):
        lows = np.maximum(starts.searchsorted(middles - reach), earliest)
        highs = np.minimum(starts.searchsorted(middles + reach, "right"), latest)
        return zip(lows.tolist(), highs.tolist(), strict=True)

    reach = reach_of(sizes, length, stride)
    for low, high in within(
        reach + _UNSURE * (length / 2 + np.maximum(sizes / 4, sizes / 2 - length / 4) - reach)
    ):
        labels[low:high] = _LEFT_OUT
    for (low, high), label in zip(within(reach), events.labels.tolist(), strict=True):
        labels[low:high] = label
    return labels


def _located(stream: Stream, values: Sequence[Floats], background: int, length: int) -> Events:
    """The events, with that of each take narrowed to the stretch in which the signal varies most.

    A take says that it holds one event, but not where.
    """
    firsts, lasts, labels = events_in(stream.recordings, stream.labels, background)
    rows, recordings = stream.rows, stream.recordings
    begins, ends = (recordings.searchsorted(recordings[firsts], s) for s in ("left", "right"))
    is_take = (rows[firsts] == rows[begins]) & (rows[lasts] == rows[ends - 1])
    width = max(int(length * K("WIDTH", 0.25)), 2)
    for at in np.flatnonzero(is_take & (lasts - firsts >= K("LOCATE", 1) * length)).tolist():
        take = [column[firsts[at] : lasts[at] + 1] for column in values]
        variances = _variances(take, np.arange(lasts[at] - firsts[at] + 2 - width), width)
        active = np.flatnonzero(variances >= variances.min() + _ACTIVE * np.ptp(variances))
        bursts = np.append(0, np.diff(active) > length / 2).cumsum()
        burst = active[bursts == bursts[variances[active].argmax()]]
        firsts[at], lasts[at] = firsts[at] + burst[0], firsts[at] + burst[-1] + width - 1
    return Events(firsts, lasts, labels)


def _variances(values: Sequence[Floats], starts: Ints, length: int) -> Floats:
    """The variance of each window, summed over the columns."""
    total = np.zeros(len(starts))
    for column in values:
        sums, squares = (np.append(0, each.cumsum()) for each in (column, column**2))
        means = (sums[starts + length] - sums[starts]) / length
        total += (squares[starts + length] - squares[starts]) / length - means**2
    return total
