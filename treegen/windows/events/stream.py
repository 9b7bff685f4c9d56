"""A labelled log as the device would meet it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from treegen import limits
from treegen.arrays import Bools, Floats, Ints
from treegen.data.time.copies import Series
from treegen.data.time.recordings import Spans
from treegen.model.schema import Column

# A take of this many windows has room for its event at every place in a window.
_LONG_ENOUGH = 2
_JOINS_TRIED = 64  # places in the background, of which the one that best fits a take is used


class Events(NamedTuple):
    """In order of time. An event is an unbroken run of samples of one class."""

    firsts: Ints
    lasts: Ints
    labels: Ints


class Stream(NamedTuple):
    """Each array has one entry for each sample."""

    sources: Ints  # the log's row that holds the sample
    rows: Ints  # the log's row that names it; for padding, that is the nearest row of its take
    recordings: Ints
    labels: Ints

    def padded(self, samples: Mapping[int, Ints]) -> dict[int, Ints]:
        """The keys of each column for the stream, from those for the log."""
        if len(self.sources) == self.rows[-1] + 1:  # nothing was added, so nothing need be copied
            return dict(samples)
        return {at: keys[self.sources] for at, keys in samples.items()}


def events_in(recordings: Ints, labels: Ints, background: int) -> Events:
    """A label below 0 means that the sample has none."""
    sizes, lasts, classes = Spans.of(recordings, labels)
    is_event = (classes != background) & (classes >= 0)
    return Events((lasts - sizes + 1)[is_event], lasts[is_event], classes[is_event])


def readings(columns: Sequence[Column], samples: Mapping[int, Ints]) -> list[Floats]:
    """The columns of numbers, each divided by its standard deviation so that they compare."""
    found = []
    for at in sorted(samples, key=lambda at: columns[at].name):
        if columns[at].is_number:
            values = Series.of(columns[at], samples[at], samples[at]).values
            is_missing = np.isnan(values)
            values -= 0 if is_missing.all() else values.mean(where=~is_missing)
            values[is_missing] = 0
            if deviation := values.std():
                values /= deviation
                found.append(values)
    return found


def stream_of(
    columns: Sequence[Column],
    samples: Mapping[int, Ints],
    recordings: Ints,
    labels: Ints,
    background: int,
    length: int,
) -> Stream:
    """Pads each short recording of an event with a window of background on either side.

    The device never meets an event without the samples around it, and a recording that is shorter
    than the window would otherwise get no answer at all.
    """
    rows, sizes = np.arange(len(labels)), np.bincount(recordings)
    lasts = sizes.cumsum() - 1
    firsts = lasts - sizes + 1
    is_short = _needs_padding(sizes, recordings, labels, background, length)
    if not is_short.any():
        return Stream(rows, rows, recordings, labels)
    padded = len(rows) + 2 * length * int(is_short.sum())
    limits.require(padded * len(columns), limits.CELLS, "The cells, once short takes are padded")
    copies = np.ones(len(rows), int)
    copies[firsts[is_short]] += length
    copies[lasts[is_short]] += length
    named = rows.repeat(copies)
    starts = named.searchsorted(firsts[is_short])[:, None]
    before = starts + np.arange(length)
    after = before + length + sizes[is_short][:, None]
    sources, padded_labels = named.copy(), labels[named]
    padded_labels[before] = padded_labels[after] = background
    # With too little background, the take's first and last samples are repeated instead.
    if len(quiet := np.flatnonzero(labels == background)) > length:
        values = readings(columns, samples)
        sources[before] = _fitting(values, quiet[::-1], firsts[is_short], length)[:, ::-1]
        sources[after] = _fitting(values, quiet, lasts[is_short], length)
    return Stream(sources, named, recordings[named], padded_labels)


def _needs_padding(
    sizes: Ints, recordings: Ints, labels: Ints, background: int, length: int
) -> Bools:
    in_events = np.bincount(recordings, (labels >= 0) & (labels != background))
    in_background = np.bincount(recordings, labels == background)
    is_take = in_events == sizes  # it is one event from end to end, as with a class from the path
    is_short = (in_events > 0) & (sizes < np.where(is_take, _LONG_ENOUGH * length, length))
    if in_background.max(initial=0) < length:  # the background, too, was recorded in short takes
        is_short |= (in_background > 0) & (sizes < length)
    return np.asarray(is_short)


def _fitting(values: Sequence[Floats], quiet: Ints, edges: Ints, length: int) -> Ints:
    """For each edge of a take, a stretch of `quiet` that follows a sample like the edge's.

    A jump at the join would show the learner where an event is, which no real stream does.
    """
    joins = np.random.default_rng(0).integers(len(quiet) - length, size=(len(edges), _JOINS_TRIED))
    distances = np.zeros(joins.shape)
    for column in values:
        distances += (column[quiet[joins]] - column[edges][:, None]) ** 2
    best = joins[np.arange(len(edges)), distances.argmin(1)]
    return np.asarray(quiet[best[:, None] + np.arange(1, length + 1)])
