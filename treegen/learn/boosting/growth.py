"""Grows the tests of one small tree, best first."""

import math
from dataclasses import dataclass, field

import numpy as np

from treegen.arrays import Bools, Floats
from treegen.learn.boosting.newton import NewtonGain, entries
from treegen.learn.boosting.softmax import Softmax
from treegen.learn.matrix import Matrix
from treegen.learn.split.batch import NodeRows
from treegen.learn.split.condition import Candidate, SplitCondition
from treegen.learn.split.splitter import Splitter
from treegen.learn.split.thresholds import threshold
from treegen.model.keys import ONLY_MISSING, PRESENT, Keys, at_least, below
from treegen.model.options import Options
from treegen.model.tree import Branch, Leaf, Node, Split

# The sample for one tree. It grows with the rows: 4,000 alone cost a large table two points.
_ENTRIES, _ONE_IN = 4_000, 5
_AT_ONCE = 3  # one leaf in so many is split in each round, since a call costs more than its rows


@dataclass(eq=False)
class _OpenLeaf:
    """A leaf that may yet be split."""

    entries: NodeRows
    depth: int
    best: Candidate | None = None
    children: list[_OpenLeaf] = field(default_factory=list)


class Grower:
    def __init__(self, matrix: Matrix, options: Options, columns: float) -> None:
        """Each split tries the share `columns` of them, so that the trees differ."""
        self._matrix, self._options = matrix, options
        self._tried = max(math.ceil(columns * len(matrix.features)), 2)
        self._splitter = Splitter(
            matrix, classic=False, min_rows=options.min_rows, criterion=NewtonGain
        )
        self._dice = np.random.default_rng(0)

    def tree(self, softmax: Softmax, residuals: Floats, leaves: int) -> Node:
        """Grows one tree, whose leaves give no points yet."""
        most, offset = max(_ENTRIES, len(softmax.rows) // _ONE_IN), self._dice.random()
        sample = entries(
            softmax.rows, residuals, softmax.weights, most, offset, self._options.min_rows > 1
        )
        root = _OpenLeaf(sample, 0)
        new, waiting, count = [root], [], 1
        while count < leaves:
            waiting += self._splittable(new)
            waiting.sort(key=lambda leaf: -leaf.best.gain if leaf.best else 0)
            at_once = min(count // _AT_ONCE + 1, leaves - count)
            chosen, waiting = waiting[:at_once], waiting[at_once:]
            if not chosen:
                break
            new = [child for leaf in chosen for child in self._split(leaf)]
            count += len(chosen)
        return self._node(root)

    def _splittable(self, leaves: list[_OpenLeaf]) -> list[_OpenLeaf]:
        """A root that none of the drawn columns can split tries the others too."""
        leaves = [
            b for b in leaves if b.depth != self._options.max_depth and len(b.entries.rows) > 1
        ]
        features = self._dice.permutation(len(self._matrix.features)).tolist()
        for some in (features[: self._tried], features[self._tried :]):
            if leaves and some:
                ranked = self._splitter.candidates(
                    [leaf.entries for leaf in leaves], 1, features=some
                )
                for leaf, found in zip(leaves, ranked, strict=True):
                    leaf.best = found[0] if found and found[0].gain > 0 else None
                if leaves[0].depth or leaves[0].best:
                    break
        return [leaf for leaf in leaves if leaf.best]

    def _split(self, leaf: _OpenLeaf) -> list[_OpenLeaf]:
        assert leaf.best is not None
        condition = leaf.best.condition
        right = condition.goes_right(self._matrix.levels_of(condition.feature, leaf.entries.rows))
        leaf.children = [
            _OpenLeaf(_part(leaf.entries, side), leaf.depth + 1) for side in (~right, right)
        ]
        return leaf.children

    def _node(self, leaf: _OpenLeaf) -> Node:
        if not (leaf.best and leaf.children):
            return Leaf(0, ())
        condition = leaf.best.condition
        keys = self._branch_keys(condition, [child.entries for child in leaf.children])
        branches = map(Branch, keys, map(self._node, leaf.children), strict=False)
        return Split(self._matrix.features[condition.feature].at, tuple(branches), ())

    def _branch_keys(self, condition: SplitCondition, parts: list[NodeRows]) -> list[Keys]:
        """Every known key gets a branch, so that the code guards each column only once."""
        _, column, keys = self._matrix.features[condition.feature]
        left, right = (self._matrix.levels_of(condition.feature, part.rows) for part in parts)
        if not column.is_number:
            seen = [np.flatnonzero(np.bincount(levels)) for levels in (left, right)]
            # The code names the values of one side, so the others join the side that has more.
            if (len(seen[0]), len(left)) <= (len(seen[1]), len(right)):
                return [named := Keys.of(keys[seen[0]].tolist()), column.known - named]
            return [column.known - (named := Keys.of(keys[seen[1]].tolist())), named]
        if not (left.any() and right.any()):
            return [PRESENT, ONLY_MISSING] if left.any() else [ONLY_MISSING, PRESENT]
        cut = threshold(column, int(keys[left.max()]), int(keys[right[right > 0].min()]))
        sets = [below(cut), at_least(cut)]
        if column.has_missing:
            was_seen = not (left.all() and right.all())
            goes_right = not condition.missing_left if was_seen else len(right) > len(left)
            sets[1 if goes_right else 0] |= ONLY_MISSING
        return sets


def _part(node: NodeRows, chosen: Bools) -> NodeRows:
    assert node.amounts is not None
    places = np.flatnonzero(chosen)
    counts = np.diff(places.searchsorted(node.counts.cumsum()), prepend=0)
    return NodeRows(node.rows.take(places), counts, None, node.amounts.take(places))
