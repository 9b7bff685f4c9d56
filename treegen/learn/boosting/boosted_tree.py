"""One tree of a forest that is being learned: its tests, and the points that its leaves give."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treegen.arrays import Floats, Ints
from treegen.learn.boosting.softmax import POINTS, Softmax, odds_factor
from treegen.model.schema import Schema
from treegen.model.tree import MOST_POINTS, Leaf, Node, Split, children, fold, walk

# Newton's method overshoots where the loss is nearly straight. The most log-odds in one step:
_FIRST_STEP, _LATER_STEP = 4, 1
_VALUE = 0.25  # of a test's flash, for each further category value that it names


class PrunableSplit(NamedTuple):
    """A test between two leaves, and the one leaf that would best take its place."""

    loss: float  # what that would add, for each unit of size that it frees
    size: float
    split: Split
    label: int
    points: int


class _Runs:
    """The rows of some leaves, end to end."""

    def __init__(self, parts: list[Ints]) -> None:
        self.places = np.concatenate(parts, dtype=np.intp)
        self._lengths = np.array([len(part) for part in parts])
        self._starts = self._lengths.cumsum() - self._lengths

    def spread(self, by_leaf: Ints | Floats) -> NDArray[Any]:
        return by_leaf.repeat(self._lengths)

    def sums(self, by_row: Floats) -> Floats:
        if self._lengths.all():
            return np.add.reduceat(by_row, self._starts, axis=-1)
        filled, sums = self._lengths > 0, np.zeros((*by_row.shape[:-1], len(self._lengths)))
        sums[..., filled] = np.add.reduceat(by_row, self._starts[filled], axis=-1)
        return sums


class BoostedTree:
    """Its points are added to the softmax as soon as it is made."""

    def __init__(
        self, root: Node, parts: list[Ints], schema: Schema, softmax: Softmax, penalty: float
    ) -> None:
        """`penalty` is the weight of the squared log-odds of each leaf."""
        self._schema, self._softmax = schema, softmax
        self._penalties = penalty * softmax.penalties  # by class
        leaves = self._take(root)
        # By leaf: its places in the softmax's rows, their weight by class, its class and points.
        self._parts = parts
        self._weights = np.array([softmax.class_weights(part) for part in self._parts])
        self._labels = np.array([leaf.label for leaf in leaves])
        self._points = np.array([leaf.points for leaf in leaves])
        self._give(self._points)

    def _take(self, root: Node) -> list[Leaf]:
        nodes = [node for node, _ in walk(root)]
        leaves = [node for node in nodes if isinstance(node, Leaf)]
        self._root, self.leaves = root, len(leaves)
        self._numbers: dict[Node, int] = {leaf: at for at, leaf in enumerate(leaves)}
        self._sizes = {n: _size(n, self._schema) for n in nodes if isinstance(n, Split)}
        self.size = sum(self._sizes.values())
        return leaves

    @property
    def is_idle(self) -> bool:
        return not self._points.any()

    def root(self, otherwise: int | None) -> Node:
        """The tree, with no counts of rows. A leaf without points gives one to `otherwise`."""

        def scored(node: Node, below: list[Node]) -> Node:
            if isinstance(node, Split):
                return replace(node.with_nodes(below), counts=())
            if points := int(self._points[at := self._numbers[node]]):
                return Leaf(int(self._labels[at]), (), points=points)
            return Leaf(otherwise or 0, (), points=int(otherwise is not None))

        return fold(self._root, scored)[self._root]

    def start(self, residuals: Floats, rate: float) -> None:
        """Gives each leaf the class that gains most there, and `rate` of a Newton step."""
        runs = _Runs(self._parts)
        weighted = (residuals * self._softmax.weights).take(runs.places, axis=1)
        gains = np.maximum(runs.sums(weighted), 0) ** 2 / (runs.sums(abs(weighted)) + 2)
        self._labels = gains.argmax(0)
        gradient, hessian = self._derivatives()
        steps = np.clip(gradient / (hessian + 1), 0, _FIRST_STEP)
        self._points = np.rint(POINTS * rate * steps).astype(int)
        self._give(self._points)

    def refit(self, least_gain: float = 0) -> None:
        """One Newton step for each leaf at which it would lower the loss by more than that."""
        gradient, hessian = self._derivatives()
        penalties = self._penalties[self._labels]
        gradient -= penalties * self._points / POINTS
        steps = np.clip(gradient / (hessian + penalties), -_LATER_STEP, _LATER_STEP)
        steps[gradient * steps / 2 <= least_gain] = 0
        # Of two classes, points taken from one are points given to the other.
        least = -MOST_POINTS if self._softmax.is_binary else 0
        points = np.clip(self._points + np.rint(POINTS * steps).astype(int), least, MOST_POINTS)
        self._give(points - self._points)
        self._labels, self._points = self._labels ^ (points < 0), abs(points)

    def withdraw(self) -> None:
        self._give(-self._points)

    def prunables(self) -> list[PrunableSplit]:
        ends = {split: children(split) for split in self._sizes}
        splits = [s for s, pair in ends.items() if all(each in self._numbers for each in pair)]
        if not splits:
            return []
        pairs = np.array([[self._numbers[leaf] for leaf in ends[split]] for split in splits])
        as_sibling, as_nothing = self._losses(pairs.ravel(), pairs[:, ::-1].ravel())
        # Three choices: both leaves give what the first gives, what the second gives, or nothing.
        losses = np.column_stack(
            [as_sibling[1::2], as_sibling[::2], as_nothing.reshape(-1, 2).sum(1)]
        )
        found = []
        for split, pair, own in zip(splits, pairs.tolist(), losses.tolist(), strict=True):
            best, size = own.index(min(own)), self._sizes[split]
            leaf = pair[best % 2]
            points = int(self._points[leaf]) if best < 2 else 0
            found.append(
                PrunableSplit(own[best] / size, size, split, int(self._labels[leaf]), points)
            )
        return found

    def prune(self, prunables: list[PrunableSplit]) -> None:
        """Each split's first leaf takes its place, and also the rows of the second."""
        numbers, heirs = (
            self._numbers,
            {prunable.split: children(prunable.split)[0] for prunable in prunables},
        )
        pairs = np.array(
            [[numbers[leaf] for leaf in children(prunable.split)] for prunable in prunables]
        )
        taken, new = np.zeros((2, self.leaves), int)
        taken[pairs] = self._points[pairs]
        self._give(-taken)
        for prunable, (first, second) in zip(prunables, pairs.tolist(), strict=True):
            self._parts[first] = np.append(self._parts[first], self._parts[second])
            self._weights[first] += self._weights[second]
            self._labels[first] = prunable.label
            self._points[first] = new[first] = prunable.points
        self._give(new)

        def pruned(node: Node, below: list[Node]) -> Node:
            return heirs.get(node) or node.with_nodes(below) if isinstance(node, Split) else node

        kept = [numbers[leaf] for leaf in self._take(fold(self._root, pruned)[self._root])]
        self._parts, self._weights = [self._parts[at] for at in kept], self._weights[kept]
        self._labels, self._points = self._labels[kept], self._points[kept]

    def _runs(self, leaves: Ints) -> _Runs:
        return _Runs([self._parts[at] for at in leaves.tolist()])

    def _give(self, points: Ints) -> None:
        if len(leaves := np.flatnonzero(points)):
            runs, factors = self._runs(leaves), odds_factor(points[leaves])
            self._softmax.multiply(
                runs.places, runs.spread(self._labels[leaves]), runs.spread(factors)
            )

    def _derivatives(self) -> tuple[Floats, Floats]:
        """The negative gradient and the Hessian of the loss, by each leaf's log-odds."""
        runs = _Runs(self._parts)
        chances = self._softmax.probabilities(runs.places, runs.spread(self._labels))
        weighted = chances * self._softmax.weights.take(runs.places)
        expected = runs.sums(weighted)
        actual = self._weights[np.arange(self.leaves), self._labels]
        return actual - expected, expected - runs.sums(weighted * chances)

    def _losses(self, leaves: Ints, siblings: Ints) -> tuple[Floats, Floats]:
        """What the loss would gain if each leaf gave its sibling's points, and if it gave none."""
        softmax, runs = self._softmax, self._runs(leaves)
        label, points = self._labels[leaves], self._points[leaves]
        new_label, new_points = self._labels[siblings], self._points[siblings]
        # A row's loss is the log of its summed odds, less its true class's log-odds. The sum is 1
        # now, `without` once the leaf's own points are gone, and `swapped` with the sibling's.
        undone = odds_factor(-points)
        added = np.where(label == new_label, undone, 1) * (odds_factor(new_points) - 1)
        own, other = (
            softmax.probabilities(runs.places, runs.spread(c)) for c in (label, new_label)
        )
        without = np.maximum(1 + own * runs.spread(undone - 1), 1e-300)
        swapped = without + other * runs.spread(added)
        logs = runs.sums(np.log([swapped, without]) * softmax.weights.take(runs.places))
        lost = (
            self._weights[leaves, label] * points / POINTS
            - self._penalties[label] / 2 * (points / POINTS) ** 2
        )
        return lost + logs[0] - self._weights[leaves, new_label] * new_points / POINTS, lost + logs[
            1
        ]


def _size(split: Split, schema: Schema) -> float:
    """The flash of a test and its leaf, where that of a number's test is 1."""
    if schema.columns[split.column].is_number:
        return 1
    return 1 + _VALUE * max(min(keys.size for keys, _ in split.branches) - 1, 0)
