"""The lengths of window that suit a log."""

import numpy as np

from treegen.data.dataset import Dataset

_LENGTHS = [2**n for n in range(2, 11)]
_TRIED = 5  # by --window auto, each of which is a whole build
_FEWEST = 10  # windows of each class, back to back, for a length to be judged on
_SHORTEST_HINT, _USUAL = 8, 128


def lengths(data: Dataset) -> list[int]:
    """A few powers of two, up to the longest whose windows still hold half of each class."""
    assert data.recordings is not None
    sizes = np.bincount(data.recordings)
    labels = data.labels[sizes.cumsum() - 1]
    samples = np.bincount(labels, sizes)

    def suits(length: int) -> bool:
        enough = np.maximum(_FEWEST, samples / length / 2)
        return bool((np.bincount(labels, sizes // length) >= enough)[samples > 0].all())

    found = [length for length in _LENGTHS if suits(length)]
    # Where each recording is one gesture, a window should hold all of it.
    if max(found, default=1) < (shortest := int(sizes.min())) < _LENGTHS[-1] and suits(shortest):
        found.append(shortest)
    return found[-_TRIED:] or [2]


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
