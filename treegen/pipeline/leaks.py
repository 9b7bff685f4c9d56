"""Finds test rows that a model was trained on, which would flatter it."""

import numpy as np

from treegen.data.dataset import Dataset
from treegen.data.encode import row_keys
from treegen.data.table import Table
from treegen.learn.matrix import Hashes, scrambled
from treegen.model.options import Options

_ERRORS = 3  # standard errors above chance; an honest split goes past it about once in 700 times


def rows_trained_on(data: Dataset, table: Table, options: Options) -> int:
    """The table's rows that are in the data, or 0 if new rows would repeat old ones as often.

    A new row is among the old ones about as often as an old one is among the others.
    """
    old, new = np.zeros(len(data.labels), np.uint64), np.zeros(table.rows, np.uint64)
    for at, (keys, levels) in data.coded.items():
        if (column := data.schema.columns[at]).name in table.columns:
            old = _mixed(old, keys.take(levels))
            new = _mixed(new, row_keys(table, column, options))
    inputs, times = np.unique(old, return_counts=True)
    shared = np.isin(new, inputs)
    chance = 1 - np.count_nonzero(times == 1) / len(old)
    spread = np.sqrt(chance * (1 - chance) * table.rows * (1 + table.rows / len(old)))
    is_copy = len(old) == len(new) and np.array_equal(np.sort(old), np.sort(new))
    is_leak = is_copy or shared.sum() > chance * table.rows + _ERRORS * spread
    return int(shared.sum()) if is_leak else 0


def _mixed(hashes: Hashes, keys: np.typing.NDArray[np.integer]) -> Hashes:
    return scrambled(hashes + keys.astype(np.uint64) + np.uint64(1))
