"""Learns a tree: grow by information gain, prune at a alpha, then improve while effort lasts."""

from __future__ import annotations

import heapq
import math
import sys

from treegen.learn.graph import Graph, SearchNode, Subtree, best_tree
from treegen.learn.pruning import Fit, pruned_tree

EFFORT = 30_000_000  # in the cells that Splitter.work counts
_WIDEST = 8  # questions tried at one node


def learn(graph: Graph, effort: int = EFFORT) -> Fit:
    limit = graph.options.max_leaves
    if graph.options.classic:
        graph.grow([graph.root], 0)
        fit = Fit(best_tree(graph.root, greedy=True), 0, graph.work)
    else:
        fit = pruned_tree(graph, thorough=effort >= EFFORT)
        if limit is None or fit.tree.leaves <= limit:
            improve(graph, [graph.root], fit, effort)
            fit, effort = fit._replace(tree=best_tree(graph.root)), 0
    return fit if limit is None else fit._replace(tree=within(graph, fit, limit, effort))


def within(graph: Graph, fit: Fit, leaves: int, effort: int) -> Subtree:
    """The best tree of at most so many leaves, from the graph that gave this fit."""
    if graph.options.classic:
        return _snipped(best_tree(graph.root, greedy=True), leaves)
    low, high = _alphas_around(graph, fit.alpha, leaves)
    if effort and low < high:
        improve(graph, [graph.root], fit._replace(alpha=low), effort)
        low, high = _alphas_around(graph, fit.alpha, leaves)
    trees = [_snipped(graph.prune(alpha), leaves) for alpha in (high, low)]
    return min(trees, key=lambda tree: tree.loss)


def improve(graph: Graph, roots: list[SearchNode], fit: Fit, effort: int) -> None:
    """Goes down the tree level by level, trying other questions in place of each test."""
    alpha, one_tree, deadline = fit.alpha, fit.work, graph.work + effort
    graph.prune(alpha)
    if 0 < one_tree < effort:
        depth = _mean_depth(best_tree(graph.root))
        level, width = roots, min(int(3 * effort / (one_tree * (depth + 1))) + 1, _WIDEST)
    elif effort and graph.options.max_depth:
        # Too large to search throughout. Just above the limit, a greedy choice costs most.
        start = max(graph.options.max_depth - 2, 0)
        nodes = (subtree.node for root in roots for subtree in best_tree(root).walk())
        level, width, deadline = [p for p in nodes if p.depth == start], 2, sys.maxsize
    else:
        return
    while level and graph.work < deadline:
        level = [node for node in level if graph.may_split(node, alpha)]
        _look_ahead(graph, level, alpha, width)
        level = [part for node in level if node.best for part in node.best.children]
    graph.prune(alpha)


def _look_ahead(graph: Graph, nodes: list[SearchNode], alpha: float, width: int) -> None:
    """Judges the runners-up by the subtrees that they lead to, not by their own gain."""
    graph.ask_best([node for node in nodes if node.cost > 1.0001 * alpha], width)
    options = (option for node in nodes for option in node.expansions.values())
    graph.grow((part for option in options for part in option.children), alpha)
    for node in nodes:
        node.choose(alpha)


def _mean_depth(tree: Subtree) -> float:
    tested = sum(len(subtree.node.rows) for subtree in tree.walk() if subtree.children)
    return tested / len(tree.node.rows)


def _alphas_around(graph: Graph, least: float, leaves: int) -> tuple[float, float]:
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


def _snipped(tree: Subtree, leaves: int) -> Subtree:
    """Cuts off the lowest tests, those that save least for their leaves first."""
    subtrees = list(tree.walk())
    parents = {part: subtree for subtree in subtrees for part in subtree.children}
    order = {subtree: at for at, subtree in enumerate(subtrees)}
    twigs: list[tuple[float, int]] = []

    def consider(subtree: Subtree) -> None:
        if subtree.children and not any(part.children for part in subtree.children):
            saved = subtree.node.loss - sum(part.node.loss for part in subtree.children)
            heapq.heappush(twigs, (round(saved / (len(subtree.children) - 1), 9), -order[subtree]))

    for subtree in subtrees:
        consider(subtree)
    excess = tree.leaves - leaves
    while excess > 0:
        twig = subtrees[-heapq.heappop(twigs)[1]]
        excess -= len(twig.children) - 1
        twig.expansion, twig.children = None, []
        consider(parents.get(twig, twig))
    return tree
