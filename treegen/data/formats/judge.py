"""Tells what the first records of a text table are: titles, names, or a torn or whole row."""

import re
from collections.abc import Iterator

from treegen.data.formats.reading import Reading
from treegen.data.formats.records import Record
from treegen.data.formats.separator import SEPARATORS
from treegen.data.notation import BARE, dress_of, dresses
from treegen.model.schema import MISSING_NUMBERS, MISSING_TEXT

LABEL_NAMES = ("class", "label", "target")
_NUMBER = re.compile(BARE)
_NAME_AND_UNIT = re.compile(r"[^\s\[(]\S*(?:\s+(?:\[[^\]]*\]|\([^)]*\)))?")  # A_X [mg]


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
            fits |= not is_first and bool(dress_of(cells[0]))
        if not fits:
            return False
    return True


def respaced(record: Record, sep: str, width: int) -> list[str]:
    """The names in a header that parts them otherwise than its rows do; none if too few or many."""
    line = sep.join(record.cells)
    ways = [line.split(other) for other in SEPARATORS]
    if sep.isspace():
        ways += [re.split(r"\t+| {2,}", line.strip()), _NAME_AND_UNIT.findall(line)]
    cuts = ([name.strip() for name in way if name.strip()] for way in ways)
    return next((n for n in cuts if len(n) == width and not any(map(_NUMBER.fullmatch, n))), [])


class Judge:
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
        names = respaced(self._sample[at], sep, self._extent)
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
