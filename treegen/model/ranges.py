"""--range: the readings outside which a column gives no answer."""

import math
from dataclasses import replace
from fnmatch import fnmatchcase

from treegen.errors import InputError, caused_by, not_found
from treegen.model.keys import float_key, float_value
from treegen.model.model import Model
from treegen.model.option_values import AUTO, ColumnRange
from treegen.model.options import Options
from treegen.model.schema import Column, Schema
from treegen.text import quoted

_DIGITS = 2  # significant digits of a range's width, to which `--range auto` rounds its bounds


@caused_by("--range")
def with_ranges(schema: Schema, options: Options, old: Model | None) -> Schema:
    """Gives columns their bounds. A range that names a column overrides `auto` and earlier ones."""
    bounds = {}
    if AUTO in options.range:
        before = {}
        if old is not None and AUTO in old.options.range:
            before = {column.name: column for column in old.data_columns}
        numbers = [column for column in schema.features if column.is_number]
        bounds = {column.name: _automatic(column, before.get(column.name)) for column in numbers}
    for given in options.range:
        if given.ends is not None:
            for column in _matching(given.pattern, schema):
                bounds[column.name] = _clipped(column, *given.ends)
                _require_rows(column, bounds[column.name], given)
    columns = (replace(column, bounds=bounds.get(column.name)) for column in schema.columns)
    return replace(schema, columns=tuple(columns))


def _matching(pattern: str, schema: Schema) -> list[Column]:
    """The columns of numbers that a name or a glob stands for."""
    exact = [column for column in schema.features if column.name == pattern]
    columns = exact or [column for column in schema.features if fnmatchcase(column.name, pattern)]
    retired = (column.name for column in schema.columns if column.retired)
    if not columns and any(name == pattern or fnmatchcase(name, pattern) for name in retired):
        return []  # the model still remembers the range of a column that has been dropped
    if not columns:
        raise not_found("--range: no feature", pattern, (column.name for column in schema.features))
    if not (numbers := [column for column in columns if column.is_number]):
        raise InputError(f"--range: {quoted(pattern)} holds no numbers, so it has no range.")
    return numbers


def _require_rows(column: Column, bounds: tuple[int, int], given: ColumnRange) -> None:
    low, high = bounds
    if low > high or low > column.seen[1] or high < column.seen[0]:
        least, most = map(column.cell, column.seen)
        raise InputError(
            f"--range {quoted(given)} leaves out every row: {quoted(column.name)} runs from "
            f"{least} to {most}."
        )


def _clipped(column: Column, low: float, high: float) -> tuple[int, int]:
    """The keys of two numbers, each limited to what the column can hold."""
    least, most = column.present.spans[0]
    if column.kind == "int":
        return max(math.ceil(low), least), min(math.floor(high), most)
    largest = float_value(most)
    return float_key(min(max(low, -largest), largest)), float_key(min(max(high, -largest), largest))


def _automatic(column: Column, old: Column | None) -> tuple[int, int]:
    """The training range, widened by half its width each way.

    An old bound stays while all rows are within it, so that a rebuild changes no more than it must.
    """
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
