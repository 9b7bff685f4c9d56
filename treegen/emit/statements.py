"""Flattens a tree into the statements of a function, for any language.

A test nests its first branches and runs on into its last, so code stays shallow, and a subtree
that changes moves no other line.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from treegen.emit.conditions import Condition, Field, lowered, refusal
from treegen.model.keys import Keys
from treegen.model.schema import Column
from treegen.model.tree import Leaf, Node, Region, Split, leaf_counts

_DEEP = 24  # past this nesting the largest branch runs on, which bounds the rest by log2(leaves)


class Read(NamedTuple):
    """The first use of a column on this path."""

    column: Column


class If(NamedTuple):
    condition: Condition


class End(NamedTuple):
    """Close a block."""


class Answer(NamedTuple):
    label: int | None  # None where there is no branch
    confidence: int = 0


class Call(NamedTuple):
    """Hand over to the function that holds this subtree."""

    name: str


Statement = Read | If | End | Answer | Call
Lines = Iterator[tuple[int, Statement]]  # each with its nesting


class _Visit(NamedTuple):
    node: Node
    region: Region  # of what the fields hold, which `Field.held` gives


def tree(root: Node, fields: Sequence[Field], elsewhere: Mapping[Node, str]) -> Lines:
    """`elsewhere` are subtrees with functions of their own."""
    sizes = leaf_counts(root)
    stack: list[tuple[int, Statement | _Visit]] = [(0, _Visit(root, {}))]
    while stack:
        nesting, item = stack.pop()
        if not isinstance(item, _Visit):
            yield nesting, item
        elif item.node in elsewhere and item.node is not root:
            yield nesting, Call(elsewhere[item.node])
        elif isinstance(item.node, Leaf):
            yield nesting, Answer(item.node.label, item.node.confidence)
        else:
            field = fields[item.node.column]
            steps = _test(item.node, item.region, field, sizes if nesting >= _DEEP else None)
            stack += [(nesting + inside, step) for inside, step in reversed(list(steps))]


def guard(field: Field, allowed: Keys, possible: Keys) -> Lines:
    if refused := possible - allowed:
        yield 0, If(refusal(field, refused, allowed))
        yield 1, Answer(None)
        yield 0, End()


def _test(
    split: Split, region: Region, field: Field, sizes: Mapping[Node, int] | None
) -> Iterator[tuple[int, Statement | _Visit]]:
    at, column = split.column, field.column
    possible = region.get(at) or field.held(column.domain)
    branches = [(field.held(keys) & possible, node) for keys, node in split.branches]
    branches = [branch for branch in branches if branch[0]] or branches[:1]
    if sizes:
        branches.sort(key=lambda branch: sizes[branch[1]])
    if at not in region:
        yield 0, Read(column)
    if column.is_number:
        answered = Keys.union(keys for keys, _ in branches)
        yield from guard(field, answered, possible)
        possible = answered

    def entered(keys: Keys, node: Node, arriving: Keys) -> Iterator[tuple[int, Statement | _Visit]]:
        """A test that names one side exactly leaves the guard to the other side alone."""
        if not (isinstance(node, Split) and node.column == at and node.answered <= keys):
            yield from guard(field, keys, arriving)
            arriving = keys
        yield 0, _Visit(node, {**region, at: arriving})

    *nested, (last_keys, last_node) = branches
    names_last = len(nested) == 1 and not column.is_number and last_keys.size < nested[0][0].size
    for keys, node in nested:
        wanted = possible - last_keys if names_last else keys
        yield 0, If(lowered(field, wanted, possible - wanted).condition)
        yield from ((inside + 1, step) for inside, step in entered(keys, node, wanted))
        yield 0, End()
    possible = last_keys if names_last else possible - Keys.union(keys for keys, _ in nested)
    yield from entered(last_keys, last_node, possible)
