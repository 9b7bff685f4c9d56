"""The tree, and the regions of input that end at each of its leaves."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from treegen.model.keys import PRESENT, Keys
from treegen.model.schema import Schema

MOST_POINTS = 255  # the most of one leaf, since small chips add a byte in one instruction
type Region = dict[int, Keys]  # the keys of each column; one that is absent may hold any key


@dataclass(frozen=True, eq=False)
class Leaf:
    label: int  # an index into the schema's classes
    counts: tuple[int, ...]  # training rows of each class
    confidence: int = 0
    points: int = 0  # in a forest, the points that it gives to its class


class Branch(NamedTuple):
    keys: Keys
    node: Node


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """A test of one column. A key that is in no branch gets no answer.

    The branches are in the order of the generated code. A test of a number has two: either side
    of a threshold, or missing and not.
    """

    column: int
    branches: tuple[Branch, ...]
    counts: tuple[int, ...]
    gains: tuple[tuple[int, float], ...] = ()  # the best candidates: a column, and its bits per row

    @cached_property
    def answered(self) -> Keys:
        return Keys.union(keys for keys, _ in self.branches)

    @property
    def cut(self) -> int | None:
        """The first key above a number's threshold; None where only presence is tested."""
        starts = [span.low for keys, _ in self.branches for span in (keys & PRESENT).spans]
        return max(starts) if len(starts) > 1 else None

    @property
    def sides(self) -> tuple[Branch, ...]:
        """The branches from the lowest keys to the highest."""
        return tuple(sorted(self.branches, key=lambda branch: (branch.keys & PRESENT).spans))

    def with_nodes(self, nodes: Sequence[Node]) -> Split:
        branches = (Branch(b.keys, node) for b, node in zip(self.branches, nodes, strict=True))
        return replace(self, branches=tuple(branches))


type Node = Leaf | Split


class Ending(NamedTuple):
    """Where a region of input ends: at a leaf, or at the split that has no branch for it."""

    region: Region
    node: Node


def new_leaf(label: int, counts: Sequence[int]) -> Leaf:
    """A leaf whose confidence is its class's share, smoothed by one right and one wrong row."""
    return Leaf(label, tuple(counts), round(100 * (counts[label] + 1) / (sum(counts) + 2)))


def new_split(column: int, branches: Sequence[Branch]) -> Split:
    counts = tuple(map(sum, zip(*(node.counts for _, node in branches), strict=True)))
    return Split(column, tuple(branches), counts)


def entropy(counts: Sequence[int]) -> float:
    """The entropy of the classes, in bits per row."""
    rows = sum(counts)
    return math.fsum(count / rows * math.log2(rows / count) for count in counts if count)


def children(node: Node) -> list[Node]:
    return [branch.node for branch in node.branches] if isinstance(node, Split) else []


def walk(root: Node) -> Iterator[tuple[Node, int]]:
    """Each node with its depth, parents first."""
    stack = [(root, 0)]
    while stack:
        node, depth = stack.pop()
        yield node, depth
        stack.extend((child, depth + 1) for child in reversed(children(node)))


def splits(root: Node) -> list[Split]:
    return [node for node, _ in walk(root) if isinstance(node, Split)]


def fold[T](root: Node, combine: Callable[[Node, list[T]], T]) -> dict[Node, T]:
    """A value for each node, made from those of its children."""
    values: dict[Node, T] = {}
    for node, _ in reversed(list(walk(root))):
        values[node] = combine(node, [values[child] for child in children(node)])
    return values


def leaf_counts(root: Node) -> dict[Node, int]:
    return fold(root, lambda _, below: sum(below) or 1)


def regions(root: Node, schema: Schema, within: Region) -> Iterator[tuple[Node, Region]]:
    """Each node that some input of `within` reaches, with all such input; parents first."""
    stack = [(root, within)]
    while stack:
        node, region = stack.pop()
        yield node, region
        if isinstance(node, Split):
            possible = possible_keys(region, node.column, schema)
            if (column := schema.columns[node.column]).bounds:
                possible &= column.in_range
            for keys, child in reversed(node.branches):
                if narrowed := possible & keys:
                    stack.append((child, {**region, node.column: narrowed}))


def endings(root: Node, schema: Schema, within: Region) -> Iterator[Ending]:
    """A partition of `within` by where its input ends."""
    for node, region in regions(root, schema, within):
        if isinstance(node, Leaf):
            yield Ending(region, node)
            continue
        possible = possible_keys(region, node.column, schema)
        answered = node.answered & schema.columns[node.column].in_range
        if not possible <= answered:
            yield Ending({**region, node.column: possible - answered}, node)


def possible_keys(region: Region, column: int, schema: Schema) -> Keys:
    return region.get(column) or schema.columns[column].domain


def overlap(first: Region, second: Region) -> Region | None:
    both = first | {at: first[at] & keys if at in first else keys for at, keys in second.items()}
    return both if all(both.values()) else None


def is_within(inner: Region, outer: Region) -> bool:
    return all(at in inner and inner[at] <= keys for at, keys in outer.items())


def without_idle_tests(root: Node) -> Node:
    """The tree with a leaf in place of each test whose branches all give the same class."""

    def merged(node: Node, below: list[Node]) -> Node:
        if isinstance(node, Leaf):
            return node
        labels = {child.label if isinstance(child, Leaf) else None for child in below}
        if len(labels) == 1 and (label := labels.pop()) is not None:
            return new_leaf(label, node.counts)
        return node.with_nodes(below)

    return fold(root, merged)[root]
