"""What makes one tree better than another: its mistakes, plus a price for each test."""

from __future__ import annotations

import os

import numpy as np

from treegen.learn.entropy import first_best
from treegen.learn.matrix import Matrix
from treegen.learn.question import Question
from treegen.model.options import Options, class_pair
from treegen.model.route import Floats, Ints


def T(name, default):
    return float(os.environ.get(name, default))


_DOUBT = T("Z", 0.5)  # a leaf with e mistakes is expected to make e + _DOUBT * sqrt(e) on new rows
_PRICE = T("P", 0.5)
_POWER = T("PW", 1 / 3)
_RUN_TIME = T("RT", 0.5)
_FLOAT = T("FL", 1.6)
_VALUE = T("VA", 0.2)
_TINY = 100  # rows; a smaller table is more likely a list of cases than a sample
NO_PRICE = 1e-6  # only breaks ties, toward the smaller tree


class Objective:
    """Mistakes are counted in rows, scaled so that the mean row weighs 1 whatever the costs."""

    def __init__(self, matrix: Matrix, options: Options, rows: Ints) -> None:
        counts = matrix.counts(rows)
        self.pruned = not (options.classic or options.no_prune)
        self.costs: Floats = 1 - np.eye(matrix.classes)  # by true class, then by answer
        for mistake, cost in options.costs():
            self.costs[class_pair(matrix.schema.label, mistake, "--cost")] = cost
        if options.balanced:
            self.costs /= np.maximum(counts, 1)[:, None]
        self.weights: Floats | None = None  # of a row of each class, in information gain
        if (options.cost or options.balanced) and matrix.classes > 1:
            weights = self.costs.sum(1) / (matrix.classes - 1)
            scale = len(rows) / (weights @ counts)
            self.costs *= scale
            self.weights = weights * scale
        self._matrix = matrix
        self._rows = len(rows)

    def leaves(self, counts: Ints) -> tuple[Ints, Floats]:
        """The cheapest class for each row of counts, and its mistakes."""
        if self.weights is None:
            return counts.argmax(1), (counts.sum(1) - counts.max(1)).astype(float)
        losses = counts @ self.costs
        labels = first_best(-losses)
        return labels, losses[np.arange(len(labels)), labels]

    def expected(self, loss: float) -> float:
        """A leaf's mistakes on new rows. Many small impure leaves hide more than one large one."""
        return loss + _DOUBT * loss**0.5 if self.pruned else loss

    def price(self, loss: float) -> float:
        """The mistakes that a test must save, in a tree that makes `loss` of them.

        The mistakes that a good tree still makes measure the noise, and the more noise, the more
        a useless test saves by luck. So clean tables are fitted exactly, with nothing to tune.
        """
        if not self.pruned:
            return NO_PRICE
        return _PRICE * (loss + 0.5) ** _POWER * min(self._rows / _TINY, 1)

    def size(self, question: Question, rows: Ints) -> float:
        """A test's flash and time, against those of a yes/no test that is seldom reached."""
        column = self._matrix.features[question.feature].column
        size = _FLOAT if column.kind == "float" else 1.0
        if question.sides and len(column.values) > 2:
            levels = self._matrix.levels[question.feature].take(rows)
            seen = np.bincount(levels, minlength=len(question.sides)) > 0
            right = np.count_nonzero(seen & np.frombuffer(question.sides, bool))
            size += _VALUE * int(min(right, np.count_nonzero(seen) - right))
        return size * (1 + _RUN_TIME * len(rows) / self._rows)
