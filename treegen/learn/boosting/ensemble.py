"""A forest that grows past a size and is pruned back to it, which keeps the tests that earn most."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from treegen.arrays import Ints
from treegen.learn.boosting.growth import Grower
from treegen.learn.boosting.member import Member, Twig
from treegen.learn.boosting.softmax import Softmax
from treegen.learn.matrix import Matrix
from treegen.model.options import Options
from treegen.model.tree import Node

_OVERGROWTH = 2
_PRUNED_AT_ONCE = 0.16
_MOST_LEAVES = 256
_USELESS = 0.01


class Style(NamedTuple):
    leaves: int  # of a new tree, beyond one for each class
    rate: float  # of the Newton step that a new tree takes
    penalty: float  # on each leaf's squared log-odds


STYLES = (Style(6, 0.5, 2), Style(2, 0.3, 6))


class Ensemble:
    """Its size counts tests, each by its flash."""

    def __init__(
        self, matrix: Matrix, options: Options, rows: Ints, style: Style, roots: Iterable[Node] = ()
    ) -> None:
        self._matrix, self._options, self._style = matrix, options, style
        self._softmax, self._grower = Softmax(matrix, options, rows), Grower(matrix, options)
        self._classes = int((matrix.counts(rows) > 0).sum())
        self._members = [self._member(root) for root in roots]

    @property
    def size(self) -> float:
        return sum(member.size for member in self._members)

    @property
    def leaves(self) -> int:
        return sum(member.leaves for member in self._members)

    def roots(self) -> tuple[Node, ...]:
        return tuple(member.root() for member in self._members)

    def enlarge(self, size: float) -> None:
        self.grow(_OVERGROWTH * size)
        self.refit()
        self.prune(size)

    def grow(self, size: float) -> None:
        """Adds trees. Once there are as many as allowed, larger ones replace the smallest."""
        members, style, allowed = self._members, self._style, self._options.trees
        leaves = min(max(style.leaves + self._classes, math.ceil(size / allowed) + 1), _MOST_LEAVES)
        for _ in range(allowed):
            if self.size >= size:
                return
            place, rate = len(members), style.rate
            if place == allowed:
                place, rate = min(range(allowed), key=lambda at: members[at].leaves), 1
                members.pop(place).withdraw()
            residuals = self._softmax.residuals()
            member = self._member(self._grower.tree(self._softmax, residuals, leaves))
            member.start(residuals, rate)
            members.insert(place, member)
            if member.is_idle or member.leaves == 1:
                return

    def refit(self, least_gain: float = 0) -> None:
        self._softmax.normalise()
        for member in self._members:
            member.refit(least_gain)

    def prune(self, size: float, least_gain: float = 0) -> None:
        """Also to --max-leaves, and of every test that earns nothing."""
        while True:
            excess = max(self.size - size, self.leaves - (self._options.max_leaves or math.inf))
            room = min(excess, _PRUNED_AT_ONCE * self.size)
            twigs = [(twig, member) for member in self._members for twig in member.twigs()]
            chosen: dict[Member, list[Twig]] = defaultdict(list)
            twigs.sort(key=lambda each: each[0].loss)
            for twig, member in twigs[: len(twigs) // 2 + 1]:
                if room > 0 or twig.loss < _USELESS:
                    chosen[member].append(twig)
                    room -= twig.size
            for member, own in chosen.items():
                member.snip(own)
            self.refit(least_gain)
            self._members = [member for member in self._members if not member.is_idle]
            if not chosen or (
                self.size <= size and self.leaves <= (self._options.max_leaves or math.inf)
            ):
                return

    def _member(self, root: Node) -> Member:
        return Member(root, self._matrix, self._softmax, self._style.penalty)
