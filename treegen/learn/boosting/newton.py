"""Samples the residuals, and scores splits of them.

A row stands once for each class of which it needs more points, or fewer. These entries fall into
groups: first those that want each class, then those that do not.
"""

import math
from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints

_UNIT = 256  # the amount of an entry that counts as one row; amounts are whole, so sums are exact
_SMOOTHING = 2 * _UNIT  # two rows of no opinion in each leaf, so that one row alone gains little
_BITS = 1 / math.log(2) / _UNIT


class Entries(NamedTuple):
    places: Ints  # of their rows in the softmax
    groups: Ints
    amounts: Floats


class NewtonGain:
    """The fall in the loss if each side of a split gave its best class one Newton step of points.

    The sum of the residuals' sizes stands in for twice the Hessian, which it is on average.
    The second last axis of every histogram is the group.
    """

    def __init__(self, classes: int, min_rows: int) -> None:
        # Of two classes, a row that does not want one wants the other.
        self._classes = 1 if classes == 2 else classes
        self._min_rows = min_rows
        self.groups = 2 * self._classes + (min_rows > 1)  # a last group counts every row once

    def entries(self, residuals: Floats, weights: Floats, most: int, offset: float) -> Entries:
        """A sample in proportion to the residuals, so that rows which are settled cost no time.

        `offset`, from 0 to 1, shifts the sample.
        """
        residuals, rows = residuals[-self._classes :], len(weights)
        sizes = abs(residuals)
        amounts = (sizes * weights).ravel()
        total = max(amounts.sum(), 1e-300)
        least = total / most  # an entry below this is drawn by chance, and stands for this much
        chances = np.minimum(amounts / least, 1).cumsum()
        chosen = chances.searchsorted(np.arange(offset, chances[-1]), "right")
        # Residuals shrink as the fit improves. Over their dispersion, they are as noisy as counts.
        dispersion = max(2 * float(np.einsum("i,i", amounts, sizes.ravel())) / total, 1e-300)
        whole = np.ceil(np.maximum(amounts[chosen], least) * (_UNIT / dispersion))
        classes, places = np.divmod(chosen, rows)
        sample = Entries(places, classes + self._classes * (residuals.take(chosen) < 0), whole)
        if self._min_rows == 1:
            return sample
        each_row = np.arange(rows), np.full(rows, self.groups - 1), np.ones(rows)
        return Entries(*map(np.append, sample, each_row, strict=True))

    def gains(self, left: Floats, total: Floats) -> Floats:
        """In bits. `left` holds what each cut sends left, and its last cut sends everything."""
        right = total - left
        gains = self._worth(left) + self._worth(right)
        gains -= gains[..., -1:]
        gains *= _BITS
        if self._min_rows > 1:
            gains[np.minimum(left[..., -1, :], right[..., -1, :]) < self._min_rows] = 0
        return gains

    def steps(self, counts: Floats) -> tuple[Floats, Floats]:
        """By class, the step that each bin alone would take, and what that would gain."""
        wanted, unwanted = self._halves(counts)
        gradient = wanted - unwanted
        steps = gradient / (wanted + unwanted + _SMOOTHING)
        return steps, steps * gradient

    def _worth(self, amounts: Floats) -> Floats:
        wanted, unwanted = self._halves(amounts)
        gradient, hessian = wanted - unwanted, wanted + unwanted
        hessian += _SMOOTHING
        # A leaf cannot take points away, except that of two classes it can give them to the other.
        gradient *= abs(gradient) if self._classes > 1 else gradient
        gradient /= hessian
        worth: Floats = gradient.max(-2, initial=0)
        return worth

    def _halves(self, amounts: Floats) -> tuple[Floats, Floats]:
        return amounts[..., : self._classes, :], amounts[..., self._classes : 2 * self._classes, :]
