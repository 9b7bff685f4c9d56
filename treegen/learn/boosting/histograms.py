"""Finds a leaf's best split from one histogram, in which all columns' bins lie end to end."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.boosting.bins import BinnedColumn
from treegen.learn.boosting.newton import Entries, NewtonGain


class BinCut(NamedTuple):
    """The bins up to `last` go left. A category's bins are counted in `order`."""

    gain: float
    column: BinnedColumn
    last: int
    order: Ints | None


class Histograms:
    """Counts entries by group and bin, for some columns of which the numbers come first."""

    def __init__(self, columns: Sequence[BinnedColumn], criterion: NewtonGain) -> None:
        self._columns, self._criterion = columns, criterion
        widths = np.array([len(column.ends) for column in columns])
        self._starts, self._width = widths.cumsum() - widths, int(widths.sum())
        self._owners = np.arange(len(columns)).repeat(widths)  # each bin's column
        self._bias = np.concatenate([column.bias for column in columns])
        self._numbers = sum(column.is_number for column in columns)
        self._number_bins = int(widths[: self._numbers].sum())
        kind = np.min_scalar_type(criterion.groups * self._width)
        self._bins = np.empty((len(columns[0].ranks), len(columns)), kind)  # by row and column
        for at, column in enumerate(columns):
            self._bins[:, at] = (column.bins + self._starts[at]).take(column.ranks)

    def cells(self, entries: Entries) -> Ints:
        """By entry and column: its place in the flattened histogram."""
        cells = self._bins.take(entries.places, axis=0)
        cells += (entries.groups * self._width).astype(cells.dtype)[:, None]
        return cells

    def counted(self, cells: Ints, amounts: Floats) -> Floats:
        size = self._criterion.groups * self._width
        counts = np.bincount(cells.ravel(), amounts.repeat(len(self._columns)), size)
        return np.asarray(counts).reshape(-1, self._width)

    def best_cuts(self, histograms: Sequence[Floats], least: float) -> list[BinCut | None]:
        """For each leaf's histogram, its best cut if any gains more than `least` bits."""
        counts, first = np.array(histograms), self._number_bins
        orders = self._orders(counts[..., first:]) if first < self._width else ()
        for own, order in zip(counts, orders, strict=False):
            own[:, first:] = own[:, first:].take(order, axis=1)
        # Each column's bins hold all entries, so the running sum grows by the total with each.
        left = counts.cumsum(-1)
        total = left[..., -1:] / len(self._columns)
        left -= total * self._owners
        gains = self._criterion.gains(left, total)
        bests = np.where(gains > least, gains - self._bias, -np.inf).argmax(-1)
        cuts: list[BinCut | None] = []
        for leaf, best in enumerate(bests.tolist()):
            at, gain = self._owners.item(best), gains.item(leaf, best)
            column, start, order = self._columns[at], self._starts.item(at), None
            if not column.is_number:
                order = orders[leaf][start - first :][: len(column.ends)] - (start - first)
            cuts.append(BinCut(gain, column, best - start, order) if gain > least else None)
        return cuts

    def _orders(self, counts: Floats) -> Ints:
        """Sorts each category's values by their step, for the class with most to gain from it."""
        owners = self._owners[self._number_bins :] - self._numbers
        starts = self._starts[self._numbers :] - self._number_bins
        steps, gains = self._criterion.steps(counts)
        classes = np.add.reduceat(gains, starts, axis=-1).argmax(1).take(owners, axis=1)
        own = steps[np.arange(len(counts))[:, None], classes, np.arange(len(owners))]
        # A step lies between -1 and 1, so this keeps each column's bins together.
        return np.asarray((own + 2 * owners).argsort(-1, kind="stable"))
