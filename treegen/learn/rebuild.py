"""Rebuilds around an existing tree, which stays except where a change pays.

Each node chooses between its old test and a subtree grown anew, by the learner's own score plus a
fee for each test written or erased. The idea is Keep-Regrow (arXiv 2408.16321).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.graph import Graph, Subtree, best_tree
from treegen.learn.objective import NO_PRICE
from treegen.learn.question import Question
from treegen.learn.search import EFFORT, improve
from treegen.model.route import contains, route
from treegen.model.tree import Leaf, Node, Split

_FEE = 0.75  # for a changed test, against its price
_FEE_ROWS = 0.5  # added, so that clean data does not make change free
# How fast the fee falls with rows that are added, and with rows that are gone or relabelled.
_FADING_ADDED, _FADING_LOST = 4, 20
_LUCK = 1.3  # standard errors by which a moved threshold must lead
_BLOAT = 1.25  # of a fresh tree's leaves, past which patching an old tree to fit has failed


class Rebuilt(NamedTuple):
    draft: Subtree
    for_exactness: bool  # it changed because a fresh tree fits every row


def rebuild(graph: Graph, old: Node, fresh: Subtree) -> Rebuilt:
    """`fresh` is what `learn` found in this graph."""
    price = graph.root.price
    fee = (_FEE * price + _FEE_ROWS) * _likeness(graph, old)
    tree = _replayed(graph, old, fee)
    _regrow_where_it_pays(graph, tree, price, fee)
    for_exactness = fresh.loss == 0 and bool(_wrong_leaves(graph, tree))
    if for_exactness:
        wrong = _wrong_leaves(graph, tree)
        graph.grow((leaf.place for leaf in wrong), NO_PRICE)
        for leaf in wrong:
            _regrow(leaf)
        if _wrong_leaves(graph, tree) or tree.leaves > _BLOAT * fresh.leaves + 2:
            tree = fresh
    limit = graph.options.max_leaves
    return Rebuilt(fresh if limit is not None and tree.leaves > limit else tree, for_exactness)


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


def _replayed(graph: Graph, old: Node, fee: float) -> Subtree:
    """The old tree on the new rows, with a test adjusted in place where that pays."""
    tree = Subtree(graph.root, old=old)
    for draft in tree.nodes():
        if isinstance(draft.old, Split):
            question = _adjusted(graph, draft.old, draft.place.rows, fee)
            (draft.option,) = graph.ask([(draft.place, question)])
            sides = zip(draft.option.parts, draft.old.sides, strict=True)
            draft.parts = [Subtree(part, old=branch.node) for part, branch in sides]
            if min(len(part.rows) for part in draft.option.parts) < graph.options.min_rows:
                del draft.place.options[question]  # it may be kept, but never chosen anew
    return tree


def _adjusted(graph: Graph, split: Split, rows: Ints, fee: float) -> Question:
    feature = graph.matrix.feature_of[split.column]
    _, column, keys = graph.matrix.features[feature]
    left, right = split.sides
    levels = graph.matrix.levels_of(feature, rows)
    saved_on_right = _losses(graph, left.node, rows) - _losses(graph, right.node, rows)
    pull = np.bincount(levels, saved_on_right, minlength=len(keys)).round(9)
    larger_is_right = sum(right.node.counts) > sum(left.node.counts)

    def sides(some: slice) -> np.typing.NDArray[np.bool_]:
        """A value keeps its side unless the other saves the fee. A new one is free to choose."""
        is_new = ~contains(split.answered, keys[some])
        was_right = contains(right.keys, keys[some]) | (is_new & larger_is_right)
        return np.where(abs(pull[some]) > np.where(is_new, 0, fee), pull[some] > 0, was_right)

    if not column.is_number:
        return Question(feature, sides=sides(slice(None)).tobytes())
    if split.cut is None:
        return Question(feature)
    cut = int(keys.searchsorted(split.cut)) - 1
    seen = np.flatnonzero(np.bincount(levels[levels > 0]))[:-1]
    lost, squares = pull.cumsum(), np.bincount(levels, saved_on_right**2, len(keys)).cumsum()
    saved, luck = lost[cut] - lost[seen], np.sqrt(abs(squares[cut] - squares[seen]))
    # On a large table, some nearby threshold nearly always saves the fee by luck.
    if (pays := saved > np.maximum(fee, _LUCK * luck)).any():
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
    label = leaf.old.label if isinstance(leaf.old, Leaf) else leaf.place.label
    return float(leaf.place.counts @ graph.objective.costs[:, label])


def _wrong_leaves(graph: Graph, tree: Subtree) -> list[Subtree]:
    return [draft for draft in tree.nodes() if not draft.parts and _leaf_loss(graph, draft)]


def _regrow(draft: Subtree) -> None:
    grown = best_tree(draft.place)
    draft.option, draft.parts, draft.old = grown.option, grown.parts, None


def _regrow_where_it_pays(graph: Graph, tree: Subtree, price: float, fee: float) -> None:
    drafts = list(tree.nodes())
    # Regrowing at one depth costs about as much as one tree, so a large table skips some depths.
    stride = 1 + graph.cost_of_one_tree // EFFORT
    tried = [draft.place for draft in drafts if not draft.parts or draft.place.depth % stride == 0]
    graph.grow(tried, price + fee)
    graph.solve(price + fee)
    values: dict[Subtree, float] = {}
    tests: dict[Subtree, int] = {}
    regrown = set()
    for draft in reversed(drafts):
        tests[draft] = bool(draft.parts) + sum(tests[part] for part in draft.parts)
        if draft.option is None:
            kept = _leaf_loss(graph, draft)
        elif 1 < graph.options.min_rows > min(len(part.place.rows) for part in draft.parts):
            kept = np.inf
        else:
            kept = price * draft.option.size + sum(values[part] for part in draft.parts)
        anew = draft.place.value + fee * (tests[draft] + 1)
        values[draft] = min(kept, anew)
        if anew < kept - 1e-9:
            regrown.add(draft)
    changed = []
    for draft in tree.nodes():
        if draft in regrown:
            changed.append(draft)
            draft.parts = []
    places = [draft.place for draft in changed]
    if places:  # what changes anyway may as well be as good as a fresh build's
        graph.grow(places, price)
        improve(graph, places, price, EFFORT)
    for draft in changed:
        _regrow(draft)
