"""Works out from its first records how a text table is laid out: banner, header, rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from treegen.data.formats.context import ReadContext
from treegen.data.formats.records import Record, lines, records
from treegen.data.formats.separator import SEPARATORS, find_separator, usual_width
from treegen.data.formats.shape import Kind, Shape
from treegen.data.notation import affixes_of
from treegen.data.table import LABEL_NAMES
from treegen.errors import InputError
from treegen.model.option_values import ColumnNames
from treegen.text import counted, quoted

# A header that starts with such a name already has a column for row numbers or names.
_FIRST_NAME = re.compile(
    r"(?i)(.*[ _])?(id|no|n|t|index|sample|seq|cnt|count(er)?|\w*time\w*|millis)"
)
_NAME_AND_UNIT = re.compile(r"[^\s\[(]\S*(?:\s+(?:\[[^\]]*\]|\([^)]*\)))?")  # A_X [mg]
_SAMPLE_CELLS = 10_000


class NoRows(InputError):
    """The file is empty, or has only a header."""


@dataclass(frozen=True)
class Layout:
    sep: str
    shape: Shape
    header: Record | None
    first_line: int  # of the data
    sample: list[Record]  # of the data
    banner: list[Record]  # the lines above the data, other than the header

    @cached_property
    def width(self) -> int:
        """The cells of a usual row, an empty one after a closing separator included."""
        return usual_width(self.sample)[0] or self.shape.width

    @property
    def extent(self) -> int:
        """The number of cells that each row must have."""
        return self.header.extent if self.header else self.shape.extent

    @property
    def widest(self) -> int:
        """The number of cells that a row may fill."""
        return len(self.header.cells) if self.header else self.extent


def find_layout(text: bytes, origin: str, context: ReadContext) -> Layout:
    options, sep = context.options, find_separator(text, context)
    sample = list(_sample(records(text, sep, lambda line: f"{origin}, line {line}")))
    if not sample:
        raise NoRows
    shape = Shape(sample, sep, options.missing)
    header = None if options.header is False else _header(sample, shape, sep, context)
    banner = [each for each in sample if header and each.line < header.line]
    data = sample[len(banner) + bool(header) :]
    first_line = header.next_line if header else sample[0].line
    if header and data[1:] and _is_units(data[0], shape):
        context.log.unit_rows.append(f"{origin}, line {data[0].line}")
        first_line = data.pop(0).next_line
    rows = (at for at, each in enumerate(data) if _starts_the_rows(each, shape, bool(header)))
    if (shape.numbers or not header) and (start := next(rows, 0)):
        banner, first_line, data = banner + data[:start], data[start].line, data[start:]
    if not header:
        return Layout(sep, shape, None, first_line, data, banner)
    rest = islice(lines(text), first_line - 1, None)
    if not data and not (context.keeps_empty_rows and any(line.strip(" \r\n") for line in rest)):
        raise NoRows
    names = [re.sub(r"^(#|//) +", "", header.cells[0]), *header.cells[1:]]
    if options.columns and _are_replaced(names, options.columns, f"{origin}, line {header.line}"):
        return Layout(sep, shape, None, first_line, data, banner)
    width = usual_width(data)[0]
    if len(names) < width and all(each.extent == width for each in data[:-1] or data):
        if len(names) < width - 1 or not _has_row_names(text, names, data):
            raise InputError(
                f"{origin}, line {data[0].line}: the rows have {width} cells, and the header has "
                f"{counted(len(names), 'name')}. Name each column, in the header or with --columns."
            )
        names.insert(0, "")
    return Layout(sep, shape, header._replace(cells=names), first_line, data, banner)


def _starts_the_rows(record: Record, shape: Shape, has_header: bool) -> bool:
    """With no header above it, a line of another width is the end of a torn one, and no row."""
    if record.is_comment:
        return False
    kind, is_usual = shape.kind_of(record), len(record.cells) == shape.width
    if kind == Kind.MESSAGE:  # a row with few cells filled may look like a title
        is_title = not has_header and record.filled < shape.fewest_filled
        return is_usual and not (is_title or shape.is_message(record))
    return has_header or is_usual or kind == Kind.ROW


def _header(sample: list[Record], shape: Shape, sep: str, context: ReadContext) -> Record | None:
    """Of the lines down to the first row, the one that names the columns."""
    rows = (at for at, each in enumerate(sample) if shape.kind_of(each) == Kind.ROW)
    *above, row = sample[: next(rows, 0) + 1]
    full = [each for each in (*above, row) if shape.extent <= len(each.cells) <= shape.width]
    if known := [each for each in full if _has_known_name(each, shape, context)]:
        return min(known, key=lambda each: each.is_comment)  # a later row may hold such a name too
    if not shape.numbers and _is_header(row, shape, context):
        return row
    names = [each for each in above if shape.kind_of(each) == Kind.NAMES]
    # Only just above the rows may a header be a comment, as NumPy writes it.
    names = [each for each in names if not each.is_comment or above[-1:] == names == [each]]
    if names[1:] and names[-2].next_line == names[-1].line:
        names.pop()  # it holds the units
    if not names and context.options.header:
        names = [each for each in full[:-1] if not each.is_comment and shape.is_message(each)]
    if not names and above and (other := _of_another_width(above[-1], shape, sep, context)):
        return other
    damaged = (each for each in above if shape.kind_of(each) != Kind.MESSAGE)
    rows_above = (each for each in damaged if _starts_the_rows(each, shape, has_header=False))
    first = names[-1] if names else next(rows_above, row)
    return first if context.options.header or _is_header(first, shape, context) else None


def _has_known_name(record: Record, shape: Shape, context: ReadContext) -> bool:
    options = context.options
    known = [
        *LABEL_NAMES,
        *context.known_names,
        *(options.columns.names if options.columns else ()),
    ]
    known += [options.label] if options.label and not options.label.isdecimal() else []
    expected = {name.lower() for name in known if name}
    return any(
        cell.lower() in expected and (context.expects_no_header or not shape.recurs(record, at))
        for at, cell in enumerate(record.cells)
    )


def _is_header(record: Record, shape: Shape, context: ReadContext) -> bool:
    """A header has words above numbers, or else most of its cells do not come again beneath it."""
    if context.expects_no_header and not context.options.columns:
        return _is_units(record, shape)  # one word among numbers is more likely a bad cell
    if shape.words_in(record) or context.options.columns:
        return bool(shape.words_in(record))
    likeness = shape.likeness(record)
    return 2 * sum(likeness) < max(len(likeness), 1)


def _of_another_width(
    record: Record, shape: Shape, sep: str, context: ReadContext
) -> Record | None:
    """A header with another separator than the rows, one name too few as in R, or too many."""
    if shape.is_message(record) or any(map(affixes_of, record.cells)):
        return None
    if names := split_names(record, sep, shape.extent):
        return record._replace(cells=names)
    is_near = len(record.cells) >= shape.width - 1 and record.filled > max(1, shape.extent / 2)
    return record if is_near and not (record.is_comment or context.expects_no_header) else None


def split_names(record: Record, sep: str, width: int) -> list[str]:
    """The record's cells under any separator that gives exactly `width` of them, or else none."""
    line = sep.join(record.cells)
    ways = [line.split(other) for other in SEPARATORS]
    if sep.isspace():
        ways += [re.split(r"\t+| {2,}", line.strip()), _NAME_AND_UNIT.findall(line)]
    cuts = ([name.strip() for name in way if name.strip()] for way in ways)
    return next((names for names in cuts if len(names) == width), [])


def _is_units(record: Record, shape: Shape) -> bool:
    return shape.kind_of(record) == Kind.NAMES and shape.words_in(record) >= 2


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
