"""Learns a tree: grow by information gain, prune, then look ahead while the effort lasts."""

import heapq
import math

from treegen.learn.tree.graph import Graph, Subtree, best_tree
from treegen.learn.tree.lookahead import look_ahead, look_widely
from treegen.learn.tree.pruning import PrunedTree, Tuning, pruned_tree

EFFORT = 30_000_000  # in the cells that `Graph.work` counts: about a fifth of a second


def search_tree(graph: Graph, effort: int = EFFORT, tuning: Tuning | None = None) -> PrunedTree:
    limit = graph.options.max_leaves
    if graph.options.classic:
        graph.grow([graph.root], 0)
        fit = PrunedTree(best_tree(graph.root, greedy=True), 0, Tuning(), graph.work)
    else:
        fit = pruned_tree(graph, tuning, quick=effort < EFFORT)
        if limit is None or fit.tree.leaves <= limit:
            fit, effort = _improved(graph, fit, effort), 0
    return fit if limit is None else fit._replace(tree=within(graph, fit, limit, effort))


def _improved(graph: Graph, fit: PrunedTree, effort: int) -> PrunedTree:
    leaves = [each.node for each in fit.tree.walk() if not each.children]
    at_limit = sum(leaf.loss for leaf in leaves if leaf.depth + 1 >= graph.max_depth)
    is_cut_short = 2 * at_limit > fit.tree.loss
    if not (effort and is_cut_short and look_widely(graph, fit.alpha)):
        look_ahead(graph, [graph.root], fit.alpha, fit.work, effort)
    return fit._replace(tree=graph.prune(fit.alpha))


def within(graph: Graph, fit: PrunedTree, leaves: int, effort: int) -> Subtree:
    """The best tree of at most so many leaves, from the graph that gave this fit."""
    if graph.options.classic:
        return _pruned_to(best_tree(graph.root, greedy=True), leaves)
    low, high = alphas_around(graph, fit.alpha, leaves)
    if effort and low < high:
        look_ahead(graph, [graph.root], low, fit.work, effort)
        look_widely(graph, low)
        low, high = alphas_around(graph, fit.alpha, leaves)
    trees = [_pruned_to(graph.prune(alpha), leaves) for alpha in (high, low)]
    return min(trees, key=lambda tree: tree.loss)


def alphas_around(graph: Graph, least: float, leaves: int) -> tuple[float, float]:
    """Two close alphas: the best tree has too many leaves at the lower, and not at the higher."""

    def fits(alpha: float) -> bool:
        graph.prune(alpha)
        return best_tree(graph.root).leaves <= leaves

    if fits(least):
        return least, least
    low, high = least, graph.root.loss + 1
    while high > 1.02 * low:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if fits(middle) else (middle, high)
    return low, high


def _pruned_to(tree: Subtree, leaves: int) -> Subtree:
    """Prunes splits whose children are all leaves, first those that save fewest mistakes."""
    subtrees = list(tree.walk())
    parents = {part: subtree for subtree in subtrees for part in subtree.children}
    order = {subtree: at for at, subtree in enumerate(subtrees)}
    prunables: list[tuple[float, int]] = []

    def consider(subtree: Subtree) -> None:
        if subtree.children and not any(part.children for part in subtree.children):
            saved = subtree.node.loss - sum(part.node.loss for part in subtree.children)
            heapq.heappush(
                prunables, (round(saved / (len(subtree.children) - 1), 9), -order[subtree])
            )

    for subtree in subtrees:
        consider(subtree)
    excess = tree.leaves - leaves
    while excess > 0:
        prunable = subtrees[-heapq.heappop(prunables)[1]]
        excess -= len(prunable.children) - 1
        prunable.expansion, prunable.children = None, []
        consider(parents.get(prunable, prunable))
    return tree
