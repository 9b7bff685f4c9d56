"""Sorts each column's cells into a few bins, once for a whole forest."""

from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.matrix import Matrix
from treegen.learn.split.categories import MANY, description_bits, pooled_levels

_BINS = 16  # of a number; enough to choose the column, whose cut is then set exactly


class BinnedColumn(NamedTuple):
    """A number with missing values comes twice: with them before all others, and after."""

    feature: int  # the column's place in the matrix
    is_number: bool
    ranks: Ints  # by row: its level, or one past the last where missing comes after all others
    bins: Ints  # by rank
    ends: list[int]  # by bin: its last rank
    bias: Floats  # by bin: the bits that a cut after it gains by chance


def binned(matrix: Matrix, rows: Ints) -> list[BinnedColumn]:
    """The numbers come first. A column with only one value among these rows is left out."""
    # Each class counts the same, so that a rare one in a column's tail gets bins of its own.
    weights = 1 / matrix.counts(rows)[matrix.labels[rows]]
    found = []
    for feature, (_, column, keys) in enumerate(matrix.features):
        levels = matrix.levels_of(feature, rows).astype(np.int32)
        if levels.min() == levels.max():
            continue
        if not column.is_number:
            found.append(_category(matrix, feature, levels))
            continue
        found.append(_number(feature, levels, weights))
        if not levels.all():
            found.append(_number(feature, np.where(levels, levels, len(keys)), weights))
    return sorted(found, key=lambda each: not each.is_number)


def _number(feature: int, ranks: Ints, weights: Floats) -> BinnedColumn:
    shares = np.bincount(ranks, weights) / weights.sum()
    middles = shares.cumsum() - shares / 2
    bins = np.unique_inverse((middles * _BINS).astype(int)).inverse_indices
    ends = np.flatnonzero(np.diff(bins, append=-1)).tolist()
    # Half of the bits that name one of the cuts, as neighbouring cuts are far from independent.
    bias = 0.5 * np.log2(np.count_nonzero(shares) - 1)
    return BinnedColumn(feature, True, ranks, bins, ends, np.full(len(ends), bias))


def _category(matrix: Matrix, feature: int, levels: Ints) -> BinnedColumn:
    """Rare values of a near-unique column share a bin, so that they are not memorised."""
    _, column, keys = matrix.features[feature]
    pooled = pooled_levels(matrix, feature) if len(column.values) > MANY else None
    bins = np.arange(len(keys)) if pooled is None else pooled
    width = int(bins.max()) + 1
    bias = 0.5 * description_bits(np.array(width), np.arange(1, width + 1))
    return BinnedColumn(feature, False, levels, bins, list(range(width)), bias)
