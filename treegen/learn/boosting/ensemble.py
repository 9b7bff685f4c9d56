"""A forest that grows past a size and is pruned back, which keeps the most useful tests."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from treegen.arrays import Ints
from treegen.learn.boosting.boosted_tree import BoostedTree, PrunableSplit
from treegen.learn.boosting.growth import Grower
from treegen.learn.boosting.softmax import Softmax
from treegen.learn.matrix import Matrix
from treegen.model.options import Options
from treegen.model.route import route
from treegen.model.tree import Leaf, Node, walk

OVERGROWTH = 2  # with ten classes, 2 points better than stopping at the size; 3 adds nothing
_PRUNED_AT_ONCE = 0.21  # of the size between two refits, so that three rounds halve it
_MOST_LEAVES = 256  # of one tree, which a person should still be able to read
_USELESS = 0.01  # in the loss: a test that gains less goes, whatever the size
# On the tuning tables the accuracy changes little around each of the next three.
_LEAVES = 4  # of a new tree, beyond one for each class
_RATE = 0.4  # of the Newton step that a new tree takes
_PENALTY = 6  # on each leaf's squared log-odds


class Ensemble:
    """A forest being learned. Its size is its count of tests, each weighted by its flash."""

    def __init__(
        self, matrix: Matrix, options: Options, rows: Ints, roots: Iterable[Node] = ()
    ) -> None:
        self._schema, self._options = matrix.schema, options
        self._softmax = softmax = Softmax(matrix, options, rows)
        self._grower = Grower(matrix, options, softmax)
        self._classes = int((matrix.counts(rows) > 0).sum())
        self._members = [self._member(root, _parts(root, matrix, softmax.rows)) for root in roots]

    @property
    def size(self) -> float:
        return sum(member.size for member in self._members)

    @property
    def unexplained(self) -> float:
        return self._softmax.unexplained(self._softmax.residuals())

    def roots(self) -> tuple[Node, ...]:
        """Where all points are equal the first class wins, which must not be one without rows."""
        first = int(self._softmax.truths[0])
        return tuple(
            m.root(None if at or not first else first) for at, m in enumerate(self._members)
        )

    def learn(self, size: float, limit: float) -> Ensemble:
        """Grows to `size`, but not far past `limit`, and is then pruned to that."""
        self.grow(min(size, OVERGROWTH * limit))
        self.refit()
        if self._excess(limit) > 0:
            self.prune(limit)
        return self

    def grow(self, size: float) -> None:
        """Adds trees, which are larger where --trees allows few."""
        most = self._options.trees
        needed = math.ceil((size - self.size) / max(most - len(self._members), 1)) + 1
        leaves = min(max(_LEAVES + self._classes, needed), _MOST_LEAVES)
        while len(self._members) < most and self.size < size:
            residuals = self._softmax.residuals()
            member = self._member(*self._grower.tree(residuals, leaves))
            if member.leaves > 1:
                # Short steps leave work for later trees, so the last ones allowed take longer ones.
                member.start(residuals, max(_RATE, 1 / (most - len(self._members))))
            if member.is_idle:  # no test gains more than chance would
                return
            self._members.append(member)

    def refit(self, least_gain: float = 0) -> None:
        self._softmax.normalise()
        for member in self._members:
            member.refit(least_gain)

    def prune(self, size: float, least_gain: float = 0) -> None:
        """Prunes to this size and to --max-leaves. `least_gain` is for the refits on the way."""
        while True:
            room = min(self._excess(size), _PRUNED_AT_ONCE * self.size)
            prunables = [
                (prunable, member) for member in self._members for prunable in member.prunables()
            ]
            prunables.sort(key=lambda each: each[0].loss)
            chosen: dict[BoostedTree, list[PrunableSplit]] = defaultdict(list)
            # At most half of them, since pruning one may expose a less useful one above it.
            for prunable, member in prunables[: len(prunables) // 2 + 1]:
                if room > 0 or prunable.loss < _USELESS:
                    chosen[member].append(prunable)
                    room -= prunable.size
            for member, own in chosen.items():
                member.prune(own)
            self._drop_spent()
            self.refit(least_gain)
            if not chosen or self._excess(size) <= 0:
                return

    def _drop_spent(self) -> None:
        """Drops the trees that give no points or have lost their last test."""
        for member in self._members:
            if member.leaves == 1:
                member.withdraw()
        self._members = [each for each in self._members if each.leaves > 1 and not each.is_idle]

    def _excess(self, size: float) -> float:
        leaves = sum(member.leaves for member in self._members)
        return max(self.size - size, leaves - (self._options.max_leaves or math.inf))

    def _member(self, root: Node, parts: list[Ints]) -> BoostedTree:
        return BoostedTree(root, parts, self._schema, self._softmax, _PENALTY)


def _parts(root: Node, matrix: Matrix, rows: Ints) -> list[Ints]:
    """For each leaf in turn, the places among `rows` of those that end there."""
    places = np.arange(len(rows))
    ends = dict(route(root, places, lambda at, some: matrix.keys(at, rows.take(some))))
    return [ends.get(node, places[:0]) for node, _ in walk(root) if isinstance(node, Leaf)]
