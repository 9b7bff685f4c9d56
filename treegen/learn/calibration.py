"""Turns how sure an answer looks into how often such answers were right on held-out rows."""

import math
from dataclasses import replace

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.learn.boosting.softmax import POINTS
from treegen.model.model import CalibrationStep
from treegen.model.tree import Leaf, Node, fold

_LEAST_ROWS = 30  # behind one step, which then errs by ten points at most


# How sure several trees look at each lead in points: the logistic function of the log-odds, which
# rounds to 100% from six units on. One tree's leaf looks as sure as its share of right rows.
BY_LEAD = tuple(
    CalibrationStep(lead, round(100 / (1 + math.exp(-lead / POINTS)))) for lead in range(6 * POINTS)
)


def calibration(percents: Ints, right: Bools) -> tuple[CalibrationStep, ...]:
    """Isotonic regression, by pooling adjacent violators. Answers with 0% take no part.

    Each step's `lead` is the least percentage that it holds for.
    """
    levels, of_row = np.unique(percents[percents > 0], return_inverse=True)
    tallies = np.bincount(of_row).tolist(), np.bincount(of_row, right[percents > 0]).tolist()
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
    shares = [round(100 * (hits + 1) / (rows + 2)) for _, rows, hits in pools]
    leads = [0, *(level for level, _, _ in pools[1:])]
    return tuple(map(CalibrationStep, leads, shares, strict=True)) or (CalibrationStep(0, 50),)


def for_leads(steps: tuple[CalibrationStep, ...]) -> tuple[CalibrationStep, ...]:
    """The calibration as several trees use it: from their lead in points."""
    found: list[CalibrationStep] = []
    for lead, percent in BY_LEAD:
        confidence = _through(steps, percent)
        if not found or found[-1].confidence != confidence:
            found.append(CalibrationStep(lead, confidence))
    return tuple(found)


def _through(steps: tuple[CalibrationStep, ...], percent: int) -> int:
    """With no steps there were no held-out answers, and nothing speaks for the percentage."""
    return max(
        (each for each in steps if each.lead <= percent), default=CalibrationStep(0, 50)
    ).confidence


def calibrated(root: Node, steps: tuple[CalibrationStep, ...]) -> Node:
    """The tree with each leaf's own confidence taken through the steps."""

    def revised(node: Node, below: list[Node]) -> Node:
        if not isinstance(node, Leaf):
            return node.with_nodes(below)
        return replace(node, confidence=_through(steps, node.confidence))

    return fold(root, revised)[root]
