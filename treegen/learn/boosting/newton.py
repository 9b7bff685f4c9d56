"""Puts residuals in the form that the splitter scans, and scores splits of them.

A row stands once for each class of which it needs more points, or fewer. These entries are grouped
as the splitter's classes are: first those that want each class, then those that do not.
"""

import math
from collections.abc import Sequence

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.split.batch import Batch, NodeRows

_UNIT = 256  # the amount of an entry that counts as one row; amounts are whole
_SMOOTHING = 2 * _UNIT  # two rows of no opinion in each leaf, so that one row alone gains little
_BITS = 1 / math.log(2) / _UNIT
_ORDERINGS = 3  # of a category's values; each costs a scan


def entries(
    rows: Ints, residuals: Floats, weights: Floats, most: int, offset: float, with_rows: bool
) -> NodeRows:
    """A sample in proportion to the residuals, so that rows which are settled cost no time.

    `offset`, from 0 to 1, shifts the sample. `with_rows` adds a last group of every row once.
    """
    # Of two classes, a row that does not want one wants the other.
    signed = residuals if len(residuals) == 2 else np.concatenate([residuals, -residuals])
    sizes = np.maximum(signed, 0)
    amounts = (sizes * weights).ravel()
    total = max(amounts.sum(), 1e-300)
    least = total / most  # an entry below this is drawn by chance, and then stands for this much
    drawn = (np.minimum(amounts / least, 1).cumsum() + offset).astype(np.int32)
    chosen = np.flatnonzero(np.diff(drawn, prepend=0))
    # Residuals shrink as the fit improves. Over their dispersion, they are as noisy as counts.
    dispersion = max(2 * (amounts * sizes.ravel()).sum() / total, 1e-300)
    whole = np.ceil(np.maximum(amounts[chosen], least) * (_UNIT / dispersion))
    groups, places = np.divmod(chosen, len(rows))
    sample = NodeRows(rows[places], np.bincount(groups, minlength=len(signed)), None, whole)
    if not with_rows:
        return sample
    counts, ones = np.append(sample.counts, len(rows)), np.ones(len(rows))
    return NodeRows(np.append(sample.rows, rows), counts, None, np.append(whole, ones))


class NewtonGain:
    """The fall in the loss if each side gave its best class one Newton step of points.

    The sum of the residuals' sizes stands in for twice the Hessian, which it is on average.
    """

    def __init__(self, nodes: Sequence[NodeRows], min_rows: int) -> None:
        groups = len(nodes[0].counts)
        self.batch = Batch(nodes, np.arange(groups)[None], groups)
        self._totals = self.batch.tally(self.batch.slots, groups * len(nodes)).reshape(groups, -1)
        self._min_rows = min_rows

    def gains(self, left: Ints, nodes: Ints) -> Floats:
        total = self._totals[:, nodes]
        gains = self._worth(left) + self._worth(total - left) - self._worth(total)
        rows, all_rows = (
            (left[-1], total[-1]) if self._min_rows > 1 else (left.sum(0), total.sum(0))
        )
        gains[(rows < self._min_rows) | (rows > all_rows - self._min_rows)] = -np.inf
        return gains

    def sort_keys(self, counts: Ints) -> Floats:
        """The step that each value alone would take, for the classes with most to gain."""
        wanted, unwanted = _halves(counts)
        steps: Floats = (wanted - unwanted) / (wanted + unwanted + _SMOOTHING)
        if len(steps) <= _ORDERINGS:
            return steps
        best = (-steps * (wanted - unwanted)).sum(-1).argsort(0, kind="stable")[:_ORDERINGS]
        return np.take_along_axis(steps, best[..., None], 0)

    def _worth(self, amounts: Ints) -> Floats:
        wanted, unwanted = _halves(amounts)
        gradient = wanted - unwanted
        if len(gradient) > 1:  # a leaf cannot take points away
            np.maximum(gradient, 0, out=gradient)
        return np.asarray((gradient * gradient / (wanted + unwanted + _SMOOTHING)).max(0) * _BITS)


def _halves(amounts: Ints) -> tuple[Ints, Ints]:
    half = len(amounts) // 2
    return amounts[:half], amounts[half : 2 * half]
