"""Puts two models under one schema, so that their regions can be compared."""

from __future__ import annotations

from dataclasses import replace

from treegen.model.keys import float_key
from treegen.model.model import Model
from treegen.model.schema import Column, Label, Schema, category
from treegen.model.translate import translate
from treegen.model.tree import splits


def on_common_ground(old: Model, new: Model) -> tuple[Model, Model]:
    before, after = ({column.name: column for column in m.schema.features} for m in (old, new))
    columns = [
        _common(before[name], after[name], old, new) if name in before and name in after else column
        for name, column in (before | after).items()
    ]
    label = category(new.schema.label.name, [*new.schema.classes, *old.schema.classes])
    schema = Schema(label, tuple(columns))
    first, second = (
        replace(m, schema=schema, trees=tuple(translate(t, m.schema, schema) for t in m.trees))
        for m in (old, new)
    )
    return first, second


def _common(before: Column, after: Column, old: Model, new: Model) -> Column:
    if before.is_number and after.is_number:
        return before if before.kind == "float" != after.kind else after
    if before.kind == after.kind == "bool":
        return after
    return category(after.name, [*_labels(after, new), *_labels(before, old)])


def _labels(column: Column, model: Model) -> list[Label]:
    """A number that the other model takes as a category counts by the sides of its thresholds."""
    if not column.is_number:
        return [value.label for value in column.values]
    at = model.schema.index[column.name]
    cuts = {split.cut for split in splits(model.root) if split.column == at}
    keys = {key for cut in cuts if cut is not None for key in (cut - 1, cut)} or {float_key(0)}
    return [key if column.kind == "int" else str(column.cell(key)) for key in keys]
