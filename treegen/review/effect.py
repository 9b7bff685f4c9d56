"""What a difference does to real rows."""

from __future__ import annotations

from collections import Counter

import numpy as np

from treegen.data.encode import keys_read
from treegen.data.table import Table
from treegen.model.decide import ends
from treegen.model.keys import MISSING
from treegen.model.route import route
from treegen.model.tree import Node
from treegen.review.diff import Difference, Effect
from treegen.review.scores import true_classes

Pair = tuple[Node, Node]


def add_effects(difference: Difference, table: Table) -> None:
    """Counts the rows of each change, and puts the largest first. Unlabelled rows only change."""
    old, new = difference.old, difference.new
    keys = keys_read(table, old) | keys_read(table, new)
    has_label = new.schema.label.name in table.columns
    truths = true_classes(new, table)[0] if has_label else np.full(table.rows, MISSING)
    changed, fixed, broken = tallies = [Counter[Pair]() for _ in Effect._fields]
    for before, some in ends(old, old.root, table.rows, keys):
        for after, rows in route(new.root, some, lambda column, rows: keys[column].take(rows)):
            if (was := old.answer(before)) != (now := new.answer(after)):
                changed[before, after] = len(rows)
                fixed[before, after] = int(np.count_nonzero(truths[rows] == now))
                broken[before, after] = int(np.count_nonzero(truths[rows] == was))
    difference.rows, difference.effect = table.rows, Effect(*(each.total() for each in tallies))
    for change in difference.changes:
        change.effect = Effect(*(sum(each[pair] for pair in change.endings) for each in tallies))
    difference.changes.sort(key=lambda change: -(change.effect or (0,))[0])
