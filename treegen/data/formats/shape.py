"""The commonest shape of a text table's records, and what kind of line any other record is."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from itertools import islice

from treegen.data.formats.records import DASHES, Record
from treegen.data.formats.separator import usual_width
from treegen.data.notation import BARE_NUMBER, Affixes, affixes_of, count_affixes
from treegen.model.schema import MISSING_NUMBERS, MISSING_TEXT

_SETTING = re.compile(r"(?P<key>\w+) ?[:=] *(?P<number>[-+]?\d)?")  # as in "clock div:2"
_SENTENCE = re.compile(r"[-*=>]{2,} ?\w.*|.* .*(?:\.\.\.|!)|[^\s,;|]+: [^\s,;|]+ [^,;|\t]*")
_HEX = r"(?:\d|FF|ff)[\dA-Fa-f]{2,}"  # with another first letter it may be a name, as ADC0 is
# Beside plain numbers, a column of them may hold hexadecimal, or what a torn line left of one.
_ODD_NUMBER = re.compile(rf"{DASHES}|\.|{_HEX}")
_ANY_NUMBER = rf"{BARE_NUMBER}|{_HEX}"
_ROWS = 50  # so many show which columns hold numbers


class Kind(Enum):
    ROW = auto()  # it has the usual width, and no word where the usual rows have numbers
    DAMAGED = auto()  # it is no row, but some of its cells are like those of one
    NAMES = auto()  # it has the usual width, and only words
    MESSAGE = auto()  # anything else, such as a title or a comment


class Shape:
    def __init__(self, sample: list[Record], sep: str, missing: Sequence[str]) -> None:
        self._sep = sep
        self._missing = {*MISSING_TEXT, *MISSING_NUMBERS, *map(str.lower, missing)}
        self.width = usual_width(sample)[0]
        usual = [record for record in sample if len(record.cells) == self.width]
        self.extent = max(record.extent for record in usual)
        self.fewest_filled = min(record.filled for record in usual[len(usual) // 2 :])
        self._rows = {tuple(record.cells) for record in usual if not record.is_comment}
        self._texts = list(map(Counter[str], zip(*self._rows, strict=True)))
        self._last = usual[-2:][0].cells  # the very last may be torn
        plain = (each.cells for each in usual if not (each.is_comment or self.is_message(each)))
        rows = list(islice(plain, _ROWS))
        # The first may be a header, and the second its units.
        first = 2 if rows[2:] and self.width > 1 and not any(map(affixes_of, rows[1])) else 1
        found = enumerate(map(self._usual_affixes, zip(*rows[first:] or rows, strict=True)))
        self.numbers = {column: affixes for column, affixes in found if affixes}
        # Among rows of words, a message cannot be told from a row that lacks some cells.
        self.is_mostly_numbers = 2 * len(self.numbers) > self.extent

    def kind_of(self, record: Record) -> Kind:
        cells, is_like = record.cells, any(self.likeness(record)) and not record.is_comment
        # A spreadsheet pads a title to the table's width, but fills few of its cells.
        is_title = 2 * record.filled <= self.extent and (self.extent > 2 or bool(cells[0]))
        is_usual = len(cells) == self.width or record.extent == self.extent
        is_full = is_usual and (is_like or not is_title)
        if is_full and not record.is_comment and not self.words_in(record):
            return Kind.ROW
        if self.is_message(record):
            return Kind.MESSAGE
        # A row with another separator has no cell like the others, but it has as many numbers.
        numbers = len(re.findall(r"(?:^|[,;|\t ])-?[\d.]*\d(?=[,;|\t ]|$)", cells[0]))
        if is_like or (not is_usual and numbers >= len(self.numbers) > 1):
            return Kind.DAMAGED
        return Kind.NAMES if is_full else Kind.MESSAGE

    def is_message(self, record: Record) -> bool:
        """Whether it is punctuated as a sentence, or lists settings, in a way that no row does."""
        is_sentence, rows_are = (
            _SENTENCE.fullmatch(self._sep.join(cells).rstrip(self._sep))
            for cells in (record.cells, self._last)
        )
        keys, usual = _settings(record.cells), _settings(self._last)
        return bool((is_sentence and not rows_are) or (keys and keys.isdisjoint(usual)))

    def words_in(self, record: Record) -> int:
        """How many of the record's cells are words, where the usual rows have numbers."""
        cells = ((cell, self.numbers.get(column)) for column, cell in enumerate(record.cells))
        return sum(
            cell.lower() not in self._missing and not _is_number_like(cell, usual)
            for cell, usual in cells
            if usual
        )

    def likeness(self, record: Record) -> list[bool]:
        """For each cell that tells, whether it could be one more value of its column."""
        found = []
        for column, (cell, texts) in enumerate(zip(record.cells, self._texts, strict=False)):
            if cell.lower() in self._missing:
                continue
            if column in self.numbers:
                found.append(_is_number_like(cell, self.numbers[column]))
            elif self.recurs(record, column) or re.fullmatch(_ANY_NUMBER, cell):
                found.append(True)
            elif not 5 < len(texts) == len(self._rows):  # among ids, a new value says nothing
                found.append(False)
        return found

    def recurs(self, record: Record, column: int) -> bool:
        """Whether another row has the same cell in this column."""
        times = self._texts[column][record.cells[column]] if column < len(self._texts) else 0
        return times > 1 or (times == 1 and tuple(record.cells) not in self._rows)

    def _usual_affixes(self, cells: tuple[str, ...]) -> Affixes | None:
        """How a column writes its numbers, or None if it does not hold numbers."""
        present = [cell for cell in cells if cell.lower() not in self._missing and cell.strip("-")]
        for affixes, times in count_affixes(present).most_common(1):
            return affixes if 10 * times > 9 * len(present) else None
        return None


def _settings(cells: list[str]) -> set[str]:
    """The keys, less their digits, if each cell is a setting or a number and one sets a number."""
    found = [_SETTING.search(cell) for cell in cells if not re.fullmatch(BARE_NUMBER, cell)]
    settings = [each for each in found if each]
    if len(settings) < len(found) or not any(each["number"] for each in settings):
        return set()
    return {each["key"].strip("0123456789") for each in settings}


def _is_number_like(cell: str, usual: Affixes) -> bool:
    """A torn line may have lost the start of the number's key."""
    if (found := affixes_of(cell)) and found.unit in (usual.unit, ""):
        return usual.key.endswith(found.key)
    return bool(_ODD_NUMBER.fullmatch(cell))
