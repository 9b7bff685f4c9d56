"""Classifies the first records of a text table as titles, a header, torn lines or data."""

import re
from collections.abc import Iterator

from treegen.data.formats.context import ReadContext
from treegen.data.formats.records import Record
from treegen.data.formats.separator import SEPARATORS
from treegen.data.notation import BARE_NUMBER, affixes_of, count_affixes
from treegen.model.schema import MISSING_NUMBERS, MISSING_TEXT

LABEL_NAMES = ("class", "label", "target")
_NUMBER = re.compile(BARE_NUMBER)
_NAME_AND_UNIT = re.compile(r"[^\s\[(]\S*(?:\s+(?:\[[^\]]*\]|\([^)]*\)))?")  # A_X [mg]


def starts_torn(cells: list[str], below: list[Record], width: int) -> bool:
    """Whether a first line is only the end of a row like those below it."""
    rows = [record.cells for record in below[:50] if len(record.cells) == width]
    if not 0 < len(cells) < width or len(rows) < 2:
        return False
    for at, cell in enumerate(cells, width - len(cells)):
        is_first = at == width - len(cells)
        if affixes_of(rows[-1][at]):
            fits = bool(affixes_of(cell.lstrip(":"))) or (is_first and not cell)
        else:
            fits = any(row[at].endswith(cell) if is_first else row[at] == cell for row in rows)
            fits |= not is_first and bool(affixes_of(cells[0]))
        if not fits:
            return False
    return True


def split_names(record: Record, sep: str, width: int) -> list[str]:
    """The names in a header whose separator differs from that of the rows.

    Empty if no separator gives exactly `width` names.
    """
    line = sep.join(record.cells)
    ways = [line.split(other) for other in SEPARATORS]
    if sep.isspace():
        ways += [re.split(r"\t+| {2,}", line.strip()), _NAME_AND_UNIT.findall(line)]
    cuts = ([name.strip() for name in way if name.strip()] for way in ways)
    return next((n for n in cuts if len(n) == width and not any(map(_NUMBER.fullmatch, n))), [])


class FirstRows:
    """A sample of a file's first records. Methods take the index of a record in the sample."""

    def __init__(self, sample: list[Record], width: int, context: ReadContext) -> None:
        options = context.options
        self._sample = sample
        self._width = width
        self._extent = min(width, max(record.extent for record in sample))
        self._missing_texts = {*MISSING_TEXT, *MISSING_NUMBERS, *map(str.lower, options.missing)}
        given = [*context.known_names, *(options.columns.names if options.columns else ())]
        self._expected_names = {*LABEL_NAMES, *(name.strip().lower() for name in given if name)}
        self._expects_no_header = context.expects_no_header
        self._has_given_names = bool(options.columns)
        if options.label and not options.label.isdecimal():
            self._expected_names.add(options.label.lower())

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
        if self._expects_no_header and any(cell.lower() in self._expected_names for cell in cells):
            return True
        if len(cells) != self._width and self._sample[at].extent != self._extent:
            return not all(map(affixes_of, cells[:-1] or cells)) and not self._expects_no_header
        votes_for_data = votes = 0
        for cell, column in zip(cells, self._columns_below(at), strict=False):
            if cell.lower() in self._expected_names and cell not in column:
                return True
            if cell.lower() in self._missing_texts:
                continue
            if self._is_like(cell, column):
                votes_for_data += 1
            elif self._holds_numbers(column):
                return (
                    not self._expects_no_header
                    or self._has_given_names
                    or self.has_words_above_numbers(at)
                )
            elif len(column) > 4 and len(set(column)) == len(column):
                continue  # in a column of ids or times, a new value says nothing
            votes += 1
        if self._expects_no_header or self._has_given_names:
            return False
        return votes_for_data == 0 or 2 * votes_for_data < votes

    def has_words_above_numbers(self, at: int) -> bool:
        """Whether the record has no number, and has words above two or more columns of numbers."""
        cells = self._sample[at].cells
        if len(cells) != self._width or any(map(_NUMBER.fullmatch, cells)):
            return False
        words_above_numbers = sum(
            cell.lower() not in self._missing_texts
            and not self._is_like(cell, column)
            and self._holds_numbers(column)
            for cell, column in zip(cells, self._columns_below(at), strict=True)
        )
        return words_above_numbers >= 2

    def header_with_other_separator(self, start: int, sep: str) -> Record | None:
        """The header just above the rows, if it uses another separator than they do."""
        at = start if self._sample[start].extent != self._extent else start - 1
        if at < 0 or at + 1 == len(self._sample) or self.is_header(at + 1):
            return None
        names = split_names(self._sample[at], sep, self._extent)
        return self._sample[at]._replace(cells=names) if names else None

    def _columns_below(self, at: int) -> Iterator[list[str]]:
        cells = self._sample[at].cells
        below = [r.cells for r in self._sample[at + 1 :] if r.cells != cells and not r.is_comment]
        return ([row[n] for row in below if n < len(row)] for n in range(len(cells)))

    def _is_like(self, cell: str, column: list[str]) -> bool:
        """Whether the cell could be one more value of the column below it."""
        if _NUMBER.fullmatch(cell) or cell in column or cell in "-.":
            return True
        affixes, below = affixes_of(cell), column[0] if column else ""
        is_hex = re.fullmatch(r"[0-9][0-9A-Fa-f]+", cell) and len(cell) == len(below)
        return bool(
            is_hex or (affixes and (other := affixes_of(below)) and affixes.unit == other.unit)
        )

    def _holds_numbers(self, column: list[str]) -> bool:
        found = count_affixes(
            [cell for cell in column[:50] if cell.lower() not in self._missing_texts]
        )
        return any(affixes and 10 * times > 9 * found.total() for affixes, times in found.items())
