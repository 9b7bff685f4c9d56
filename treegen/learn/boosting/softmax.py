"""The loss that boosting lowers: the cross-entropy of the softmax of each row's points."""

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.matrix import Matrix
from treegen.learn.split.batch import NodeRows
from treegen.learn.tree.objective import Objective
from treegen.model.options import Options

POINTS = 16  # to one unit of log-odds: rounding then moves a probability by under 1%
# Rows to learn from, and rows times classes. A forest that fits a chip gains little from more.
_MOST_ROWS, _MOST_CELLS = 50_000, 4_000_000


class Softmax:
    """The odds of each class for each row, kept up to date as leaves give and take back points.

    A row weighs what its mistakes cost on average, and its rival classes start from odds in
    proportion to their own costs. A class that has no rows starts from none, and stays there.
    """

    def __init__(self, matrix: Matrix, options: Options, rows: Ints) -> None:
        objective, counts = Objective(matrix, options, rows), matrix.counts(rows)
        sample = NodeRows(rows, counts, objective.weights)
        if len(rows) > (most := min(_MOST_ROWS, _MOST_CELLS // matrix.classes)):
            sample = sample.thinned(_share(counts, most))
        self.rows, self._classes = sample.rows, matrix.classes
        self.truths = matrix.labels[self.rows].astype(np.intp)
        self._true_cells = self.truths * len(self.rows) + np.arange(len(self.rows))
        self.weights = np.ones(len(self.rows))
        if sample.weights is not None:
            self.weights = sample.weights[self.truths]
            self.weights /= self.weights.mean()
        # The few rows of a rare class could never outweigh a full penalty on its points.
        shares = self.class_weights(np.arange(len(self.rows))) / len(self.rows)
        self._wrong_by_chance = 1 - float((shares * shares).sum())
        self.penalties: Floats = np.sqrt(np.clip(shares * np.count_nonzero(counts), 1e-6, 1))
        costs = objective.costs
        start = costs * (matrix.classes - 1) / costs.sum(1, keepdims=True) + np.eye(matrix.classes)
        self._odds: Floats = np.ascontiguousarray((start * (counts > 0))[self.truths].T)
        self._sums: Floats = self._odds.sum(0)

    @property
    def is_binary(self) -> bool:
        return self._classes == 2

    def class_weights(self, places: Ints) -> Floats:
        """The weights of these places in `rows`, summed by class."""
        sums = np.bincount(self.truths.take(places), self.weights.take(places), self._classes)
        return np.asarray(sums, float)

    def probabilities(self, places: Ints, labels: Ints) -> Floats:
        """For each of these places in `rows`, the probability of the class that goes with it."""
        return np.asarray(
            self._odds.take(labels * len(self.rows) + places) / self._sums.take(places)
        )

    def multiply(self, places: Ints, labels: Ints, factors: Floats) -> None:
        """Multiplies the odds of one given class at each of these places in `rows`."""
        cells = labels * len(self.rows) + places
        before = self._odds.take(cells)
        after = before * factors
        self._odds.reshape(-1)[cells] = after
        self._sums[places] += after - before

    def normalise(self) -> None:
        """Clears what rounding has added up in the sums, and keeps the odds within range."""
        self._odds /= self._odds.sum(0)
        self._sums.fill(1)

    def unexplained(self, residuals: Floats) -> float:
        """The probability that wrong classes get, as a share of what chance would give them."""
        wrong = (residuals.take(self._true_cells) * self.weights).mean()
        return min(float(wrong) / max(self._wrong_by_chance, 1e-9), 1)

    def residuals(self) -> Floats:
        """By class and row: the negative gradient, before the rows' weights."""
        self.normalise()
        residuals = -self._odds
        residuals.reshape(-1)[self._true_cells] += 1
        return residuals


def odds_factor(points: Ints | Floats) -> Floats:
    return np.exp(points / POINTS)


def _share(counts: Ints, most: int) -> int:
    """The rows of each class that make `most` in all, where the rare classes keep all of theirs."""
    ascending = np.sort(counts)
    left = most - (ascending.cumsum() - ascending)
    return int((left // np.arange(len(counts), 0, -1)).max())
