"""Turns how sure an answer looks into how often such answers were right on held-out rows."""

from dataclasses import replace

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.model.model import Step
from treegen.model.tree import Leaf, Node, fold

_LEAST_ROWS = 30  # behind one step, which then errs by ten points at most


def calibration(scores: Ints, right: Bools) -> tuple[Step, ...]:
    """Isotonic regression, by pooling adjacent violators. Scores below 0 take no part."""
    levels, of_row = np.unique(scores[scores >= 0], return_inverse=True)
    tallies = np.bincount(of_row).tolist(), np.bincount(of_row, right[scores >= 0]).tolist()
    pools: list[tuple[int, int, float]] = []  # the least score, the rows, and those right
    for level, rows, hits in zip(levels.tolist(), *tallies, strict=True):
        while pools and (
            pools[-1][1] < _LEAST_ROWS
            or (level == levels[-1] and rows < _LEAST_ROWS)
            or pools[-1][2] * rows >= hits * pools[-1][1]
        ):
            level, more_rows, more_hits = pools.pop()
            rows, hits = rows + more_rows, hits + more_hits
        pools.append((level, rows, hits))
    # One more row right and one more wrong, so that a few rows never claim certainty.
    percents = [round(100 * (hits + 1) / (rows + 2)) for _, rows, hits in pools]
    leads = [0, *(level for level, _, _ in pools[1:])]
    return tuple(map(Step, leads, percents, strict=False)) or (Step(0, 50),)


def calibrated(root: Node, steps: tuple[Step, ...]) -> Node:
    """The tree with each leaf's own confidence taken through the steps."""

    def revised(node: Node, below: list[Node]) -> Node:
        if not isinstance(node, Leaf):
            return node.with_nodes(below)
        step = max(each for each in steps if each.lead <= node.confidence)
        return replace(node, confidence=step.confidence)

    return fold(root, revised)[root]
