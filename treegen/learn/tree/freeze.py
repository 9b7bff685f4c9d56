"""Turns a subtree into a model's tree, deciding where each value goes that a node never saw."""

from dataclasses import replace

import numpy as np

from treegen.learn.split.condition import SplitCondition
from treegen.learn.split.thresholds import threshold
from treegen.learn.tree.graph import Graph, Subtree
from treegen.model.keys import ONLY_MISSING, PRESENT, Keys, at_least, below
from treegen.model.tree import Branch, Leaf, Node, Region, Split, fold, new_leaf, new_split
from treegen.recursion import Recursive, unwind

_CONFIDENCE_SLACK = 3  # points by which a kept leaf's confidence may lag, so that its line stays


def freeze(graph: Graph, subtree: Subtree) -> Node:
    return unwind(_frozen(graph, subtree, {}))[0]


def _frozen(graph: Graph, subtree: Subtree, region: Region) -> Recursive[tuple[Node, int]]:
    """Gives the node and its count of leaves."""
    if subtree.expansion is None:
        return _leaf(subtree), 1
    at, column, _ = graph.matrix.features[subtree.expansion.condition.feature]
    possible = column.known if column.is_number else region.get(at, column.known)
    sets = _branch_keys(graph, subtree, subtree.expansion.condition, possible)
    branches, leaves = [], []
    for keys, part in zip(sets, subtree.children, strict=True):
        if keys:  # a kept test may have lost all of one side to a change above it
            child, count = yield _frozen(graph, part, {**region, at: keys})
            branches.append(Branch(keys, child))
            leaves.append(count)
    if not branches:
        return _leaf(subtree), 1
    if graph.options.classic:
        return new_split(at, branches), sum(leaves)
    if len(branches) == 1:
        return branches[0].node, leaves[0]
    first, second = (node for _, node in branches)
    if isinstance(first, Leaf) and isinstance(second, Leaf) and first.label == second.label:
        return new_leaf(first.label, subtree.node.counts.tolist()), 1
    if isinstance(subtree.old, Split):
        swap = subtree.old.sides[0] is not subtree.old.branches[0]
    else:  # the code nests the first branch and runs on into the second, so the small one leads
        swap = (leaves[1], sum(second.counts)) < (leaves[0], sum(first.counts))
    return new_split(at, branches[::-1] if swap else branches), sum(leaves)


def _leaf(subtree: Subtree) -> Leaf:
    return new_leaf(subtree.label, subtree.node.counts.tolist())


def with_confidences_kept(root: Node, old: Node) -> Node:
    """A kept leaf keeps its old confidence if that is nearly right, so that its line stays."""
    before, pairs = {}, [(root, old)]
    for node, was in pairs:
        before[node] = was
        if isinstance(node, Split) and isinstance(was, Split) and node.column == was.column:
            pairs += ((a.node, b.node) for a, b in zip(node.branches, was.branches, strict=False))

    def kept(node: Node, below: list[Node]) -> Node:
        if isinstance(node, Split):
            return node.with_nodes(below)
        was = before.get(node)
        if isinstance(was, Leaf) and abs(was.confidence - node.confidence) <= _CONFIDENCE_SLACK:
            return replace(node, confidence=was.confidence)
        return node

    return fold(root, kept)[root]


def _branch_keys(
    graph: Graph, subtree: Subtree, condition: SplitCondition, possible: Keys
) -> list[Keys]:
    _, column, keys = graph.matrix.features[condition.feature]
    levels = [
        graph.matrix.levels_of(condition.feature, part.node.rows) for part in subtree.children
    ]
    if column.is_number:
        cut = _cut(graph, subtree, condition)
        sets = [Keys(), PRESENT] if cut is None else [below(cut), at_least(cut)]
        sets = [s if seen.all() else s | ONLY_MISSING for s, seen in zip(sets, levels, strict=True)]
        if not sets[0] and column.has_missing:
            sets[0] = ONLY_MISSING
    else:
        sets = [Keys.of(keys[np.flatnonzero(np.bincount(seen))].tolist()) for seen in levels]
    if graph.options.classic or graph.options.unknown is not None:
        return sets
    unseen = possible - Keys.union(sets)
    if isinstance(subtree.old, Split):
        sets = [s | (unseen & old.keys) for s, old in zip(sets, subtree.old.sides, strict=True)]
        unseen -= subtree.old.answered
    weights = graph.objective.weights
    sizes = [
        len(p.node.rows) if weights is None else p.node.counts @ weights for p in subtree.children
    ]
    sets[1 if sizes[1] > sizes[0] else 0] |= unseen
    return sets


def _cut(graph: Graph, subtree: Subtree, condition: SplitCondition) -> int | None:
    """The threshold's key; None if only missing values go left."""
    _, column, keys = graph.matrix.features[condition.feature]
    if isinstance(subtree.old, Split):
        old_cut = subtree.old.cut
        if condition.cut == (0 if old_cut is None else keys.searchsorted(old_cut) - 1):
            return old_cut
    left, right = (graph.matrix.levels_of(condition.feature, p.node.rows) for p in subtree.children)
    if not left.any():
        return None
    if not right.any():  # a copied test, which here parts only missing from present
        return int(keys[condition.cut]) + 1
    return threshold(column, int(keys[left.max()]), int(keys[right[right > 0].min()]))
