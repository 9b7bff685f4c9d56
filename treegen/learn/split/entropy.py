"""Entropy and information gain, for many candidate tests at once.

Counts are whole numbers with the class on the first axis. Class weights are applied afterwards,
so that no sum depends on the order of rows.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.split.batch import Batch, NodeRows

TIE = 1e-9  # gains this close, relatively, differ only by rounding
_TABLE_SIZE = 1 << 15  # counts whose x log x is looked up: 256 KB, which stays in the cache
_ORDERINGS = 3  # of a category's values, by the commonest classes; each costs a scan
_NEAR_ZERO = 1e-300  # stands in for 0 under a logarithm or a division


def x_log_x(numbers: Floats | Ints) -> Floats:
    return np.asarray(numbers * np.log2(np.maximum(numbers, _NEAR_ZERO)))


@cache
def _table() -> Floats:
    return x_log_x(np.arange(_TABLE_SIZE))


class InformationGain:
    """The criterion of one tree: the rows times the fall in their entropy."""

    def __init__(self, nodes: Sequence[NodeRows], min_rows: int) -> None:
        counts = np.array([node.counts for node in nodes])
        # Each node numbers its own classes from the commonest, so absent ones cost nothing.
        commonest = np.argsort(-counts, axis=1, kind="stable")
        classes = int(np.count_nonzero(counts, axis=1).max())
        self.batch = Batch(nodes, commonest.argsort(1), classes)
        kept = np.arange(len(nodes))[:, None], commonest[:, :classes]
        self._totals: Ints = counts[kept].T  # by class and node, as are the weights
        self._weights: Floats | None = None
        if any(node.weights is not None for node in nodes):
            ones = np.ones(counts.shape[1])
            weights = np.array([ones if node.weights is None else node.weights for node in nodes])
            self._weights = weights[kept].T
        self._min_rows = min_rows
        self._x_log_x: Callable[[Ints], Floats] = x_log_x
        if self.batch.lengths.max() < _TABLE_SIZE:
            self._x_log_x = _table().take

    def gains(self, left: Ints, nodes: Ints) -> Floats:
        total = self._totals[:, nodes]
        gains = self._impurity(total, nodes) - self._impurity(left, nodes)
        gains -= self._impurity(total - left, nodes)
        rows = left.sum(0)
        gains[(rows < self._min_rows) | (rows > total.sum(0) - self._min_rows)] = -np.inf
        return gains

    def multiway_gains(self, counts: Ints) -> Floats:
        """By node and feature, of a branch for each bin of a histogram."""
        nodes = self.batch.each_node
        before = self._impurity(self._totals[:, nodes], nodes)[..., 0]
        gains: Floats = before - self._impurity(counts, nodes).sum(-1)
        rows = counts.sum(0)
        too_few = ((rows > 0) & (rows < self._min_rows)).any(-1)
        gains[too_few | (np.count_nonzero(rows, axis=-1) < 2)] = -np.inf
        return gains

    def sort_keys(self, counts: Ints) -> Floats:
        """Sorts by a class's share. With two classes, the best grouping is a cut of that order."""
        classes, width = len(counts), counts.shape[-1]
        weighted = counts if self._weights is None else counts * self._weights[..., None, None]
        tries = 1 if classes <= 2 or width <= 3 else _ORDERINGS
        shares: Floats = weighted[:tries] / np.maximum(weighted.sum(0), _NEAR_ZERO)
        if classes <= _ORDERINGS or width <= 3:
            return shares
        # Those orders scatter the rarer classes' values, so one more sorts by the commonest class.
        return np.concatenate([shares, weighted.argmax(0)[None]])

    def _impurity(self, counts: Ints, nodes: Ints) -> Floats:
        """Rows times entropy in bits, but for a term that cancels in any gain."""
        terms = self._x_log_x(counts)
        if self._weights is None:
            return np.asarray(self._x_log_x(counts.sum(0)) - terms.sum(0))
        weights = self._weights[:, nodes]
        return np.asarray(x_log_x((weights * counts).sum(0)) - (weights * terms).sum(0))


def first_best(scores: Floats) -> Ints:
    """Along the last axis, the first place that ties with the highest."""
    best = scores.max(-1, keepdims=True)
    return np.asarray((scores >= lowest_tie(best)).argmax(-1))


def lowest_tie(best: Floats) -> Floats:
    return best - TIE * (abs(best) + 1)
