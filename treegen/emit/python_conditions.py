"""The conditions of the Python classifier, and the literals in them."""

from __future__ import annotations

import keyword
import math
from typing import NamedTuple

from treegen.emit.statements import side_of_cut
from treegen.model.keys import (
    INVALID,
    LARGEST_FLOAT,
    MISSING,
    PRESENT,
    Keys,
    float_key,
    float_value,
    short_float,
)
from treegen.model.schema import Column

Condition = tuple[str, tuple[str, ...]]  # its text, and any set that follows


class Conditions(NamedTuple):
    has_markers: bool  # some numbers, such as -999, mean missing

    def holds(self, column: Column, keys: Keys, possible: Keys) -> Condition:
        """True for `keys`, and false for the rest of what is possible."""
        name = variable(column)
        if column.is_number:
            return self._number(column, keys, possible), ()
        negated = INVALID in keys
        values = spellings(column, possible - keys if negated else keys)
        if not values:
            return str(negated), ()
        if len(values) == 1 and values != ["None"]:
            return f"{name} {'!=' if negated else '=='} {values[0]}", ()
        if len(values) == 1:
            return f"{name} {'is not' if negated else 'is'} None", ()
        if column.kind == "category" and keys == column.domain - column.known:
            return f"{name} not in {table_name(column)}", ()
        return f"{name} {'not in' if negated else 'in'}", tuple(values)

    def _number(self, column: Column, keys: Keys, possible: Keys) -> str:
        present, takes_missing = keys & PRESENT, MISSING in keys
        gap = self._missing(column, takes_missing)
        if not present or present == possible & PRESENT:
            return gap
        is_lower, cut = side_of_cut(present, possible)
        threshold = cut if column.kind == "int" else _threshold(cut)
        term = f"{variable(column)} {'<' if is_lower else '>='} {threshold}"
        return f"{gap} {'or' if takes_missing else 'and'} {term}" if MISSING in possible else term

    def _missing(self, column: Column, wanted: bool) -> str:
        name = variable(column)
        if column.kind == "int":
            text = f"{name} - {name} {'!=' if wanted else '=='} 0"
        else:
            text = f"{'not ' * wanted}_LEAST <= {name} <= _MOST"
        marked = f" or {name} in _MARKERS" if wanted else f" and {name} not in _MARKERS"
        return text + marked * self.has_markers


def literal(value: object) -> str:
    if not isinstance(value, str):
        return repr(value)
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in escaped) + '"'


def variable(column: Column) -> str:
    taken = keyword.iskeyword(column.field) or column.field in ("row", "l")
    return column.field + "_" * taken


def table_name(column: Column) -> str:
    return f"_{column.stem}_VALUES"


def spellings(column: Column, keys: Keys) -> list[str]:
    """The cells that stand for these keys without any tidying."""
    cells: list[object] = []
    for key in keys & PRESENT:
        cells += [bool(key)] * (column.kind == "bool") + [column.values[key].label]
    return [literal(cell) for cell in cells + [None] * (MISSING in keys)]


def lowest_double(key: int) -> float:
    """The least double that rounds to the float32 with this key, or above it."""
    upper = float_value(key) if key <= LARGEST_FLOAT else 2.0**128
    middle = (float_value(key - 1) + upper) / 2
    return math.nextafter(middle, math.inf) if float_key(middle) == key - 1 else middle


def _threshold(key: int) -> str:
    """The C header's number, less the sliver of doubles that round up to it as float32."""
    shown, bound = short_float(key), lowest_double(key)
    if shown == bound:
        return repr(shown)
    slivers = (float(f"{shown - bound:.{digits}e}") for digits in range(17))
    return f"{shown!r} - {next(each for each in slivers if shown - each == bound)!r}"
