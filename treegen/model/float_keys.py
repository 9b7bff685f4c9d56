"""Between many floats and their keys at once. keys.py does the same for one, without NumPy."""

import numpy as np

from treegen.arrays import Floats, Ints


def float_keys(numbers: Floats) -> Ints:
    """The key of the nearest float32 to each number, which must be within a float32's range."""
    singles = numbers.astype(np.float32)
    return np.asarray(np.abs(singles).view(np.int32) * np.sign(singles).astype(np.int64))


def float_values(keys: Ints) -> Floats:
    return np.asarray(np.copysign(np.abs(keys).astype(np.int32).view(np.float32), keys), float)
