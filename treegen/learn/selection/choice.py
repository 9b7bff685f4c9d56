"""Chooses among one tree and forests of several sizes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Floats, Ints
from treegen.learn.boosting.ensemble import Style
from treegen.learn.boosting.softmax import odds_factor
from treegen.learn.matrix import Matrix
from treegen.learn.selection.folds import assigned
from treegen.learn.selection.held_out import Answers
from treegen.learn.tree.objective import Objective
from treegen.model.options import Options
from treegen.model.tree import Node

# Only the order of the points decides an answer, so a forest is scored at its best scale.
_SCALES = (0.5, 0.7, 1, 1.4, 2, 4)
# What twice the size must take off the Brier score: a share of it, and this much for each row.
_SHARE, _PER_ROW = 0.02, 0.002
_UNDER_BUDGET = 0.05  # of that, where --max-flash has said what size is acceptable


class Trial(NamedTuple):
    """Forests of one style and size, each learned without one fold."""

    style: Style
    size: float
    trees: tuple[Node, ...]  # the first fold's
    flash: int | None  # of those, under --max-flash
    held_out: Answers
    brier: Floats  # of each held-out row; far steadier than its mistakes


class Judge:
    def __init__(self, matrix: Matrix, options: Options, tree: Answers, margin: float) -> None:
        """A forest must lead the one tree by `margin` standard errors."""
        objective = Objective(matrix, options, matrix.rows)
        self._tree, self._margin, self._truths = tree, margin, matrix.labels[tree.rows]
        self._costs = np.column_stack(
            [objective.costs, objective.costs.max(1)]
        )  # NO_ANSWER is last
        self._weights = 1 if objective.weights is None else objective.weights[self._truths]
        self._units = np.unique(
            assigned(matrix, matrix.rows).units[tree.rows], return_inverse=True
        )[1]
        self._labels = matrix.labels
        self._thrift = 1 if options.max_flash is None else _UNDER_BUDGET

    def brier(self, totals: Ints, is_open: Bools) -> Floats:
        """From the points by class and held-out row. Rows that rules settle count for nothing."""
        behind = totals - totals.max(0)
        truths = self._truths, np.arange(len(self._truths))

        def scores(scale: float) -> Floats:
            errors = odds_factor(behind * scale)
            errors /= errors.sum(0)
            errors[truths] -= 1
            return np.asarray((errors * errors).sum(0) * self._weights * is_open)

        return min(map(scores, _SCALES), key=np.sum)

    def best_forest(self, trials: Sequence[Trial]) -> Trial:
        price = self._price(min(float(trial.brier.mean()) for trial in trials))
        return min(trials, key=lambda t: t.brier.mean() + price * np.log2(t.size))

    def is_worth_more(self, smaller: Trial, larger: Trial) -> bool:
        """Whether a further step in size may pay. It seldom gains half as much as the last."""
        score = float(larger.brier.mean())
        gain = min((smaller.brier.mean() - score) / 2, score)
        return bool(gain > self._price(score) * max(np.log2(larger.size / smaller.size), 1))

    def _price(self, score: float) -> float:
        return self._thrift * (_SHARE * score + _PER_ROW)

    def choice(self, trials: Sequence[Trial]) -> Trial | None:
        """None stands for the one tree."""
        best = self.best_forest(trials)
        saved = self.losses(*self._tree) - self.losses(*best.held_out)
        by_unit = np.bincount(self._units, saved)
        lead = by_unit.sum() - self._margin * np.sqrt((by_unit**2).sum())
        return best if lead > 0 or (lead == 0 and self._margin < 0) else None

    def losses(self, rows: Ints, answers: Ints) -> Floats:
        return np.asarray(self._costs[self._labels[rows], answers])
