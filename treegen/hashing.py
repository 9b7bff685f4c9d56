"""Hashes of many rows at once, the same on every machine and with every release of NumPy."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from treegen.arrays import Ints

type Hashes = NDArray[np.uint64]
_ODD = np.uint64(0x9E37_79B9_7F4A_7C15)  # 2**64 divided by the golden ratio


def hashed(columns: Sequence[Ints]) -> Hashes:
    """One hash for each row of these columns."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        np.add(hashes, column, out=hashes, dtype=np.uint64, casting="unsafe")
        hashes *= _ODD
    return scrambled(hashes)


def scrambled(numbers: Hashes) -> Hashes:
    """Mixes the bits, so that similar numbers get unrelated hashes."""
    for shift in (32, 29):
        numbers = (numbers ^ numbers >> np.uint64(shift)) * _ODD
    return numbers ^ numbers >> np.uint64(32)
