"""Works out from its first records how a text table is laid out: titles, header, rows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from treegen.data.formats.reading import Reading
from treegen.data.formats.records import Record, lines, records
from treegen.data.formats.separator import SEPARATORS, find_separator, usual_width
from treegen.data.notation import BARE, dress_of, dresses
from treegen.errors import InputError
from treegen.model.schema import MISSING_NUMBERS, MISSING_TEXT
from treegen.text import counted

LABEL_NAMES = ("class", "label", "target")
_NUMBER = re.compile(BARE)
_NAME_AND_UNIT = re.compile(r"[^\s\[(]\S*(?:\s+(?:\[[^\]]*\]|\([^)]*\)))?")  # A_X [mg]
_FIRST_NAME = re.compile(
    r"(?i)(.*[ _])?(id|no|n|t|index|sample|seq|cnt|count(er)?|\w*time\w*|millis)"
)
_SAMPLE_CELLS = 10_000


class NoRows(InputError):
    """The file is empty, or has only a header."""


@dataclass(frozen=True)
class Layout:
    sep: str
    header: Record | None
    first_line: int  # of the data
    width: int  # the cells of a usual row, an empty one after a closing separator included
    sample: list[Record]

    @cached_property
    def extent(self) -> int:
        """The cells that each row must have."""
        if self.header:
            return self.header.extent
        return max((r.extent for r in self.sample if len(r.cells) == self.width), default=1)

    @property
    def widest(self) -> int:
        return len(self.header.cells) if self.header else self.extent

    def names_in(self, record: Record) -> list[str]:
        return _respaced(record, self.sep, self.extent)


def find_layout(text: bytes, origin: str, reading: Reading) -> Layout:
    options, sep = reading.options, find_separator(text, reading)
    sample = list(_sample(records(text, sep, lambda line: f"{origin}, line {line}")))
    if not sample:
        raise NoRows
    width = usual_width(sample)[0]
    full = next((at for at, record in enumerate(sample) if len(record.cells) == width), 0)
    if full and not options.header and starts_torn(sample[full - 1].cells, sample[full:], width):
        reading.torn.append(f"{origin}, line {sample[full - 1].line}")
        sample, full = sample[full:], 0
    judge = _Judge(sample, width, reading)
    start = next((at for at in range(len(sample)) if not judge.is_title(at)), 0)
    if full > start + 1 and judge.has_words_above_numbers(full):  # a board's messages at its start
        start = full
    has_header = judge.is_header(start) if options.header is None else options.header
    header, data = sample[start], sample[start + 1 :]
    if options.header is not False and (above := judge.respaced_header(start, sep)):
        header, data, has_header = above, [r for r in sample if r.line > above.line], True
    if not has_header:
        data = [r for r in sample if len(r.cells) > 1 and not r.is_comment] if start else sample
        return Layout(sep, None, (data or sample)[0].line, width, data or sample)
    first_line = header.next_line
    if data[1:] and judge.has_words_above_numbers(start + 1):
        reading.units.append(f"{origin}, line {data[0].line}")
        first_line = data.pop(0).next_line
    rest = islice(lines(text), first_line - 1, None)
    if not data and not (reading.every_row and any(line.strip(" \r\n") for line in rest)):
        raise NoRows
    names = [re.sub(r"^(#|//) +", "", header.cells[0]), *header.cells[1:]]
    width = usual_width(data)[0] if data else len(names)
    if options.columns and {*names} - {""} != {*map(str.strip, options.columns.split(","))}:
        return Layout(sep, None, first_line, width, data)
    if len(names) < width and all(r.extent == width for r in data[:-1] or data):
        if len(names) < width - 1 or not _has_row_names(text, names, data):
            raise InputError(
                f"{origin}, line {data[0].line}: the rows have {width} cells, and the header has "
                f"{counted(len(names), 'name')}. Name each column, in the header or with --columns."
            )
        names.insert(0, "")
    return Layout(sep, header._replace(cells=names), first_line, width, data)


def _sample(source: Iterator[Record]) -> Iterator[Record]:
    cells = 0
    try:
        for count, record in enumerate(source):
            yield record
            cells += len(record.cells)
            if count > 50 and cells > _SAMPLE_CELLS:
                return
    except InputError:  # an open quote, which may be in a torn last line; if not, it is met again
        if not cells:
            raise


def starts_torn(cells: list[str], below: list[Record], width: int) -> bool:
    """Whether a first line is only the end of a row like those below it."""
    rows = [record.cells for record in below[:50] if len(record.cells) == width]
    if not 0 < len(cells) < width or len(rows) < 2:
        return False
    for at, cell in enumerate(cells, width - len(cells)):
        is_first = at == width - len(cells)
        if dress_of(rows[-1][at]):
            fits = bool(dress_of(cell.lstrip(":"))) or (is_first and not cell)
        else:
            fits = any(row[at].endswith(cell) if is_first else row[at] == cell for row in rows)
            fits |= not is_first and at > width - len(cells) and bool(dress_of(cells[0]))
        if not fits:
            return False
    return True


def _respaced(record: Record, sep: str, width: int) -> list[str]:
    """The names in a header that parts them otherwise than its rows do; none if too few or many."""
    line = sep.join(record.cells)
    ways = [line.split(other) for other in SEPARATORS]
    if sep.isspace():
        ways += [re.split(r"\t+| {2,}", line.strip()), _NAME_AND_UNIT.findall(line)]
    cuts = ([name.strip() for name in way if name.strip()] for way in ways)
    return next((n for n in cuts if len(n) == width and not any(map(_NUMBER.fullmatch, n))), [])


def _has_row_names(text: bytes, names: list[str], data: list[Record]) -> bool:
    """R leaves the first column out of the header. It counts the rows, or names them."""
    firsts = [record.cells[0] for record in data]
    if len(set(firsts)) < max(len(firsts), 2):
        return False
    line = next(islice(lines(text), data[0].line - 1, None))
    if line.startswith('"') and line.count('"') < 2 * len(data[0].cells):
        return True
    is_counted = firsts == [str(at) for at in range(1, len(firsts) + 1)]
    is_named = len(firsts) >= 10 and all(first[:1].isalpha() for first in firsts)
    return (is_counted or is_named) and not _FIRST_NAME.fullmatch(names[0])


class _Judge:
    def __init__(self, sample: list[Record], width: int, reading: Reading) -> None:
        options = reading.options
        self._sample = sample
        self._width = width
        self._extent = min(width, max(record.extent for record in sample))
        self._gaps = {*MISSING_TEXT, *MISSING_NUMBERS, *map(str.lower, options.missing)}
        given = [*reading.names, *(options.columns or "").split(",")]
        self._expected = {*LABEL_NAMES, *(name.strip().lower() for name in given if name)}
        self._only_expected = reading.only_names
        self._needs_proof = bool(options.columns)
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
        if self._only_expected and any(cell.lower() in self._expected for cell in cells):
            return True
        if len(cells) != self._width and self._sample[at].extent != self._extent:
            return not all(map(dress_of, cells[:-1] or cells)) and not self._only_expected
        for_data = votes = 0
        for cell, column in zip(cells, self._columns_below(at), strict=False):
            if cell.lower() in self._expected and cell not in column:
                return True
            if cell.lower() in self._gaps:
                continue
            if self._is_like(cell, column):
                for_data += 1
            elif self._holds_numbers(column):
                return (
                    not self._only_expected or self._needs_proof or self.has_words_above_numbers(at)
                )
            elif len(column) > 4 and len(set(column)) == len(column):
                continue  # in a column of ids or times, a new value says nothing
            votes += 1
        if self._only_expected or self._needs_proof:
            return False
        return 2 * for_data <= votes and (for_data == 0 or 2 * for_data < votes)

    def has_words_above_numbers(self, at: int) -> bool:
        """Above several columns of them, and with no number of its own."""
        cells = self._sample[at].cells
        if len(cells) != self._width or any(map(_NUMBER.fullmatch, cells)):
            return False
        return (
            sum(
                cell.lower() not in self._gaps
                and not self._is_like(cell, column)
                and self._holds_numbers(column)
                for cell, column in zip(cells, self._columns_below(at), strict=True)
            )
            >= 2
        )

    def respaced_header(self, start: int, sep: str) -> Record | None:
        """A line of names, just above the rows, that their separator does not part rightly."""
        at = start if self._sample[start].extent != self._extent else start - 1
        if at < 0 or at + 1 == len(self._sample) or self.is_header(at + 1):
            return None
        names = _respaced(self._sample[at], sep, self._extent)
        return self._sample[at]._replace(cells=names) if names else None

    def _columns_below(self, at: int) -> Iterator[list[str]]:
        cells = self._sample[at].cells
        below = [r.cells for r in self._sample[at + 1 :] if r.cells != cells and not r.is_comment]
        return ([row[n] for row in below if n < len(row)] for n in range(len(cells)))

    def _is_like(self, cell: str, column: list[str]) -> bool:
        if _NUMBER.fullmatch(cell) or cell in column or cell in "-.":
            return True
        dress, below = dress_of(cell), column[0] if column else ""
        is_hex = re.fullmatch(r"[0-9][0-9A-Fa-f]+", cell) and len(cell) == len(below)
        return bool(is_hex or (dress and (other := dress_of(below)) and dress.unit == other.unit))

    def _holds_numbers(self, column: list[str]) -> bool:
        found = dresses([cell for cell in column[:50] if cell.lower() not in self._gaps])
        return any(dress and 10 * times > 9 * found.total() for dress, times in found.items())
