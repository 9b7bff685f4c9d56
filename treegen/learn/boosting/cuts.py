"""Turns the best cut between bins into a test, and says which rows it sends each way."""

from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Floats, Ints
from treegen.learn.boosting.histograms import BinCut
from treegen.learn.boosting.newton import NewtonGain
from treegen.learn.matrix import MatrixColumn
from treegen.learn.split.thresholds import threshold
from treegen.model.keys import ONLY_MISSING, PRESENT, Keys, at_least, below


class Test(NamedTuple):
    """Every known key has a branch, so that the code guards each column only once."""

    keys: tuple[Keys, Keys]
    first: int = 0  # of a number: the first rank on the right
    sides: Bools | None = None  # or else, whether each rank goes right

    def goes_right(self, ranks: Ints) -> Bools:
        return np.asarray(ranks >= self.first if self.sides is None else self.sides.take(ranks))


def exact_cut(cut: BinCut, ranks: Ints, groups: Ints, amounts: Floats, gain: NewtonGain) -> int:
    """The best last rank for the left, within the two bins on either side of a number's cut."""
    ends = cut.column.ends
    low, high = ends[cut.last - 1] if cut.last else 0, ends[cut.last + 1]
    width = high - low + 2
    cells = np.minimum(np.maximum(ranks - low, 0), width - 1) + groups * width
    left = np.bincount(cells, amounts, width * gain.groups).reshape(-1, width).cumsum(-1)
    return low + int(gain.gains(left, left[:, -1:]).argmax())


def number_test(feature: MatrixColumn, ranks: Ints, last: int) -> Test:
    """`ranks` are those of the leaf's entries, where missing has the first rank or the last."""
    _, column, keys = feature
    is_right = ranks > last
    left, right = ranks.compress(~is_right), ranks.compress(is_right)
    before, after = int(left.max()), int(right.min())
    if before == 0:
        return Test((ONLY_MISSING, PRESENT), 1)
    if after == len(keys):
        return Test((PRESENT, ONLY_MISSING), after)
    cut = threshold(column, keys.item(before), keys.item(after))
    first = int(keys.searchsorted(cut))
    if not column.has_missing:
        return Test((below(cut), at_least(cut)), first)
    # Where the leaf has no missing value, one would follow most of its rows.
    missing_right = right.max() == len(keys) or (left.all() and len(right) > len(left))
    sides = np.arange(len(keys) + 1) >= first
    sides[[0, -1]] = missing_right
    if missing_right:
        return Test((below(cut), at_least(cut) | ONLY_MISSING), sides=sides)
    return Test((below(cut) | ONLY_MISSING, at_least(cut)), sides=sides)


def category_test(feature: MatrixColumn, levels: Ints, cut: BinCut) -> Test:
    """The code names the values of one side, so those that the leaf lacks join the other."""
    assert cut.order is not None
    _, column, keys = feature
    is_right = np.zeros(len(cut.order), bool)
    is_right[cut.order[cut.last + 1 :]] = True
    counts = np.bincount(levels, minlength=len(keys))
    right = counts * is_right.take(cut.column.bins)
    left = counts - right
    if (np.count_nonzero(left), left.sum()) <= (np.count_nonzero(right), right.sum()):
        named = Keys.of(keys[left > 0].tolist())
        return Test((named, column.known - named), sides=left == 0)
    named = Keys.of(keys[right > 0].tolist())
    return Test((column.known - named, named), sides=right > 0)
