"""Reads comma-separated text and its relatives."""

from __future__ import annotations

import csv
import io
import math
import re
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from treegen import limits
from treegen.arrays import Bools, Ints
from treegen.data.cells import Cells, as_ints, matching, one_of
from treegen.data.header import Expected, Layout, find_layout
from treegen.data.numbers import decimal_mark
from treegen.data.records import lines, records
from treegen.data.table import Source, Table, check_shape, column_names
from treegen.errors import InputError
from treegen.model.options import Options
from treegen.parallel import mapped
from treegen.text import counted, quoted

_BLOCK = 1 << 24  # Arrow parses blocks side by side, and a row must fit in one
_PASS = 400_000_000  # bytes; to save memory, a larger file is parsed some columns at a time


def read_delimited(text: bytes, origin: str, options: Options, expected: Expected) -> Table:
    layout = find_layout(text, origin, options, expected)
    limits.require(layout.width, limits.COLUMNS, f"{origin} has {layout.width:,} columns")
    if len(text) > limits.CELLS:
        check_shape(text.count(b"\n"), layout.width, origin)
    start = sum(len(line.encode()) for line in islice(lines(text), layout.first_line - 1))
    columns, row_lines = _cells(text, start, layout, origin)
    header = layout.header.cells if layout.header else []
    titles = (header + [""] * len(columns))[: len(columns)]
    names = column_names(
        titles, f"{origin}, line {layout.header.line}" if layout.header else origin
    )
    table = Table(
        dict(zip(names, columns, strict=True)),
        row_lines,
        (Source(origin, len(row_lines)),),
        has_header=layout.header is not None,
        decimal=options.decimal or decimal_mark(layout.sample, layout.sep),
    )
    filler = _rows_of(columns, [""] * len(columns))
    if layout.header:
        filler |= _rows_of(columns, titles)
    table = table.keep(~filler)
    check_shape(table.rows, len(columns), origin)
    return _without_empty_columns(table, titles, len(header) or len(columns))


def _cells(text: bytes, start: int, layout: Layout, origin: str) -> tuple[list[Cells], Ints]:
    """The columns and each row's line. Arrow takes even rows; others are evened out for it."""
    has_quotes = b'"' in text
    named = layout.header.extent if layout.header else 0
    if named <= layout.width and layout.sep != " ":
        try:
            columns = _parse(pa.py_buffer(text)[start:], layout.sep, layout.width, has_quotes)
        except pa.ArrowInvalid:
            pass
        else:
            spaced_quote = re.compile(rb"(?:^|[\n%s]) +\"" % re.escape(layout.sep.encode()))
            multiline = has_quotes and _spans_lines(text, start, columns)
            if not multiline and not (b' "' in text and spaced_quote.search(text)):
                rows = np.arange(len(columns[0].index), dtype=np.int32)
                return columns, rows + layout.first_line
    evened, width, row_lines = _evened(text[start:], layout, origin)
    try:
        return _parse(pa.py_buffer(evened), ",", width, has_quotes=True), row_lines
    except pa.ArrowInvalid:
        raise InputError(f"{origin} has a row over the limit of {_BLOCK:,} bytes.") from None


def _spans_lines(text: bytes, start: int, columns: list[Cells]) -> bool:
    """Whether some row spans lines, which is also how a quote that never closes shows."""
    line_count = text.count(b"\n", start) + (not text.endswith(b"\n"))
    return line_count != len(columns[0].index) or text.count(b'"', start) % 2 == 1


def _parse(buffer: pa.Buffer, sep: str, width: int, has_quotes: bool) -> list[Cells]:
    names = [str(at) for at in range(width)]
    reading = pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK)
    parsing = pyarrow.csv.ParseOptions(
        delimiter=sep, newlines_in_values=has_quotes, ignore_empty_lines=False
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


def _evened(body: bytes, layout: Layout, origin: str) -> tuple[bytes, int, Ints]:
    """The rows again at one width. Only empty cells at the end may differ."""
    header = layout.header
    width = (
        header.extent
        if header
        else max(r.extent for r in layout.sample if len(r.cells) == layout.width)
    )
    widest = max(len(header.cells) if header else 0, width)
    evened, row_lines = io.StringIO(), []
    writer = csv.writer(evened, quoting=csv.QUOTE_ALL)
    for record in records(body, layout.sep, origin, layout.first_line):
        cells = record.cells
        if len(cells) != layout.width or not width <= len(cells) <= widest:
            lost_one = len(cells) == width < layout.width and not cells[-1]
            if record.is_comment and not width <= len(cells) <= layout.width:
                continue
            if header and cells[: header.extent] == header.cells[: header.extent]:
                continue
            if len(cells) < width or record.extent > widest or lost_one:
                found = len(cells) - lost_one if len(cells) <= width else record.extent
                raise _ragged(origin, record.line, found, width, layout)
        writer.writerow((cells + [""] * widest)[:widest])
        row_lines.append(record.line)
    check_shape(len(row_lines), widest, origin)
    return evened.getvalue().encode(), widest, np.array(row_lines)


def _ragged(origin: str, line: int, found: int, width: int, layout: Layout) -> InputError:
    others = "the header has" if layout.header else "the other rows have"
    start = f"{origin}, line {line}: this row has {counted(found, 'cell')} where {others} {width}."
    if found > width:
        return InputError(
            f"{start} Remove the extra, or quote a cell that holds {quoted(layout.sep)}."
        )
    name = quoted(layout.header.cells[found]) if layout.header else found + 1
    return InputError(f"{start} It ends before column {name}; write ? for a missing value.")


def _rows_of(columns: list[Cells], texts: list[str]) -> Bools:
    """The rows that hold exactly these texts."""
    found = np.ones(len(columns[0].index), bool)
    for cells, text in sorted(zip(columns, texts, strict=True), key=lambda p: len(p[0].values)):
        pattern = "\ufeff?" + one_of([text])  # files joined end to end keep their byte-order marks
        if not (values := matching(cells.values, pattern)).any():
            return np.zeros_like(found)
        found &= values[cells.index]
    return found


def _without_empty_columns(table: Table, titles: list[str], header_width: int) -> Table:
    """Drops what a separator at the end of each row leaves behind."""
    columns = dict(table.columns)
    for at, (name, cells) in reversed(list(enumerate(table.columns.items()))):
        if titles[at]:
            continue
        filled = as_ints(pc.binary_length(cells.values)) > 0
        if at >= header_width and filled.any():
            raise table.fault(
                name,
                filled,
                f"is cell {at + 1} where the header has {header_width}. Name the column, or "
                "quote a cell that holds the separator.",
            )
        if not filled.any() and (table.has_header or at + 1 == len(columns)):
            del columns[name]
    return replace(table, columns=columns)
