"""What a difference does to real rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

lazy import numpy as np

from treegen.model.keys import INVALID, MISSING, Keys
from treegen.model.translate import key_if_any
from treegen.model.tree import Branch, Leaf, Split
from treegen.review.diff.shared_schema import SharedSchema
from treegen.review.search.branch_and_bound import RowSubset
lazy from treegen.arrays import Bools, Ints
lazy from treegen.data.cells import Cells, as_texts
lazy from treegen.data.table import Table
lazy from treegen.model.decide import ends
lazy from treegen.model.route import route
lazy from treegen.review.score.predictions import Answered
lazy from treegen.review.score.scores import Scores, scored, true_classes


class Impact(NamedTuple):
    rows_changed: int
    rows_fixed: int
    rows_broken: int

    def plus(self, others: Iterable[Impact | None]) -> Impact:
        return Impact(*map(sum, zip(self, *filter(None, others), strict=True)))


@dataclass(frozen=True)
class _Changed:
    """Some of the inputs whose answer changed."""

    at: Ints
    keys: dict[int, Ints]  # the keys of all inputs, in the shared schema

    def __len__(self) -> int:
        return len(self.at)

    def divided(self, column: int, parts: Sequence[Keys]) -> Sequence[RowSubset]:
        split = Split(column, tuple(Branch(keys, Leaf(0, ())) for keys in parts), ())
        found = dict(route(split, self.at, lambda _, some: self.keys[column].take(some)))
        return [replace(self, at=found.get(node, self.at[:0])) for _, node in split.branches]


class Replay:
    """Both models run on one table.

    A row without a label can change, but is never fixed or broken.
    """

    def __init__(self, shared: SharedSchema, table: Table, is_first: bool) -> None:
        before, after = (side.model for side in shared.sides)
        new = Answered(after, table)
        # The old model cannot be scored fairly if the table lacks a column that it reads.
        self.absent = [c.name for c in before.data_columns_read if c.name not in table.columns]
        empty = Cells(as_texts([""]), np.zeros(table.rows, np.int32))
        filled = replace(table, columns=table.columns | dict.fromkeys(self.absent, empty))
        old = new if is_first else Answered(before, filled)
        self.rows, self.unit = len(new.answers), new.unit
        self.scores: list[Scores | None] = [None, None]
        self.trained: bool | None = False  # whether these rows trained the new model; None: perhaps
        self._is_right = np.zeros((2, self.rows), bool)
        is_comparable = np.array_equal(old.inputs.rows, new.inputs.rows)
        if after.schema.label.name in table.columns:
            truths = [true_classes(m.model, table)[0][m.inputs.rows] for m in (old, new)]
            if (truths[1] != MISSING).any():
                self.scores = [None if is_first or self.absent else scored(old), scored(new)]
                self.trained = _trained(new, truths[1])
            if is_comparable:
                self._is_right[:] = (
                    (old.answers == truths[0]) & (not is_first),
                    new.answers == truths[1],
                )
        self.changed: RowSubset | None = None
        if is_comparable:
            differs = new.answers >= 0 if is_first else _differs(old, new)
            self.changed = _Changed(np.flatnonzero(differs), _common_keys(shared, [old, new]))
        self.effect = self.effect_on(self.changed) if is_comparable else None

    def effect_on(self, rows: RowSubset | None) -> Impact:
        if not isinstance(rows, _Changed):
            return Impact(0, 0, 0)
        broken, fixed = self._is_right[:, rows.at].sum(1).tolist()
        return Impact(len(rows), fixed, broken)

    def as_json(self) -> dict[str, Any]:
        effect = self.effect._asdict() if self.effect else {}
        return {"rows": self.rows, **effect, "trained_on": self.trained}


def _differs(old: Answered, new: Answered) -> Bools:
    label = new.model.schema.label
    # The last entry is for no answer.
    as_new = np.array([*map(label.key, old.model.schema.classes), -1])
    return np.asarray(as_new[old.answers] != new.answers)


def _trained(answered: Answered, truths: Ints) -> bool | None:
    """Whether these rows trained the model, judged by the rows of each class at each leaf.

    None means that they may include the training rows along with others.
    """
    model, (rows, keys, *_) = answered.model, answered.inputs
    if model.window or not 0 < model.rows <= len(rows):
        return False
    classes = len(model.schema.classes)
    is_counted = (truths >= 0) & (truths < classes)
    for node, some in ends(model, model.trees[0], len(rows), keys):
        found = np.bincount(truths[some[is_counted[some]]], minlength=classes)
        if isinstance(node, Leaf) and (found < node.counts).any():
            return False
    return True if np.count_nonzero(truths != MISSING) == model.rows else None


def _common_keys(shared: SharedSchema, both: list[Answered]) -> dict[int, Ints]:
    """The rows' keys in the shared schema, translated from those that each model read."""
    common: dict[int, Ints] = {}
    for side, answered in zip(shared.sides, both, strict=True):
        for name, own in side.read.items():
            at, keys = shared.schema.index[name], answered.inputs.keys[own]
            column = shared.schema.columns[at]
            if not column.is_number:
                distinct, index = np.unique(keys, return_inverse=True)
                moved = (
                    key if key == MISSING else key_if_any(column, side.column(name), key)
                    for key in distinct.tolist()
                )
                keys = np.fromiter(moved, np.int64)[index]
            elif (column.kind, column.step) != (side.column(name).kind, side.column(name).step):
                continue
            known = common.get(at, keys)
            common[at] = np.where((known == INVALID) | (known == MISSING), keys, known)
    return common
