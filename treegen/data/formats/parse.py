"""Splits rows into columns. Arrow takes those that are even; the others are judged one by one."""

import csv
import io
import math
import re

import numpy as np
import pyarrow as pa
import pyarrow.csv

from treegen.arrays import Ints
from treegen.data.cells import Cells
from treegen.data.formats.captures import Body
from treegen.data.formats.reading import Reading
from treegen.data.formats.records import Record, count_lines, records
from treegen.errors import InputError
from treegen.parallel import mapped
from treegen.text import counted, quoted

_BLOCK = 1 << 24  # Arrow parses blocks side by side, and a row must fit in one
_PASS = 400_000_000  # bytes; to save memory, a larger file is parsed some columns at a time
_MOST_UNEVEN = 100_000  # different lines; where there are more, all rows are evened out


def parse(body: Body, reading: Reading) -> tuple[list[Cells], Ints]:
    """The columns, and each row's line in the body."""
    passed = Reading(reading.options, every_row=reading.every_row)  # by the try that succeeds
    found = _as_it_is(body, passed)
    if found is None:
        return _evened(body, reading)
    reading.torn.extend(passed.torn)
    reading.bad.extend(passed.bad)
    return found


def _as_it_is(body: Body, reading: Reading) -> tuple[list[Cells], Ints] | None:
    """None where Arrow would read the text otherwise than people mean it."""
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
    numbers = [at for at, line in enumerate(body.lines, 1) if line in uneven] if uneven else []
    count = len(columns[0].index) + len(numbers)
    if has_quotes and count != count_lines(text, start):  # some row spans lines
        return None
    for number in numbers:
        for record in records(body.lines[number - 1], sep, body.place, number):
            if _is_row(record, body, reading):  # it needs evening out
                return None
    return columns, np.delete(np.arange(1, count + 1, dtype=np.int32), np.array(numbers, int) - 1)


def _evened(body: Body, reading: Reading) -> tuple[list[Cells], Ints]:
    layout = body.layout
    evened, numbers = io.StringIO(), []
    writer = csv.writer(evened, quoting=csv.QUOTE_ALL)
    for record in records(body.text[body.start :], layout.sep, body.place, 1, reading.every_row):
        if not record.filled or _is_row(record, body, reading):
            writer.writerow((record.cells + [""] * layout.widest)[: layout.widest])
            numbers.append(record.line)
    origin = body.parts[0].capture.origin
    if not numbers:
        raise InputError(f"{origin} has no rows of data.")
    try:
        buffer = pa.py_buffer(evened.getvalue().encode())
        return _columns(buffer, ",", layout.widest, True, set()), np.array(numbers)
    except pa.ArrowInvalid:
        raise InputError(f"{origin} has a row over the limit of {_BLOCK:,} bytes.") from None


def _is_row(record: Record, body: Body, reading: Reading) -> bool:
    """Rows may differ only in empty cells at their end. Comments and headers are no rows."""
    layout, cells = body.layout, record.cells
    header, extent = layout.header, layout.extent
    if len(cells) == layout.width and extent <= len(cells) <= layout.widest:
        return True
    if record.is_comment and not extent <= len(cells) <= layout.width:
        return False
    if header and header.cells[:extent] in (cells[:extent], layout.names_in(record)):
        return False
    lost_one = len(cells) == extent < layout.width and not cells[-1]
    if len(cells) >= extent and record.extent <= layout.widest and not lost_one:
        return True
    is_torn = len(cells) - lost_one < extent and body.is_torn(record)
    if is_torn or reading.options.skip_bad_rows:
        (reading.torn if is_torn else reading.bad).append(body.place(record.line))
        return False
    found = len(cells) - lost_one if len(cells) <= extent else record.extent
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
    """Lines of another width are left out, and put in `uneven`."""

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven.add(row.text.encode())
        return "skip" if len(uneven) < _MOST_UNEVEN else "error"

    names = [str(at) for at in range(width)]
    reading = pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK)
    parsing = pyarrow.csv.ParseOptions(
        delimiter=sep,
        newlines_in_values=has_quotes,
        ignore_empty_lines=False,
        invalid_row_handler=set_aside,
    )
    step = math.ceil(width / (1 + len(buffer) // _PASS))
    found = []
    for some in (names[start : start + step] for start in range(0, width, step)):
        types = dict.fromkeys(some, pa.string())
        wanted = pyarrow.csv.ConvertOptions(
            column_types=types, include_columns=some, check_utf8=False
        )
        texts = pyarrow.csv.read_csv(pa.BufferReader(buffer), reading, parsing, wanted).columns
        found += _indexed(texts)
    return found


def _indexed(texts: list[pa.ChunkedArray]) -> list[Cells]:
    def indexed(at: int) -> Cells:
        column, texts[at] = texts[at], None  # frees the text as soon as it is indexed
        return Cells.of(column)

    return mapped(indexed, range(len(texts)), len(texts) * len(texts[0]))
