"""Judges the runner-up splits by the subtrees that they lead to, rather than by their own gain."""

import sys
from collections.abc import Iterator

import numpy as np

from treegen.learn.split.condition import SplitCondition
from treegen.learn.tree.graph import Expansion, Graph, SearchNode, best_tree

_WIDEST = 8  # splits of highest gain that are tried at one node; more find nothing better
# A limit keeps the tree so small that far more can be tried, in about a second at most.
_WIDE_WORK = 100_000_000
_WIDE_COLUMNS = 4  # at most, on which other cuts are tried
_CUTS = 6  # on each column: evenly spaced thresholds, or the commonest values against the rest
_BEAM = 3  # splits at the root below which the search goes on
_NODE_WORK = 12_000  # the Python around one node, in the cells that NumPy scans meanwhile


def look_ahead(graph: Graph, roots: list[SearchNode], alpha: float, work: int, effort: int) -> None:
    """Works level by level from the top, while the effort lasts. `work` is one greedy tree's."""
    tree, deadline = graph.prune(alpha), graph.work + effort
    if 0 < work < effort:
        # A split at each level costs the rest of a tree, and runners-up share much of it.
        depth = sum(len(each.node.rows) for each in tree.walk()) / len(tree.node.rows)
        level, width = roots, min(int(3 * effort / (work * depth)) + 1, _WIDEST)
    elif effort and graph.options.max_depth:
        # Too large to search throughout. Just above the limit, a greedy choice costs most.
        start = max(graph.options.max_depth - 2, 0)
        nodes = (each.node for root in roots for each in best_tree(root).walk())
        level, width, deadline = [node for node in nodes if node.depth == start], 2, sys.maxsize
    else:
        return
    while level and graph.work < deadline:
        level = [node for node in level if graph.may_split(node, alpha)]
        graph.expand_best([node for node in level if node.cost > 1.0001 * alpha], width)
        _grow_below(graph, level, alpha)
        level = [child for node in level if node.best for child in node.best.children]


def look_widely(graph: Graph, alpha: float) -> bool:
    """Under a limit, the best tree often begins with a cut that is not the best of its column.

    False if the tree is too large for this search.
    """
    grown = [each.node for each in best_tree(graph.root, greedy=True).walk()]
    features = len(graph.matrix.features)
    # Each split that is tried at a node grows all that lies below it again.
    work = sum(
        (n.depth + 1) * (_NODE_WORK + features * len(n.rows)) for n in grown if n.loss > alpha
    )
    if (columns := min(_WIDE_WORK // (max(work, 1) * _CUTS) - _WIDEST // 2, _WIDE_COLUMNS)) < 0:
        return False
    level, beam = [graph.root], _BEAM
    while level := [node for node in dict.fromkeys(level) if graph.may_split(node, alpha)]:
        graph.expand_best(level, _WIDEST)
        upper = [node for node in level if not graph.is_last(node)]
        graph.expand_by_mistakes(upper, 2)
        graph.expand([(node, cut) for node in upper for cut in _other_cuts(graph, node, columns)])
        _grow_below(graph, level, alpha)
        best = (sorted(node.expansions.values(), key=_cost)[:beam] for node in level if node.best)
        level, beam = [child for some in best for each in some for child in each.children], 1
    return True


def _cost(expansion: Expansion) -> float:
    return sum(child.cost for child in expansion.children)


def _grow_below(graph: Graph, nodes: list[SearchNode], alpha: float) -> None:
    expansions = (each for node in nodes for each in node.expansions.values())
    graph.grow((child for each in expansions for child in each.children), alpha)
    for node in nodes:
        node.choose(alpha)


def _other_cuts(graph: Graph, node: SearchNode, columns: int) -> Iterator[SplitCondition]:
    firsts: dict[int, SplitCondition] = {}
    for condition in node.expansions:
        firsts.setdefault(condition.feature, condition)
    for first in list(firsts.values())[:columns]:
        levels = np.sort(graph.matrix.levels_of(first.feature, node.rows))
        if first.sides:
            tally = np.bincount(levels, minlength=len(first.sides))
            alone = np.argsort(-tally, kind="stable")[:_CUTS, None] == np.arange(len(tally))
            others = [first._replace(sides=sides.tobytes()) for sides in alone]
        else:
            cuts = np.unique(levels[np.arange(1, _CUTS + 1) * len(levels) // (_CUTS + 1)])
            others = [first._replace(cut=cut) for cut in cuts.tolist() if 0 < cut < levels[-1]]
        for other in others:
            right = int(other.goes_right(levels).sum())
            if min(right, len(levels) - right) >= graph.options.min_rows:
                yield other
