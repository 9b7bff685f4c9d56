"""Flattens a tree into the statements of a function, for any language.

A test nests its first branches and runs on into its last, so code stays shallow, and a subtree
that changes moves no other line.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from treegen.model.keys import PRESENT, Keys
from treegen.model.schema import Schema
from treegen.model.tree import Leaf, Node, Region, Split, leaf_counts, possible_keys

_DEEP = 24  # past this nesting the largest branch runs on, which bounds the rest by log2(leaves)


class Read(NamedTuple):
    """The first use of a column on this path."""

    column: int


class Refuse(NamedTuple):
    """Return no answer if the cell is not among `allowed`."""

    column: int
    allowed: Keys
    possible: Keys


class If(NamedTuple):
    """Open a block for the cells among `keys`. A cell that is not `possible` may go either way."""

    column: int
    keys: Keys
    possible: Keys


class End(NamedTuple):
    """Close a block."""


class Call(NamedTuple):
    """Hand over to the function that holds this subtree."""

    name: str


Statement = Read | Refuse | If | End | Call | Leaf


class _Visit(NamedTuple):
    node: Node
    region: Region


def statements(
    root: Node, schema: Schema, elsewhere: Mapping[Node, str]
) -> Iterator[tuple[int, Statement]]:
    """Each statement with its nesting. `elsewhere` are subtrees with functions of their own."""
    sizes = leaf_counts(root)
    stack: list[tuple[int, Statement | _Visit]] = [(0, _Visit(root, {}))]
    while stack:
        nesting, item = stack.pop()
        if not isinstance(item, _Visit):
            yield nesting, item
        elif item.node in elsewhere and item.node is not root:
            yield nesting, Call(elsewhere[item.node])
        elif isinstance(item.node, Leaf):
            yield nesting, item.node
        else:
            steps = _test(item.node, item.region, schema, sizes if nesting >= _DEEP else None)
            stack += [(nesting + inside, step) for inside, step in reversed(list(steps))]


def _test(
    split: Split, region: Region, schema: Schema, sizes: Mapping[Node, int] | None
) -> Iterator[tuple[int, Statement | _Visit]]:
    at, column = split.column, schema.columns[split.column]
    possible = possible_keys(region, at, schema)
    branches = [(keys & possible, node) for keys, node in split.branches if keys & possible]
    if sizes:
        branches.sort(key=lambda branch: sizes[branch[1]])
    if at not in region:
        yield 0, Read(at)
    if not branches:
        branches = [split.branches[0]]
    if column.is_number and not possible <= split.answered:
        yield 0, Refuse(at, possible & split.answered, possible)
        possible &= split.answered

    def entered(keys: Keys, node: Node, arriving: Keys) -> Iterator[Statement | _Visit]:
        """A test that names one side exactly leaves the guard to the other side alone."""
        guards_itself = isinstance(node, Split) and node.column == at and node.answered <= keys
        if arriving != keys and not guards_itself:
            yield Refuse(at, keys, arriving)
            arriving = keys
        yield _Visit(node, {**region, at: arriving})

    *nested, (last_keys, last_node) = branches
    if len(nested) == 1 and not column.is_number and last_keys.size < nested[0][0].size:
        yield 0, If(at, possible - last_keys, possible)
        yield from ((1, step) for step in entered(*nested[0], possible - last_keys))
        yield 0, End()
        possible = last_keys
    else:
        for keys, node in nested:
            yield 0, If(at, keys, possible)
            yield from ((1, step) for step in entered(keys, node, keys))
            yield 0, End()
        possible -= Keys.union(keys for keys, _ in nested)
    yield from ((0, step) for step in entered(last_keys, last_node, possible))


def side_of_cut(keys: Keys, possible: Keys) -> tuple[bool, int]:
    """Whether these numbers are the lower part of the possible ones, and where the upper starts."""
    low, high = (keys & PRESENT).spans[0]
    return (True, high + 1) if low == (possible & PRESENT).spans[0].low else (False, low)
