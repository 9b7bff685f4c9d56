"""Flattens a tree into the statements of a function, for any language.

A test nests its first branches and runs on into its last, so code stays shallow, and a subtree
that changes moves no other line.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from treegen.codegen.ir.conditions import Condition, Field, lowered, refusal
from treegen.model.keys import Keys
from treegen.model.schema import Column
from treegen.model.tree import Leaf, Node, Region, Split, fold, leaf_counts
lazy from treegen.model.rules.wording import condition as in_words

_DEEP = 24  # past this nesting the largest branch runs on, which bounds the rest by log2(leaves)


class Read(NamedTuple):
    """The first use of a column on this path."""

    column: Column


class If(NamedTuple):
    condition: Condition
    note: str = ""  # of a window's feature: the test in the log's units
    follows: bool = False  # as "else if", which closes the block before it


class Else(NamedTuple):
    """Close a block, and open one for all that did not enter it."""


class End(NamedTuple):
    """Close a block."""


class Answer(NamedTuple):
    label: int | None  # None where there is no branch
    confidence: int = 0


class Add(NamedTuple):
    label: int
    points: int


class Call(NamedTuple):
    """Hand over to the function that holds this subtree."""

    name: str


class Note(NamedTuple):
    text: str


class Visit(NamedTuple):
    """A subtree that is still to be flattened."""

    node: Node
    region: Region  # of what the fields hold, which `Field.held` gives


class Way(NamedTuple):
    """A branch, as far as the code can reach it."""

    keys: Keys
    node: Node
    note: str


type Statement = Read | If | Else | End | Answer | Add | Call | Note
type Line = tuple[int, Statement]  # how deeply a statement is nested, and the statement
type Lines = Iterator[Line]
type Steps = Iterator[tuple[int, Statement | Visit]]


def flattened(first: Visit, expand: Callable[[Visit, int], Steps]) -> Lines:
    stack: list[tuple[int, Statement | Visit]] = [(0, first)]
    while stack:
        nesting, item = stack.pop()
        if isinstance(item, Visit):
            steps = list(expand(item, nesting))
            stack += [(nesting + inside, step) for inside, step in reversed(steps)]
        else:
            yield nesting, item


def tree(
    root: Node, fields: Sequence[Field], admitted: Region, elsewhere: Mapping[Node, str]
) -> Lines:
    """`admitted` is guarded first, and `elsewhere` are subtrees with functions of their own."""
    sizes, needs = leaf_counts(root), fold(root, _always_tested)

    def expand(visit: Visit, nesting: int) -> Steps:
        node, region = visit
        if node in elsewhere and node is not root:
            yield 0, Call(elsewhere[node])
            return
        # A column that every branch goes on to test is guarded here, and not in each.
        early = needs[node].difference([node.column]) if isinstance(node, Split) else frozenset()
        for at in sorted(early.union(admitted).difference(region)):
            field, column = fields[at], fields[at].column
            region = {**region, at: field.held(column.known & column.in_range)}
            yield 0, Read(column)
            yield from guard(field, region[at], field.held(column.domain))
        if isinstance(node, Leaf):
            yield 0, Answer(node.label, node.confidence)
        else:
            yield from _test(node, region, fields[node.column], sizes if nesting >= _DEEP else None)

    return flattened(Visit(root, {}), expand)


def _always_tested(node: Node, below: list[frozenset[int]]) -> frozenset[int]:
    """The columns that every path from this node tests."""
    if isinstance(node, Leaf):
        return frozenset()
    return frozenset.intersection(*below) | {node.column}


def ways(split: Split, field: Field, possible: Keys) -> list[Way]:
    column = field.column
    found = (
        Way(held, node, in_words(column, keys) if column.step else "")
        for keys, node in split.branches
        if (held := field.held(keys & column.in_range) & possible)
    )
    return list(found)


def guard(field: Field, allowed: Keys, possible: Keys) -> Lines:
    if refused := possible - allowed:
        yield 0, If(refusal(field, refused, allowed))
        yield 1, Answer(None)
        yield 0, End()


def _test(split: Split, region: Region, field: Field, sizes: Mapping[Node, int] | None) -> Steps:
    """A guard waits for the one side to which a test sends all that it would refuse."""
    at, column = split.column, field.column
    possible = region[at] if at in region else field.held(column.domain)
    if not (branches := ways(split, field, possible)):
        yield 0, Answer(None)
        return
    if sizes:
        branches.sort(key=lambda way: sizes[way.node])
    if at not in region:
        yield 0, Read(column)

    def entered(way: Way, arriving: Keys) -> Steps:
        child = way.node
        if isinstance(child, Split) and child.column == at:
            guards_itself = all(each.keys <= way.keys for each in ways(child, field, arriving))
        else:
            guards_itself = False
        if not guards_itself:
            yield from guard(field, way.keys, arriving)
        yield 0, Visit(child, {**region, at: arriving if guards_itself else way.keys})

    *nested, last = branches
    if column.is_number and nested:
        answered = nested[0].keys | last.keys
        refused, passes = possible - answered, lowered(field, nested[0].keys, last.keys).passes
        if not field.gaps_sort or (refused & passes and refused - passes):
            yield from guard(field, answered, possible)
            possible = answered
    for way in nested:
        wanted, unwanted = way.keys, last.keys if column.is_number else possible - way.keys
        if len(nested) == 1 and not column.is_number and last.keys.size < way.keys.size:
            wanted, unwanted = possible - last.keys, last.keys  # names the fewer values
        condition, passes = lowered(field, wanted, unwanted)
        yield 0, If(condition, way.note)
        yield from ((inside + 1, step) for inside, step in entered(way, possible & passes))
        yield 0, End()
        possible -= passes
    yield from entered(last, possible)
