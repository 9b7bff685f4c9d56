"""Flattens a tree into the statements of a function, for any language.

A test puts its first branches in `if` blocks, and its last branch follows them without nesting. So
the code stays shallow, and a change to one subtree moves no other line.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from treegen.codegen.ir.conditions import Condition, Field, lowered, refusal
from treegen.model.keys import Keys
from treegen.model.schema import Column
from treegen.model.tree import Leaf, Node, Region, Split, fold, leaf_counts
lazy from treegen.model.rules.wording import condition as in_words

_DEEP = 24  # past this nesting the largest branch goes last, so at most log2(leaves) levels follow


class Read(NamedTuple):
    """The first use of a column on this path."""

    column: Column


class If(NamedTuple):
    condition: Condition
    note: str = ""  # for a window's feature, the test in the log's units
    is_else_if: bool = False  # if so, it also closes the block before it


class Else(NamedTuple):
    """Closes an `if` block and opens its `else`."""


class End(NamedTuple):
    """Closes a block."""


class Return(NamedTuple):
    label: int | None  # None where there is no branch
    confidence: int = 0


class Add(NamedTuple):
    label: int
    points: int


class Call(NamedTuple):
    """Returns the answer of the function that holds this subtree."""

    name: str


class Comment(NamedTuple):
    text: str


class Visit(NamedTuple):
    """A subtree that is still to be flattened."""

    node: Node
    region: Region  # in terms of the fields' contents, as `Field.held` gives them


class ReachableBranch(NamedTuple):
    """A branch, with just the keys that can arrive at it in the generated code."""

    keys: Keys
    node: Node
    note: str


type Statement = Read | If | Else | End | Return | Add | Call | Comment
type Line = tuple[int, Statement]  # how deeply a statement is nested, and the statement
type Lines = Iterator[Line]
type PendingLines = Iterator[tuple[int, Statement | Visit]]  # with subtrees still to flatten


def flattened(first: Visit, expand: Callable[[Visit, int], PendingLines]) -> Lines:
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
    """A tree's statements, after guards for the columns of `admitted`.

    The subtrees in `elsewhere` have functions of their own, which are called by those names.
    """
    sizes, needs = leaf_counts(root), fold(root, _always_tested)

    def expand(visit: Visit, nesting: int) -> PendingLines:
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
            yield 0, Return(node.label, node.confidence)
        else:
            yield from _test(node, region, fields[node.column], sizes if nesting >= _DEEP else None)

    return flattened(Visit(root, {}), expand)


def _always_tested(node: Node, below: list[frozenset[int]]) -> frozenset[int]:
    """The columns that every path from this node tests."""
    if isinstance(node, Leaf):
        return frozenset()
    return frozenset.intersection(*below) | {node.column}


def reachable_branches(split: Split, field: Field, possible: Keys) -> list[ReachableBranch]:
    column = field.column
    found = (
        ReachableBranch(held, node, in_words(column, keys) if column.step else "")
        for keys, node in split.branches
        if (held := field.held(keys & column.in_range) & possible)
    )
    return list(found)


def guard(field: Field, allowed: Keys, possible: Keys) -> Lines:
    """Statements that give no answer unless the field holds an allowed value."""
    if refused := possible - allowed:
        yield 0, If(refusal(field, refused, allowed))
        yield 1, Return(None)
        yield 0, End()


def _test(
    split: Split, region: Region, field: Field, sizes: Mapping[Node, int] | None
) -> PendingLines:
    """One test.

    If all invalid values go down the same branch, their guard moves into that branch.
    """
    at, column = split.column, field.column
    possible = region[at] if at in region else field.held(column.domain)
    if not (branches := reachable_branches(split, field, possible)):
        yield 0, Return(None)
        return
    if sizes:
        branches.sort(key=lambda branch: sizes[branch.node])
    if at not in region:
        yield 0, Read(column)

    def entered(branch: ReachableBranch, arriving: Keys) -> PendingLines:
        child = branch.node
        if isinstance(child, Split) and child.column == at:
            guards_itself = all(
                each.keys <= branch.keys for each in reachable_branches(child, field, arriving)
            )
        else:
            guards_itself = False
        if not guards_itself:
            yield from guard(field, branch.keys, arriving)
        yield 0, Visit(child, {**region, at: arriving if guards_itself else branch.keys})

    *nested, last = branches
    if column.is_number and nested:
        answered = nested[0].keys | last.keys
        refused, passes = possible - answered, lowered(field, nested[0].keys, last.keys).passes
        if not field.missing_is_ordered or (refused & passes and refused - passes):
            yield from guard(field, answered, possible)
            possible = answered
    for branch in nested:
        wanted, unwanted = branch.keys, last.keys if column.is_number else possible - branch.keys
        if len(nested) == 1 and not column.is_number and last.keys.size < branch.keys.size:
            wanted, unwanted = possible - last.keys, last.keys  # compare with the smaller set
        condition, passes = lowered(field, wanted, unwanted)
        yield 0, If(condition, branch.note)
        yield from ((inside + 1, step) for inside, step in entered(branch, possible & passes))
        yield 0, End()
        possible -= passes
    yield from entered(last, possible)
