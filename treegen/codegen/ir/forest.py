"""A forest as statements: the guards once, then a block for each tree that adds points."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from treegen.codegen.ir.conditions import Field, lowered
from treegen.codegen.ir.statements import (
    Add,
    Comment,
    Else,
    End,
    If,
    Lines,
    PendingLines,
    Visit,
    flattened,
    guard,
    reachable_branches,
)
from treegen.model.keys import Keys
from treegen.model.model import Model
from treegen.model.tree import Leaf, Node, Region, Split, leaf_counts, walk


class PointStorage(NamedTuple):
    """How the generated code stores the points."""

    bits: int  # the narrowest width that no input can overflow
    classes: list[int]  # the classes that can win, in the order that breaks a tie


def point_storage(model: Model) -> PointStorage:
    most = {0: 0}  # where no class has a point, the first wins
    for root in model.trees:
        leaves = (node for node, _ in walk(root) if isinstance(node, Leaf) and node.points)
        best = {leaf.label: leaf.points for leaf in sorted(leaves, key=lambda leaf: leaf.points)}
        most |= {label: most.get(label, 0) + points for label, points in best.items()}
    return PointStorage(next(n for n in (8, 16, 32) if max(most.values()) < 2**n), sorted(most))


def guards(model: Model, fields: Sequence[Field]) -> Lines:
    for at, allowed in _admitted(model, fields).items():
        yield from guard(fields[at], allowed, fields[at].held(fields[at].column.domain))


def blocks(model: Model, fields: Sequence[Field]) -> Iterator[Lines]:
    admitted = _admitted(model, fields)
    for number, root in enumerate(model.trees, 1):
        yield chain([(0, Comment(f"Tree {number}"))], _TreeBlock(root, fields).lines(admitted))


def _admitted(model: Model, fields: Sequence[Field]) -> Region:
    return {at: fields[at].held(keys) for at, keys in model.admitted.items()}


class _TreeBlock:
    def __init__(self, root: Node, fields: Sequence[Field]) -> None:
        self._root, self._fields, self._sizes = root, fields, leaf_counts(root)

    def lines(self, admitted: Region) -> Lines:
        return flattened(Visit(self._root, admitted), lambda visit, _: self._expand(*visit))

    def _expand(self, node: Node, region: Region, is_else_if: bool = False) -> PendingLines:
        """The largest branch comes last, so that its test continues the chain as "else if"."""
        while isinstance(node, Split):
            at, field = node.column, self._fields[node.column]
            possible = region[at]
            branches = sorted(
                reachable_branches(node, field, possible),
                key=lambda branch: self._sizes[branch.node],
            )
            if (answered := Keys.union(branch.keys for branch in branches)) != possible:
                if is_else_if:
                    break
                yield from guard(field, answered, possible)
                possible = answered
            for branch in [
                w for w in branches if not self._has_no_effect(w.node, {**region, at: w.keys})
            ]:
                if branch.keys == possible:
                    node, region = branch.node, {**region, at: possible}
                    break
                possible -= branch.keys
                yield (
                    0,
                    If(lowered(field, branch.keys, possible).condition, branch.note, is_else_if),
                )
                yield 1, Visit(branch.node, {**region, at: branch.keys})
                is_else_if = True
            else:
                if is_else_if:
                    yield 0, End()
                return
        if is_else_if:
            yield 0, Else()
            yield 1, Visit(node, region)
            yield 0, End()
        elif isinstance(node, Leaf) and node.points:
            yield 0, Add(node.label, node.points)

    def _has_no_effect(self, node: Node, region: Region) -> bool:
        """Whether the subtree neither adds a point nor refuses to answer, within the region."""
        if isinstance(node, Leaf):
            return not node.points
        at = node.column
        branches = reachable_branches(node, self._fields[at], region[at])
        return Keys.union(branch.keys for branch in branches) == region[at] and all(
            self._has_no_effect(branch.node, {**region, at: branch.keys}) for branch in branches
        )
