"""Puts new rows through an old tree, and moves a threshold or a value where they call for it."""

import numpy as np

from treegen.arrays import Bools, Floats, Ints
from treegen.learn.split.condition import SplitCondition
from treegen.learn.tree.graph import Graph, Subtree
from treegen.model.route import contains, route
from treegen.model.tree import Leaf, Node, Split

_MOVE_ERRORS = 1.3  # standard errors by which a moved threshold must lead: one in ten by chance


def replayed(graph: Graph, old: Node, penalty: float) -> Subtree:
    """The old tree on the new rows, with a test adjusted in place where that saves the penalty."""
    tree = Subtree(graph.root, old=old)
    for subtree in tree.walk():
        if isinstance(subtree.old, Split):
            condition = _adjusted(graph, subtree.old, subtree.node.rows, penalty)
            (subtree.expansion,) = graph.expand([(subtree.node, condition)])
            sides = zip(subtree.expansion.children, subtree.old.sides, strict=True)
            subtree.children = [Subtree(part, old=branch.node) for part, branch in sides]
            if min(len(part.rows) for part in subtree.expansion.children) < graph.options.min_rows:
                del subtree.node.expansions[condition]  # it may be kept, but never chosen anew
    return tree


def _adjusted(graph: Graph, split: Split, rows: Ints, penalty: float) -> SplitCondition:
    feature = graph.matrix.feature_of[split.column]
    _, column, keys = graph.matrix.features[feature]
    left, right = split.sides
    levels = graph.matrix.levels_of(feature, rows)
    saved_on_right = _losses(graph, left.node, rows) - _losses(graph, right.node, rows)
    pull = np.bincount(levels, saved_on_right, minlength=len(keys)).round(9)
    larger_is_right = sum(right.node.counts) > sum(left.node.counts)

    def sides(some: slice) -> Bools:
        """A value keeps its side unless the other saves the penalty. A new one takes the better."""
        is_new = ~contains(split.answered, keys[some])
        was_right = contains(right.keys, keys[some]) | (is_new & larger_is_right)
        return np.where(abs(pull[some]) > np.where(is_new, 0, penalty), pull[some] > 0, was_right)

    if not column.is_number:
        return SplitCondition(feature, sides=sides(slice(None)).tobytes())
    if split.cut is None:
        return SplitCondition(feature)
    cut = int(keys.searchsorted(split.cut)) - 1
    seen = np.flatnonzero(np.bincount(levels[levels > 0]))[:-1]
    lost, squares = pull.cumsum(), np.bincount(levels, saved_on_right**2, len(keys)).cumsum()
    saved, chance = lost[cut] - lost[seen], np.sqrt(abs(squares[cut] - squares[seen]))
    # On a large table, some nearby threshold nearly always saves the penalty by chance.
    if (saves := saved > np.maximum(penalty, _MOVE_ERRORS * chance)).any():
        cut = int(seen[saves][saved[saves].argmax()])
    return SplitCondition(feature, cut, missing_left=not sides(slice(1))[0])


def _losses(graph: Graph, old: Node, rows: Ints) -> Floats:
    """What each row costs in an old subtree. One with a new value gets that node's majority."""
    matrix, answers = graph.matrix, np.empty(len(rows), np.intp)
    for node, some in route(
        old, np.arange(len(rows)), lambda at, some: matrix.keys(at, rows[some])
    ):
        answers[some] = node.label if isinstance(node, Leaf) else np.argmax(node.counts)
    return graph.objective.costs[matrix.labels.take(rows), answers]
