"""Bounds on the points that a forest gives within a region of input."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treegen.arrays import Bools
from treegen.model.keys import Keys
from treegen.model.schema import Label
from treegen.model.tree import MOST_POINTS
from treegen.review.search.logic import Answer, Logic, LogicLeaf, LogicNode, leaves_below


class PossibleWinners(NamedTuple):
    answers: frozenset[Answer]  # includes every answer that the trees can give
    leads: dict[Label, float]  # each such class's expected lead, in points, over its best rival
    swings: list[float]  # for each tree, how far it can still move those classes' points
    lead_range: tuple[int, int]  # the winner's least and greatest lead, if confidence is compared


class PointBounds:
    """The leaves of all trees are numbered in order, and a set of leaves is the bits of an int."""

    def __init__(self, logic: Logic) -> None:
        self._classes, self._has_confidence = logic.classes, logic.has_confidence
        self._leaves_behind: dict[int, dict[Keys, int]] = defaultdict(lambda: defaultdict(int))
        self._excluded: dict[tuple[int, Keys], int] = {}
        leaves = self._numbered(logic.trees)
        places: dict[Answer, int] = {name: at for at, name in enumerate([*logic.classes, None])}
        trees = np.array([tree for tree, _ in leaves])
        labels = np.array([places[leaf.answer] for _, leaf in leaves])
        # After sorting, the leaves of one tree and class are adjacent: they form a run.
        self._order = np.lexsort((labels, trees))
        self._points = np.array([leaf.points for _, leaf in leaves])[self._order]
        runs, self._runs = np.unique((trees * len(places) + labels)[self._order], return_index=True)
        self._run_tree, self._run_class = np.divmod(runs, len(places))

    def _numbered(self, trees: tuple[LogicNode, ...]) -> list[tuple[int, LogicLeaf]]:
        """Each leaf with its tree's index. It also records which leaves lie behind each branch."""
        leaves: list[tuple[int, LogicLeaf]] = []
        stack = list(enumerate(trees))[::-1]
        while stack:
            tree, node = stack.pop()
            if isinstance(node, LogicLeaf):
                leaves.append((tree, node))
                continue
            first = len(leaves)
            for keys, child in node.branches:
                self._leaves_behind[node.column][keys] |= ((1 << leaves_below(child)) - 1) << first
                first += leaves_below(child)
            stack += [(tree, child) for _, child in reversed(node.branches)]
        return leaves

    def excluded(self, column: int, keys: Keys) -> int:
        """The leaves that no input with one of these keys can reach."""
        if (found := self._excluded.get((column, keys))) is None:
            found = 0
            for branch, behind in self._leaves_behind[column].items():
                if not branch & keys:
                    found |= behind
            self._excluded[column, keys] = found
        return found

    def possible_winners(self, excluded: int) -> PossibleWinners:
        reachable, points, classes = self._reachable(excluded), self._points, len(self._classes)
        tree, label = self._run_tree, self._run_class
        count = np.add.reduceat(reachable, self._runs, dtype=np.int64)
        in_tree = np.bincount(tree, count)[tree]
        given = points * reachable
        most = np.maximum.reduceat(given, self._runs)
        # A tree is certain to give a class points only if all its remaining leaves do.
        least = np.minimum.reduceat(np.where(reachable, points, MOST_POINTS), self._runs)
        least *= count == in_tree
        mean = np.add.reduceat(given, self._runs) / in_tree
        high, low, expected = (
            np.bincount(label, each, classes + 1) for each in (most, least, mean)
        )
        surest = int(low[:classes].argmax())
        may_win = high > low[surest]
        may_win[: surest + 1] |= high[: surest + 1] == low[surest]  # the earlier wins a tie
        may_win[classes] = False
        *_, second, first = np.sort(expected[:classes]).tolist()
        leads = {
            self._classes[at]: mine - (second if mine == first else first)
            for at, mine in zip(
                may_win.nonzero()[0].tolist(), expected[may_win].tolist(), strict=True
            )
        }
        answers: set[Answer] = set(leads)
        if count[label == classes].any():
            answers.add(None)
        # A confidence depends on the runner-up too, which need not be able to win.
        matters = self._has_confidence or may_win[label]
        swings = np.bincount(tree, (most - least) * matters).tolist()
        lead_range = _lead_range(low[:classes], high[:classes]) if self._has_confidence else (0, 0)
        return PossibleWinners(frozenset(answers), leads, swings, lead_range)

    def _reachable(self, excluded: int) -> Bools:
        packed = np.frombuffer(excluded.to_bytes(len(self._order) // 8 + 1, "little"), np.uint8)
        return np.asarray(np.unpackbits(packed, bitorder="little").take(self._order) == 0)


def _lead_range(low: NDArray[np.number], high: NDArray[np.number]) -> tuple[int, int]:
    """Bounds on the winner's lead, from the least and the most points of each class."""

    def best_rival(points: NDArray[np.number]) -> NDArray[np.number]:
        second, first = np.partition(points, -2)[-2:]
        return np.asarray(np.where(points == first, second, first))

    return max(int((low - best_rival(high)).max()), 0), int((high - best_rival(low)).max())
