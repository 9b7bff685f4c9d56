"""Compares forests by their Brier score, which varies far less by chance than their mistakes do."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.boosting.ensemble import Preset
from treegen.learn.boosting.softmax import odds_factor
from treegen.learn.selection.answers import Answers
from treegen.model.tree import Node

# Only the order of the points decides an answer, so a forest is scored at the best of these scales.
_SCALES = (0.5, 0.7, 1, 1.4, 2, 4)
# What twice the size must take off the Brier score: a share of it, and this much besides.
_SHARE, _CONSTANT = 0.02, 0.002
_UNDER_BUDGET = 0.05  # of that price, where --max-flash has said what size is acceptable


class ValidatedForest(NamedTuple):
    """Forests of one preset and size, each learned without one fold."""

    preset: Preset
    size: float
    trees: tuple[Node, ...]  # the first fold's
    flash: int | None  # of those trees, under --max-flash
    held_out: Answers
    brier: float


def brier_score(totals: Ints, truths: Ints, weights: Floats) -> float:
    """`totals` holds the points by class and row."""
    behind = totals - totals.max(0)

    def score(scale: float) -> float:
        errors = odds_factor(behind * scale)
        errors /= errors.sum(0)
        errors[truths, np.arange(len(truths))] -= 1
        return float(((errors * errors).sum(0) * weights).mean())

    return min(map(score, _SCALES))


def best_forest(forests: Sequence[ValidatedForest], has_budget: bool) -> ValidatedForest:
    price = _price_of_doubling(min(each.brier for each in forests), has_budget)
    return min(forests, key=lambda each: each.brier + price * np.log2(each.size))


def is_worth_growing(smaller: ValidatedForest, larger: ValidatedForest, has_budget: bool) -> bool:
    """Whether a further step in size may pay. It seldom gains half as much as the last did."""
    gain = min((smaller.brier - larger.brier) / 2, larger.brier)
    doublings = max(np.log2(larger.size / smaller.size), 1)
    return bool(gain > _price_of_doubling(larger.brier, has_budget) * doublings)


def _price_of_doubling(score: float, has_budget: bool) -> float:
    price = _SHARE * score + _CONSTANT
    return _UNDER_BUDGET * price if has_budget else price
