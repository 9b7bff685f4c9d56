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
from treegen.model.keys import INVALID
from treegen.model.model import Model
from treegen.model.schema import Column

_FEWEST_ROWS = 10  # a handful of odd readings may be faults of the sensor
_REACH = 0.5  # widths of the old range, beyond which a reading is far; --range auto allows as much
_FAR_SHARE = 0.25  # of the new readings; Fahrenheit puts a third that far from 0 to 100 Celsius
_NEARER_ZERO = 5  # a reading is far, too, if it is so many times nearer to zero than any old one
_TINY = 1 / 500  # of the largest old reading; volts among millivolts stay below it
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
        if self._could_be_most(outside, present):
            readings = numbers[levels[outside]]
            far = self._far(readings, low, high, len(np.unique(self._data.labels[outside])))
            new = self._added * present
            if 2 * len(readings) > new and far >= max(_FEWEST_ROWS, _FAR_SHARE * new):
                return Moved(len(readings), "outside")
        if self._could_be_most(tiny, present) and (count := self._at_least_new(tiny)):
            # A skewed column always has many tiny readings, so the old rows' share is taken off.
            usual = (tiny.sum() - count) / self._old_rows
            if count >= _FEWEST_ROWS and count > (present / 2 + usual) * self._added:
                return Moved(int(min(tiny.sum(), self._added)), "next to zero, in a range of")
        return None

    def _could_be_most(self, rows: Bools, present: float) -> bool:
        """A quick test that spares most builds the hashes."""
        return bool(rows.sum() >= max(_FEWEST_ROWS, self._growth * present / 2))

    def _far(self, readings: Floats, low: float, high: float, classes: int) -> int:
        # A column that rises steadily gains a width each time that as many rows again arrive.
        reach = max(_REACH, self._added / self._old_rows)
        if classes == 1:  # one class may well grow more extreme, while a unit moves all of them
            reach += _REACH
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
        return max(self._growth, self._at_least_new(self._is_of_old_class))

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
    return np.copysign(np.abs(keys).astype(np.int32).view(np.float32), keys).astype(float)
