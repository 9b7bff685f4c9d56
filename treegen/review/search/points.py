"""Bounds on the points that several trees give within a region of input."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools
from treegen.model.keys import Keys
from treegen.model.schema import Label
from treegen.model.tree import MOST_POINTS
from treegen.review.search.logic import Answer, Logic, Tip, Vertex, ends_below


class Standing(NamedTuple):
    answers: frozenset[Answer]  # every one that the trees may give, and perhaps more
    leads: dict[Label, float]  # of each such class over the best other, in expected points
    stakes: list[float]  # for each tree, how far it can still move those classes' points


class Bounds:
    """The ends of all trees are numbered in order, and a set of them is the bits of an int."""

    def __init__(self, logic: Logic) -> None:
        self._classes = logic.classes
        self._behind: dict[int, dict[Keys, int]] = defaultdict(lambda: defaultdict(int))
        self._excluded: dict[tuple[int, Keys], int] = {}
        ends = self._numbered(logic.trees)
        places: dict[Answer, int] = {name: at for at, name in enumerate([*logic.classes, None])}
        trees = np.array([tree for tree, _ in ends])
        labels = np.array([places[end.answer] for _, end in ends])
        # Sorted, the ends of one tree and class are a run, and so are the runs of one tree.
        self._order = np.lexsort((labels, trees))
        self._points = np.array([end.points for _, end in ends])[self._order]
        runs, self._runs = np.unique((trees * len(places) + labels)[self._order], return_index=True)
        self._run_tree, self._run_class = np.divmod(runs, len(places))

    def _numbered(self, trees: tuple[Vertex, ...]) -> list[tuple[int, Tip]]:
        """Each end with its tree. On the way it notes which ends lie behind each branch."""
        ends: list[tuple[int, Tip]] = []
        stack = list(enumerate(trees))[::-1]
        while stack:
            tree, vertex = stack.pop()
            if isinstance(vertex, Tip):
                ends.append((tree, vertex))
                continue
            first = len(ends)
            for keys, child in vertex.branches:
                self._behind[vertex.column][keys] |= ((1 << ends_below(child)) - 1) << first
                first += ends_below(child)
            stack += [(tree, child) for _, child in reversed(vertex.branches)]
        return ends

    def excluded(self, column: int, keys: Keys) -> int:
        """The ends that no input with one of these keys reaches."""
        if (found := self._excluded.get((column, keys))) is None:
            found = 0
            for branch, behind in self._behind[column].items():
                if not branch & keys:
                    found |= behind
            self._excluded[column, keys] = found
        return found

    def standing(self, excluded: int) -> Standing:
        alive, points, classes = self._alive(excluded), self._points, len(self._classes)
        tree, label = self._run_tree, self._run_class
        count = np.add.reduceat(alive, self._runs, dtype=np.int64)
        in_tree = np.bincount(tree, count)[tree]
        given = points * alive
        most = np.maximum.reduceat(given, self._runs)
        # A tree is sure to give a class points only if all its ends that are left give it some.
        least = np.minimum.reduceat(np.where(alive, points, MOST_POINTS), self._runs)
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
        may_refuse = bool(count[label == classes].any())
        stakes = np.bincount(tree, (most - least) * may_win[label]).tolist()
        return Standing(frozenset([*leads, *[None] * may_refuse]), leads, stakes)

    def _alive(self, excluded: int) -> Bools:
        packed = np.frombuffer(excluded.to_bytes(len(self._order) // 8 + 1, "little"), np.uint8)
        return np.asarray(np.unpackbits(packed, bitorder="little").take(self._order) == 0)
