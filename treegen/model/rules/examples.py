"""Picks an example input from a region, to show in a message."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from treegen.model.keys import PRESENT, Keys, short_float
from treegen.model.schema import Cell, Schema
from treegen.model.tree import Region
from treegen.text import printable

_MOST_DECIMALS = 4  # a float with more is just past a threshold, so a rounder one is shown


@dataclass(frozen=True)
class Examples:
    schema: Schema
    marked: Region = field(default_factory=dict)  # keys of --missing, which no input has

    def exist_in(self, region: Region) -> bool:
        return not any(region[at] <= keys for at, keys in self.marked.items() if at in region)

    def cells(self, region: Region, columns: Iterable[int]) -> dict[str, Cell]:
        """An example's cells in these columns, as the generated Python takes them."""
        return {self.schema.columns[at].name: self._typical(at, region) for at in columns}

    def words(self, region: Region) -> str:
        """An example in words, with only the columns that the region restricts."""
        cells = self.cells(region, region).items()
        words = (f"{name} = {'?' if cell is None else cell}" for name, cell in cells)
        return printable(", ".join(words)) or "any input"

    def _typical(self, at: int, region: Region) -> Cell:
        """Prefers a real value to a missing one, and a number within the training range."""
        column = self.schema.columns[at]
        keys = region.get(at, column.domain)
        if at in self.marked:
            keys -= self.marked[at]
        present = keys & PRESENT
        if not present or not column.is_number:
            return column.cell((present or keys).spans[0].low)
        low, high = (present & Keys([column.seen]) or present).spans[0]
        is_open = low == column.present.spans[0].low
        key = min(high, 0) if is_open else low
        if column.kind == "float" and round(number := short_float(key), _MOST_DECIMALS) != number:
            inward = math.floor if is_open else math.ceil
            near = (column.key(inward(number * 10**n) / 10**n) for n in range(_MOST_DECIMALS))
            key = next((each for each in near if low <= each <= high), key)
        return column.cell(key)
