"""The rule that chooses a window's length and columns, and one tree or several.

Every candidate is scored on the same cases. The candidates come in order of preference,
and the first one that no other beats by more than chance is chosen.
"""

from collections.abc import Sequence

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.matrix import Matrix
from treegen.learn.selection.answers import Answers
from treegen.learn.tree.objective import Objective
from treegen.learn.validation.folds import assigned
from treegen.model.options import Options


def first_unbeaten(losses: Sequence[Floats], standard_errors: float = 1) -> int:
    """The place of the chosen candidate. `losses` has each one's loss on each case."""

    def beats(rival: Floats, own: Floats) -> bool:
        saved = own - rival
        return bool(saved.sum() > standard_errors * np.sqrt((saved**2).sum()))

    return next(at for at, own in enumerate(losses) if not any(beats(r, own) for r in losses))


class Losses:
    """What the answers for some rows of a matrix cost, with --cost and --balanced."""

    def __init__(self, matrix: Matrix, options: Options, rows: Ints) -> None:
        objective = Objective(matrix, options, rows)
        # NO_ANSWER is -1, and so picks the last column. It costs as much as the worst mistake.
        self._costs = np.column_stack([objective.costs, objective.costs.max(1)])
        self._labels, self._rows, self._cases = matrix.labels, rows, assigned(matrix, rows).units

    def by_row(self, rows: Ints, answers: Ints) -> Floats:
        return np.asarray(self._costs[self._labels[rows], answers])

    def by_case(self, held_out: Answers) -> Floats:
        """Rows of one group or recording are not independent, so they count as one case."""
        cases = self._cases[self._rows.searchsorted(held_out.rows)]
        return np.asarray(np.bincount(cases, self.by_row(*held_out)), float)
