"""What a difference does to real rows."""

from dataclasses import replace
from typing import Any, NamedTuple

lazy import numpy as np

from treegen.model.keys import INVALID, MISSING
from treegen.model.translate import key_if_any
from treegen.review.diff.rows import ChangedRows
from treegen.review.diff.shared_schema import SharedSchema
lazy from treegen.arrays import Bools, Ints
lazy from treegen.data.cells import Cells, as_texts
lazy from treegen.data.table import Table
lazy from treegen.review.score.predictions import Answered
lazy from treegen.review.score.scores import Scores, scored, to_score
lazy from treegen.windows.inputs import decided


class Impact(NamedTuple):
    rows_changed: int
    rows_fixed: int
    rows_broken: int


class Replay:
    """Both models run on one table.

    A row without a label can change, but is never fixed or broken.
    """

    def __init__(self, shared: SharedSchema, table: Table, is_first: bool) -> None:
        before, after = (side.model for side in shared.sides)
        answered = to_score if after.schema.label.name in table.columns else Answered
        new = answered(after, table)
        # The old model cannot be scored fairly if the table lacks a column that it reads.
        self.absent = [c.name for c in before.data_columns_read if c.name not in table.columns]
        empty = Cells(as_texts([""]), np.zeros(table.rows, np.int32))
        filled = replace(table, columns=table.columns | dict.fromkeys(self.absent, empty))
        old = new if is_first else answered(before, filled)
        self.rows, self.unit = len(new.answers), new.unit
        self.scores: list[Scores | None] = [None, None]
        # The caller sets whether most of these rows trained the new model. None is perhaps.
        self.trained: bool | None = False
        self._is_right = np.zeros((2, self.rows), bool)
        is_comparable = np.array_equal(old.inputs.rows, new.inputs.rows)
        if after.schema.label.name in table.columns:
            if (new.truths != MISSING).any():
                self.scores = [None if is_first or self.absent else scored(old), scored(new)]
            if is_comparable:
                self._is_right[:] = _right(old, new) & (not is_first), _right(new, old)
        self.changed: ChangedRows | None = None
        self.confidence_changed: ChangedRows | None = None  # of those that keep their answer
        if is_comparable:
            differs = new.answers >= 0 if is_first else _differs(old, new)
            keys = _common_keys(shared, [old, new])
            self.changed = ChangedRows(np.flatnonzero(differs), keys)
            if shared.have_confidence and not is_first:
                was, now = (decided(each.model, each.inputs).confidences for each in (old, new))
                self.confidence_changed = ChangedRows(np.flatnonzero((was != now) & ~differs), keys)
        self.effect = self.effect_on(self.changed) if is_comparable else None

    def effect_on(self, rows: ChangedRows | None) -> Impact:
        if rows is None:
            return Impact(0, 0, 0)
        was, now = self._is_right[:, rows.at]
        return Impact(len(rows), int((now & ~was).sum()), int((was & ~now).sum()))

    def as_json(self) -> dict[str, Any]:
        effect = self.effect._asdict() if self.effect else {}
        if self.confidence_changed is not None:
            effect["rows_confidence_changed"] = len(self.confidence_changed)
        return {"rows": self.rows, **effect, "trained_on": self.trained}


def _right(own: Answered, other: Answered) -> Bools:
    """An event that only the other model catches is a mistake at the window that catches it."""
    is_right = np.asarray(own.answers == own.truths)
    if own.matches and other.matches and len(own.matches.catches) == len(other.matches.catches):
        theirs = other.matches.catches
        is_right[theirs[(own.matches.catches < 0) & (theirs >= 0)]] = False
    return is_right


def _differs(old: Answered, new: Answered) -> Bools:
    label = new.model.schema.label
    # The last entry is for no answer.
    as_new = np.array([*map(label.key, old.model.schema.classes), -1])
    return np.asarray(as_new[old.answers] != new.answers)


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
