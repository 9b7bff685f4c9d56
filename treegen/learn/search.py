"""Learns a tree: grow by information gain, prune at a price, then improve while effort lasts."""

from __future__ import annotations

import heapq
import math
import sys

from treegen.learn.graph import Graph, SearchNode, Subtree, best_tree
from treegen.learn.pruning import grow_and_price

EFFORT = 30_000_000  # in the cells that Splitter.work counts
_WIDEST = 8  # questions tried at one node


def learn(graph: Graph, effort: int = EFFORT) -> Subtree:
    limit = graph.options.max_leaves
    if graph.options.classic:
        graph.grow([graph.root], 0)
        return best_tree(graph.root, greedy=True) if limit is None else within(graph, limit)
    price = grow_and_price(graph, thorough=effort >= EFFORT)
    if limit is not None and best_tree(graph.root).leaves > limit:
        return within(graph, limit, effort)
    improve(graph, [graph.root], price, effort)
    return best_tree(graph.root) if limit is None else within(graph, limit, effort=0)


def within(graph: Graph, leaves: int, effort: int = EFFORT) -> Subtree:
    """The best tree of at most so many leaves, from a graph that `learn` has grown."""
    if graph.options.classic:
        return _snipped(best_tree(graph.root, greedy=True), leaves)
    own_price = graph.root.price
    low, high = _prices_around(graph, own_price, leaves)
    if effort and low < high:
        improve(graph, [graph.root], low, effort)
        low, high = _prices_around(graph, own_price, leaves)
    trees = []
    for price in (high, low):
        graph.solve(price)
        trees.append(_snipped(best_tree(graph.root), leaves))
    graph.root.price = own_price
    return min(trees, key=lambda tree: tree.loss)


def improve(graph: Graph, roots: list[SearchNode], price: float, effort: int) -> None:
    """Goes down the tree level by level, trying other questions in place of each test."""
    splitter = graph.splitter
    one_tree, deadline = graph.cost_of_one_tree, splitter.work + effort
    graph.solve(price)
    if 0 < one_tree < effort:
        depth = _mean_depth(best_tree(graph.root))
        level, width = roots, min(int(3 * effort / (one_tree * (depth + 1))) + 1, _WIDEST)
    elif effort and graph.options.max_depth:
        # Too large to search throughout. Just above the limit, a greedy choice costs most.
        start = max(graph.options.max_depth - 2, 0)
        places = (draft.place for root in roots for draft in best_tree(root).nodes())
        level, width, deadline = [p for p in places if p.depth == start], 2, sys.maxsize
    else:
        return
    while level and splitter.work < deadline:
        level = [place for place in level if graph.may_split(place, price)]
        _look_ahead(graph, level, price, width)
        level = [part for place in level if place.best for part in place.best.parts]
    graph.solve(price)


def _look_ahead(graph: Graph, places: list[SearchNode], price: float, width: int) -> None:
    """Judges the runners-up by the subtrees that they lead to, not by their own gain."""
    graph.ask_best([place for place in places if place.value > 1.0001 * price], width)
    options = (option for place in places for option in place.options.values())
    graph.grow((part for option in options for part in option.parts), price)
    for place in places:
        place.settle(price)


def _mean_depth(tree: Subtree) -> float:
    tested = sum(len(draft.place.rows) for draft in tree.nodes() if draft.parts)
    return tested / len(tree.place.rows)


def _prices_around(graph: Graph, least: float, leaves: int) -> tuple[float, float]:
    """Two close prices: the best tree has too many leaves at the lower, and not at the higher."""

    def fits(price: float) -> bool:
        graph.solve(price)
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
    drafts = list(tree.nodes())
    parents = {part: draft for draft in drafts for part in draft.parts}
    order = {draft: at for at, draft in enumerate(drafts)}
    twigs: list[tuple[float, int]] = []

    def consider(draft: Subtree) -> None:
        if draft.parts and not any(part.parts for part in draft.parts):
            saved = draft.place.loss - sum(part.place.loss for part in draft.parts)
            heapq.heappush(twigs, (round(saved / (len(draft.parts) - 1), 9), -order[draft]))

    for draft in drafts:
        consider(draft)
    excess = tree.leaves - leaves
    while excess > 0:
        twig = drafts[-heapq.heappop(twigs)[1]]
        excess -= len(twig.parts) - 1
        twig.option, twig.parts = None, []
        consider(parents.get(twig, twig))
    return tree
