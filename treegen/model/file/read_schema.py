"""Reads the classes and columns of a model file, and checks their names and codes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from treegen import limits
from treegen.model.file.document import ColumnEntry, Document, ValueEntry, require
from treegen.model.identifiers import is_field_name
from treegen.model.keys import MISSING
from treegen.model.naming import (
    WINDOW_CONSTANTS,
    column_codes,
    constants,
    takes_a_reserved_code,
    unset_code,
)
from treegen.model.schema import INTEGER_TYPES, Column, Schema, Value
from treegen.text import quoted

_FIELD_TYPES = {
    "float": ["float"],
    "bool": ["bool", "uint8"],
    "int": list(INTEGER_TYPES),
    "category": list(INTEGER_TYPES),
}


def read_schema(document: Document) -> Schema:
    limits.require(len(document["classes"]), limits.CLASSES, "its classes")
    limits.require(len(document["columns"]), limits.COLUMNS, "its columns")
    label = Column(document["label"], "category", values=_values(document["classes"]))
    schema = Schema(label, tuple(map(_column, document["columns"])))
    _check_codes(label)
    _require_distinct((column.name for column in schema.columns), "columns")
    window_constants = WINDOW_CONSTANTS if "window" in document else ()
    _require_distinct([*constants(schema), *window_constants], "constants")
    slots = sorted(column.slot for column in schema.columns)
    require(slots and slots == list(range(len(slots))), "its fields are not numbered from 0")
    return schema


def read_range(column: Column, ends: Sequence[float]) -> tuple[int, int]:
    """The keys of a range's lowest and highest number."""
    low, high = map(column.key, ends)
    require(MISSING < low <= high, f"{quoted(column.name)} has a bad range")
    return low, high


def _values(entries: list[ValueEntry]) -> tuple[Value, ...]:
    limits.require(len(entries), limits.CATEGORIES, "a column's values")
    values = tuple(
        Value(entry["value"], entry["code"], entry["constant"], entry.get("retired", False))
        for entry in entries
    )
    for value in values:
        is_identifier = re.fullmatch(r"[A-Z][A-Z0-9_]*", value.constant)
        require(is_identifier, f"{quoted(value.constant)} is no identifier")
    types = {type(value.label) for value in values}
    require(len(types) == 1, "a list of values is empty, or mixes text and numbers")
    _require_distinct((value.label for value in values), "values")
    return values


def _column(entry: ColumnEntry) -> Column:
    column = Column(
        entry["name"],
        entry["kind"],
        entry["type"],
        has_missing=entry["has_missing"],
        field=entry["field"],
        slot=entry["slot"],
        retired=entry.get("retired", False),
        reserved_code=entry.get("reserved_code"),
        promised=entry.get("promised", False),
        notation=entry.get("notation", ""),
    )
    name = quoted(column.name)
    require(column.type in _FIELD_TYPES[column.kind], f"{name} has a bad type")
    require(is_field_name(column.field), f"{quoted(column.field)} is no identifier")
    if column.reserved_code is not None:
        require(column.retired and column.kind == "int", f"{name} has a bad reserved code")
    if column.is_number:
        bounds = read_range(column, entry["range"]) if "range" in entry else None
        low, high = read_range(column, entry["seen"])
        least, most = INTEGER_TYPES.get(column.type, (low, high))
        require(least <= low and high <= most, f"{name} does not fit {column.type}")
        return replace(column, seen=(low, high), bounds=bounds)
    column = replace(column, values=_values(entry["values"]))
    if column.has_missing:
        require(entry["missing_code"] is not None, f"{name} has no code for a missing value")
        column = replace(column, missing_code=entry["missing_code"])
    _check_codes(column)
    return column


def _check_codes(column: Column) -> None:
    codes = column_codes(column)
    _require_distinct(codes, "codes")
    if column.kind == "bool":
        keys = [column.key(value.label) for value in column.values]
        expected = ([0, 1, 2], "uint8") if column.has_missing else ([0, 1], "bool")
        fits = keys == [0, 1] and (codes, column.type) == expected
    else:
        low, high = INTEGER_TYPES[column.type or "int64"]  # the label has no field, so no type
        fits = all(low <= code <= high for code in (*codes, unset_code(column)))
        if column.has_own_codes:
            fits &= all(value.code == value.label for value in column.values)
        fits &= not any(takes_a_reserved_code(column, value) for value in column.values)
    require(fits, f"{quoted(column.name)} has a bad code")


def _require_distinct(items: Iterable[object], what: str) -> None:
    listed = list(items)
    require(len(set(listed)) == len(listed), f"two {what} are the same")
