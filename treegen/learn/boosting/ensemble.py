"""A forest that grows past a size and is pruned back, which keeps the most useful tests."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from treegen.arrays import Ints
from treegen.learn.boosting.boosted_tree import BoostedTree, PrunableSplit
from treegen.learn.boosting.growth import Grower
from treegen.learn.boosting.softmax import Softmax
from treegen.learn.matrix import Matrix
from treegen.model.options import Options
from treegen.model.tree import Node

OVERGROWTH = 2  # with ten classes, 2 points better than stopping at the size; 3 adds nothing
_PRUNED_AT_ONCE = 0.16  # of the size between two refits, so that four rounds halve it
_MOST_LEAVES = 256  # of one tree, which a person should still be able to read
_USELESS = 0.01  # in the loss: a test that gains less goes, whatever the size


class Preset(NamedTuple):
    leaves: int  # of a new tree, beyond one for each class
    rate: float  # of the Newton step that a new tree takes
    penalty: float  # on each leaf's squared log-odds
    columns: float  # the share of them that is tried for a test


# The first suits clean tables, and the second small or noisy ones. Each is up to 3 points behind
# on the other's tables, so validation tries both.
STANDARD, REGULARISED = Preset(6, 0.5, 2, 0.5), Preset(2, 0.3, 6, 0.25)


class Ensemble:
    """A forest being learned. Its size is its count of tests, each weighted by its flash."""

    def __init__(
        self,
        matrix: Matrix,
        options: Options,
        rows: Ints,
        preset: Preset,
        roots: Iterable[Node] = (),
    ) -> None:
        self._matrix, self._options, self._preset = matrix, options, preset
        self._softmax = Softmax(matrix, options, rows)
        self._grower = Grower(matrix, options, preset.columns)
        self._classes = int((matrix.counts(rows) > 0).sum())
        self._members = [self._member(root) for root in roots]

    @property
    def size(self) -> float:
        return sum(member.size for member in self._members)

    def roots(self) -> tuple[Node, ...]:
        """Where all points are equal the first class wins, which must not be one without rows."""
        first = int(self._softmax.truths[0])
        return tuple(
            m.root(None if at or not first else first) for at, m in enumerate(self._members)
        )

    def learn(self, size: float) -> Ensemble:
        self.grow(OVERGROWTH * size)
        self.refit()
        self.prune(size)
        return self

    def grow(self, size: float) -> None:
        """Adds trees, which are larger where --trees allows few."""
        preset, room = self._preset, self._options.trees - len(self._members)
        needed = math.ceil((size - self.size) / max(room, 1)) + 1
        leaves = min(max(preset.leaves + self._classes, needed), _MOST_LEAVES)
        for _ in range(room):
            if self.size >= size:
                return
            residuals = self._softmax.residuals()
            member = self._member(self._grower.tree(self._softmax, residuals, leaves))
            # Short steps leave work for later trees, so the last ones allowed take longer steps.
            member.start(
                residuals, max(preset.rate, 1 / (self._options.trees - len(self._members)))
            )
            self._members.append(member)
            if member.is_idle:
                return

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

    def _member(self, root: Node) -> BoostedTree:
        return BoostedTree(root, self._matrix, self._softmax, self._preset.penalty)
