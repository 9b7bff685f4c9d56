"""Reads comma-separated text and its relatives."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen import limits
from treegen.arrays import Bools, Ints
from treegen.data.cells import Cells, as_ints, matching, one_of, taken
from treegen.data.formats.captures import FEW_ROWS, Body, Capture, bodies
from treegen.data.formats.context import ReadContext
from treegen.data.formats.header import Layout
from treegen.data.formats.parse import parse
from treegen.data.formats.records import DASHES, Record
from treegen.data.formats.shape import Kind
from treegen.data.notation import BARE_NUMBER, NO_AFFIXES, affixes_of, count_affixes
from treegen.data.numbers import decimal_mark
from treegen.data.table import STAMP, Source, Table, check_shape, column_names
from treegen.errors import InputError
from treegen.model.schema import MISSING_NUMBERS
from treegen.text import counted

_NO_WORD = f"(?i:{one_of(MISSING_NUMBERS)}|[0-9a-f]+)"  # a missing or a hexadecimal number
_MOST_MESSAGES = 10_000  # any further ones are refused as stray words


def read_delimited(captures: Iterable[Capture], context: ReadContext) -> Iterator[Table]:
    """A table for each run of captures of one layout."""
    return (_table(body, context) for body in bodies(captures, context))


def _table(body: Body, context: ReadContext) -> Table:
    layout, origin = body.layout, body.parts[0].capture.origin
    limits.require(layout.width, limits.COLUMNS, f"{origin} has {layout.width:,} columns")
    if len(body.text) > limits.CELLS:
        check_shape(body.text.count(b"\n"), layout.width, origin)
    columns, lines = parse(body, context)
    header = layout.header.cells if layout.header else []
    titles = (header + [""] * len(columns))[: len(columns)]
    starts = lines.searchsorted(body.first_lines)
    sizes = np.diff(starts, append=len(lines))
    shifts = [part.line - first for part, first in zip(body.parts, body.first_lines, strict=True)]
    is_dashes = _dashes(columns, body, context)
    breaks: list[list[int]] = [[] for _ in body.parts]
    for at, line in map(body.locate, sorted({*body.dashes, *lines[is_dashes].tolist()})):
        breaks[at].append(line)
    place = f"{origin}, line {layout.header.line}" if layout.header else origin
    table = Table(
        dict(zip(column_names(titles, place), columns, strict=True)),
        lines + np.repeat(np.array(shifts, np.int32), sizes),
        tuple(
            Source(part.capture.origin, rows, path=part.capture.path, breaks=own)
            for part, rows, own in zip(body.parts, sizes.tolist(), breaks, strict=True)
        ),
        has_header=layout.header is not None,
        decimal=context.options.decimal or decimal_mark(layout.sample, layout.sep),
    )
    unwanted = is_dashes | _blank_rows(columns, lines, body, context)
    if layout.header:
        unwanted |= _rows_of(columns, [one_of([title]) for title in titles])
    messages = [row for row in _messages(columns, layout) if not unwanted[row]]
    context.log.other_lines.extend(map(table.place, messages))
    unwanted[messages] = True
    torn = _torn_rows(columns, starts, sizes, body, context)
    context.log.torn_lines.extend(table.place(row) for row in torn if not unwanted[row])
    unwanted[torn] = True
    table = table.keep(~unwanted)
    check_shape(table.rows, len(columns), origin)
    table = _without_empty_columns(table, titles, len(header) or len(columns), context)
    return _with_prefix_fields(_named(table, context), body)


def _blank_rows(columns: list[Cells], lines: Ints, body: Body, context: ReadContext) -> Bools:
    """The rows to pass over as blank.

    `predict` must answer a row of only separators, and an empty line within a table of one column.
    """
    blank = _rows_of(columns, [""] * len(columns))
    if context.keeps_empty_rows and blank.any():
        blank[blank] = [not body.lines[at - 1].strip(b" ") for at in lines[blank].tolist()]
        is_log = any(part.capture.had_prefix for part in body.parts)
        if len(columns) == 1 and 2 * blank.sum() < len(blank) and not is_log:
            blank[: np.flatnonzero(~blank)[-1]] = False
    return blank


def _dashes(columns: list[Cells], body: Body, context: ReadContext) -> Bools:
    """Rows such as -,-,- in a table with numbers, unless a dash is said to be a missing value."""
    if not body.layout.shape.numbers or "-" in context.options.missing:
        return np.zeros(len(columns[0].index), bool)
    padded = [f"-{DASHES}", *[""] * (len(columns) - 1)]  # as a spreadsheet saves a single cell
    return _rows_of(columns, [DASHES] * len(columns)) | _rows_of(columns, padded)


def _messages(columns: list[Cells], layout: Layout) -> list[int]:
    """The rows that are sentences, and have the width of the numbers only by chance."""
    shape = layout.shape
    if not shape.is_mostly_numbers:
        return []
    numbers = (at for at in shape.numbers if at < len(columns))
    at = min(numbers, key=lambda at: len(columns[at].values))  # it is the quickest to search
    cells, key = columns[at], one_of([shape.numbers[at].prefix or "0"])
    is_word = matching(cells.values, r"\pL.*") & ~matching(cells.values, f"{_NO_WORD}|{key}.*")
    rows = np.flatnonzero(is_word[cells.index])[:_MOST_MESSAGES].tolist() if is_word.any() else []
    records = (Record(row, [each.text(row) for each in columns], row) for row in rows)
    return [
        record.line
        for record in records
        if (re.search(r"\S \S", layout.sep.join(record.cells)) or shape.is_message(record))
        and shape.kind_of(record) in (Kind.NAMES, Kind.MESSAGE)
    ]


def _rows_of(columns: list[Cells], patterns: list[str]) -> Bools:
    """The rows whose cells match these patterns."""
    found = np.ones(len(columns[0].index), bool)
    for cells, pattern in sorted(
        zip(columns, patterns, strict=True), key=lambda p: len(p[0].values)
    ):
        # Files that were joined end to end keep their byte-order marks.
        if not (values := matching(cells.values, f"\ufeff?{pattern}")).any():
            return np.zeros_like(found)
        found &= values[cells.index]
    return found


def _torn_rows(
    columns: list[Cells], starts: Ints, sizes: Ints, body: Body, context: ReadContext
) -> list[int]:
    """The first and last rows of captures that have all their cells, but one of them cut short."""
    lasts = starts + sizes - 1
    may_be_cut = np.array([part.lacks_last_newline for part in body.parts])
    if not context.keeps_empty_rows:  # a terminal may add the newline after half a word
        may_be_cut |= matching(taken(columns[-1].texts, columns[-1].index[lasts]), r"\pL\pL.*")
    torn = _fragments(columns[-1], lasts[may_be_cut & (sizes > 0)], context, at_end=True)
    if not body.layout.header:
        torn += _fragments(columns[0], starts[sizes > 0], context, at_end=False)
    return torn


def _fragments(cells: Cells, rows: Ints, context: ReadContext, at_end: bool) -> list[int]:
    """Which of these first or last rows are torn: their outer cell is a piece of a usual value."""
    if not len(rows) or len(cells.index) < FEW_ROWS:
        return []
    elsewhere = cells.counts - np.bincount(cells.index[rows], minlength=len(cells.counts))
    rows = rows[elsewhere[cells.index[rows]] == 0]
    usual, times = (found := count_affixes(cells.sample_texts(cells.counts > 0))).most_common(1)[0]
    texts = taken(cells.texts, cells.index[rows])
    if usual is not None and 10 * times >= 8 * found.total():
        is_piece = [affixes_of(text) != usual for text in texts.to_pylist()]
        if usual == NO_AFFIXES:
            is_piece = matching(texts, rf"[-+.]?|{BARE_NUMBER}[eE][-+]?").tolist()
    else:
        common = taken(cells.texts, np.flatnonzero(elsewhere > 2)[: limits.CLASSES]).to_pylist()
        holds = str.startswith if at_end else str.endswith
        is_piece = [any(holds(whole, text) for whole in common) for text in texts.to_pylist()]
    is_input = matching(texts, "") & context.keeps_empty_rows
    return list(rows[np.array(is_piece, bool) & ~is_input].tolist())


def _without_empty_columns(
    table: Table, titles: list[str], header_width: int, context: ReadContext
) -> Table:
    """Drops what a separator at the end of each row leaves behind."""
    for at, name in reversed(list(enumerate(table.columns))):
        if titles[at]:
            continue
        cells = table.columns[name]
        filled = as_ints(pc.binary_length(cells.values)) > 0
        if at >= header_width and filled.any():
            if not context.options.skip_bad_rows:
                raise table.cell_error(
                    name,
                    filled,
                    f"is cell {at + 1} where the header has {header_width}. Name the column, quote "
                    "a cell that holds the separator, or pass over such rows with --skip-bad-rows",
                )
            context.log.bad_rows.extend(
                map(table.place, np.flatnonzero(filled[cells.index]).tolist())
            )
            table = table.keep(~filled[cells.index])
        elif filled.any() or not (table.has_header or at + 1 == len(table.columns)):
            continue
        table = replace(table, columns={n: c for n, c in table.columns.items() if n != name})
    return table


def _named(table: Table, context: ReadContext) -> Table:
    """Names the columns of a table with no header, from --columns or from keys as in ax:12."""
    if table.has_header:
        return table
    if given := context.options.columns:
        names = column_names(given.names, "--columns")
        if len(names) != len(table.columns):
            raise InputError(
                f"--columns gives {counted(len(names), 'name')}, and {table.origin} has "
                f"{counted(len(table.columns), 'column')}.",
                "--columns",
            )
    else:
        middle_row = (affixes_of(cells.text(table.rows // 2)) for cells in table.columns.values())
        keys = [affixes.key if affixes else "" for affixes in middle_row]
        names = column_names([key if keys.count(key) == 1 else "" for key in keys], table.origin)
    return replace(table, columns=dict(zip(names, table.columns.values(), strict=True)))


def _with_prefix_fields(table: Table, body: Body) -> Table:
    """Adds the time and the tag in the lines' prefixes as columns, if all the files have them."""
    fields = [part.capture.fields for part in body.parts]
    columns = {}
    for name in fields[0]:
        if all(name in own for own in fields):
            parts = zip(fields, table.lines_by_source, strict=True)
            texts = pa.chunked_array([taken(own[name], at - 1) for own, at in parts])
            is_clock = name == STAMP
            columns[name] = Cells.of_runs(texts.combine_chunks()) if is_clock else Cells.of(texts)
    return replace(table, columns=columns | table.columns)
