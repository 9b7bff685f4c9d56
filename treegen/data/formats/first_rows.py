"""Finds where a text table's rows begin, and which of the lines above them names the columns."""

import re

from treegen.data.formats.context import ReadContext
from treegen.data.formats.records import DASHES, Record
from treegen.data.formats.separator import SEPARATORS, usual_width
from treegen.data.notation import BARE_NUMBER, Affixes, affixes_of, count_affixes
from treegen.model.schema import MISSING_NUMBERS, MISSING_TEXT

LABEL_NAMES = ("class", "label", "target")
_NUMBER = re.compile(BARE_NUMBER)
_NAME_AND_UNIT = re.compile(r"[^\s\[(]\S*(?:\s+(?:\[[^\]]*\]|\([^)]*\)))?")  # A_X [mg]
_SETTING = re.compile(r"[:=] *[-+]?\d|: ")  # as in "clock div:2"
_SENTENCE = re.compile(r"^[-*=]{2}|(?:\.\.\.|!)$")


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

    def __init__(self, sample: list[Record], sep: str, context: ReadContext) -> None:
        options = context.options
        self._sample, self._sep, self._context = sample, sep, context
        self._missing_texts = {*MISSING_TEXT, *MISSING_NUMBERS, *map(str.lower, options.missing)}
        given = [*context.known_names, *(options.columns.names if options.columns else ())]
        self._expected_names = {*LABEL_NAMES, *(name.strip().lower() for name in given if name)}
        if options.label and not options.label.isdecimal():
            self._expected_names.add(options.label.lower())
        self.width = usual_width(sample)[0]
        usual = [record for record in sample if len(record.cells) == self.width]
        self._extent = max(record.extent for record in usual)
        # A banner or a header may have the usual width too, but not in the sample's second half.
        later = zip(*(record.cells for record in usual[len(usual) // 2 :][:50]), strict=True)
        self.numbers = {at: found for at, cells in enumerate(later) if (found := self._of(cells))}

    def header(self) -> tuple[Record | None, int]:
        """The header, if there is one, and the first record that is not part of the banner."""
        full = [at for at in range(len(self._sample)) if self._is_full(at)] or [0]
        first = next((at for at in full if self._has_the_numbers(at)), full[0])
        start = next((at for at in full if at >= first or not self._is_message(at, 1)), first)
        stated = self._context.options.header
        if stated is False:
            return None, start
        if self.numbers or not self._is_header(start):
            names = {at: cells for at in range(first) if (cells := self._names(at, start))}
            if names:
                at = max(names)
                is_units = at - 1 in names and not self._has_expected_name(at)
                at -= is_units and not self._sample[at - 1].is_comment
                if stated or at not in full or self._is_header(at):
                    return self._sample[at]._replace(cells=names[at]), at
        if start and self._is_miscounted_header(start - 1) and not self._is_header(start):
            return self._sample[start - 1], start - 1
        if self._is_header(full[0]) and self._has_expected_name(full[0]):
            start = full[0]
        return self._sample[start] if stated or self._is_header(start) else None, start

    def banner_after(self, header: int) -> int:
        """How many of the records below the header are messages that come before any row."""
        below = range(header + 1, len(self._sample) if self.numbers else 0)
        for count, at in enumerate(below):
            cells = self._sample[at].cells
            has_value = any(self._is_like(cell, at, n) for n, cell in enumerate(cells))
            is_row = self._is_full(at) and self._has_the_numbers(at)
            if is_row or (has_value and not self._is_message(at, 1)):
                return count
        return 0

    def is_units(self, at: int) -> bool:
        """Whether the record has only words, and two or more of them above columns of numbers."""
        cells = self._sample[at].cells
        if len(cells) != self.width or any(map(_NUMBER.fullmatch, cells)):
            return False
        return sum(self._is_word(cells[column], column) for column in self.numbers) >= 2

    def _names(self, at: int, start: int) -> list[str]:
        """The record's cells, if they are one name for each column."""
        record = self._sample[at]
        if record.is_comment and at + 1 != start:  # NumPy writes a header as "# x,y"
            return []
        if self._has_usual_width(record):
            are_words = not any(self._is_like(cell, at, n) for n, cell in enumerate(record.cells))
            if at + 1 == start and (self._context.options.header or self._has_expected_name(at)):
                return record.cells
            # Just above the rows, a header may have an odd name. Amid a banner it may not.
            is_message = self._is_message(at, self._extent / 2 if at + 1 == start else 1)
            return record.cells if are_words and not is_message else []
        is_candidate = at + 1 == start and not self._is_message(at, 1)
        return split_names(record, self._sep, self._extent) if is_candidate else []

    def _is_miscounted_header(self, at: int) -> bool:
        """It has one name too few, as R writes it, or more names than the rows have cells."""
        record = self._sample[at]
        is_near = len(record.cells) >= self.width - 1 and record.filled > max(1, self._extent / 2)
        is_other = record.is_comment or self._is_message(at, 1) or self._context.expects_no_header
        return is_near and not is_other and not any(map(affixes_of, record.cells))

    def _is_header(self, at: int) -> bool:
        """A header has words above numbers, and its cells do not come again beneath it."""
        context, cells = self._context, self._sample[at].cells
        if self._has_expected_name(at):
            return True
        if any(self._is_word(cells[n], n) for n in self.numbers if n < len(cells)):
            is_doubtful = context.expects_no_header and not context.options.columns
            return not is_doubtful or self.is_units(at)
        if context.expects_no_header or context.options.columns:
            return False
        votes = []
        for n, cell in enumerate(cells):
            column = self._below(at, n)
            # In a column of ids or times, a new value says nothing.
            is_ids = len(column) > 4 and len(set(column)) == len(column)
            if cell.lower() not in self._missing_texts and (
                (is_like := self._is_like(cell, at, n)) or not is_ids
            ):
                votes.append(is_like)
        return not any(votes) or 2 * sum(votes) < len(votes)

    def _has_expected_name(self, at: int) -> bool:
        return any(
            cell.lower() in self._expected_names
            and (self._context.expects_no_header or cell not in self._below(at, n))
            for n, cell in enumerate(self._sample[at].cells)
        )

    def _is_full(self, at: int) -> bool:
        return self._has_usual_width(self._sample[at]) and not self._sample[at].is_comment

    def _has_usual_width(self, record: Record) -> bool:
        """A spreadsheet pads a title to the table's width, but fills few of its cells."""
        is_title = 2 * record.filled <= self._extent and (self._extent > 2 or record.cells[0])
        is_usual = len(record.cells) == self.width or record.extent == self._extent
        return is_usual and (not is_title or bool(_NUMBER.fullmatch(record.cells[0])))

    def _has_the_numbers(self, at: int) -> bool:
        cells = self._sample[at].cells
        return not any(self._is_word(cells[n], n) for n in self.numbers if n < len(cells))

    def _is_message(self, at: int, least_cells: float) -> bool:
        """Whether the record is punctuated as a sentence, or has so many settings."""
        cells = self._sample[at].cells
        settings = sum(bool(_SETTING.search(cell)) for cell in cells)
        return settings >= least_cells or bool(_SENTENCE.search("".join(cells)))

    def _below(self, at: int, column: int) -> list[str]:
        own = self._sample[at].cells
        rows = (r.cells for r in self._sample[at + 1 :] if r.cells != own and not r.is_comment)
        return [row[column] for row in rows if column < len(row)]

    def _is_like(self, cell: str, at: int, column: int) -> bool:
        """Whether the cell could be one more value of the column below it."""
        if cell.lower() in self._missing_texts:
            return False
        if column in self.numbers:
            return not self._is_word(cell, column)
        below = self._below(at, column)
        is_hex = re.fullmatch(r"[0-9A-Fa-f]{4,}", cell) and [len(cell)] == list(map(len, below[:1]))
        return bool(_NUMBER.fullmatch(cell) or cell in below or is_hex)

    def _is_word(self, cell: str, column: int) -> bool:
        """For a cell in a column of numbers. A torn line may have lost the start of one."""
        if cell.lower() in self._missing_texts or re.fullmatch(rf"{DASHES}|\.|[\dA-F]*\d\w*", cell):
            return False
        found, usual = affixes_of(cell), self.numbers[column]
        return not found or found.unit not in (usual.unit, "") or not usual.key.endswith(found.key)

    def _of(self, cells: tuple[str, ...]) -> Affixes | None:
        """How a column writes its numbers, or None if it does not hold numbers."""
        present = [c for c in cells if c.lower() not in self._missing_texts and c.strip("-")]
        for affixes, times in count_affixes(present).most_common(1):
            return affixes if 10 * times > 9 * len(present) else None
        return None
