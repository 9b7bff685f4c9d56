"""Measures how much a signal varies, and so finds the event within a take."""

from collections.abc import Sequence

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.windows.events.stream import Events, Stream, events_in

_WIDTH = 0.25  # of a window: the stretch over which the variance is taken
# Of the way from a take's least variance to its greatest. With a tenth, other motion was often
# taken for a part of the event.
_ACTIVE = 0.25
_LULL = 0.5  # of a window; activity after a longer lull is something else


def variances(values: Sequence[Floats], starts: Ints, length: int) -> Floats:
    """The variance of each stretch of that length, summed over the columns."""
    total = np.zeros(len(starts))
    sums, squares = np.zeros((2, len(values[0]) + 1 if values else 0))  # running totals, from 0
    for column in values:
        np.cumsum(column, out=sums[1:])
        np.cumsum(np.square(column, out=squares[1:]), out=squares[1:])
        means = (sums[starts + length] - sums[starts]) / length
        total += (squares[starts + length] - squares[starts]) / length - means**2
    return total


def located(stream: Stream, values: Sequence[Floats], background: int, length: int) -> Events:
    """The stream's events, where that of a take is narrowed to its liveliest stretch.

    A take says that it holds one event, but not where. One that fits a window is left as it is.
    """
    firsts, lasts, labels = events_in(stream.recordings, stream.labels, background)
    rows, recordings = stream.rows, stream.recordings
    begins, ends = (recordings.searchsorted(recordings[firsts], s) for s in ("left", "right"))
    is_take = (rows[firsts] == rows[begins]) & (rows[lasts] == rows[ends - 1])
    width = max(int(_WIDTH * length), 2)
    for at in np.flatnonzero(is_take & (lasts - firsts >= length)).tolist():
        first, size = firsts[at], lasts[at] - firsts[at] + 1
        take = [column[first : first + size] for column in values]
        activity = variances(take, np.arange(size - width + 1), width)
        active = np.flatnonzero(activity >= activity.min() + _ACTIVE * np.ptp(activity))
        bursts = np.append(0, np.diff(active) > _LULL * length).cumsum()
        burst = active[bursts == bursts[activity[active].argmax()]]
        firsts[at], lasts[at] = first + burst[0], first + burst[-1] + width - 1
    return Events(firsts, lasts, labels)
