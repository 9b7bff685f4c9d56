"""Brings a tree's counts of rows up to date."""

from dataclasses import replace

from treegen.arrays import Ints
from treegen.learn.matrix import Matrix
from treegen.model.route import route
from treegen.model.tree import Leaf, Node, fold, new_split


def recounted(root: Node, matrix: Matrix, rows: Ints) -> Node:
    if root.counts == tuple(matrix.counts(rows).tolist()):  # it was learned from these very rows
        return root
    ended = dict(route(root, rows, matrix.keys))

    def counted(node: Node, below: list[Node]) -> Node:
        if isinstance(node, Leaf):
            return replace(node, counts=tuple(matrix.counts(ended.get(node, rows[:0])).tolist()))
        return replace(new_split(node.column, node.with_nodes(below).branches), gains=node.gains)

    return fold(root, counted)[root]
