"""Several trees as statements: the guards once, then for each tree a block that adds points."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from treegen.codegen.ir.conditions import Field, lowered
from treegen.codegen.ir.statements import (
    Add,
    Else,
    End,
    If,
    Lines,
    Note,
    Steps,
    Visit,
    flattened,
    guard,
    ways,
)
from treegen.model.keys import Keys
from treegen.model.model import Model
from treegen.model.tree import Leaf, Node, Region, Split, leaf_counts, walk


class Tally(NamedTuple):
    """How the points are held."""

    bits: int  # the fewest that no input can overflow
    classes: list[int]  # that can win, in the order that settles a tie


def tally(model: Model) -> Tally:
    most = {0: 0}  # where no class has a point, the first wins
    for root in model.trees:
        leaves = (node for node, _ in walk(root) if isinstance(node, Leaf) and node.points)
        best = {leaf.label: leaf.points for leaf in sorted(leaves, key=lambda leaf: leaf.points)}
        most |= {label: most.get(label, 0) + points for label, points in best.items()}
    return Tally(next(n for n in (8, 16, 32) if max(most.values()) < 2**n), sorted(most))


def guards(model: Model, fields: Sequence[Field]) -> Lines:
    for at, allowed in _admitted(model, fields).items():
        yield from guard(fields[at], allowed, fields[at].held(fields[at].column.domain))


def blocks(model: Model, fields: Sequence[Field]) -> Iterator[Lines]:
    admitted = _admitted(model, fields)
    for number, root in enumerate(model.trees, 1):
        yield chain([(0, Note(f"Tree {number}"))], _Block(root, fields).lines(admitted))


def _admitted(model: Model, fields: Sequence[Field]) -> Region:
    return {at: fields[at].held(keys) for at, keys in model.admitted.items()}


class _Block:
    def __init__(self, root: Node, fields: Sequence[Field]) -> None:
        self._root, self._fields, self._sizes = root, fields, leaf_counts(root)

    def lines(self, admitted: Region) -> Lines:
        return flattened(Visit(self._root, admitted), lambda visit, _: self._steps(*visit))

    def _steps(self, node: Node, region: Region, follows: bool = False) -> Steps:
        """The largest branch comes last, where its test goes on as "else if"."""
        while isinstance(node, Split):
            at, field = node.column, self._fields[node.column]
            possible = region[at]
            branches = sorted(ways(node, field, possible), key=lambda way: self._sizes[way.node])
            if (answered := Keys.union(way.keys for way in branches)) != possible:
                if follows:
                    break
                yield from guard(field, answered, possible)
                possible = answered
            for way in [w for w in branches if not self._is_idle(w.node, {**region, at: w.keys})]:
                if way.keys == possible:
                    node, region = way.node, {**region, at: possible}
                    break
                possible -= way.keys
                yield 0, If(lowered(field, way.keys, possible).condition, way.note, follows)
                yield 1, Visit(way.node, {**region, at: way.keys})
                follows = True
            else:
                yield from [(0, End())] * follows
                return
        if follows:
            yield 0, Else()
            yield 1, Visit(node, region)
            yield 0, End()
        elif isinstance(node, Leaf) and node.points:
            yield 0, Add(node.label, node.points)

    def _is_idle(self, node: Node, region: Region) -> bool:
        """Whether it can neither add a point nor refuse."""
        if isinstance(node, Leaf):
            return not node.points
        at = node.column
        branches = ways(node, self._fields[at], region[at])
        return Keys.union(way.keys for way in branches) == region[at] and all(
            self._is_idle(way.node, {**region, at: way.keys}) for way in branches
        )
