"""Reads comma-separated text and its relatives."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from treegen import limits
from treegen.arrays import Bools, Ints
from treegen.data.cells import Cells, as_ints, matching, one_of, taken
from treegen.data.formats.captures import TELLING, Body, Capture, bodies
from treegen.data.formats.parse import parse
from treegen.data.formats.reading import Reading
from treegen.data.notation import BARE, PLAIN, dress_of, dresses
from treegen.data.numbers import decimal_mark
from treegen.data.table import STAMP, Source, Table, check_shape, column_names
from treegen.errors import InputError
from treegen.text import counted


def read_delimited(captures: Iterable[Capture], reading: Reading) -> Iterator[Table]:
    """A table for each run of captures of one layout."""
    return (_table(body, reading) for body in bodies(captures, reading))


def _table(body: Body, reading: Reading) -> Table:
    layout, origin = body.layout, body.parts[0].capture.origin
    limits.require(layout.width, limits.COLUMNS, f"{origin} has {layout.width:,} columns")
    if len(body.text) > limits.CELLS:
        check_shape(body.text.count(b"\n"), layout.width, origin)
    columns, numbers = parse(body, reading)
    header = layout.header.cells if layout.header else []
    titles = (header + [""] * len(columns))[: len(columns)]
    starts = numbers.searchsorted(body.firsts)
    sizes = np.diff(starts, append=len(numbers))
    shifts = [part.line - first for part, first in zip(body.parts, body.firsts, strict=True)]
    place = f"{origin}, line {layout.header.line}" if layout.header else origin
    table = Table(
        dict(zip(column_names(titles, place), columns, strict=True)),
        numbers + np.repeat(np.array(shifts, np.int32), sizes),
        tuple(
            Source(part.capture.origin, rows, path=part.capture.path)
            for part, rows in zip(body.parts, sizes.tolist(), strict=True)
        ),
        has_header=layout.header is not None,
        decimal=reading.options.decimal or decimal_mark(layout.sample, layout.sep),
    )
    unwanted = _blank_rows(columns, numbers, body, reading)
    if layout.header:
        unwanted |= _rows_of(columns, titles)
    lasts, is_open = starts + sizes - 1, np.array([part.is_open for part in body.parts])
    # A line that ends, and whose last cell is empty or no word, was written so.
    is_word = matching(taken(columns[-1].texts, columns[-1].index[lasts]), r"\pL\pL.*")
    may_be_cut = (is_open | (is_word & (not reading.every_row))) & (sizes > 0)
    torn = _fragments(columns[-1], lasts[may_be_cut], reading, at_end=True)
    if not layout.header:
        torn += _fragments(columns[0], starts[sizes > 0], reading, at_end=False)
    reading.torn.extend(table.place(row) for row in torn if not unwanted[row])
    unwanted[torn] = True
    table = table.keep(~unwanted)
    check_shape(table.rows, len(columns), origin)
    table = _without_empty_columns(table, titles, len(header) or len(columns), reading)
    return _with_stamps(_named(table, reading), body)


def _blank_rows(columns: list[Cells], numbers: Ints, body: Body, reading: Reading) -> Bools:
    """To a model, a row of separators is an input, and so is a gap in a lone column."""
    blank = _rows_of(columns, [""] * len(columns))
    if reading.every_row and blank.any():
        blank[blank] = [not body.lines[at - 1].strip(b" ") for at in numbers[blank].tolist()]
        if len(columns) == 1 and 2 * blank.sum() < len(blank):
            blank[: np.flatnonzero(~blank)[-1]] = False
    return blank


def _rows_of(columns: list[Cells], texts: list[str]) -> Bools:
    """The rows that hold exactly these texts."""
    found = np.ones(len(columns[0].index), bool)
    for cells, text in sorted(zip(columns, texts, strict=True), key=lambda p: len(p[0].values)):
        pattern = "\ufeff?" + one_of([text])  # files joined end to end keep their byte-order marks
        if not (values := matching(cells.values, pattern)).any():
            return np.zeros_like(found)
        found &= values[cells.index]
    return found


def _fragments(cells: Cells, rows: Ints, reading: Reading, at_end: bool) -> list[int]:
    """Of these first or last rows, those whose cell is only a piece of what its column holds."""
    if not len(rows) or len(cells.index) < TELLING:
        return []
    elsewhere = cells.tally - np.bincount(cells.index[rows], minlength=len(cells.tally))
    rows = rows[elsewhere[cells.index[rows]] == 0]
    usual, times = (found := dresses(cells.some_texts(cells.tally > 0))).most_common(1)[0]
    texts = taken(cells.texts, cells.index[rows])
    if usual is not None and 10 * times >= 8 * found.total():
        is_piece = [dress_of(text) != usual for text in texts.to_pylist()]
        if usual == PLAIN:
            is_piece = matching(texts, rf"[-+.]?|{BARE}[eE][-+]?").tolist()
    else:
        common = taken(cells.texts, np.flatnonzero(elsewhere > 2)[: limits.CLASSES]).to_pylist()
        holds = str.startswith if at_end else str.endswith
        is_piece = [any(holds(whole, text) for whole in common) for text in texts.to_pylist()]
    is_input = matching(texts, "") & reading.every_row
    return list(rows[np.array(is_piece, bool) & ~is_input].tolist())


def _without_empty_columns(
    table: Table, titles: list[str], header_width: int, reading: Reading
) -> Table:
    """Drops what a separator at the end of each row leaves behind."""
    for at, name in reversed(list(enumerate(table.columns))):
        if titles[at]:
            continue
        cells = table.columns[name]
        filled = as_ints(pc.binary_length(cells.values)) > 0
        if at >= header_width and filled.any():
            if not reading.options.skip_bad_rows:
                raise table.fault(
                    name,
                    filled,
                    f"is cell {at + 1} where the header has {header_width}. Name the column, quote "
                    "a cell that holds the separator, or pass over such rows with --skip-bad-rows",
                )
            reading.bad.extend(map(table.place, np.flatnonzero(filled[cells.index]).tolist()))
            table = table.keep(~filled[cells.index])
        elif filled.any() or not (table.has_header or at + 1 == len(table.columns)):
            continue
        table = replace(table, columns={n: c for n, c in table.columns.items() if n != name})
    return table


def _named(table: Table, reading: Reading) -> Table:
    """With no header, the names are those of --columns, or a plotter's, as in ax:12."""
    if table.has_header:
        return table
    if given := reading.options.columns:
        names = column_names(given.split(","), "--columns")
        if len(names) != len(table.columns):
            raise InputError(
                f"--columns gives {counted(len(names), 'name')}, and {table.origin} has "
                f"{counted(len(table.columns), 'column')}."
            )
    else:
        firsts = (dress_of(cells.text(table.rows // 2)) for cells in table.columns.values())
        keys = [dress.key if dress else "" for dress in firsts]
        names = column_names([key * (keys.count(key) == 1) for key in keys], table.origin)
    return replace(table, columns=dict(zip(names, table.columns.values(), strict=True)))


def _with_stamps(table: Table, body: Body) -> Table:
    if not any(part.stamps for part in body.parts):
        return table
    places = zip(table.source_of_rows.tolist(), table.lines.tolist(), strict=True)
    stamps = (b"".join(body.parts[at].stamps[line - 1 : line]).decode() for at, line in places)
    return replace(table, columns={STAMP: Cells.of_texts(list(stamps)), **table.columns})
