"""Works out from its first records how a text table is laid out: separator, titles, header."""

from __future__ import annotations

import contextlib
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from treegen.data.records import Record, records
from treegen.errors import InputError
from treegen.model.options import Options
from treegen.model.schema import MISSING_NUMBERS, MISSING_TEXT
from treegen.text import quoted

LABEL_NAMES = ("class", "label", "target")
_SEPARATORS = "\t;|,"  # a comma inside a cell is commoner than the others, so it loses ties
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?")
_SAMPLE_CELLS = 10_000


class Expected(NamedTuple):
    """Names that, in a first row, show it to be a header."""

    names: Collection[str] = ()
    only: bool = False  # a first row without any of them is data


class Layout(NamedTuple):
    sep: str
    header: Record | None
    first_line: int  # of the data
    width: int  # the cells of a usual row, an empty one after a closing separator included
    sample: list[Record]


def find_layout(text: bytes, origin: str, options: Options, expected: Expected) -> Layout:
    sep = _separator(text, origin, options.sep)
    sample = list(_sample(records(text, sep, origin)))
    if not sample:
        raise InputError(f"{origin} is empty.")
    width = _usual_width(sample)[0]
    judge = _Judge(sample, width, options, expected)
    start = next((at for at in range(len(sample)) if not judge.is_title(at)), 0)
    if not (judge.is_header(start) if options.header is None else options.header):
        data = [r for r in sample if len(r.cells) > 1 and not r.is_comment] if start else sample
        return Layout(sep, None, (data or sample)[0].line, width, data)
    header, data = sample[start], sample[start + 1 :]
    if not data:
        raise InputError(f"{origin} has a header and no rows of data.")
    width = _usual_width(data)[0]
    names = [re.sub(r"^(#|//) +", "", header.cells[0]), *header.cells[1:]]
    if len(names) == width - 1 and _starts_with_row_names(data, width):
        names.insert(0, "")
    return Layout(sep, Record(header.line, names), data[0].line, width, data)


def _sample(source: Iterator[Record]) -> Iterator[Record]:
    cells = 0
    for count, record in enumerate(source):
        yield record
        cells += len(record.cells)
        if count > 50 and cells > _SAMPLE_CELLS:
            return


def _separator(text: bytes, origin: str, given: str | None) -> str:
    if given is not None:
        sep = _SEPARATOR_NAMES.get(given, given)
        if len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0':
            raise InputError(f'--sep takes one character, "tab" or "space", not {quoted(given)}.')
        return sep

    def evenness(sep: str) -> int:
        sample: list[Record] = []
        with contextlib.suppress(InputError):
            sample += islice(records(text[:1_000_000].rsplit(b"\n", 1)[0], sep, origin), 100)
        width, times = _usual_width(sample)
        return times if width > 1 and 2 * times >= sum(not r.is_comment for r in sample) - 8 else 0

    scores = {sep: evenness(sep) for sep in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else ","


def _usual_width(sample: list[Record]) -> tuple[int, int]:
    """The commonest count of cells, and how many records have it."""
    rows = [record for record in sample if not record.is_comment] or sample
    widths = Counter(len(record.cells) for record in rows)
    if widths[1] < len(rows) - widths[1] + 8 and len(rows) > widths[1] and rows[-1].cells[1:]:
        del widths[1]  # titles
    return widths.most_common(1)[0] if widths else (1, 0)


def _starts_with_row_names(data: list[Record], width: int) -> bool:
    """R leaves the first column, which numbers or names the rows, out of the header."""
    firsts = [record.cells[0] for record in data]
    if all(record.extent < width for record in data) or len(set(firsts)) < max(len(firsts), 2):
        return False
    if all(first.isdecimal() and len(first) < 10 for first in firsts):
        numbers = list(map(int, firsts))
        return min(numbers) <= len(numbers) or all(a < b for a, b in pairwise(numbers))
    return len(firsts) >= 10 and not any(map(_NUMBER.fullmatch, firsts))


class _Judge:
    def __init__(
        self, sample: list[Record], width: int, options: Options, expected: Expected
    ) -> None:
        self._sample = sample
        self._width = width
        self._extent = min(width, max(record.extent for record in sample))
        self._gaps = {*MISSING_TEXT, *MISSING_NUMBERS, *map(str.lower, options.missing)}
        self._expected = {*LABEL_NAMES, *map(str.lower, expected.names)}
        self._only_expected = expected.only
        if options.label and not options.label.isdecimal():
            self._expected.add(options.label.lower())

    def is_title(self, at: int) -> bool:
        record = self._sample[at]
        if at + 1 == len(self._sample):
            return False
        if record.is_comment:  # "# x,y" is how NumPy writes a header, and "#" names row numbers
            fits = record.filled >= self._extent == record.extent
            return not fits or self._sample[at + 1].is_comment or self.is_header(at + 1)
        if len(record.cells) == self._width - 1 and record.filled > 1:
            return self.is_header(at + 1)
        sparse = 2 * record.filled <= self._extent or len(record.cells) < self._extent
        return sparse and (self._extent > 2 or bool(record.cells[0]))

    def is_header(self, at: int) -> bool:
        """A header has words above numbers, and its cells do not come again beneath it."""
        cells = self._sample[at].cells
        if self._only_expected:
            return any(cell.lower() in self._expected for cell in cells)
        if len(cells) != self._width and self._sample[at].extent != self._extent:
            return not all(map(_NUMBER.fullmatch, cells[:-1] or cells))
        below = [r.cells for r in self._sample[at + 1 :] if r.cells != cells and not r.is_comment]
        for_data = votes = 0
        for position, cell in enumerate(cells):
            column = [row[position] for row in below if position < len(row)]
            if cell.lower() in self._expected and cell not in column:
                return True
            if cell.lower() in self._gaps:
                continue
            if _NUMBER.fullmatch(cell) or cell in column:
                for_data += 1
            elif self._holds_numbers(column):
                return True
            elif len(column) > 4 and len(set(column)) == len(column):
                continue  # in a column of ids or times, a new value says nothing
            votes += 1
        return 2 * for_data <= votes and (for_data == 0 or 2 * for_data < votes)

    def _holds_numbers(self, column: list[str]) -> bool:
        present = [cell for cell in column[:50] if cell.lower() not in self._gaps]
        return 10 * sum(bool(_NUMBER.fullmatch(cell)) for cell in present) > 9 * len(present)
