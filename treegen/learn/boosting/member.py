"""One tree of a forest that is being learned: its tests, and the points that its leaves give."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.boosting.softmax import POINTS, Softmax, odds_factor
from treegen.learn.matrix import Matrix
from treegen.model.route import route
from treegen.model.schema import Schema
from treegen.model.tree import MOST_POINTS, Leaf, Node, Split, children, fold, splits, walk

# Newton's method overshoots where the loss is nearly straight. The most log-odds in one step:
_FIRST_STEP, _LATER_STEP = 4, 1
_VALUE = 0.25  # of a test's flash, for each further category value that it names


class Twig(NamedTuple):
    """A test between two leaves, and the one leaf that would best take its place."""

    loss: float  # what that would add, for each unit of size that it frees
    size: float
    split: Split
    label: int
    points: int


class Member:
    """Its points count in the softmax from the moment that it is made."""

    def __init__(self, root: Node, matrix: Matrix, softmax: Softmax, penalty: float) -> None:
        """`penalty` is the weight of the squared log-odds of each leaf."""
        self._schema, self._softmax, self._penalty = matrix.schema, softmax, penalty
        self._take(root)
        rows = softmax.rows
        self._leaf_of = np.zeros(len(rows), np.min_scalar_type(self.leaves))
        for leaf, some in route(
            root, np.arange(len(rows)), lambda at, some: matrix.keys(at, rows.take(some))
        ):
            self._leaf_of[some] = self._places[leaf]
        self._labels = np.array([leaf.label for leaf in self._places])
        self._points = np.array([leaf.points for leaf in self._places])
        if self._points.any():
            self._give(self._points)

    def _take(self, root: Node) -> None:
        self._root = root
        leaves = (node for node, _ in walk(root) if isinstance(node, Leaf))
        self._places: dict[Node, int] = {leaf: at for at, leaf in enumerate(leaves)}
        self.leaves = len(self._places)
        self.size = sum(_size(split, self._schema) for split in splits(root))

    @property
    def is_idle(self) -> bool:
        return not self._points.any()

    def root(self) -> Node:
        def scored(node: Node, below: list[Node]) -> Node:
            if isinstance(node, Split):
                return node.with_nodes(below)
            at = self._places[node]
            points = int(self._points[at])
            return Leaf(int(self._labels[at]) if points else 0, (), points=points)

        return fold(self._root, scored)[self._root]

    def start(self, residuals: Floats, rate: float) -> None:
        """Gives each leaf the class that gains most there, and `rate` of a Newton step."""
        leaf_of = self._leaf_of.astype(np.intp)
        weighted = residuals * self._softmax.weights
        gradients = np.array([self._by_leaf(leaf_of, each) for each in weighted])
        sizes = np.array([self._by_leaf(leaf_of, each) for each in abs(weighted)])
        self._labels = (np.maximum(gradients, 0) ** 2 / (sizes + 2)).argmax(0)
        gradient, hessian = self._derivatives()
        steps = np.clip(gradient / (hessian + 1), 0, _FIRST_STEP)
        self._points = np.rint(POINTS * rate * steps).astype(int)
        self._give(self._points)

    def refit(self, least_gain: float = 0) -> None:
        """One Newton step for each leaf at which it would lower the loss by more than that."""
        gradient, hessian = self._derivatives()
        gradient -= self._penalty * self._points / POINTS
        steps = np.clip(gradient / (hessian + self._penalty), -_LATER_STEP, _LATER_STEP)
        steps[gradient * steps / 2 <= least_gain] = 0
        points = np.minimum(self._points + np.rint(POINTS * steps).astype(int), MOST_POINTS)
        if self._schema_has_two_classes:
            self._give(points - self._points)
            self._labels, self._points = self._labels ^ (points < 0), abs(points)
        else:
            self._give(np.maximum(points, 0) - self._points)
            self._points = np.maximum(points, 0)

    @property
    def _schema_has_two_classes(self) -> bool:
        return len(self._schema.classes) == 2

    def withdraw(self) -> None:
        self._give(-self._points)

    def twigs(self) -> list[Twig]:
        pairs = {
            split: [self._places[child] for child in below]
            for split in splits(self._root)
            if len(below := children(split)) == 2 and all(c in self._places for c in below)
        }
        if not pairs:
            return []
        siblings = np.arange(self.leaves)
        for first, second in pairs.values():
            siblings[first], siblings[second] = second, first
        as_sibling, as_nothing = self._losses(siblings)
        found = []
        for split, (first, second) in pairs.items():
            loss, label, points = min(
                (as_sibling[second], self._labels[first], self._points[first]),
                (as_sibling[first], self._labels[second], self._points[second]),
                (as_nothing[first] + as_nothing[second], 0, 0),
            )
            size = _size(split, self._schema)
            found.append(Twig(loss / size, size, split, int(label), int(points)))
        return found

    def snip(self, twigs: list[Twig]) -> None:
        before = self._places
        labels, points = self._labels.copy(), self._points.copy()
        heirs: dict[Node, Node] = {}  # for each leaf that goes, the one that takes its rows
        for twig in twigs:
            first, second = children(twig.split)
            heirs[twig.split] = heirs[second] = first
            labels[before[first]], points[before[first]] = twig.label, twig.points
        self.withdraw()

        def snipped(node: Node, below: list[Node]) -> Node:
            return heirs.get(node) or node.with_nodes(below) if isinstance(node, Split) else node

        self._take(fold(self._root, snipped)[self._root])
        moved = [self._places[heirs.get(leaf, leaf)] for leaf in before]
        self._leaf_of = np.array(moved, self._leaf_of.dtype).take(self._leaf_of)
        kept = [before[leaf] for leaf in self._places]
        self._labels, self._points = labels[kept], points[kept]
        self._give(self._points)

    def _give(self, points: Ints) -> None:
        leaf_of = self._leaf_of.astype(np.intp)
        self._softmax.add(self._labels.take(leaf_of), odds_factor(points).take(leaf_of))

    def _by_leaf(self, leaf_of: Ints, amounts: Floats) -> Floats:
        return np.asarray(np.bincount(leaf_of, amounts, self.leaves), float)

    def _derivatives(self) -> tuple[Floats, Floats]:
        """Of the loss, by each leaf's log-odds: the negative gradient and the Hessian."""
        softmax, leaf_of = self._softmax, self._leaf_of.astype(np.intp)
        labels = self._labels.take(leaf_of)
        chances = softmax.probabilities(labels)
        return (
            self._by_leaf(leaf_of, softmax.weights * ((softmax.truths == labels) - chances)),
            self._by_leaf(leaf_of, softmax.weights * chances * (1 - chances)),
        )

    def _losses(self, siblings: Ints) -> tuple[Floats, Floats]:
        """What the loss would gain if each leaf gave its sibling's points, and if it gave none."""
        softmax, leaf_of = self._softmax, self._leaf_of.astype(np.intp)
        labels, points = self._labels, self._points
        own, other = labels.take(leaf_of), labels[siblings].take(leaf_of)
        # The sum of a row's odds, from 1: without its own points, and then with the other's.
        without = 1 + softmax.probabilities(own) * (odds_factor(-points) - 1).take(leaf_of)
        left = np.where(labels == labels[siblings], odds_factor(-points), 1)
        added = (left * (odds_factor(points[siblings]) - 1)).take(leaf_of)
        swapped = without + softmax.probabilities(other) * added
        right, right_then = (
            self._by_leaf(leaf_of, softmax.weights * (softmax.truths == each)) / POINTS
            for each in (own, other)
        )
        base = right * points - self._penalty / 2 * (points / POINTS) ** 2
        logs = [
            self._by_leaf(leaf_of, softmax.weights * np.log(np.maximum(sums, 1e-300)))
            for sums in (swapped, without)
        ]
        return base + logs[0] - right_then * points[siblings], base + logs[1]


def _size(split: Split, schema: Schema) -> float:
    """The flash of a test and its leaf, against those of a whole number."""
    if schema.columns[split.column].is_number:
        return 1
    return 1 + _VALUE * max(min(keys.size for keys, _ in split.branches) - 1, 0)
