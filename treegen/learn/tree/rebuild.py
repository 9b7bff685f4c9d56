"""Rebuilds around an existing tree, which stays except where a change saves enough mistakes.

Each node chooses between its old test and a subtree grown anew, by the learner's own cost plus a
penalty for each test written or erased. The idea is Keep-Regrow (arXiv 2408.16321). The penalty
fades as the rows move away from those that the rules were learned from, over any number of builds.
"""

from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools
from treegen.learn.tree.graph import Graph, Subtree, best_tree
from treegen.learn.tree.lookahead import look_ahead
from treegen.learn.tree.objective import NO_PRUNING
from treegen.learn.tree.pruning import PrunedTree
from treegen.learn.tree.replay import replayed
from treegen.learn.tree.search import EFFORT, alphas_around
from treegen.model.route import route
from treegen.model.tree import Leaf, Node

# The penalty on rules that were just learned. Their rows have hardly changed, so a change that
# saves less than this is most likely chance.
_PENALTY = 2  # in alphas
_LEAST_PENALTY = 1.5  # mistakes added to that, so that clean data does not make change free
# The powers by which the penalty falls with the share of the rows that are old, and with the share
# of the old rows that are left. Rows that go or change their label show that the data has drifted.
_FADING_ADDED, _FADING_LOST = 14, 40
# A mistake that a change would add counts as so many that it would save. So a test is pruned
# only once it saves half of what it took to grow it, and the tree's size does not swing with alpha.
# At 3 the tree shrinks less often still, but ends a fifth larger than a fresh one.
_ADDED_MISTAKE = 2
_BLOAT = 1.25  # of a fresh tree's leaves, past which patching an old tree to fit has failed
# Where a fresh tree finds this share more of a class, the leaves that hold it grow with no penalty.
_RECALL = 0.1


class Rebuilt(NamedTuple):
    tree: Subtree
    freshness: float


def rebuild(graph: Graph, old: Node, freshness: float | None, fit: PrunedTree) -> Rebuilt:
    """`freshness` is the old tree's, or None where its file does not say. `fit` is a fresh tree."""
    likeness = _likeness(graph, old)
    if likeness == 1 and freshness is None:  # the same rows, learned by an earlier release
        return Rebuilt(replayed(graph, old, np.inf), 1)
    freshness = likeness * (1 if freshness is None else freshness)
    penalty = (_PENALTY * fit.alpha + _LEAST_PENALTY) * (1 if likeness == 1 else freshness)
    # Where a limit has cut the fresh tree short, new tests must save what its own tests do.
    fit = fit._replace(alpha=alphas_around(graph, fit.alpha, fit.tree.leaves)[0])
    tree = replayed(graph, old, penalty)
    _regrow_where_it_saves(graph, tree, fit, penalty)
    tree = _finding_every_class(graph, tree, fit, np.array(old.counts) == 0)
    if fit.tree.loss == 0:
        tree = _fitting_every_row(graph, tree, fit, freshness)
    if tree.leaves > (graph.options.max_leaves or tree.leaves):
        tree = fit.tree
    return Rebuilt(tree, 1 - (1 - freshness) * _share_kept(tree))


def _likeness(graph: Graph, old: Node) -> float:
    """Gives 1 for the rows of the last build, and less the more the rows have changed.

    The rows in common are estimated from those of each class at each leaf.
    """
    ends = route(old, graph.root.rows, graph.matrix.keys)
    shared = sum(
        int(np.minimum(node.counts, graph.matrix.counts(rows)).sum())
        for node, rows in ends
        if isinstance(node, Leaf)
    )
    of_old, of_new = shared / max(sum(old.counts), 1), shared / len(graph.root.rows)
    return float(of_new**_FADING_ADDED * of_old**_FADING_LOST)


def _finding_every_class(graph: Graph, tree: Subtree, fit: PrunedTree, is_new: Bools) -> Subtree:
    """A rare class saves too few mistakes to pay the penalty, so it does not have to."""
    if not (missed := _missed(tree, fit.tree)).any():
        return tree
    _regrow_leaves(graph, [x for x in _leaves(tree) if x.node.counts[missed].any()], fit.alpha)
    return fit.tree if _missed(tree, fit.tree)[is_new].any() else tree


def _fitting_every_row(graph: Graph, tree: Subtree, fit: PrunedTree, freshness: float) -> Subtree:
    """The fresh tree makes no mistake, so the rebuilt one may make none either."""
    if not (wrong := _wrong_leaves(graph, tree)):
        return tree
    _regrow_leaves(graph, wrong, NO_PRUNING)
    # Fresh trees differ in size by chance, so rules that were just learned may be larger.
    is_bloated = (1 - freshness) * tree.leaves > _BLOAT * fit.tree.leaves + 2
    return fit.tree if is_bloated or _wrong_leaves(graph, tree) else tree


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
    losses: dict[Subtree, float] = {}
    tests: dict[Subtree, int] = {}
    regrown = set()
    for each in reversed(subtrees):
        tests[each] = bool(each.children) + sum(tests[child] for child in each.children)
        losses[each] = sum(losses[child] for child in each.children)
        if each.expansion is None:
            kept = losses[each] = _leaf_loss(graph, each)
        elif 1 < graph.options.min_rows > min(len(child.node.rows) for child in each.children):
            kept = np.inf
        else:
            kept = fit.alpha * each.expansion.size + sum(costs[child] for child in each.children)
        grown = best_tree(each.node)
        anew = _cost(grown, fit.alpha + penalty) + penalty * (tests[each] + 1)
        anew += (_ADDED_MISTAKE - 1) * max(grown.loss - losses[each], 0)
        costs[each] = min(kept, anew)
        if anew < kept - 1e-9:
            regrown.add(each)
            losses[each] = grown.loss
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
