"""Finds a change of unit in the rows that a rebuild adds, however many old rows stay."""

import math

import numpy as np

from treegen.arrays import Bools
from treegen.data.dataset import Coded, Dataset
from treegen.data.sketch import hashes_for, is_sampled, share_unseen, variance_unseen
from treegen.data.table import Table
from treegen.model.keys import INVALID, LARGEST_FLOAT, float_value
from treegen.model.model import Model
from treegen.model.schema import Column

_FEWEST_ROWS = 10  # a handful of far readings may be faults of the sensor
# How far beyond the old range a reading counts as far, in widths of that range. A column that rises
# steadily while its table doubles keeps half of its new readings within half a width.
_REACH = 0.5
_REACH_OF_ONE_CLASS = 1  # one class may well grow more extreme, while a unit moves all of them
_ERRORS = 3  # standard errors; the sketch must not invent new rows that would hide the far ones


def far_new_readings(old: Model, before: Column, data: Dataset, table: Table) -> int:
    """How many readings lie far outside a column's old range, or 0 unless most new ones do.

    A reading outside that range is new for certain. A new class may have a range of its own, so its
    rows do not count.
    """
    at = data.schema.index[before.name]
    after, cells = data.schema.columns[at], data.coded[at]
    is_old_class = _old_classes(old, data)[data.labels]
    far = _beyond(before, after, cells, _REACH) & is_old_class
    if len(np.unique(data.labels[far])) == 1:
        far &= _beyond(before, after, cells, _REACH_OF_ONE_CLASS)
    if (count := int(far.sum())) < _FEWEST_ROWS:
        return 0
    if (added := _rows_added(old, data, table, count)) is None:
        return 0
    # Readings are missing about as often in the new rows as in all of them.
    readings = round((added - (~is_old_class).sum()) * (cells.levels > 0).mean())
    return count if 2 * count > readings else 0


def _old_classes(old: Model, data: Dataset) -> Bools:
    """For each of today's classes, whether the old model had it."""
    label = old.schema.label
    keys = map(label.key, data.schema.classes)
    return np.array([key != INVALID and not label.values[key].retired for key in keys])


def _beyond(before: Column, after: Column, cells: Coded, reach: float) -> Bools:
    """The rows whose reading lies outside the old range by more than `reach` times its width."""
    low, high = (float(before.cell(key) or 0) for key in before.seen)
    least, most = low - reach * (high - low), high + reach * (high - low)
    # A larger unit moves readings toward zero, which may be near a wide range.
    if low > 0:
        least = max(least, low / (1 + 2 * reach))
    if high < 0:
        most = min(most, high / (1 + 2 * reach))
    largest = float_value(LARGEST_FLOAT)
    first, last = after.key(max(least, -largest)), after.key(min(most, largest))
    is_far = (cells.keys < first) | (cells.keys > last)
    is_far[0] = False  # the level of a missing reading
    return np.asarray(is_far[cells.levels])


def _rows_added(old: Model, data: Dataset, table: Table, certain: int) -> int | None:
    """The least number of rows that are new, or None if that is unknown.

    The table's growth gives it, unless old rows went as new ones came. The sketch shows that.
    `certain` rows are known to be new.
    """
    sketch, rows = old.training.sketch, len(data.labels)
    if sketch is None and old.window:  # such a model has counted only its windows
        return None
    growth = rows - (sketch.rows if sketch else old.rows)
    if sketch and sketch.bits and (found := hashes_for(old, table)):
        assert data.rows is not None
        hashes = found[0][np.isin(found[1], data.rows)]  # the labelled rows
        if len(sample := hashes[is_sampled(hashes, sketch.one_in)]):
            share = min(max(share_unseen(sketch, sample), 0), 1)
            error = math.sqrt(variance_unseen(sketch, sample, share))
            return max(growth, round((share - _ERRORS * error) * rows))
    return growth if growth >= certain else None
