"""Applies sample weights by repeating rows, since the learner only counts rows."""

from typing import Any

import numpy as np

from treegen.arrays import Ints
from treegen.errors import InputError

# Repeating may grow the table by this factor. Whole weights may also fill this many rows.
_GROWTH, _SMALL = 4, 100_000


def repeated_rows(sample_weight: Any, rows: int) -> Ints:
    """Row indices, each repeated in proportion to its weight.

    Whole weights are exact unless the table would grow too much. Otherwise they are scaled so that
    the lightest row comes once, as far as that limit allows.
    """
    weights = np.asarray(sample_weight, float)
    if weights.shape not in ((rows,), ()):
        raise InputError(f"sample_weight has the shape {weights.shape}, for {rows:,} rows.")
    weights = np.broadcast_to(weights, rows)
    if not np.isfinite(weights).all() or (weights < 0).any() or not weights.any():
        raise InputError("Each sample weight must be finite and not negative, and not all zero.")
    if (weights % 1).any() or weights.sum() > max(_GROWTH * rows, _SMALL):
        weights = weights / weights.max()
        scale = min(1 / weights[weights > 0].min(), _GROWTH * rows / weights.sum())
        # Systematic sampling: what one row is rounded down by, a later one is rounded up by.
        weights = np.diff(np.floor(np.cumsum(weights * scale) + 0.5), prepend=0)
    return np.repeat(np.arange(rows), weights.astype(np.intp))
