"""--series-per-row: each row is a whole recording, whose cells take turns among the columns."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.arrays import Bools, Ints
from treegen.data.cells import Cells, as_ints, matching, one_of, taken
from treegen.data.formats.captures import Capture
from treegen.data.formats.context import ReadContext
from treegen.data.formats.records import DASHES, Record, lines_of, records
from treegen.data.formats.separator import SEPARATORS, as_character
from treegen.data.notation import affixes_of
from treegen.data.numbers import decimal_mark
from treegen.data.table import LABEL_NAMES, Source, Table, check_shape, column_names, unnamed
from treegen.errors import InputError, not_found
from treegen.model.flags import as_arguments
from treegen.model.schema import MISSING_NUMBERS, MISSING_TEXT
from treegen.text import counted, listed

_PADDING = f"(?i:{one_of([*MISSING_TEXT, *MISSING_NUMBERS])})"


class _Rows(NamedTuple):
    """Rows of any length, with their cells end to end."""

    cells: Cells
    sizes: Ints
    lines: Ints
    header: list[str]  # empty if there is none
    source: Source
    decimal: str | None = "."


def as_series(opened: Table | Capture, context: ReadContext) -> Table | Capture:
    """An existing model may also be given an ordinary log, which is returned as it is."""
    if context.series is None:
        return opened
    context = replace(context, options=context.series)
    return _of_text(opened, context) if isinstance(opened, Capture) else _of_table(opened, context)


def _names(context: ReadContext) -> list[str]:
    given = context.options.columns
    return column_names(given.names if given else ["value"], "--columns")


def _of_text(capture: Capture, context: ReadContext) -> Table | Capture:
    text, origin, log = capture.text, capture.origin, context.log
    last = text.rstrip()[-1_000:].rpartition(b"\n")[2] + text[len(text) // 2 :][:1_000]
    found = (sep for sep in (*SEPARATORS, " ") if re.search(rb"\d[\" ]*\%b" % sep.encode(), last))
    sep = as_character(context.options.sep) if context.options.sep else next(found, ",")
    above: list[Record] = []
    for first in records(text, sep, lambda line: f"{origin}, line {line}"):
        if _is_series(first, context):
            break
        above.append(first)
    else:
        if len(above) > 1:
            raise InputError(f"{origin} has no row of numbers for --series-per-row to read.")
        return capture
    header = above.pop().cells if above and 2 * above[-1].filled > first.filled else []
    names = _names(context)
    if context.known_classes and (first.filled <= len(names) or {*names} <= {*header}):
        return capture
    log.banner_lines.extend(f"{origin}, line {each.line}" for each in above if not each.is_comment)
    lines = pc.ascii_rtrim(lines_of(text)[first.line - 1 :], " \r\n")
    at = np.flatnonzero(~matching(lines, rf"[\s{one_of([sep])}]*|\s*(?:#.*|{DASHES}[-\s,;|]*)"))
    lines = pc.ascii_ltrim(taken(lines, at), " ")
    check_shape(text.count(sep.encode()) + len(at), 1, origin)
    rows = pc.ascii_split_whitespace(lines) if sep == " " else pc.split_pattern(lines, sep)
    cells = Cells.of(pa.chunked_array([pc.ascii_trim(rows.flatten(), ' "')]))
    sizes = as_ints(pc.list_value_length(rows)).astype(np.int64)
    source = Source(origin, len(at), path=capture.path)
    decimal = context.options.decimal or decimal_mark([first], sep)
    return _as_samples(_Rows(cells, sizes, at + first.line, header, source, decimal), context)


def _is_series(record: Record, context: ReadContext) -> bool:
    """Whether the record is mostly numbers, other than the 0, 1, 2 that pandas names columns by."""
    numbers = [cell for cell in record.cells if affixes_of(cell)]
    words = sum(not re.fullmatch(_PADDING, cell) for cell in record.cells) - len(numbers)
    if record.is_comment or len(numbers) <= words:
        return False
    if context.options.header is not None:
        return not context.options.header or record.line > 1
    counts_up = (list(map(str, range(start, start + len(numbers)))) for start in (0, 1))
    return record.line > 1 or len(numbers) < 3 or numbers not in counts_up


def _of_table(table: Table, context: ReadContext) -> Table:
    """For a source that is parsed into columns, such as a DataFrame, Parquet or ARFF."""
    header = list(table.columns)
    if context.known_classes and {*_names(context)} <= {*header}:
        return table
    by_column = Cells.joined(list(table.columns.values()))
    cells = replace(by_column, index=by_column.index.reshape(len(header), -1).T.ravel())
    sizes = np.full(table.rows, len(header))
    return _as_samples(_Rows(cells, sizes, table.lines, header, table.sources[0]), context)


def _as_samples(rows: _Rows, context: ReadContext) -> Table:
    cells, names = rows.cells, _names(context)
    starts = rows.sizes.cumsum() - rows.sizes
    label, apart = _columns_apart(rows, starts, context)
    is_sample = np.ones(len(cells.index), bool)
    for at in apart.values():
        if (is_short := rows.sizes <= at).any():
            raise InputError(f"{_place(rows, is_short.argmax())}: this row has no cell {at + 1}.")
        is_sample[starts + at] = False
    is_value = is_sample & ~matching(cells.texts, _PADDING)[cells.index]
    places = np.arange(len(is_sample))
    ends = np.maximum.reduceat(np.where(is_value, places + 1, 0), starts)
    is_sample &= places < ends.repeat(rows.sizes)
    counts = np.add.reduceat(is_sample, starts, dtype=np.int64)
    is_whole = _whole_rows(rows, counts, names, context)
    samples = np.flatnonzero(is_sample & is_whole.repeat(rows.sizes)).reshape(-1, len(names))
    check_shape(len(samples), len(names), rows.source.name)
    lengths = counts * is_whole // len(names)
    columns = {name: cells.take(samples[:, at]) for at, name in enumerate(names)}
    if rows.header and label != unnamed(1):
        apart.pop(unnamed(1), None)  # pandas numbers the rows in a first column with no name
    column_names([*names, *apart], "--columns")  # it refuses a name that both have
    columns |= {name: cells.take((starts + at).repeat(lengths)) for name, at in apart.items()}
    source = rows.source._replace(rows=len(samples), breaks=rows.lines.tolist())
    lines = rows.lines.repeat(lengths)
    return Table(columns, lines, (source,), decimal=rows.decimal, added_label=label)


def _columns_apart(
    rows: _Rows, starts: Ints, context: ReadContext
) -> tuple[str | None, dict[str, int]]:
    """The label's name, and the place of each column that holds no samples, the label's too."""
    options, width = context.options, int(rows.sizes.max())
    titles = [title or unnamed(at) for at, title in enumerate(rows.header, 1)]
    titles = titles or list(map(unnamed, range(1, width + 1)))
    if options.group and options.group.isdecimal() and options.group not in titles:
        by_name = as_arguments(
            {"group": [*titles, "NAME"][min(int(options.group) - 1, len(titles))]}
        )
        raise InputError(f"With --series-per-row, name the group's column: {by_name}", "--group")
    patterns = [*options.drop, options.group or "", unnamed(1) if rows.header else ""]
    apart = {t: at for at, t in enumerate(titles) if any(fnmatchcase(t, p) for p in patterns)}
    at = _label_place(titles, rows, context)
    if at is None:
        return None, apart
    may_lack_label = context.keeps_empty_rows and not rows.header  # as rows to predict may
    if may_lack_label and not _are_classes(
        rows.cells.take((starts + at)[rows.sizes > at]), context
    ):
        return None, apart
    name = "class" if titles[at] == unnamed(at + 1) != options.label else titles[at]
    name = context.known_names[0] if context.known_names and not rows.header else name
    return name, apart | {name: at}


def _label_place(titles: list[str], rows: _Rows, context: ReadContext) -> int | None:
    options, label = context.options, context.options.label
    if label and label.isdecimal() and 1 <= int(label[:9]) <= len(titles) and label not in titles:
        return int(label) - 1
    wanted = [label] if label else context.known_names[:1]
    for at, title in enumerate(titles):
        if title in wanted or (not label and title.lower() in LABEL_NAMES):
            return at
    if options.labels_by_path or context.known_classes:
        return None
    if label:
        raise not_found(f"--label: {rows.source.name} has no column", label, titles, "--label")
    raise InputError(
        f"{rows.source.name}: nothing tells the class of each row. If a cell does, name its "
        "column, as --label 1 does for the first. If each file holds one class, use "
        "--label-from-filename or --label-from-folder."
    )


def _are_classes(cells: Cells, context: ReadContext) -> bool:
    """Whether most of the cells are classes of the model. The UCR archive writes 1 as 1.0e+00."""

    def spelled(text: str) -> str:
        return f"{float(text):g}" if re.fullmatch(r"-?\d+(\.\d*)?(e[-+]\d+)?", text) else text

    classes = {spelled(name.lower()) for name in context.known_classes}
    is_class = [spelled(text.lower()) in classes for text in cells.texts.to_pylist()]
    return bool(2 * cells.counts[is_class].sum() > len(cells.index))


def _whole_rows(rows: _Rows, counts: Ints, names: list[str], context: ReadContext) -> Bools:
    """Which rows end with a whole sample. The others are torn, and are passed over or refused."""
    is_whole = counts % len(names) == 0
    torn = np.flatnonzero(~is_whole).tolist()
    if torn == [len(counts) - 1] and len(counts) > 2:
        context.log.torn_lines.append(_place(rows, torn[0]))
    elif torn and context.options.skip_bad_rows and is_whole.any():
        context.log.bad_rows.extend(_place(rows, row) for row in torn)
    elif torn:
        advice = "If a cell holds the class, name its column, as with --label 1"
        if is_whole.any():
            advice = "Correct it, or pass over such rows with --skip-bad-rows"
        raise InputError(
            f"{_place(rows, torn[0])}: this row has {counted(int(counts[torn[0]]), 'reading')}, "
            f"which do not divide among {listed(names)}. {advice}"
        )
    return np.asarray(is_whole)


def _place(rows: _Rows, row: int | np.integer) -> str:
    return f"{rows.source.name}, {rows.source.unit} {rows.lines[row]}"
