"""Keeps a category of many values from being memorised.

With few rows to a value, some grouping of the values fits any labels at all.
"""

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.matrix import Matrix
from treegen.learn.split.entropy import x_log_x

MANY = 16  # values; fewer cannot memorise much noise, and may be a short list of cases
_RARE = 2  # rows of a value, which agree by chance at least half of the time for two classes
_NEAR_UNIQUE = 0.1  # of the rows; with fewer in rare values, those values do little harm
_OF_CHANCE = 0.2  # in a lookup table, repeats disagree at most this share as often as by chance
_BITS_PER_VALUE = 0.72  # what a further value gains on pure noise: 1 / (2 ln 2)


def pooled_levels(matrix: Matrix, feature: int) -> Ints | None:
    """For a near-unique column, a bin for each level, with one for all of its rare values."""
    rows = np.bincount(matrix.levels[feature], minlength=len(matrix.features[feature].keys))
    is_rare = rows <= _RARE
    if rows[is_rare].sum() < _NEAR_UNIQUE * rows.sum() or _is_a_lookup(matrix, feature):
        return None
    return np.where(is_rare, 0, np.cumsum(~is_rare))


def _is_a_lookup(matrix: Matrix, feature: int) -> bool:
    """Whether most values come again, and then with the same class, which chance would not do."""
    if not matrix.is_shuffleable:  # neighbours in a log agree in any case
        return False
    rows = matrix.rows[matrix.copies == matrix.rows]
    levels = matrix.levels_of(feature, rows)
    order = np.argsort(levels, kind="stable")
    is_repeat = np.diff(levels[order]) == 0
    if 3 * (repeats := int(is_repeat.sum())) < len(rows):
        return False
    changes = np.count_nonzero(np.diff(matrix.labels[rows[order]])[is_repeat])
    by_chance = repeats * (1 - matrix.counts(rows).max() / len(rows)) / 2  # at the least
    return bool(changes + 1 <= _OF_CHANCE * by_chance)


def grouping_bias(values: Ints) -> Floats:
    """What the best two groups of a few values gain by chance."""
    return np.asarray(_BITS_PER_VALUE * np.maximum(values - 2, 0))


def description_bits(values: Ints, on_left: Ints) -> Floats:
    """The bits that name which values go left, as minimum description length charges them."""
    return x_log_x(values) - x_log_x(on_left) - x_log_x(np.maximum(values - on_left, 0))
