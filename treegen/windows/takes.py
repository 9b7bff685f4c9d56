"""Takes: recordings that each hold one gesture, and so are about one window long."""

import math

import numpy as np

from treegen.arrays import Ints
from treegen.data.dataset import Dataset

_LEAST_FILLED = 0.25  # of a window; a shorter recording is more likely a slip than a take


def holds_a_take(data: Dataset, length: int) -> bool:
    """Whether the usual recording is within a factor of two of a window of this length."""
    return data.usual_take is not None and length / 2 <= data.usual_take < 2 * length


def fewest_samples(length: int, is_of_takes: bool) -> int:
    """A recording of so many samples gives a window."""
    return max(math.ceil(_LEAST_FILLED * length), 2) if is_of_takes else length


def padded_rows(recordings: Ints, length: int) -> Ints:
    """Every row, with the last of each short take repeated until the take fills a window."""
    sizes = np.bincount(recordings)
    is_short = (sizes >= fewest_samples(length, is_of_takes=True)) & (sizes < length)
    repeats = np.ones(len(recordings), int)
    repeats[sizes.cumsum()[is_short] - 1] += length - sizes[is_short]
    return np.arange(len(recordings)).repeat(repeats)
