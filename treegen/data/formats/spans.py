"""Reads a span file: a start, an end and a class on each line, as Audacity exports its labels."""

import csv
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from treegen.data.formats.context import ReadContext
from treegen.data.formats.files import read_text
from treegen.data.formats.records import lines
from treegen.errors import InputError
from treegen.text import printable, quoted

_NUMBER = re.compile(r"[-+]?((\d+(\.\d*|,\d+)?|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
_SEPARATORS = "\t;| ,"  # the comma comes last, since it may be a decimal mark
# Audacity writes a label's range of frequencies on a further line, after a backslash.
_FREQUENCIES = r"\\"
_COMMENT = r"#(?![^\W\d][^\s,;]*[\t,;] *\d)"  # but not a spreadsheet's #REF! in place of a start
_PASSED_OVER = re.compile(rf"{_FREQUENCIES}|{_COMMENT}|[\s,;|\"]*$")
_DURATION = re.compile(r"(?<![a-z])(dur|duration|len|length)(?![a-z])", re.IGNORECASE)


class Span(NamedTuple):
    start: float  # in seconds
    end: float  # the same as the start, for a point
    line: int
    label: str


def read_spans(path: Path, context: ReadContext) -> list[Span]:
    """The file's spans in order of time."""
    # Audacity writes UTF-8 whatever the logger does, so --encoding is only for other text.
    encoding = context.options.encoding or context.model_options.encoding
    context = replace(
        context,
        options=replace(context.options, encoding=None),
        model_options=replace(context.model_options, encoding=encoding),
    )
    numbered = enumerate(map(str.strip, lines(read_text(path, context))), 1)
    filled = [(line, text) for line, text in numbered if not _PASSED_OVER.match(text)]
    origin = printable(path)
    spans: list[Span] = []
    for line, text in filled:
        place = f"{origin}, line {line}"
        # A header may have several lines. But words alone are prose, and not a log with no event.
        may_be_header = not spans and (len(filled) == 1 or line < filled[-1][0])
        if cells := _cells(text):
            spans.append(_span(cells, line, place))
        elif may_be_header and not re.search(r"\b\d", text):
            _check_header(text, place)
        else:
            raise InputError(
                f"{place}: {quoted(text)} is no span. Write a start and an end in seconds, and "
                'then a class, as in "1.5, 2.25, knock".'
            )
    return sorted(spans)


def _cells(text: str) -> list[str] | None:
    """The line, split by the first separator that gives two numbers at its start."""
    for sep in _SEPARATORS:
        line = " ".join(text.split()) if sep == " " else text
        if sep not in line:
            continue
        cells = [c.strip() for c in next(csv.reader([line], delimiter=sep, skipinitialspace=True))]
        if len(cells) > 1 and all(map(_NUMBER.fullmatch, cells[:2])):
            return [*cells[:2], " ".join(cells[2:])] if sep == " " else cells
    return None


def _check_header(text: str, place: str) -> None:
    if word := _DURATION.search(text):
        raise InputError(
            f"{place}: the header has {quoted(word[0])}, but a span is a start, an end and a "
            "class. Write each span's end in its place."
        )


def _span(cells: list[str], line: int, place: str) -> Span:
    start, end = (float(cell.replace(",", ".")) for cell in cells[:2])
    for cell, seconds in zip(cells, (start, end), strict=False):
        if not 0 <= seconds < math.inf:
            raise InputError(
                f"{place}: {quoted(cell)} is no time in a log. Give the seconds from its first "
                "sample."
            )
    if end < start:
        raise InputError(
            f"{place}: the span ends at {end:.12g} s, before it starts at {start:.12g} s. Give "
            "its start and then its end."
        )
    if any(cells[3:]):
        raise InputError(
            f"{place}: there is more than a start, an end and a class. Remove the rest, or quote "
            "a cell that holds the separator."
        )
    if not any(cells[2:]):
        raise InputError(f"{place}: the span has no class. Name it, or remove the line.")
    return Span(start, end, line, cells[2])
