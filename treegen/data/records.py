"""Splits text into records with Python's csv module, which knows the line that each starts on."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from typing import NamedTuple

from treegen.errors import InputError

csv.field_size_limit(1 << 30)


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def extent(self) -> int:
        """The count of cells, less empty ones at the end."""
        return next((at + 1 for at in reversed(range(len(self.cells))) if self.cells[at]), 0)

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith(("#", "//", "%"))


def lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")


def records(text: bytes, sep: str, origin: str, first_line: int = 1) -> Iterator[Record]:
    """The records that are not blank, with their cells trimmed."""
    ended = False

    def source() -> Iterator[str]:
        nonlocal ended
        yield from lines(text)
        ended = True

    reader = csv.reader(source(), delimiter=sep, skipinitialspace=True)
    line = first_line
    for cells in reader:
        if ended:  # the reader asked for more in the middle of a record
            raise InputError(
                f"{origin}, line {line}: a quote opens and never closes. Close it, or write "
                'a quote inside a quoted cell as "".'
            )
        if any(trimmed := [cell.strip() for cell in cells]):
            yield Record(line, trimmed)
        line = first_line + reader.line_num
