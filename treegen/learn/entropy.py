"""Entropy and information gain, for many candidate tests at once.

Counts are whole numbers with the class on the first axis. Class weights are applied afterwards,
so that no sum depends on the order of rows.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from treegen.arrays import Floats, Ints

TIE = 1e-9  # gains this close, relatively, are equal
_TABLE_SIZE = 1 << 15


def _x_log_x(numbers: Floats | Ints) -> Floats:
    return np.asarray(numbers * np.log2(np.maximum(numbers, 1e-300)))


@cache
def _table() -> Floats:
    return _x_log_x(np.arange(_TABLE_SIZE))


def disorder(counts: Ints, weights: Floats | None, most: int) -> Floats:
    """Rows times entropy in bits, but for a term that cancels in any gain.

    No sum of counts over the classes exceeds `most`.
    """
    x_log_x = _table().take if most < _TABLE_SIZE else _x_log_x
    if weights is None:
        return np.asarray(x_log_x(counts.sum(0)) - x_log_x(counts).sum(0))
    return np.asarray(_x_log_x((weights * counts).sum(0)) - (weights * x_log_x(counts)).sum(0))


def two_way_gains(
    left: Ints, total: Ints, weights: Floats | None, most: int, min_rows: int
) -> Floats:
    """Rows times information gain; minus infinity where a side has too few rows."""
    right = total - left
    gains = disorder(total, weights, most) - disorder(left, weights, most)
    gains -= disorder(right, weights, most)
    rows = left.sum(0)
    gains[(rows < min_rows) | (rows > total.sum(0) - min_rows)] = -np.inf
    return gains


def first_best(scores: Floats) -> Ints:
    """Along the last axis, the first place that ties with the highest."""
    best = scores.max(-1, keepdims=True)
    return np.asarray((scores >= lowest_tie(best)).argmax(-1))


def lowest_tie(best: Floats) -> Floats:
    return best - TIE * (abs(best) + 1)
