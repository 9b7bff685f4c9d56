"""Rebuilds around an existing tree, which stays except where a change pays.

Each node chooses between its old test and a subtree grown anew, by the learner's own score plus a
penalty for each test written or erased. The idea is Keep-Regrow (arXiv 2408.16321).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.graph import Graph, Subtree, best_tree
from treegen.learn.objective import NO_PRUNING
from treegen.learn.pruning import Fit
from treegen.learn.question import Question
from treegen.learn.search import EFFORT, improve
from treegen.model.route import contains, route
from treegen.model.tree import Leaf, Node, Split

_FEE = 0.75  # for a changed test, against its alpha
_FEE_ROWS = 0.5  # added, so that clean data does not make change free
# How fast the penalty falls with rows that are added, and with rows that are gone or relabelled.
_FADING_ADDED, _FADING_LOST = 4, 20
_LUCK = 1.3  # standard errors by which a moved threshold must lead
_BLOAT = 1.25  # of a fresh tree's leaves, past which patching an old tree to fit has failed


class Rebuilt(NamedTuple):
    subtree: Subtree
    reason: str  # for any change


def rebuild(graph: Graph, old: Node, fit: Fit) -> Rebuilt:
    """`fresh` is what `learn` found in this graph."""
    fresh, alpha, _ = fit
    penalty = (_FEE * alpha + _FEE_ROWS) * _likeness(graph, old)
    tree = _replayed(graph, old, penalty)
    _regrow_where_it_pays(graph, tree, fit, penalty)
    for_exactness = fresh.loss == 0 and bool(_wrong_leaves(graph, tree))
    if for_exactness:
        wrong = _wrong_leaves(graph, tree)
        graph.grow((leaf.node for leaf in wrong), NO_PRUNING)
        for leaf in wrong:
            _regrow(leaf)
        if _wrong_leaves(graph, tree) or tree.leaves > _BLOAT * fresh.leaves + 2:
            tree = fresh
    reason = "a fresh tree fits every row" if for_exactness else "the change saves enough mistakes"
    limit = graph.options.max_leaves
    return Rebuilt(fresh if limit is not None and tree.leaves > limit else tree, reason)


def _likeness(graph: Graph, old: Node) -> float:
    """1 for the rows that the old tree was learned from, falling toward 0 as the data moves."""
    ends = route(old, graph.root.rows, graph.matrix.keys)
    shared = sum(
        np.minimum(node.counts, graph.matrix.counts(rows)).sum()
        for node, rows in ends
        if isinstance(node, Leaf)
    )
    of_old, of_new = shared / max(sum(old.counts), 1), shared / len(graph.root.rows)
    return float(of_new**_FADING_ADDED * of_old**_FADING_LOST)


def _replayed(graph: Graph, old: Node, penalty: float) -> Subtree:
    """The old tree on the new rows, with a test adjusted in place where that pays."""
    tree = Subtree(graph.root, old=old)
    for subtree in tree.walk():
        if isinstance(subtree.old, Split):
            question = _adjusted(graph, subtree.old, subtree.node.rows, penalty)
            (subtree.expansion,) = graph.ask([(subtree.node, question)])
            sides = zip(subtree.expansion.children, subtree.old.sides, strict=True)
            subtree.children = [Subtree(part, old=branch.node) for part, branch in sides]
            if min(len(part.rows) for part in subtree.expansion.children) < graph.options.min_rows:
                del subtree.node.expansions[question]  # it may be kept, but never chosen anew
    return tree


def _adjusted(graph: Graph, split: Split, rows: Ints, penalty: float) -> Question:
    feature = graph.matrix.feature_of[split.column]
    _, column, keys = graph.matrix.features[feature]
    left, right = split.sides
    levels = graph.matrix.levels_of(feature, rows)
    saved_on_right = _losses(graph, left.node, rows) - _losses(graph, right.node, rows)
    pull = np.bincount(levels, saved_on_right, minlength=len(keys)).round(9)
    larger_is_right = sum(right.node.counts) > sum(left.node.counts)

    def sides(some: slice) -> np.typing.NDArray[np.bool_]:
        """A value keeps its side unless the other saves the penalty. A new one may choose."""
        is_new = ~contains(split.answered, keys[some])
        was_right = contains(right.keys, keys[some]) | (is_new & larger_is_right)
        return np.where(abs(pull[some]) > np.where(is_new, 0, penalty), pull[some] > 0, was_right)

    if not column.is_number:
        return Question(feature, sides=sides(slice(None)).tobytes())
    if split.cut is None:
        return Question(feature)
    cut = int(keys.searchsorted(split.cut)) - 1
    seen = np.flatnonzero(np.bincount(levels[levels > 0]))[:-1]
    lost, squares = pull.cumsum(), np.bincount(levels, saved_on_right**2, len(keys)).cumsum()
    saved, chance = lost[cut] - lost[seen], np.sqrt(abs(squares[cut] - squares[seen]))
    # On a large table, some nearby threshold nearly always saves the penalty by chance.
    if (pays := saved > np.maximum(penalty, _LUCK * chance)).any():
        cut = int(seen[pays][saved[pays].argmax()])
    return Question(feature, cut, missing_left=not sides(slice(1))[0])


def _losses(graph: Graph, old: Node, rows: Ints) -> Floats:
    """What each row costs in an old subtree. One with a new value gets that node's majority."""
    matrix, answers = graph.matrix, np.empty(len(rows), np.intp)
    for node, some in route(
        old, np.arange(len(rows)), lambda at, some: matrix.keys(at, rows[some])
    ):
        answers[some] = node.label if isinstance(node, Leaf) else np.argmax(node.counts)
    return graph.objective.costs[matrix.labels.take(rows), answers]


def _leaf_loss(graph: Graph, leaf: Subtree) -> float:
    label = leaf.old.label if isinstance(leaf.old, Leaf) else leaf.node.label
    return float(leaf.node.counts @ graph.objective.costs[:, label])


def _wrong_leaves(graph: Graph, tree: Subtree) -> list[Subtree]:
    return [
        subtree for subtree in tree.walk() if not subtree.children and _leaf_loss(graph, subtree)
    ]


def _regrow(subtree: Subtree) -> None:
    grown = best_tree(subtree.node)
    subtree.expansion, subtree.children, subtree.old = grown.expansion, grown.children, None


def _regrow_where_it_pays(graph: Graph, tree: Subtree, fit: Fit, penalty: float) -> None:
    alpha = fit.alpha
    subtrees = list(tree.walk())
    # Regrowing at one depth costs about as much as one tree, so a large table skips some depths.
    stride = 1 + fit.work // EFFORT
    tried = [
        subtree.node
        for subtree in subtrees
        if not subtree.children or subtree.node.depth % stride == 0
    ]
    graph.grow(tried, alpha + penalty)
    graph.prune(alpha + penalty)
    values: dict[Subtree, float] = {}
    tests: dict[Subtree, int] = {}
    regrown = set()
    for subtree in reversed(subtrees):
        tests[subtree] = bool(subtree.children) + sum(tests[part] for part in subtree.children)
        if subtree.expansion is None:
            kept = _leaf_loss(graph, subtree)
        elif 1 < graph.options.min_rows > min(len(part.node.rows) for part in subtree.children):
            kept = np.inf
        else:
            kept = alpha * subtree.expansion.size + sum(values[part] for part in subtree.children)
        anew = subtree.node.cost + penalty * (tests[subtree] + 1)
        values[subtree] = min(kept, anew)
        if anew < kept - 1e-9:
            regrown.add(subtree)
    changed = []
    for subtree in tree.walk():
        if subtree in regrown:
            changed.append(subtree)
            subtree.children = []
    nodes = [subtree.node for subtree in changed]
    if nodes:  # what changes anyway may as well be as good as a fresh build's
        graph.grow(nodes, alpha)
        improve(graph, nodes, fit, EFFORT)
    for subtree in changed:
        _regrow(subtree)
