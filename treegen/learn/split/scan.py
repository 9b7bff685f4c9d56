"""Finds each feature's best split at each node of a batch, from histograms."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.matrix import Matrix
from treegen.learn.split.batch import Batch
from treegen.learn.split.categories import description_bits, grouping_bias
from treegen.learn.split.condition import EACH_VALUE, SplitCondition
from treegen.learn.split.criterion import Criterion
from treegen.learn.split.entropy import InformationGain, first_best, lowest_tie

BINS = 32  # enough to rank the features, since `refine` then sets the cut exactly


class CoarseCut(NamedTuple):
    """A split found on bins. If `bracket` is set, a better cut may lie between those levels."""

    condition: SplitCondition
    bracket: tuple[int, int] | None = None


class Scan(NamedTuple):
    gains: Floats  # by node and feature
    bias: Floats  # the part of each gain that is owed to having many cuts to choose from
    cut: Callable[[int, int], CoarseCut]


def _at(array: Floats, places: Ints) -> Floats:
    return np.take_along_axis(array, places[..., None], -1)[..., 0]


def scan_numbers(matrix: Matrix, features: Ints, criterion: Criterion) -> Scan:
    """Bin 0 holds missing values. The others share the range that the node's own rows span."""
    batch = criterion.batch
    levels = matrix.levels_of_each(features, batch.rows)
    # Level 0 wraps around to the top, which keeps missing values out of the minimum.
    lowest = np.minimum.reduceat(levels - levels.dtype.type(1), batch.starts, axis=1)
    lowest = np.maximum(lowest.astype(np.int32), 0) + 1  # by feature and node, as are the next two
    spread = np.maximum(np.maximum.reduceat(levels, batch.starts, axis=1) - lowest, 0)
    shift = np.frexp(spread // BINS)[1].astype(np.int32)  # a bin is 2 ** shift levels wide
    # bin = 1 + ((level - lowest) >> shift), which is 0 or less only for a missing value.
    bins = levels.astype(np.int32)
    bins -= np.repeat(lowest - (1 << shift), batch.lengths, axis=1)
    bins >>= np.repeat(shift, batch.lengths, axis=1)
    width = BINS + 1
    has_missing = any(matrix.features[number].column.has_missing for number in features.tolist())
    counts = batch.histogram(np.maximum(bins, 0, out=bins) if has_missing else bins, width)
    left = counts.cumsum(-1)
    if has_missing:  # each cut comes twice: missing values go left, then right
        left = np.concatenate([left, left - counts[..., :1]], axis=-1)
    gains = criterion.gains(left, batch.each_node)
    best = first_best(gains)
    last = best % width  # the last bin on the left
    following = (counts.any(0) & (np.arange(width) > last[..., None])).argmax(-1)  # with any rows

    def cut(node: int, at: int) -> CoarseCut:
        start, step = int(lowest[at, node]) - 1, 1 << int(shift[at, node])
        bin_ = int(last[node, at])
        level = start + bin_ * step if bin_ else 0  # bin b ends at level start + b * step
        condition = SplitCondition(int(features[at]), level, bool(best[node, at] < width))
        if step == 1 or not bin_ or not following[node, at]:
            return CoarseCut(condition)
        # The bracket is the two bins on either side of the cut.
        return CoarseCut(condition, (level - step + 1, start + int(following[node, at]) * step))

    # Half of the bits that name one of the cuts, as neighbouring cuts are far from independent.
    cuts = np.minimum(spread.T, batch.lengths[:, None] - 1)
    return Scan(_at(gains, best), 0.5 * np.log2(np.maximum(cuts, 1)), cut)


def refine(
    matrix: Matrix, cuts: list[CoarseCut], criterion: Criterion
) -> tuple[list[int], list[float]]:
    """The best cut inside each node's bracket, level by level, and its gain."""
    batch = criterion.batch
    table = np.array([(q.feature, q.missing_left, *(bracket or ())) for q, bracket in cuts])
    # Each node has a feature of its own, so the matrix is read as one flat array.
    levels = matrix.levels.ravel().take(
        batch.rows + np.repeat(table[:, 0] * matrix.levels.shape[1], batch.lengths)
    )
    missing_left, lows, highs = np.repeat(table[:, 1:].astype(np.int32).T, batch.lengths, axis=1)
    # The rows that go left at every cut of the bracket, by class and node.
    before = np.flatnonzero((levels < lows) & ((levels > 0) | (missing_left > 0)))
    base = np.bincount(batch.slots[before], minlength=batch.classes * batch.size)
    # A step is a node, in the upper 32 bits, and a level that it has inside its bracket.
    inside = np.flatnonzero((levels >= lows) & (levels <= highs))
    classes, nodes = np.divmod(batch.slots[inside], batch.size)
    steps, step_of = np.unique(nodes << 32 | levels[inside], return_inverse=True)
    flat = np.bincount(classes * len(steps) + step_of, minlength=batch.classes * len(steps))
    counts = flat.reshape(batch.classes, -1)
    owner = steps >> 32
    firsts = owner.searchsorted(np.arange(batch.size))
    # One running sum serves all nodes: at each node's first step it is reset to the base.
    left = counts.cumsum(1)
    left += (base.reshape(batch.classes, -1) - left[:, firsts] + counts[:, firsts])[:, owner]
    gains = criterion.gains(left, owner)
    tied = np.flatnonzero(gains >= lowest_tie(np.maximum.reduceat(gains, firsts))[owner])
    best = tied[tied.searchsorted(firsts)]  # each node's first
    return (steps[best] & 0xFFFF_FFFF).tolist(), gains[best].tolist()


def scan_groups(
    matrix: Matrix, features: Ints, criterion: Criterion, pools: Mapping[int, Ints] | None
) -> Scan:
    """Splits a category's values into two groups, by sorting them in a few ways and cutting once.

    `pools` is given for columns with enough values to memorise the labels. For each column whose
    rare values share a bin, it holds the bin of every level.
    """
    batch = criterion.batch
    counts = _category_counts(matrix, features, batch, pools or {})
    width, seen = counts.shape[-1], counts.any(0)
    orders = np.where(seen, criterion.sort_keys(counts), np.inf).argsort(-1, kind="stable")
    # Where each node's and feature's values start in a class's flattened counts.
    offsets = np.arange(0, seen.size, width).reshape(*seen.shape[:2], 1)
    flat = counts.reshape(batch.classes, -1)
    # The cuts of all the orders, end to end on the last axis.
    left = np.concatenate([flat.take(o + offsets, axis=1).cumsum(-1) for o in orders], axis=-1)
    gains, values = criterion.gains(left, batch.each_node), seen.sum(-1)
    if pools is None:
        best, bias = first_best(gains), grouping_bias(values)
    else:  # a grouping must gain more bits than it takes to write down
        bits = description_bits(values[..., None], np.tile(np.arange(1, width + 1), len(orders)))
        gains[gains <= bits] = -np.inf
        best = first_best(gains - bits)
        bias = _at(bits, best)

    def cut(node: int, at: int) -> CoarseCut:
        order, last = divmod(int(best[node, at]), width)
        feature, sides = int(features[at]), np.zeros(width, bool)
        sides[orders[order, node, at, last + 1 :]] = True
        if pools and feature in pools:
            sides = sides[pools[feature]]
        return CoarseCut(SplitCondition(feature, sides=sides.tobytes()))

    return Scan(_at(gains, best), bias, cut)


def _category_counts(
    matrix: Matrix, features: Ints, batch: Batch, pools: Mapping[int, Ints]
) -> Ints:
    bins, width = matrix.levels_of_each(features, batch.rows), 0
    for levels, number in zip(bins, features.tolist(), strict=True):
        if number in pools:
            levels[:] = pools[number].take(levels)
            width = max(width, int(pools[number].max()) + 1)
        else:
            width = max(width, len(matrix.features[number].keys))
    return batch.histogram(bins, width)


def scan_each_value(matrix: Matrix, features: Ints, criterion: Criterion) -> Scan:
    """The textbook's gain: entropy, less the conditional entropy given the value."""
    assert isinstance(criterion, InformationGain)
    gains = criterion.multiway_gains(_category_counts(matrix, features, criterion.batch, {}))
    return Scan(
        gains,
        np.zeros_like(gains),
        lambda _, at: CoarseCut(SplitCondition(int(features[at]), EACH_VALUE)),
    )
