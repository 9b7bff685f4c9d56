"""Notes on each test what the other columns would have gained, for `show --gains`."""

from dataclasses import replace

from treegen.learn.split.batch import NodeRows
from treegen.learn.tree.graph import Graph
from treegen.model.route import contains
from treegen.model.tree import Leaf, Node, Split, fold

# As much as a person would read, and a small part of the time that learning took.
_CANDIDATES, _TESTS, _CELLS = 32, 64, 1_000_000


def with_gains(graph: Graph, root: Node) -> Node:
    """Covers the top of the tree, as far as it is cheap and a person would read."""
    matrix = graph.matrix
    reaching: dict[Node, NodeRows] = {}
    queue, cells = [(root, graph.root.rows)], 0
    for node, rows in queue:
        if isinstance(node, Split):
            cells += len(rows) * len(matrix.features)
            if len(reaching) == _TESTS or cells > _CELLS:
                break
            reaching[node] = NodeRows(rows, matrix.counts(rows), graph.objective.weights)
            keys = matrix.keys(node.column, rows)
            queue += [
                (child, rows[contains(each, keys)])
                for each, child in node.branches
                if isinstance(child, Split)
            ]
    reaching = {node: some for node, some in reaching.items() if len(some.rows)}
    if not reaching:
        return root
    candidates = graph.splitter.candidates(list(reaching.values()), _CANDIDATES, exact=True)
    ranked = dict(zip(reaching, candidates, strict=True))

    def noted(node: Node, below: list[Node]) -> Node:
        if isinstance(node, Leaf):
            return node
        if node not in reaching:
            return node.with_nodes(below)
        counts, weights = reaching[node].counts, graph.objective.weights
        rows = float(counts.sum() if weights is None else counts @ weights)
        gains = [
            (matrix.features[each.condition.feature].at, round(max(0.0, each.gain) / rows, 6))
            for each in ranked[node]
        ]
        return replace(
            node.with_nodes(below), gains=tuple(sorted(gains, key=lambda g: (-g[1], g[0])))
        )

    return fold(root, noted)[root]
