"""Cuts a stream into episodes, which are the smallest parts that a fold may hold out."""

import numpy as np

from treegen.arrays import Ints
from treegen.data.dataset import Dataset

# Plain background is cut every so many windows. A cut costs the window that would lie across it.
_QUIET_WINDOWS = 16


def episodes_of(data: Dataset, background: int, length: int) -> Ints:
    """Each sample's episode, counted up from 0: an event with its background, or background alone.

    Every cut lies in the background, as far from the events as it can.
    """
    assert data.recordings is not None
    is_first = np.diff(data.recordings, prepend=-1) != 0
    sizes, lasts, labels = data.by_span
    ends = lasts + 1
    is_between = ~is_first[ends - sizes] & ~np.append(is_first, True)[ends]
    # Background between two events is halved, and a long stretch of it gives further parts.
    parts = sizes // (_QUIET_WINDOWS * length) + 1 + is_between
    for at in np.flatnonzero((labels == background) & (parts > 1)).tolist():
        is_first[ends[at] - sizes[at] * np.arange(1, parts[at]) // parts[at] - 1] = True
    return np.asarray(is_first.cumsum() - 1)


def classes_of(data: Dataset, episodes: Ints, background: int) -> Ints:
    """The class by which each episode is dealt to a fold, so that every fold gets its share.

    Where the events come with their own background, no fold can lack it. An episode without an
    event then goes with the event before it.
    """
    firsts = np.flatnonzero(np.diff(episodes, prepend=-1))
    is_quiet = data.labels == background
    classes = np.maximum.reduceat(np.where(is_quiet, -1, data.labels), firsts)
    eventful = np.flatnonzero(classes >= 0)
    if not np.logical_or.reduceat(is_quiet, firsts)[eventful].any():
        return np.where(classes < 0, background, classes).astype(data.labels.dtype)
    before = eventful.searchsorted(np.arange(len(classes)), "right") - 1
    return np.asarray(classes[eventful[np.maximum(before, 0)]])


def units_of(data: Dataset, episodes: Ints) -> Ints:
    """For each sample, a number that its episode shares only with its copies in other files."""
    assert data.takes is not None and data.recordings is not None
    firsts = np.flatnonzero(np.diff(episodes, prepend=-1))
    recordings = data.recordings[firsts]
    places = np.arange(len(firsts)) - recordings.searchsorted(recordings)
    units = np.unique_inverse(data.takes[firsts] * len(firsts) + places).inverse_indices
    return np.asarray(units[episodes])
