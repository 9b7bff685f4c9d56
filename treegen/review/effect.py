"""What a difference does to real rows."""

from __future__ import annotations

import numpy as np

from treegen.data.encode import keys_read
from treegen.data.table import Table
from treegen.model.keys import MISSING
from treegen.model.route import Ints, answers, contains
from treegen.review.diff import Difference, Effect
from treegen.review.scores import true_classes


def add_effects(difference: Difference, table: Table) -> None:
    """Counts the rows of each change, and puts the largest first. Unlabelled rows only change."""
    old, new = difference.old, difference.new
    keys = keys_read(table, old) | keys_read(table, new)
    before, after = (answers(model, table.rows, keys) for model in (old, new))
    has_label = new.schema.label.name in table.columns
    truths = true_classes(new, table)[0] if has_label else np.full(table.rows, MISSING)

    def effect(rows: Ints) -> Effect:
        fixed, broken = (int((given[rows] == truths[rows]).sum()) for given in (after, before))
        return Effect(len(rows), fixed, broken)

    changed = np.flatnonzero(before != after)
    difference.rows, difference.effect = table.rows, effect(changed)
    for change in difference.changes:
        rows = changed
        for column, wanted in change.region.items():
            if len(rows):
                rows = rows[contains(wanted, keys[column][rows])]
        change.effect = effect(rows) if len(rows) else Effect(0, 0, 0)
    difference.changes.sort(key=lambda change: -(change.effect or (0,))[0])
