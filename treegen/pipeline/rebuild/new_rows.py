"""Finds a change of unit in the rows that a rebuild adds, however many old rows stay.

No one row is known to be new, unless it lies outside an old range. But their number is known.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Floats, Ints
from treegen.data.dataset import Dataset
from treegen.data.sketch import hashes_of, unseen
from treegen.hashing import Hashes
from treegen.model.float_keys import float_values
from treegen.model.keys import INVALID
from treegen.model.model import Model
from treegen.model.schema import Column

_FEWEST_ROWS = 10  # a handful of odd readings may be faults of the sensor
# A reading is far if it lies this many widths beyond the old range. At one half, Fahrenheit passes
# among a wide range of Celsius.
_REACH = 0.25
_REACH_OF_ONE_CLASS = 1  # one class may well grow more extreme, while a unit moves all of them
_FAR_SHARE = 0.25  # of the new readings; where two units overlap, the others lie nearer
_NEARER_ZERO = 5  # a reading is far, too, if it is so many times nearer to zero than any old one
_TINY = 1 / 500  # of the largest old reading; volts among millivolts stay below it
_ALL_GONE = 0.75  # of the old rows, since some are the same however they are rounded
_ERRORS = 3  # standard errors, which are taken off the sketch's count of new rows


class Moved(NamedTuple):
    readings: int
    where: str  # they lie, in words that the old range completes


class NewRows:
    def __init__(self, old: Model, data: Dataset) -> None:
        self._old, self._data, self._sketch = old, data, old.training.sketch
        self._old_rows = self._sketch.rows if self._sketch else old.rows

    def outside(self, before: Column, at: int) -> tuple[int, int]:
        """How many of a column's readings lie outside its old range, and how many it has."""
        after, (keys, levels) = self._data.schema.columns[at], self._data.coded[at]
        low, high = (after.key(before.cell(key)) for key in before.seen)
        first, last = np.searchsorted(keys[1:], [low, high + 1]) + 1
        readings = int(np.count_nonzero(levels))
        return readings - int(np.count_nonzero((levels >= first) & (levels < last))), readings

    def in_another_unit(self, before: Column, at: int, is_read: bool) -> Moved | None:
        """A new class may have a range of its own, so its rows do not count."""
        if self._old.window and not self._sketch:  # such a model has counted only its windows
            return None
        low, high = _numbers(before, np.array(before.seen))
        keys, levels = self._data.coded[at]
        numbers = np.append(np.nan, _numbers(self._data.schema.columns[at], keys[1:]))
        is_outside = (numbers < low) | (numbers > high)
        is_tiny = (numbers != 0) & (np.abs(numbers) < _TINY * max(-low, high))
        if not (is_outside | is_tiny).any():
            return None
        outside, tiny = (each[levels] & self._is_of_old_class for each in (is_outside, is_tiny))
        if not is_read and 2 * np.count_nonzero(~(outside | tiny)) < self._old_rows:
            return None  # the old rows have moved too
        present = np.count_nonzero(levels) / len(levels)  # taken to be the same in the new rows
        if self._are_most(outside.sum(), present):
            classes = len(np.unique(self._data.labels[outside]))
            far = self._far(numbers[levels[outside]], low, high, classes)
            if far >= max(_FEWEST_ROWS, _FAR_SHARE * present * self._added):
                return Moved(int(outside.sum()), "outside")
        if self._are_most(tiny.sum(), present) and self._are_unusual(tiny, present):
            return Moved(min(int(tiny.sum()), self._added), "next to zero, in a range of")
        return None

    def _are_most(self, count: float, present: float) -> bool:
        """Whether so many are most of the new readings. The first test often saves the hashing."""
        if count < _FEWEST_ROWS or 2 * count <= present * self._growth:
            return False
        return 2 * count > present * self._added

    def _are_unusual(self, rows: Bools, present: float) -> bool:
        """A skewed column always has tiny readings, so their share of the old rows is taken off."""
        if self._is_exported_anew:  # the old rows cannot be told from the new
            return False
        stayed = max(self._old_rows + self._growth - self._added, 1)
        new = self._at_least_new(rows)
        return self._are_most(new - self._added * (rows.sum() - new) / stayed, present)

    def _far(self, readings: Floats, low: float, high: float, classes: int) -> int:
        # A column that rises steadily gains a width each time that as many rows again arrive.
        reach = max(_REACH if classes > 1 else _REACH_OF_ONE_CLASS, self._added / self._old_rows)
        least, most = low - reach * (high - low), high + reach * (high - low)
        least = max(least, low / _NEARER_ZERO) if low > 0 else least
        most = min(most, high / _NEARER_ZERO) if high < 0 else most
        return int(np.count_nonzero((readings < least) | (readings > most)))

    @cached_property
    def _is_of_old_class(self) -> Bools:
        label = self._old.schema.label
        keys = map(label.key, self._data.schema.classes)
        is_old = [key != INVALID and not label.values[key].retired for key in keys]
        return np.array(is_old)[self._data.labels]

    @cached_property
    def _growth(self) -> int:
        return int(self._is_of_old_class.sum()) - self._old_rows

    @cached_property
    def _added(self) -> int:
        """The table's growth, unless the sketch shows that old rows went as new ones came."""
        return self._growth if self._is_exported_anew else max(self._growth, self._unseen)

    @cached_property
    def _is_exported_anew(self) -> bool:
        """If a table grew and its old rows all seem gone, they were most likely rounded anew."""
        return self._growth > 0 and self._unseen - self._growth > _ALL_GONE * self._old_rows

    @cached_property
    def _unseen(self) -> int:
        return self._at_least_new(self._is_of_old_class)

    def _at_least_new(self, rows: Bools) -> int:
        if self._sketch is None or self._hashes is None:
            return 0
        share, error = unseen(self._sketch, self._hashes[rows])
        return math.floor(min(max(share - _ERRORS * error, 0), 1) * rows.sum())

    @cached_property
    def _hashes(self) -> Hashes | None:
        columns, kept = self._old.active_data_columns, self._data.schema.features
        if {column.name for column in columns} - {column.name for column in kept}:
            return None
        return hashes_of(self._data, columns, self._old.window is not None)


def _numbers(column: Column, keys: Ints) -> Floats:
    """The readings that have these keys."""
    if column.kind == "int":
        return keys.astype(float)
    return float_values(keys)
