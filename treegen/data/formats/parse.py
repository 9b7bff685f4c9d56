"""Splits rows into columns: quickly with Arrow if they are regular, or else one by one."""

import csv
import io
import math
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.csv

from treegen.arrays import Ints
from treegen.data.cells import Cells
from treegen.data.formats.captures import Body
from treegen.data.formats.context import ReadContext, ReadLog
from treegen.data.formats.header import split_names
from treegen.data.formats.records import DASHES, Record, count_lines, records
from treegen.data.formats.shape import Kind
from treegen.errors import InputError
from treegen.parallel import mapped
from treegen.text import counted, quoted

_BLOCK = 1 << 24  # bytes; Arrow parses blocks in parallel, and a row must fit in one
_BYTES_PER_PASS = 400_000_000  # to save memory, a larger file is parsed a few columns at a time
_MOST_UNEVEN = 100_000  # with more distinct uneven lines, the file is parsed row by row


def parse(body: Body, context: ReadContext) -> tuple[list[Cells], Ints]:
    """The columns, and each row's line in the body."""
    log = ReadLog()  # kept apart, so that a failed first attempt logs no line twice
    found = _parse_with_arrow(body, replace(context, log=log))
    if found is None:
        return _parse_row_by_row(body, context)
    context.log.torn_lines.extend(log.torn_lines)
    context.log.bad_rows.extend(log.bad_rows)
    context.log.other_lines.extend(log.other_lines)
    return found


def _parse_with_arrow(body: Body, context: ReadContext) -> tuple[list[Cells], Ints] | None:
    """None if Arrow would misread the text, or if rows of another width must be kept."""
    text, start, sep, width = body.text, body.start, body.layout.sep, body.layout.width
    has_quotes = text.find(b'"', start) >= 0
    spaced_quote = re.compile(rb"(?:^|[\n%s]) +\"" % re.escape(sep.encode()))
    if (
        body.layout.extent > width
        or (sep == " " and any(gap in text for gap in (b"  ", b"\n ")))
        or (
            has_quotes
            and (text.count(b'"', start) % 2 or (b' "' in text and spaced_quote.search(text)))
        )
    ):
        return None
    uneven: set[bytes] = set()
    try:
        columns = _columns(pa.py_buffer(text)[start:], sep, width, has_quotes, uneven)
    except pa.ArrowInvalid:
        return None
    lines = [at for at, row in enumerate(body.lines, 1) if row in uneven] if uneven else []
    count = len(columns[0].index) + len(lines)
    if has_quotes and count != count_lines(text, start):  # some row spans lines
        return None
    for line in lines:
        for record in records(body.lines[line - 1], sep, body.place, line):
            if _is_row(record, body, context):  # it must be padded or cut to the usual width
                return None
    return columns, np.delete(np.arange(1, count + 1, dtype=np.int32), np.array(lines, int) - 1)


def _parse_row_by_row(body: Body, context: ReadContext) -> tuple[list[Cells], Ints]:
    """Rewrites the rows as regular CSV, all of one width, and gives that to Arrow."""
    layout = body.layout
    rewritten, lines = io.StringIO(), []
    writer = csv.writer(rewritten, quoting=csv.QUOTE_ALL)
    for record in records(
        body.text[body.start :], layout.sep, body.place, 1, context.keeps_empty_rows
    ):
        if not record.filled or _is_row(record, body, context):
            writer.writerow((record.cells + [""] * layout.widest)[: layout.widest])
            lines.append(record.line)
    origin = body.parts[0].capture.origin
    if not lines:
        raise InputError(f"{origin} has no rows of data.")
    try:
        buffer = pa.py_buffer(rewritten.getvalue().encode())
        return _columns(buffer, ",", layout.widest, True, set()), np.array(lines)
    except pa.ArrowInvalid:
        raise InputError(f"{origin} has a row over the limit of {_BLOCK:,} bytes.") from None


def _is_row(record: Record, body: Body, context: ReadContext) -> bool:
    """Whether the record is data. A malformed one is logged and passed over, or raises an error.

    Rows may differ only in empty cells at their end. Comments and repeated headers are not data.
    """
    layout, cells = body.layout, record.cells
    header, extent = layout.header, layout.extent
    if len(cells) == layout.width and extent <= len(cells) <= layout.widest:
        return True
    if record.is_comment and not extent <= len(cells) <= layout.width:
        return False
    if layout.shape.numbers and re.fullmatch(DASHES, "".join(cells)):
        body.dashes.add(record.line)
        return False
    if header and header.cells[:extent] in (
        cells[:extent],
        split_names(record, layout.sep, extent),
    ):
        return False
    # Where rows end in a separator, one that has lost a cell seems to end in an empty cell.
    lost_one = len(cells) == extent < layout.width and not cells[-1]
    if len(cells) >= extent and record.extent <= layout.widest and not lost_one:
        return True
    present = len(cells) - 1 if lost_one else len(cells)
    if present < extent and body.is_torn(record):
        context.log.torn_lines.append(body.place(record.line))
        return False
    if layout.shape.is_mostly_numbers and layout.shape.kind_of(record) == Kind.MESSAGE:
        context.log.other_lines.append(body.place(record.line))
        return False
    if context.options.skip_bad_rows:
        context.log.bad_rows.append(body.place(record.line))
        return False
    found = present if len(cells) <= extent else record.extent
    if found > extent:
        advice = f"Remove the extra, or quote a cell that holds {quoted(layout.sep)}"
    else:
        name = quoted(header.cells[found]) if header else found + 1
        advice = f"It ends before column {name}; write ? for a missing value"
    raise InputError(
        f"{body.place(record.line)}: this row has {counted(found, 'cell')} where "
        f"{'the header has' if header else 'the other rows have'} {extent}. {advice}. "
        "Or pass over such rows with --skip-bad-rows"
    )


def _columns(
    buffer: pa.Buffer, sep: str, width: int, has_quotes: bool, uneven: set[bytes]
) -> list[Cells]:
    """Parses with Arrow. Lines of another width are left out, and added to `uneven`."""

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven.add(row.text.encode())
        return "skip" if len(uneven) < _MOST_UNEVEN else "error"

    names = [str(at) for at in range(width)]
    read_options = pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK)
    parsing = pyarrow.csv.ParseOptions(
        delimiter=sep,
        newlines_in_values=has_quotes,
        ignore_empty_lines=False,
        invalid_row_handler=set_aside,
    )
    step = math.ceil(width / (1 + len(buffer) // _BYTES_PER_PASS))
    found = []
    for some in (names[start : start + step] for start in range(0, width, step)):
        types = dict.fromkeys(some, pa.string())
        wanted = pyarrow.csv.ConvertOptions(
            column_types=types, include_columns=some, check_utf8=False
        )
        texts = pyarrow.csv.read_csv(pa.BufferReader(buffer), read_options, parsing, wanted).columns
        found += _indexed(texts)
    return found


def _indexed(texts: list[pa.ChunkedArray]) -> list[Cells]:
    def indexed(at: int) -> Cells:
        column, texts[at] = texts[at], None  # frees the text as soon as it is indexed
        return Cells.of(column)

    return mapped(indexed, range(len(texts)), len(texts) * len(texts[0]))
