"""What a table puts to a model: its rows, or its windows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from treegen.arrays import Ints
from treegen.data.encode import keys_read
from treegen.data.table import Table
from treegen.model.model import Model


class Inputs(NamedTuple):
    rows: Ints  # for each input, the table's row; a window's last
    keys: dict[int, Ints]  # of each column that the rules read
    recordings: Ints | None = None  # of each window; --hold starts anew with each


def inputs_of(model: Model, table: Table) -> Inputs:
    return Inputs(np.arange(table.rows), keys_read(table, model))
