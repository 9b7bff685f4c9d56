"""Chooses the windows that a model of events learns from, and the class of each.

A window with an event near its middle has the event's class, and one that is clear of every event
is background. Those in between are left out, since either answer will do for them.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.data.dataset import Dataset, WindowSource
from treegen.model.options import Options
from treegen.windows.cutting import TrainingWindows, window_starts
from treegen.windows.events.activity import located, variances
from treegen.windows.events.episodes import episodes_of, units_of
from treegen.windows.events.stream import Events, readings, stream_of

# On made-up streams, half or twice each of the next three moved the F1 by about a point at most.
_ALIGNMENTS = 16  # training windows start so many times in a window's length
_BACKGROUND_RATIO = 3  # background windows for each window of an event
_LEAST_BACKGROUND = 2_000  # windows, however few the events are
_MOST_EVENT_WINDOWS = 6_000  # so that the time of a training stops growing with the log
# Of a window's length. At the default stride, two windows in a row then show any event.
_REACH = 0.25
_LIVELIEST = 0.02  # the share of the background that varies most, whose windows weigh about alike
_LEFT_OUT = -1


def reach_of(sizes: Ints, length: int, stride: int) -> Floats:
    """How far a window's middle may lie from that of an event of each size, and still show it."""
    return np.asarray(max(_REACH * length, stride / 2) + np.maximum(sizes - length, 0) / 2)


def windows_of_events(
    data: Dataset, samples: dict[int, Ints], background: int, length: int, options: Options
) -> TrainingWindows:
    """They lie closer together than the windows of the generated code."""
    assert data.recordings is not None
    columns, step = data.schema.columns, math.ceil(length / _ALIGNMENTS)
    stream = stream_of(columns, samples, data.recordings, data.labels, background, length)
    samples = stream.padded(samples)
    values = readings(columns, samples)
    starts = window_starts(stream.recordings, length, step)
    events = located(stream, values, background, length)

    sizes = events.lasts - events.firsts + 1
    reach = reach_of(sizes, length, options.stride_for(length))
    # A window that is this far away holds at most a quarter of the event, and is a quarter full.
    clear = length / 2 + sizes / 2 - np.minimum(sizes, length) / 4
    labels = np.full(len(starts), background, np.int16)
    for near in _windows_within(clear, events, starts, stream.recordings, length):
        labels[near] = _LEFT_OUT
    showing = _windows_within(reach, events, starts, stream.recordings, length)
    for near, label in zip(showing, events.labels.tolist(), strict=True):
        labels[near] = label

    chosen = _sampled(labels, background, values, starts, length)
    starts = starts[chosen]
    rows = stream.rows[starts + length // 2]
    units = units_of(data, episodes_of(data, background, length))[rows]
    source = WindowSource(samples, stream.recordings, starts)
    return TrainingWindows(source, labels[chosen], rows, units, step)


def _windows_within(
    distances: Floats, events: Events, starts: Ints, recordings: Ints, length: int
) -> Iterator[slice]:
    """For each event, the windows of its recording whose middle is so near to its own."""
    centred = (events.firsts + events.lasts + 1 - length) / 2  # the start of the nearest window
    of_windows, of_events = recordings[starts], recordings[events.firsts]
    lows = np.maximum(starts.searchsorted(centred - distances), of_windows.searchsorted(of_events))
    highs = np.minimum(
        starts.searchsorted(centred + distances, "right"),
        of_windows.searchsorted(of_events, "right"),
    )
    return map(slice, lows.tolist(), highs.tolist(), strict=True)


def _sampled(
    labels: Ints, background: int, values: Sequence[Floats], starts: Ints, length: int
) -> Ints:
    """The windows to learn from. Of too many events, the rarer classes keep more.

    False alarms come from the few moments in which the background is lively, so a window's chance
    to be taken rises with its rank by variance.
    """
    eventful: Ints = np.flatnonzero((labels != background) & (labels != _LEFT_OUT))
    rarities = 1 / np.bincount(labels[eventful])[labels[eventful]]
    eventful = _drawn(eventful, rarities, _MOST_EVENT_WINDOWS)
    quiet = np.flatnonzero(labels == background)
    weights = np.empty(len(quiet))
    liveliest_first = (-variances(values, starts[quiet], length)).argsort(kind="stable")
    weights[liveliest_first] = 1 / (_LIVELIEST + np.arange(1, len(quiet) + 1) / max(len(quiet), 1))
    most = max(_BACKGROUND_RATIO * len(eventful), _LEAST_BACKGROUND)
    return np.sort(np.append(eventful, _drawn(quiet, weights, most)))


def _drawn(windows: Ints, weights: Floats, most: int) -> Ints:
    """At most so many of them, spread evenly through time, with chances as their weights."""
    if len(windows) <= most:
        return windows
    chances = np.minimum(weights * most / weights.sum(), 1)
    return windows[np.diff(np.floor(chances.cumsum()), prepend=0) > 0]
