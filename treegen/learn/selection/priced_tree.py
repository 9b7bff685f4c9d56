"""A quick greedy tree that pays for each feature that it reads, grown only to see which it buys.

It grows a level at a time. A feature is bought where the information that it adds, over all the
nodes of the level, is worth the parts of its code that no earlier feature has paid for.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Floats, Ints
from treegen.learn.matrix import Matrix
from treegen.learn.selection.code_parts import CodeParts
from treegen.learn.split.batch import NodeRows
from treegen.learn.split.entropy import InformationGain, first_best
from treegen.learn.split.scan import BINS, CoarseCut, scan_groups, scan_numbers
from treegen.learn.tree.objective import Objective
from treegen.windows.feature_costs import Prices

_BITS = 4  # of information gain, to a mistake saved: about the surprise of a row in a wrong leaf
_CHUNK = 400_000  # cells in one scan, so that memory does not grow with the number of features


class Bought(NamedTuple):
    read: Bools  # by feature
    cost: float  # as a share of the rows: the mistakes, the tests and the surcharges
    code: float  # the price of its features' parts


@dataclass(eq=False)
class _Node:
    """Trees share their nodes, so a second tree scans only where it departs from the first."""

    rows: Ints
    counts: Ints
    loss: float
    scores: Floats | None = None  # each feature's gain, once it is scanned
    cuts: list[tuple[Ints, Callable[[int, int], CoarseCut], int]] = field(default_factory=list)
    children: dict[int, list[_Node]] = field(default_factory=dict)  # by feature


class PricedTree:
    """`shares` is the share of all rows that one row of each class stands for."""

    def __init__(
        self, sample: Matrix, shares: Floats, objective: Objective, prices: Prices, depth: int
    ) -> None:
        self._matrix, self._shares, self._objective, self._depth = sample, shares, objective, depth
        self._weights = shares * len(sample.rows)
        if objective.weights is not None:
            self._weights = self._weights * objective.weights
        self._surcharges = [(self.mask(each.columns), each.price) for each in prices.surcharges]
        self.parts = CodeParts(sample, prices)
        self._alpha = prices.test
        self._root = self._node(sample.rows)

    def mask(self, columns: Iterable[int]) -> Bools:
        found, numbers = np.zeros(len(self._matrix.features), bool), self._matrix.feature_of
        found[[numbers[at] for at in columns if at in numbers]] = True
        return found

    def grown(self, allowed: Bools, free: Bools) -> Bought:
        """From the features that are allowed, of which some are paid for already."""
        owned, level, tests = free.copy(), [self._root], []
        for _ in range(self._depth):
            if not (level := [node for node in level if node.loss > self._alpha]):
                break
            scores = np.where(allowed, self._scores(level), -np.inf)
            self._buy(scores, owned)
            scores[:, ~owned] = -np.inf
            best = zip(level, first_best(scores).tolist(), scores.max(1), strict=True)
            asked = [(node, feature) for node, feature, score in best if score > 0]
            tests += asked
            level = [child for node, feature in asked for child in self._split(node, feature)]
        return self._pruned(tests, free)

    def _buy(self, scores: Floats, owned: Bools) -> None:
        while True:
            so_far = np.where(owned, scores, 0).max(1, initial=0)
            added = np.maximum(scores - so_far[:, None], 0).sum(0) / len(self._matrix.rows)
            owed = self.parts.further_prices(owned)
            profit = np.where((added > 0) & self.parts.fitting(owned), added / _BITS - owed, 0)
            if profit[best := profit.round(12).argmax()] <= 0:
                return
            owned[best] = True

    def _pruned(self, tests: list[tuple[_Node, int]], free: Bools) -> Bought:
        best: dict[_Node, tuple[float, set[int]]] = {}
        for node, feature in reversed(tests):
            below = [best.get(child, (child.loss, set())) for child in node.children[feature]]
            if (cost := self._alpha + sum(cost for cost, _ in below)) < node.loss:
                best[node] = cost, {feature}.union(*(read for _, read in below))
        cost, features = best.get(self._root, (self._root.loss, set()))
        read = np.zeros(len(free), bool)
        read[list(features)] = True
        code = self.parts.price(read | free)
        cost += sum(price for dear, price in self._surcharges if (dear & (read | free)).any())
        return Bought(read, round(cost, 12), code)

    def _node(self, rows: Ints) -> _Node:
        counts = self._matrix.counts(rows)
        _, losses = self._objective.leaves(counts[None] * self._shares)  # type: ignore[arg-type]
        return _Node(rows, counts, float(losses[0]))

    def _split(self, node: _Node, feature: int) -> list[_Node]:
        if feature not in node.children:
            features, cut, at = next(each for each in node.cuts if feature in each[0])
            condition = cut(at, int(features.searchsorted(feature))).condition
            parts = condition.partition(self._matrix, node.rows)
            node.children[feature] = [self._node(rows) for rows in parts]
        return node.children[feature]

    def _scores(self, nodes: list[_Node]) -> Floats:
        if new := [node for node in nodes if node.scores is None]:
            criterion = InformationGain([NodeRows(n.rows, n.counts, self._weights) for n in new], 1)
            batch, scores = criterion.batch, np.empty((len(new), len(self._matrix.features)))
            cells = max(len(batch.rows), batch.size * batch.classes * BINS)
            for features, are_numbers in self._blocks(max(_CHUNK // cells, 1)):
                if are_numbers:
                    scan = scan_numbers(self._matrix, features, criterion)
                else:
                    scan = scan_groups(self._matrix, features, criterion, None)
                scores[:, features] = scan.gains - scan.bias
                for at, node in enumerate(new):
                    node.cuts.append((features, scan.cut, at))
            for node, own in zip(new, scores, strict=True):
                node.scores = own
        return np.array([node.scores for node in nodes])

    def _blocks(self, most: int) -> Iterator[tuple[Ints, bool]]:
        """Numbers so many at a time, and each category alone."""
        is_number = np.array([feature.column.is_number for feature in self._matrix.features])
        numbers = np.flatnonzero(is_number)
        yield from ((numbers[at : at + most], True) for at in range(0, len(numbers), most))
        yield from ((number, False) for number in np.argwhere(~is_number))
