"""Finds each feature's best question in each job of a batch, from histograms."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.batch import Batch
from treegen.learn.entropy import disorder, first_best, lowest_tie, two_way_gains
from treegen.learn.matrix import Matrix
from treegen.learn.question import EACH_VALUE, Question

BINS = 32
_ORDERINGS = 3  # classes by whose share a category's values are sorted
_BITS_PER_VALUE = 0.72  # what a further category value gains on pure noise: 1 / (2 ln 2)


class CoarseCut(NamedTuple):
    """A question. If `window` is set, a better cut may lie between those two levels."""

    question: Question
    window: tuple[int, int] | None = None


class Scan(NamedTuple):
    gains: Floats  # by job and feature
    chance: Floats  # the part of each gain that is owed to having many cuts to choose from
    question: Callable[[int, int], CoarseCut]


def _gains(batch: Batch, left: Ints, min_rows: int) -> Floats:
    weights = None if batch.weights is None else batch.weights[..., None, None]
    return two_way_gains(left, batch.totals[..., None, None], weights, batch.most, min_rows)


def _at(array: Floats, places: Ints) -> Floats:
    return np.take_along_axis(array, places[..., None], -1)[..., 0]


def scan_numbers(matrix: Matrix, features: Ints, batch: Batch, min_rows: int) -> Scan:
    """Bin 0 holds missing values. The others share the range that the job's own rows span."""
    levels = matrix.levels_of_each(features, batch.rows)
    # Level 0 wraps around to the top, which keeps missing values out of the minimum.
    lowest = np.minimum.reduceat(levels - levels.dtype.type(1), batch.starts, axis=1)
    lowest = np.maximum(lowest.astype(np.int32), 0) + 1
    spread = np.maximum(np.maximum.reduceat(levels, batch.starts, axis=1) - lowest, 0)
    shift = np.frexp(spread // BINS)[1].astype(np.int32)
    bins = levels.astype(np.int32)
    bins -= np.repeat(lowest - (1 << shift), batch.lengths, axis=1)
    bins >>= np.repeat(shift, batch.lengths, axis=1)
    width = BINS + 1
    has_missing = any(matrix.features[number].column.has_missing for number in features.tolist())
    counts = batch.histogram(np.maximum(bins, 0, out=bins) if has_missing else bins, width)
    left = counts.cumsum(-1)
    if has_missing:
        left = np.concatenate([left, left - counts[..., :1]], axis=-1)
    gains = _gains(batch, left, min_rows)
    best = first_best(gains)
    last = best % width
    following = (counts.any(0) & (np.arange(width) > last[..., None])).argmax(-1)

    def question(job: int, at: int) -> CoarseCut:
        start, step = int(lowest[at, job]) - 1, 1 << int(shift[at, job])
        bin_ = int(last[job, at])
        cut = start + bin_ * step if bin_ else 0
        asked = Question(int(features[at]), cut, bool(best[job, at] < width))
        if step == 1 or not bin_ or not following[job, at]:
            return CoarseCut(asked)
        return CoarseCut(asked, (cut - step + 1, start + int(following[job, at]) * step))

    cuts = np.minimum(spread.T, batch.lengths[:, None] - 1)
    return Scan(_at(gains, best), 0.5 * np.log2(np.maximum(cuts, 1)), question)


def sharpen(
    matrix: Matrix, roughs: list[CoarseCut], batch: Batch, min_rows: int
) -> tuple[list[int], list[float]]:
    """The best cut inside each job's window, level by level, and its gain."""
    table = np.array([(q.feature, q.missing_left, *(window or ())) for q, window in roughs])
    levels = matrix.levels.ravel().take(
        batch.rows + np.repeat(table[:, 0] * matrix.levels.shape[1], batch.lengths)
    )
    narrow = table[:, 1:].astype(np.int32).T
    missing_left, lows, highs = np.repeat(narrow, batch.lengths, axis=1)
    before = (levels < lows) & ((levels > 0) | (missing_left > 0))
    base = np.bincount(batch.slots.compress(before), minlength=batch.classes * batch.size)
    inside = np.flatnonzero((levels >= lows) & (levels <= highs))
    classes, jobs = np.divmod(batch.slots[inside], batch.size)
    steps, step_of = np.unique(jobs << 32 | levels[inside], return_inverse=True)
    counts = np.bincount(classes * len(steps) + step_of, minlength=batch.classes * len(steps))
    counts = counts.reshape(batch.classes, -1)
    owner = steps >> 32
    firsts = owner.searchsorted(np.arange(batch.size))
    left = counts.cumsum(1)
    left += (base.reshape(batch.classes, -1) - left[:, firsts] + counts[:, firsts])[:, owner]
    weights = None if batch.weights is None else batch.weights[:, owner]
    gains = two_way_gains(left, batch.totals[:, owner], weights, batch.most, min_rows)
    tied = np.flatnonzero(gains >= lowest_tie(np.maximum.reduceat(gains, firsts))[owner])
    best = tied[tied.searchsorted(firsts)]
    return (steps[best] & 0xFFFF_FFFF).tolist(), gains[best].tolist()


def _category_counts(matrix: Matrix, features: Ints, batch: Batch) -> Ints:
    width = max(len(matrix.features[number].keys) for number in features.tolist())
    return batch.histogram(matrix.levels_of_each(features, batch.rows), width)


def scan_groups(matrix: Matrix, features: Ints, batch: Batch, min_rows: int) -> Scan:
    """Sorts the values by one class's share and cuts once: the best two groups, for two classes."""
    counts = _category_counts(matrix, features, batch)
    width, rows = counts.shape[-1], counts.sum(0)
    weighted = counts if batch.weights is None else counts * batch.weights[..., None, None]
    tries = 1 if batch.classes <= 2 or width <= 3 else min(batch.classes, _ORDERINGS)
    shares = weighted[:tries] / np.maximum(weighted.sum(0), 1e-300)
    orders = np.where(rows > 0, shares, 2).argsort(-1, kind="stable")
    offsets = np.arange(0, rows.size, width).reshape(*rows.shape[:2], 1)
    flat = counts.reshape(batch.classes, -1)
    left = np.concatenate([flat.take(o + offsets, axis=1).cumsum(-1) for o in orders], axis=-1)
    gains = _gains(batch, left, min_rows)
    best = first_best(gains)

    def question(job: int, at: int) -> CoarseCut:
        ordering, last = divmod(int(best[job, at]), width)
        sides = np.zeros(width, bool)
        sides[orders[ordering, job, at, last + 1 :]] = True
        return CoarseCut(Question(int(features[at]), sides=sides.tobytes()))

    values = np.count_nonzero(rows, axis=-1)
    return Scan(_at(gains, best), _BITS_PER_VALUE * np.maximum(values - 2, 0), question)


def scan_each_value(matrix: Matrix, features: Ints, batch: Batch, min_rows: int) -> Scan:
    """The textbook's gain: entropy, less the conditional entropy given the value."""
    counts = _category_counts(matrix, features, batch)
    weights = None if batch.weights is None else batch.weights[..., None, None]
    before = disorder(batch.totals[..., None, None], weights, batch.most)[..., 0]
    gains = before - disorder(counts, weights, batch.most).sum(-1)
    rows = counts.sum(0)
    too_few = ((rows > 0) & (rows < min_rows)).any(-1)
    gains[too_few | (np.count_nonzero(rows, axis=-1) < 2)] = -np.inf
    return Scan(
        gains,
        np.zeros_like(gains),
        lambda _, at: CoarseCut(Question(int(features[at]), EACH_VALUE)),
    )
