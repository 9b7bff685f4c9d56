"""A model's answers for a table, and the reasons for them."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from treegen.arrays import Ints
from treegen.data.encode import keys_read
from treegen.data.table import Table
from treegen.model.decide import decide, ends
from treegen.model.model import Model
from treegen.model.tree import Leaf, regions
from treegen.model.wording import conditions
from treegen.review.rules import refusal


def predictions(model: Model, table: Table) -> Ints:
    return decide(model, table.rows, keys_read(table, model)).answers


def explanations(model: Model, table: Table) -> NDArray[np.object_]:
    """For each row, the rule that fired or the reason for no answer."""
    keys = keys_read(table, model)
    ended = dict(ends(model, model.root, table.rows, keys))
    texts = np.empty(table.rows, object)
    for node, region in regions(model.root, model.schema, {}):
        if (rows := ended.get(node)) is None:
            continue
        if isinstance(node, Leaf):
            texts[rows] = conditions(region, model.schema)
            continue
        cells = table.columns[model.schema.columns[node.column].name]
        _, firsts, kinds = np.unique(cells.index[rows], return_index=True, return_inverse=True)
        reasons = [
            refusal(model, node, region, int(keys[node.column][row]), cells.text(row))
            for row in rows[firsts].tolist()
        ]
        texts[rows] = np.array(reasons, object)[kinds]
    return texts
