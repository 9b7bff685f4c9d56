"""The lengths of window that suit a log."""

import numpy as np

from treegen.arrays import Ints
from treegen.data.dataset import Dataset

_LENGTHS = [2**n for n in range(2, 11)]
_TRIED = 5  # by --window auto, each of which is a whole build
_FEWEST = 10  # windows of each class, back to back, for a length to be judged on
_FEWEST_TAKES = 4  # of a class on average, for a window of a whole take to be judged on
_LONGEST_GESTURE = 256  # samples, or a few seconds; longer recordings may be of a steady state
_SHORTEST_HINT, _USUAL = 8, 128


def lengths(data: Dataset) -> list[int]:
    """A few powers of two, up to the longest whose windows still hold half of each class."""
    sizes, _, labels = data.by_span
    samples = np.bincount(labels, sizes)

    def suits(length: int) -> bool:
        enough = np.maximum(_FEWEST, samples / length / 2)
        return bool((np.bincount(labels, sizes // length) >= enough)[samples > 0].all())

    found = [length for length in _LENGTHS if suits(length)]
    # Where each recording is one gesture, a window should hold all of it.
    if data.usual_take is not None and len(sizes) >= _FEWEST_TAKES * np.count_nonzero(samples):
        longest = int(sizes.max(where=sizes <= 2 * data.usual_take, initial=0))
        if max(found, default=1) < longest < _LENGTHS[-1]:
            found.append(longest)
    return found[-_TRIED:] or [2]


def in_order_of_preference(found: list[int], data: Dataset) -> list[int]:
    """Short windows answer soonest. But short recordings of unequal length are gestures."""
    longest, usual = found[-1], data.usual_take
    if usual is not None and usual < longest and usual <= _LONGEST_GESTURE:
        return [longest, *found[:-1]]
    return found


def lengths_for_events(data: Dataset, background: int) -> list[int]:
    """The power of two that just holds the usual event, and then its neighbours.

    They come in order of preference. A take may be far longer than the event in it.
    """
    sizes, _, labels = data.by_span
    events = sizes[labels != background]
    usual = np.median(events) if len(events) else 0  # a fold may have none
    holding = next((length for length in _LENGTHS if length >= usual), _LENGTHS[-1])
    return [n for n in (holding, holding // 2, holding * 2, holding // 4) if n in _LENGTHS]


def parts_to_cut(data: Dataset, length: int) -> Ints:
    """For each row, the part of the log from which its training windows are cut.

    A window that lies within one span shows its class clearly. But if a class never lasts that
    long, the windows must run across the changes of class, as the device's do.
    """
    assert data.recordings is not None
    sizes, _, labels = data.by_span
    return data.spans if np.isin(labels, labels[sizes >= length]).all() else data.recordings


def classes_in_bursts(data: Dataset, length: int) -> list[int]:
    """The classes that mostly start and end within a recording, in less than two windows.

    The commonest class is never among them, since it would be the background.
    """
    assert data.recordings is not None
    sizes, lasts, labels = data.by_span
    is_part = sizes < np.bincount(data.recordings)[data.recordings[lasts]]
    commonest = np.bincount(data.labels).argmax()
    bursts = np.bincount(labels, is_part & (sizes < 2 * length))
    return [
        at for at in np.flatnonzero(2 * bursts > np.bincount(labels)).tolist() if at != commonest
    ]


def hint(data: Dataset) -> str | None:
    """Suggests --window for a log that is built row by row, if its recordings fill a window."""
    if data.recordings is None or not any(data.schema.columns[at].is_number for at in data.coded):
        return None
    if (length := lengths(data)[-1]) < _SHORTEST_HINT:
        return None
    return (
        "these rows follow each other in time, and the tree judges each alone. For vibration, "
        f"motion or trends, try --window {min(length, _USUAL)}, or --window auto"
    )
