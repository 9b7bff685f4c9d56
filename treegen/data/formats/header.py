"""Works out from its first records how a text table is laid out: banner, header, rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from treegen.data.formats.context import ReadContext
from treegen.data.formats.first_rows import FirstRows, split_names
from treegen.data.formats.records import Record, lines, records
from treegen.data.formats.separator import find_separator, usual_width
from treegen.errors import InputError
from treegen.model.option_values import ColumnNames
from treegen.text import counted, quoted

# A header that starts with such a name already has a column for row numbers or names.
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
    banner: list[int]  # the lines above the data that are neither the header nor comments
    numbers: int  # the columns that hold numbers

    @cached_property
    def extent(self) -> int:
        """The number of cells that each row must have."""
        if self.header:
            return self.header.extent
        return max((r.extent for r in self.sample if len(r.cells) == self.width), default=1)

    @property
    def widest(self) -> int:
        """The number of cells that a row may fill."""
        return len(self.header.cells) if self.header else self.extent

    def names_in(self, record: Record) -> list[str]:
        return split_names(record, self.sep, self.extent)


def find_layout(text: bytes, origin: str, context: ReadContext) -> Layout:
    options, sep = context.options, find_separator(text, context)
    sample = list(_sample(records(text, sep, lambda line: f"{origin}, line {line}")))
    if not sample:
        raise NoRows
    first_rows = FirstRows(sample, sep, context)
    header, start = first_rows.header()
    banner = [record.line for record in sample[:start] if not record.is_comment]
    numbers, data = len(first_rows.numbers), sample[start + 1 :]
    if header is None:
        data = sample[start:]
        return Layout(sep, None, data[0].line, first_rows.width, data, banner, numbers)
    first_line = header.next_line
    if data[1:] and first_rows.is_units(start + 1):
        context.log.unit_rows.append(f"{origin}, line {data[0].line}")
        first_line = data.pop(0).next_line
        start += 1
    if messages := first_rows.banner_after(start):
        banner += [record.line for record in data[:messages] if not record.is_comment]
        first_line, data = data[messages].line, data[messages:]
    rest = islice(lines(text), first_line - 1, None)
    if not data and not (context.keeps_empty_rows and any(line.strip(" \r\n") for line in rest)):
        raise NoRows
    names = [re.sub(r"^(#|//) +", "", header.cells[0]), *header.cells[1:]]
    width = usual_width(data)[0] if data else len(names)
    if options.columns and _are_replaced(names, options.columns, f"{origin}, line {header.line}"):
        return Layout(sep, None, first_line, width, data, banner, numbers)
    if len(names) < width and all(r.extent == width for r in data[:-1] or data):
        if len(names) < width - 1 or not _has_row_names(text, names, data):
            raise InputError(
                f"{origin}, line {data[0].line}: the rows have {width} cells, and the header has "
                f"{counted(len(names), 'name')}. Name each column, in the header or with --columns."
            )
        names.insert(0, "")
    return Layout(sep, header._replace(cells=names), first_line, width, data, banner, numbers)


def _sample(source: Iterator[Record]) -> Iterator[Record]:
    cells = count = 0
    try:
        for count, record in enumerate(source):
            yield record
            cells += len(record.cells)
            if count > 50 and cells > _SAMPLE_CELLS:
                return
    # An open quote may be in a torn last line. If it is not, parsing the rows reports it.
    except InputError:
        if not count:
            raise


def _are_replaced(names: list[str], columns: ColumnNames, place: str) -> bool:
    """Whether --columns replaces the header's names, which it does unless they are the same."""
    given = columns.names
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
    """Whether the first column numbers or names the rows. R leaves that out of the header."""
    firsts = [record.cells[0] for record in data]
    if len(set(firsts)) < max(len(firsts), 2):
        return False
    line = next(islice(lines(text), data[0].line - 1, None))
    if line.startswith('"') and line.count('"') < 2 * len(data[0].cells):
        return True
    is_counted = firsts == [str(at) for at in range(1, len(firsts) + 1)]
    is_named = len(firsts) >= 10 and all(first[:1].isalpha() for first in firsts)
    return (is_counted or is_named) and not _FIRST_NAME.fullmatch(names[0])
