"""What makes one tree better than another: its mistakes, plus alpha times its size."""

import math

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.matrix import Matrix
from treegen.learn.split.condition import SplitCondition
from treegen.learn.split.entropy import first_best
from treegen.model.costs import cost_matrix, costs_for_events
from treegen.model.model import background_of
from treegen.model.options import Options

# The sizes of tests, as compilers for small chips give them. A test of a whole number is 1.
_FLOAT = 1.6
_VALUE = 0.2  # for each category value that is named
# Factors for a column that needs a guard against missing values. The first test on a path pays for
# the guard, and later ones share it. A whole number's guard is one more comparison.
_FIRST_READ, _LATER_READ = 1.2, 0.7
_FIRST_WHOLE_READ, _LATER_WHOLE_READ = 1.4, 0.85
_RUN_TIME = 0.25  # added for a test that every row passes
_ALPHA = 0.5  # for one mistake; validation chooses about this on tables of middling size
TINY = 100  # rows; a smaller table is more likely a list of cases than a sample
NO_PRUNING = 1e-6  # only breaks ties, toward the smaller tree


class Objective:
    """Mistakes are counted in rows, scaled so that the mean row weighs 1 whatever the costs."""

    def __init__(self, matrix: Matrix, options: Options, rows: Ints) -> None:
        counts = matrix.counts(rows)
        self.pruned = not (options.classic or options.no_prune)
        self.costs = cost_matrix(matrix.schema.label, options, counts)
        self.weights: Floats | None = None  # of a row of each class, in information gain
        if (background := background_of(matrix.schema, options)) is not None:
            self.costs = costs_for_events(matrix.schema.label, options, counts, background)
        if options.weighs_classes and matrix.classes > 1:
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

    def alpha(self, loss: float) -> float:
        """The mistakes that a test must save, in a tree that makes `loss` of them.

        The mistakes that a good tree still makes measure the noise, and the more noise, the more
        a useless test saves by chance. So clean tables are fitted exactly, with nothing to tune.
        """
        if not self.pruned:
            return NO_PRUNING
        return _ALPHA * math.pow(loss + 0.5, 1 / 3) * min(self._rows / TINY, 1)

    def size(self, condition: SplitCondition, rows: Ints, is_first_read: bool) -> float:
        """A test's flash and time, where a test of a whole number is 1."""
        column = self._matrix.features[condition.feature].column
        size = _FLOAT if column.kind == "float" else 1.0
        if column.has_missing or not column.promised:
            if column.kind == "int":
                size *= _FIRST_WHOLE_READ if is_first_read else _LATER_WHOLE_READ
            else:
                size *= _FIRST_READ if is_first_read else _LATER_READ
        if condition.sides and len(column.values) > 2:
            levels = self._matrix.levels_of(condition.feature, rows)
            seen = np.bincount(levels, minlength=len(condition.sides)) > 0
            right = np.count_nonzero(seen & np.frombuffer(condition.sides, bool))
            size += _VALUE * int(min(right, np.count_nonzero(seen) - right))
        return size * (1 + _RUN_TIME * len(rows) / self._rows)
