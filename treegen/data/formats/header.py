"""Works out from its first records how a text table is laid out: titles, header, rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from treegen.data.formats.judge import Judge, respaced, starts_torn
from treegen.data.formats.reading import Reading
from treegen.data.formats.records import Record, lines, records
from treegen.data.formats.separator import find_separator, usual_width
from treegen.errors import InputError
from treegen.text import counted, quoted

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
        return respaced(record, self.sep, self.extent)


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
    judge = Judge(sample, width, reading)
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
    if options.columns and _are_replaced(names, options.columns, f"{origin}, line {header.line}"):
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
    cells = count = 0
    try:
        for count, record in enumerate(source):
            yield record
            cells += len(record.cells)
            if count > 50 and cells > _SAMPLE_CELLS:
                return
    except InputError:  # an open quote, which may be in a torn last line; if not, it is met again
        if not count:
            raise


def _are_replaced(names: list[str], columns: str, place: str) -> bool:
    """--columns stands in for a header, unless that has the same names."""
    given = [name.strip() for name in columns.split(",")]
    if {*names} - {""} == {*given}:
        return False
    pairs = zip(names, given, strict=True) if len(names) == len(given) else ()
    if moved := next((name for name, other in pairs if name != other and name in given), None):
        raise InputError(
            f"{place}: the header has {quoted(moved)} in another place than --columns has. "
            "Make the two agree."
        )
    return True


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
