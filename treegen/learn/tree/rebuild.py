"""Rebuilds around an existing tree, which stays except where a change saves enough mistakes.

Each node chooses between its old test and a subtree grown anew, by the learner's own cost plus a
penalty for each test written or erased. The idea is Keep-Regrow (arXiv 2408.16321). The penalty
fades as the rows move away from those that the rules were learned from, over any number of builds.
"""

from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools
from treegen.learn.fitted import Reason
from treegen.learn.tree.graph import Graph, Subtree, best_tree
from treegen.learn.tree.lookahead import look_ahead
from treegen.learn.tree.objective import NO_PRUNING
from treegen.learn.tree.pruning import PrunedTree
from treegen.learn.tree.replay import replayed
from treegen.learn.tree.search import EFFORT
from treegen.model.route import route
from treegen.model.tree import Leaf, Node

_PENALTY = 0.45  # in alphas; as little as this keeps nearly every line through a tenth more rows
_LEAST_PENALTY = 0.4  # mistakes added to that, so that clean data does not make change free
# The powers by which the penalty falls with the share of the rows that are old, and with the share
# of the old rows that are left. Rows that go or change their label show that the data has drifted.
_FADING_ADDED, _FADING_LOST = 8, 20
_BLOAT = 1.25  # of a fresh tree's leaves, past which patching an old tree to fit has failed
_RECALL = 0.1  # of a class: a fresh tree that finds so much more of it waives the penalty


class Rebuilt(NamedTuple):
    tree: Subtree
    reason: Reason  # for any change
    freshness: float


def rebuild(graph: Graph, old: Node, freshness: float | None, fit: PrunedTree) -> Rebuilt:
    """`freshness` is the old tree's, or None where its file does not say."""
    likeness = _likeness(graph, old)
    if likeness == 1 and freshness is None:  # the same rows, learned by an earlier release
        return Rebuilt(replayed(graph, old, np.inf), Reason.SAVES_MISTAKES, 1)
    freshness = likeness * (1 if freshness is None else freshness)
    penalty = (_PENALTY * fit.alpha + _LEAST_PENALTY) * (1 if likeness == 1 else freshness)
    tree, reason = replayed(graph, old, penalty), Reason.SAVES_MISTAKES
    _regrow_where_it_saves(graph, tree, fit, penalty)
    if (missed := _missed(tree, fit.tree)).any():  # a rare class saves too few mistakes to pay
        reason = Reason.MORE_OF_A_CLASS
        _regrow_leaves(graph, [x for x in _leaves(tree) if x.node.counts[missed].any()], fit.alpha)
        if (_missed(tree, fit.tree) & (np.array(old.counts) == 0)).any():  # and the class is new
            tree = fit.tree
    if fit.tree.loss == 0 and (wrong := _wrong_leaves(graph, tree)):
        reason = Reason.FITS_EVERY_ROW
        _regrow_leaves(graph, wrong, NO_PRUNING)
        if _wrong_leaves(graph, tree) or tree.leaves > _BLOAT * fit.tree.leaves + 2:
            tree = fit.tree
    if tree.leaves > (graph.options.max_leaves or tree.leaves):
        tree = fit.tree
    return Rebuilt(tree, reason, 1 - (1 - freshness) * _share_kept(tree))


def _likeness(graph: Graph, old: Node) -> float:
    """Gives 1 for the rows of the last build, and less the more the rows have changed."""
    ends = route(old, graph.root.rows, graph.matrix.keys)
    shared = sum(
        np.minimum(node.counts, graph.matrix.counts(rows)).sum()
        for node, rows in ends
        if isinstance(node, Leaf)
    )
    of_old, of_new = shared / max(sum(old.counts), 1), shared / len(graph.root.rows)
    return float(of_new**_FADING_ADDED * of_old**_FADING_LOST)


def _share_kept(tree: Subtree) -> float:
    """The share of the nodes that was kept, each weighted by the rows that pass it."""
    rows = [(len(each.node.rows), each.old is not None) for each in tree.walk()]
    return sum(count for count, is_kept in rows if is_kept) / sum(count for count, _ in rows)


def _leaves(tree: Subtree) -> list[Subtree]:
    return [each for each in tree.walk() if not each.children]


def _missed(tree: Subtree, fresh: Subtree) -> Bools:
    """The classes of which the fresh tree finds clearly more."""
    found = np.zeros((2, len(tree.node.counts)))
    for rows, each in zip(found, (tree, fresh), strict=True):
        for leaf in _leaves(each):
            rows[leaf.label] += leaf.node.counts[leaf.label]
    return np.asarray(found[1] - found[0] > _RECALL * tree.node.counts)


def _leaf_loss(graph: Graph, leaf: Subtree) -> float:
    return float(leaf.node.counts @ graph.objective.costs[:, leaf.label])


def _wrong_leaves(graph: Graph, tree: Subtree) -> list[Subtree]:
    return [leaf for leaf in _leaves(tree) if _leaf_loss(graph, leaf)]


def _regrow(subtree: Subtree) -> None:
    grown = best_tree(subtree.node)
    subtree.expansion, subtree.children, subtree.old = grown.expansion, grown.children, None


def _regrow_leaves(graph: Graph, leaves: list[Subtree], alpha: float) -> None:
    graph.grow((leaf.node for leaf in leaves), alpha)
    graph.prune(alpha)
    for leaf in leaves:
        if leaf.node.cost < _leaf_loss(graph, leaf):
            _regrow(leaf)


def _cost(tree: Subtree, alpha: float) -> float:
    """Leaves out the search's preference for splits of highest gain, as for kept splits."""
    return sum(alpha * x.expansion.size if x.expansion else x.node.loss for x in tree.walk())


def _regrow_where_it_saves(graph: Graph, tree: Subtree, fit: PrunedTree, penalty: float) -> None:
    subtrees = list(tree.walk())
    # Regrowing at one depth costs about as much as one tree, so a large table skips some depths.
    stride = 1 + fit.work // EFFORT
    tried = [each.node for each in subtrees if not each.children or each.node.depth % stride == 0]
    graph.grow(tried, fit.alpha + penalty)
    graph.prune(fit.alpha + penalty)
    costs: dict[Subtree, float] = {}
    tests: dict[Subtree, int] = {}
    regrown = set()
    for each in reversed(subtrees):
        tests[each] = bool(each.children) + sum(tests[child] for child in each.children)
        if each.expansion is None:
            kept = _leaf_loss(graph, each)
        elif 1 < graph.options.min_rows > min(len(child.node.rows) for child in each.children):
            kept = np.inf
        else:
            kept = fit.alpha * each.expansion.size + sum(costs[child] for child in each.children)
        anew = _cost(best_tree(each.node), fit.alpha + penalty) + penalty * (tests[each] + 1)
        costs[each] = min(kept, anew)
        if anew < kept - 1e-9:
            regrown.add(each)
    changed = []
    for each in tree.walk():
        if each in regrown:
            changed.append(each)
            each.children = []
    if nodes := [each.node for each in changed]:  # they may as well be as good as a fresh build's
        graph.grow(nodes, fit.alpha)
        look_ahead(graph, nodes, fit.alpha, fit.work, EFFORT)
        graph.prune(fit.alpha)
    for each in changed:
        _regrow(each)
