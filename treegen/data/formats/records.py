"""Splits text into records with Python's csv module, which knows the line that each starts on."""

import csv
import io
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from treegen.errors import InputError

csv.field_size_limit(1 << 30)
DASHES = "-[- ]*"  # the pattern of a cell in a line of dashes


class Record(NamedTuple):
    line: int
    cells: list[str]
    next_line: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def extent(self) -> int:
        """The number of cells, not counting empty ones at the end."""
        return next((at + 1 for at in reversed(range(len(self.cells))) if self.cells[at]), 0)

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith(("#", "//", "%"))


def lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")


def lines_of(text: bytes) -> pa.Array:
    """The lines with their endings, without copying them."""
    codes = np.frombuffer(text, np.uint8)
    is_end = codes == ord("\n")
    if b"\r" in text:
        is_end[:-1] |= (codes[:-1] == ord("\r")) & ~is_end[1:]
    is_end[-1:] = True
    offsets = np.append(0, np.flatnonzero(is_end) + 1)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def count_lines(text: bytes, start: int = 0) -> int:
    """A line may end in LF, CRLF or CR, and the last one in nothing."""
    count = text.count(b"\n", start)
    if b"\r" in text:
        count += text.count(b"\r", start) - text.count(b"\r\n", start)
    if len(text) > start and not text.endswith((b"\r", b"\n")):
        count += 1
    return count


def records(
    text: bytes,
    sep: str,
    place: Callable[[int], str],
    first_line: int = 1,
    keeps_empty: bool = False,
) -> Iterator[Record]:
    """The records, with their cells trimmed. `place` names a line for an error message."""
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
                f"{place(line)}: a quote opens and never closes. Close it, or write "
                'a quote inside a quoted cell as "".'
            )
        record = Record(line, [cell.strip() for cell in cells], first_line + reader.line_num)
        if any(record.cells) or (keeps_empty and cells):
            yield record
        line = record.next_line
