"""Finds what --rename changed between two models, by the generated names and codes, which stay."""

from dataclasses import replace

from treegen.model.keys import INVALID
from treegen.model.model import Model
from treegen.model.schema import Column, Value
lazy from treegen.model.rename.names import with_names


def respelled(old: Model, new: Model) -> Model:
    """The old model with the new one's names. Its columns and keys keep their numbers."""
    columns = _columns(old.data_columns, new.data_columns)
    label = replace(_values(old.schema.label, new.schema.label), name=new.schema.label.name)
    is_same = (label, columns) == (old.schema.label, old.data_columns)
    return old if is_same else with_names(old, label, columns)


def _columns(old: tuple[Column, ...], new: tuple[Column, ...]) -> tuple[Column, ...]:
    names = {column.name for column in old}
    by_name = {column.name: column for column in new}
    by_field = {column.field: column for column in new if column.name not in names}
    successors = (
        by_name.get(column.name) or by_field.get(column.field) or column for column in old
    )
    pairs = zip(old, successors, strict=True)
    return tuple(
        replace(_values(column, successor), name=successor.name) for column, successor in pairs
    )


def _values(old: Column, new: Column) -> Column:
    if old.kind != "category" or new.kind != "category":
        return old
    new_labels = {(v.code, v.constant): v.label for v in new.values if old.key(v.label) == INVALID}

    def successor(value: Value) -> Value:
        if (key := new.key(value.label)) != INVALID:  # the same label, except perhaps for its case
            return value._replace(label=new.values[key].label)
        return value._replace(label=new_labels.get((value.code, value.constant), value.label))

    return replace(old, values=tuple(map(successor, old.values)))
