"""A split as the learner holds it: which branch each level of one feature takes."""

from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.learn.matrix import Matrix

EACH_VALUE = -1  # in place of a cut, which is never negative


class SplitCondition(NamedTuple):
    feature: int  # the column's place in the matrix
    cut: int = 0  # numbers: the last level on the left. EACH_VALUE: a branch for each value
    missing_left: bool = True
    sides: bytes = b""  # categories: 1 for each level on the right

    def goes_right(self, levels: Ints) -> Bools:
        if self.sides:
            return np.asarray(np.frombuffer(self.sides, bool).take(levels))
        right = levels > self.cut
        return right if self.missing_left else right | (levels == 0)

    def partition(self, matrix: Matrix, rows: Ints) -> list[Ints]:
        levels = matrix.levels_of(self.feature, rows)
        if self.cut == EACH_VALUE:
            order = np.argsort(levels, kind="stable")
            return np.split(rows[order], np.flatnonzero(np.diff(levels[order])) + 1)
        right = self.goes_right(levels)
        return [rows.compress(~right), rows.compress(right)]


class Candidate(NamedTuple):
    condition: SplitCondition
    gain: float  # in bits, over all of the node's rows
    score: float  # the gain, less what the best of so many cuts gains by chance
