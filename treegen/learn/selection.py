"""Chooses the columns that are worth their price, before the tree is learned from them.

A quick greedy tree buys a feature where the information that it adds is worth the code that it
still needs. A surcharge is paid only if a tree without its columns makes that many more mistakes.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Floats, Ints
from treegen.learn.batch import NodeRows
from treegen.learn.entropy import InformationGain, first_best
from treegen.learn.matrix import Matrix
from treegen.learn.objective import Objective
from treegen.learn.question import Question
from treegen.learn.scan import Scan, scan_groups, scan_numbers
from treegen.model.options import Options
from treegen.model.prices import Prices, Toll

_SAMPLE = 3_000
_PLAIN_SAMPLE = 50_000
_BITS = 4.0
_TEST = 0.003
_BASE = 0.001
_RARE = 0.25
_ROUNDS = 6
_FOREST = 0.3
_DEPTH = 16


@dataclass(eq=False)
class _Node:
    rows: Ints
    counts: Ints
    loss: float
    scores: Floats | None = None  # each feature's gain, once it was scanned
    scans: list[tuple[Scan, int]] = field(default_factory=list)
    children: dict[int, list[_Node]] = field(default_factory=dict)  # by feature


class _Tree(NamedTuple):
    cost: float
    read: Bools


def worth_reading(
    matrix: Matrix, options: Options, rows: Ints, prices: Prices | None, keep: Collection[int] = ()
) -> Matrix:
    """`keep` holds columns that are read in any case, as by a stated rule."""
    if prices is None:
        return matrix
    shop = _Shop(matrix, options, rows, prices)
    kept = shop.mask(keep)
    allowed = np.ones(len(kept), bool)
    best = shop.tree(allowed, kept)
    for toll in sorted(prices.surcharges, key=lambda toll: -toll.price):
        dear = shop.mask(toll.columns)
        if (dear & kept).any():
            continue
        other = shop.tree(allowed & ~dear, kept) if (dear & best.read).any() else best
        if other.cost <= best.cost:
            allowed, best = allowed & ~dear, other
    chosen = best.read | kept if prices.parts else allowed
    if prices.parts and options.trees > 1:
        for turn in range(_ROUNDS):
            half = np.random.default_rng(turn).random(len(kept)) < 0.3
            chosen |= shop.tree(allowed & half, chosen).read
    return matrix.only([matrix.features[n].at for n in np.flatnonzero(chosen).tolist() or [0]])


class _Shop:
    def __init__(self, matrix: Matrix, options: Options, rows: Ints, prices: Prices) -> None:
        self._matrix, self._options = matrix, options
        self._objective = Objective(matrix, options, rows)
        counts = matrix.counts(rows)
        classes = np.count_nonzero(counts)
        most = (_SAMPLE if prices.parts else _PLAIN_SAMPLE) // classes + 1
        rows, sampled, _ = NodeRows(rows, counts).thinned(most)
        weights = self._objective.weights
        shares = counts * (1 if weights is None else weights)
        stands_for = counts / np.maximum(sampled, 1)
        if prices.parts:
            stands_for *= np.maximum(_RARE * shares.sum() / classes / np.maximum(shares, 1e-9), 1)
        self._stands_for = stands_for * len(rows) / counts.sum()
        self._weights = self._stands_for * (1 if weights is None else weights)
        self._rows = len(rows)
        factor = _FOREST if options.trees > 1 else 1
        self._alpha = max(_TEST * factor * len(rows), 1.5)
        self._surcharges = [(self.mask(t.columns), t.price * len(rows)) for t in prices.surcharges]
        users = [np.flatnonzero(self.mask(t.columns)) for t in prices.parts]
        self._users = np.concatenate([np.zeros(0, int), *users])
        self._parts = np.repeat(np.arange(len(users)), list(map(len, users))).astype(int)
        self._prices = np.array([t.price for t in prices.parts]) * len(rows) * factor
        self._base = _BASE * len(rows) * factor * bool(prices.parts)
        is_number = np.array([feature.column.is_number for feature in matrix.features])
        self._blocks = [np.flatnonzero(is_number), np.flatnonzero(~is_number)]
        self._root = self._node(rows)

    def mask(self, columns: Iterable[int]) -> Bools:
        found, numbers = np.zeros(len(self._matrix.features), bool), self._matrix.feature_of
        found[[numbers[at] for at in columns if at in numbers]] = True
        return found

    def _still_to_pay(self, owned: Bools) -> Floats:
        unpaid = self._prices.copy()
        unpaid[self._parts[owned[self._users]]] = 0
        return np.bincount(self._users, unpaid[self._parts], len(owned)) + self._base * ~owned

    def _price(self, read: Bools) -> float:
        parts = self._prices[np.unique(self._parts[read[self._users]])].sum()
        extra = sum(price for dear, price in self._surcharges if (dear & read).any())
        return float(parts + self._base * read.sum() + extra)

    def tree(self, allowed: Bools, free: Bools) -> _Tree:
        owned, level, tests = free.copy(), [self._root], []
        depth = self._options.max_depth
        for _ in range(_DEPTH if depth is None else min(depth, _DEPTH)):
            if not (level := [node for node in level if node.loss > self._alpha]):
                break
            scores = np.where(allowed, self._scores(level), -np.inf)
            while True:
                have = np.where(owned, scores, 0).max(1, initial=0)
                added = np.maximum(scores - have[:, None], 0).sum(0)
                profit = added / _BITS - self._still_to_pay(owned)
                if profit[bought := int(first_best(profit))] <= 1e-9:
                    break
                owned[bought] = True
            scores[:, ~owned] = -np.inf
            asked = zip(level, first_best(scores).tolist(), scores.max(1) > 0, strict=True)
            new = [(node, feature) for node, feature, pays in asked if pays]
            tests += new
            level = [child for node, feature in new for child in self._split(node, feature)]
        return self._pruned(tests, free)

    def _pruned(self, tests: list[tuple[_Node, int]], free: Bools) -> _Tree:
        costs: dict[_Node, tuple[float, set[int]]] = {}
        for node, feature in reversed(tests):
            below = [costs.get(child, (child.loss, set())) for child in node.children[feature]]
            if (cost := self._alpha + sum(cost for cost, _ in below)) < node.loss:
                costs[node] = cost, {feature}.union(*(read for _, read in below))
        cost, features = costs.get(self._root, (self._root.loss, set()))
        read = np.isin(np.arange(len(free)), list(features))
        return _Tree(cost + self._price(read | free), read)

    def _node(self, rows: Ints) -> _Node:
        counts = self._matrix.counts(rows)
        return _Node(
            rows, counts, float(self._objective.leaves(counts[None] * self._stands_for)[1][0])
        )

    def _scores(self, nodes: list[_Node]) -> Floats:
        if new := [node for node in nodes if node.scores is None]:
            criterion = InformationGain([NodeRows(n.rows, n.counts, self._weights) for n in new], 1)
            scores = np.empty((len(new), len(self._matrix.features)))
            for features, is_number in zip(self._blocks, (True, False), strict=True):
                if len(features):
                    scan = (
                        scan_numbers(self._matrix, features, criterion)
                        if is_number
                        else scan_groups(self._matrix, features, criterion, None)
                    )
                    scores[:, features] = scan.gains - scan.bias
                    for at, node in enumerate(new):
                        node.scans.append((scan, at, features))
            for node, own in zip(new, scores, strict=True):
                node.scores = own
        return np.array([node.scores for node in nodes])

    def _split(self, node: _Node, feature: int) -> list[_Node]:
        if feature not in node.children:
            for scan, at, features in node.scans:
                if feature in features:
                    question: Question = scan.cut(at, int(features.searchsorted(feature))).question
            node.children[feature] = list(
                map(self._node, question.partition(self._matrix, node.rows))
            )
        return node.children[feature]
