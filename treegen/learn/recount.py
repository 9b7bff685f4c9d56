"""Brings a tree's counts of rows up to date."""

from dataclasses import replace

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.matrix import Matrix
from treegen.model.route import route
from treegen.model.tree import Leaf, Node, fold, new_leaf, new_split


def recounted(root: Node, matrix: Matrix, rows: Ints) -> Node:
    if root.counts == tuple(matrix.counts(rows).tolist()):  # it was learned from these very rows
        return root
    ended = dict(route(root, rows, matrix.keys))

    def counted(node: Node, below: list[Node]) -> Node:
        if isinstance(node, Leaf):
            return replace(node, counts=tuple(matrix.counts(ended.get(node, rows[:0])).tolist()))
        return replace(new_split(node.column, node.with_nodes(below).branches), gains=node.gains)

    return fold(root, counted)[root]


def on_real_rows(root: Node, matrix: Matrix, rows: Ints, costs: Floats) -> Node:
    """A tree that was learned from copies, with the counts and confidences of the rows themselves.

    A test that saves no mistake on them goes, since no reviewer could find a recording behind it.
    `costs` is by true class and answer.
    """

    def pruned(node: Node, below: list[tuple[Node, float]]) -> tuple[Node, float]:
        """Also gives the cost of its mistakes."""
        by_answer = np.array(node.counts) @ costs
        label = node.label if isinstance(node, Leaf) else 0
        if by_answer[label] > by_answer.min():
            label = int(by_answer.argmin())
        loss = sum(own for _, own in below)
        if isinstance(node, Leaf) or by_answer[label] <= loss + 1e-9:
            return new_leaf(label, node.counts), float(by_answer[label])
        taken = [child for child, _ in below if any(child.counts)]
        return (node.with_nodes(taken) if len(taken) == len(below) else taken[0]), loss

    counted = recounted(root, matrix, rows)
    return fold(counted, pruned)[counted][0]
