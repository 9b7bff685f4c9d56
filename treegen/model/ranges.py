"""--range: the readings outside which a column gives no answer."""

import math
from dataclasses import replace
from fnmatch import fnmatchcase

from treegen.errors import InputError, not_found
from treegen.model.keys import float_key, float_value
from treegen.model.model import Model
from treegen.model.options import AUTO, Options
from treegen.model.schema import Column, Schema
from treegen.text import quoted

_DIGITS = 2  # of the width, to which a widened bound is rounded


def with_ranges(schema: Schema, options: Options, old: Model | None) -> Schema:
    """A range that names a column goes before `auto`, and a later one before an earlier."""
    numbers = [column for column in schema.features if column.is_number]
    bounds = {}
    if AUTO in options.range:
        before = {}
        if old is not None and AUTO in old.options.range:
            before = {c.name: c for c in old.data_columns}
        bounds = {column.name: _widened(column, before.get(column.name)) for column in numbers}
    for text in options.range:
        if text != AUTO:
            pattern, low, high = _parsed(text)
            for column in _named(pattern, schema):
                bounds[column.name] = _keys(column, low, high, text)
    columns = (replace(column, bounds=bounds.get(column.name)) for column in schema.columns)
    return replace(schema, columns=tuple(columns))


def _parsed(text: str) -> tuple[str, float, float]:
    pattern, equals, ends = text.rpartition("=")
    try:
        low, high = (int(e) if e.strip("+- ").isdecimal() else float(e) for e in ends.split(".."))
    except ValueError:
        low = high = math.nan
    if not equals or not -math.inf < low <= high < math.inf:
        raise InputError(
            f"--range takes auto, or COLUMN=LOW..HIGH with LOW at most HIGH, not {quoted(text)}."
        )
    return pattern, low, high


def _named(pattern: str, schema: Schema) -> list[Column]:
    exact = [column for column in schema.features if column.name == pattern]
    columns = exact or [column for column in schema.features if fnmatchcase(column.name, pattern)]
    retired = (column.name for column in schema.columns if column.retired)
    if not columns and any(name == pattern or fnmatchcase(name, pattern) for name in retired):
        return []
    if not columns:
        raise not_found("--range: no feature", pattern, (column.name for column in schema.features))
    if not (numbers := [column for column in columns if column.is_number]):
        raise InputError(f"--range: {quoted(pattern)} holds no numbers, so it has no range.")
    return numbers


def _keys(column: Column, low: float, high: float, text: str) -> tuple[int, int]:
    keys = _clipped(column, low, high)
    if keys[0] > keys[1] or keys[0] > column.seen[1] or keys[1] < column.seen[0]:
        least, most = map(column.cell, column.seen)
        raise InputError(
            f"--range {quoted(text)} leaves out every row: {quoted(column.name)} runs from "
            f"{least} to {most}."
        )
    return keys


def _clipped(column: Column, low: float, high: float) -> tuple[int, int]:
    least, most = column.present.spans[0]
    if column.kind == "int":
        return max(math.ceil(low), least), min(math.floor(high), most)
    largest = float_value(most)
    return float_key(min(max(low, -largest), largest)), float_key(min(max(high, -largest), largest))


def _widened(column: Column, old: Column | None) -> tuple[int, int]:
    """The training range and half as much again each way. A bound that still holds stays."""
    low, high = (float_value(key) if column.kind == "float" else key for key in column.seen)
    width = high - low or abs(high) or 1
    places = _DIGITS - 1 - math.floor(math.log10(width))
    unit = 10.0**-places
    ends = math.floor((low - width / 2) / unit) * unit, math.ceil((high + width / 2) / unit) * unit
    least, most = _clipped(column, round(ends[0], places), round(ends[1], places))
    least, most = min(least, column.seen[0]), max(most, column.seen[1])
    if old is None or old.bounds is None:
        return least, most
    before = [column.key(old.cell(key)) for key in old.bounds]
    return (
        before[0] if before[0] <= column.seen[0] else least,
        before[1] if before[1] >= column.seen[1] else most,
    )
