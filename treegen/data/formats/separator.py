"""Finds the character that separates a text table's cells."""

import contextlib
import re
from collections import Counter
from itertools import islice

from treegen.data.formats.context import ReadContext
from treegen.data.formats.records import Record, records
from treegen.data.notation import BARE_HEX, affixes_of
from treegen.errors import InputError
from treegen.text import quoted

SEPARATORS = "\t;|,"  # a comma inside a cell is commoner than the others, so it loses ties
_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_TITLES = 8  # even a short table may have this many lines of any shape above it
_BANNER, _ROWS = 200, 100  # so many lines of a long file are passed over, and so many counted


def find_separator(text: bytes, context: ReadContext) -> str:
    if (given := context.options.sep) is not None:
        return as_character(given)
    head = text[:1_000_000].rsplit(b"\n", 1)[0]

    def sample(sep: str) -> list[Record]:
        found: list[Record] = []
        with contextlib.suppress(InputError):
            found += islice(records(head, sep, str), _BANNER + _ROWS)
        return found

    def regular_rows(sep: str) -> int:
        rows = sample(sep)[-_ROWS:] if sep.encode() in head else []
        width, times = usual_width(rows)
        is_usual = 2 * times >= sum(not row.is_comment for row in rows) - _TITLES
        return times if is_usual and width > 1 and max(row.extent for row in rows) > 1 else 0

    usual = context.model_options.sep
    scores = {sep: regular_rows(sep) for sep in (*SEPARATORS, as_character(usual or ","))}
    best = max(scores, key=scores.__getitem__)
    if scores[best] <= _TITLES and regular_rows(" ") > scores[best] and _has_readings(sample(" ")):
        return " "
    return best if scores[best] else ","


def as_character(given: str) -> str:
    sep = _NAMES.get(given, given)
    if len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0':
        raise InputError(
            f'--sep takes one character, "tab" or "space", not {quoted(given)}.', "--sep"
        )
    return sep


def _has_readings(rows: list[Record]) -> bool:
    """Whether the rows hold enough numbers to show that spaces separate cells, and not words."""
    last = rows[len(rows) // 2 :]
    counts = sorted(
        sum(bool(affixes_of(cell) or re.fullmatch(BARE_HEX, cell)) for cell in row.cells)
        for row in last[:-1] or last
    )
    numbers = counts[len(counts) // 10]  # a few lines may be messages
    return numbers >= (1 if rows[0].extent == last[0].extent else 2)


def usual_width(sample: list[Record]) -> tuple[int, int]:
    """The commonest number of cells, and how many records have it."""
    rows = [record for record in sample if not record.is_comment] or sample
    widths = Counter(len(record.cells) for record in rows)
    is_wide = any(record.cells[1:] for record in rows[-2:])  # the last may be torn
    if widths[1] < len(rows) - widths[1] + _TITLES and len(rows) > widths[1] and is_wide:
        del widths[1]  # the lines with one cell are titles
    return widths.most_common(1)[0] if widths else (1, 0)
