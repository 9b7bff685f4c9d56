"""An input that stands for a region."""

from __future__ import annotations

from treegen.model.keys import PRESENT, Keys
from treegen.model.schema import Cell, Column, Schema
from treegen.model.tree import Region
from treegen.text import printable

_ROUND_BITS = 0xFFFF  # of a float's key: so far below a threshold, its digits are few


def example(region: Region, schema: Schema) -> dict[str, Cell]:
    """A cell for every column, as the generated Python takes it."""
    return {
        column.name: _typical(column, region.get(at, column.present))
        for at, column in enumerate(schema.columns)
        if not column.retired
    }


def example_words(region: Region, schema: Schema) -> str:
    """Just the columns that decide."""
    cells = ((schema.columns[at].name, _typical(schema.columns[at], region[at])) for at in region)
    words = (f"{name} = {'?' if cell is None else cell}" for name, cell in cells)
    return printable(", ".join(words)) or "any input"


def _typical(column: Column, keys: Keys) -> Cell:
    """A plain member: a real value before a missing one, and a number like those in training."""
    present = keys & PRESENT
    if not present or not column.is_number:
        return column.cell((present or keys).spans[0].low)
    low, high = (present & Keys([column.seen]) or present).spans[0]
    if low == column.present.spans[0].low:
        below = max(low, high - _ROUND_BITS * (column.kind == "float"))
        return column.cell(below if high < 0 else 0)
    return column.cell(low)
