"""Cleans up text files from loggers and serial monitors, and joins those of one layout.

Such a file is a capture. It often starts or ends in the middle of a line, and that line is torn.
"""

import csv
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

from treegen.data.formats.context import ReadContext
from treegen.data.formats.first_rows import starts_torn
from treegen.data.formats.header import Layout, NoRows, find_layout
from treegen.data.formats.records import Record, count_lines, lines
from treegen.data.notation import affixes_of
from treegen.errors import InputError

_TIME = rb"(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d(?:[.:]\d+)?"
# The timestamps that the Arduino IDE, PlatformIO, Tera Term, minicom and ESP-IDF put before a line.
_STAMP = re.compile(
    rb"^(?:(%s) -?> ?|\[(%s)\] |[IDV] \((\d+)\) \w+: |[\d:. ]*-> )" % (_TIME, _TIME), re.MULTILINE
)
# A table this small may have been typed, so an odd last row is a mistake and not a torn line.
FEW_ROWS = 10
_HEAD = 4096  # bytes at the start of a file that are searched for a header or timestamps


class Capture(NamedTuple):
    origin: str
    text: bytes
    path: Path | None = None


class Part(NamedTuple):
    """A capture, and where its rows begin."""

    capture: Capture
    start: int  # the offset of the first row in the text
    line: int  # the line of the first row
    stamps: list[bytes]  # one for each line, or none if the capture has no timestamps

    @property
    def lacks_last_newline(self) -> bool:
        return not self.capture.text.endswith((b"\n", b"\r"))


class Body:
    """The rows of several captures with one layout, joined end to end. Its lines count from 1."""

    def __init__(self, layout: Layout, parts: list[Part]) -> None:
        self.layout, self.parts = layout, parts
        self.text, self.start = parts[0].capture.text, parts[0].start
        self.first_lines = [1]
        if len(parts) > 1:
            texts = [part.capture.text[part.start :] for part in parts]
            texts = [text + b"\n" if text and not text.endswith(b"\n") else text for text in texts]
            self.text, self.start = b"".join(texts), 0
            self.first_lines = list(accumulate(map(count_lines, texts[:-1]), initial=1))

    def is_torn(self, record: Record) -> bool:
        """Whether a short record is the line in which its capture started or ended."""
        at = bisect_right(self.first_lines, record.line) - 1
        first, end = [*self.first_lines, len(self.lines) + 1][at : at + 2]
        is_long = end - first > FEW_ROWS
        if record.line == first:
            return is_long and starts_torn(record.cells, self.layout.sample[1:], self.layout.width)
        below = (self.lines[line - 1] for line in range(record.next_line, end))
        return not any(map(bytes.strip, below)) and (is_long or self.parts[at].lacks_last_newline)

    def place(self, line: int) -> str:
        at = bisect_right(self.first_lines, line) - 1
        part = self.parts[at]
        return f"{part.capture.origin}, line {line - self.first_lines[at] + part.line}"

    @cached_property
    def lines(self) -> list[bytes]:
        return self.text[self.start :].splitlines()


def bodies(captures: Iterable[Capture], context: ReadContext) -> Iterator[Body]:
    """A body for each run of captures that share a layout.

    Finding a layout costs far more than parsing a small file, so it is done once for each run.
    """
    layout: Layout | None = None
    parts: list[Part] = []
    header = b""
    for each in captures:
        capture, stamps = _without_stamps(_without_nul(_without_colours(each), context))
        start = _start_if_like(capture, layout, header, context) if layout else None
        if start is None:
            if layout:
                yield Body(layout, parts)
            try:
                layout, parts = find_layout(capture.text, capture.origin, context), []
            except NoRows:
                context.log.empty_files.append(capture.origin)
                layout = None
                continue
            above = [line.encode() for line in islice(lines(capture.text), layout.first_line - 1)]
            start = sum(map(len, above))
            header = b"".join(above[layout.header.line - 1 :]) if layout.header else b""
        assert layout
        line = count_lines(capture.text[:start]) + 1
        parts.append(Part(_without_open_quote(capture, start, context), start, line, stamps))
    if layout:
        yield Body(layout, parts)


def _start_if_like(
    capture: Capture, layout: Layout, header: bytes, context: ReadContext
) -> int | None:
    """Where the capture's rows begin if it fits the layout of the one before, or else None.

    It fits if it has the same header, or if neither has a header and their numbers look alike.
    """
    head = capture.text[:_HEAD]
    end = capture.text.rfind(b"\n")
    if capture.text.count(b'"', 0, end) % 2:  # an open quote would swallow the next capture
        return None
    if layout.header:
        at = (b"\n" + head).find(b"\n" + header)
        is_there = at >= 0 and head.count(b"\n", 0, at) == layout.header.line - 1
        return at + len(header) if is_there and end > at + len(header) else None
    rows = head.splitlines(keepends=True)[:3]
    if len(rows) < 3:
        return None
    first, second = (_cells(row, layout.sep) for row in rows[:2])
    is_torn = starts_torn(first, layout.sample, layout.width)
    affixes = [list(map(affixes_of, cells)) for cells in (layout.sample[-1].cells, second, first)]
    if not any(affixes[0]) or affixes[0] != affixes[1] or not (is_torn or affixes[0] == affixes[2]):
        return None
    if not is_torn:
        return 0
    context.log.torn_lines.append(f"{capture.origin}, line 1")
    return len(rows[0])


def _cells(line: bytes, sep: str) -> list[str]:
    reader = csv.reader([line.decode(errors="replace")], delimiter=sep, skipinitialspace=True)
    return [cell.strip() for cell in next(reader, [])]


def _without_open_quote(capture: Capture, start: int, context: ReadContext) -> Capture:
    """Drops a last line that is cut off inside quotes, which would swallow the next capture."""
    text = capture.text
    end = text.rfind(b"\n") + 1
    end = max(end, text.rfind(b"\r", end) + 1)
    if end <= start or not (text.count(b'"', end) % 2 and text.count(b'"') % 2):
        return capture
    context.log.torn_lines.append(f"{capture.origin}, line {count_lines(text)}")
    return capture._replace(text=text[:end])


def _without_colours(capture: Capture) -> Capture:
    """Removes the escape codes for colours that a terminal's log contains."""
    if b"\x1b" not in capture.text or b"\x1b[0m" not in capture.text:
        return capture
    return capture._replace(text=re.sub(rb"\x1b\[[0-9;]*m", b"", capture.text))


def _without_nul(capture: Capture, context: ReadContext) -> Capture:
    """A logger leaves NUL bytes when it loses power."""
    if b"\0" not in capture.text:
        return capture
    rows = capture.text.splitlines(keepends=True)
    places = [f"{capture.origin}, line {at}" for at, row in enumerate(rows, 1) if b"\0" in row]
    if not context.options.skip_bad_rows:
        raise InputError(
            f"{places[0]}: a NUL byte. Remove it, or pass over such rows with --skip-bad-rows"
        )
    context.log.bad_rows.extend(places)
    return capture._replace(text=b"".join(b"\r\n" if b"\0" in row else row for row in rows))


def _without_stamps(capture: Capture) -> tuple[Capture, list[bytes]]:
    """The capture without a serial monitor's timestamps, and the timestamp of each line."""
    head = capture.text[:_HEAD]
    is_marked = any(mark in head for mark in (b"> ", b"] ", b") "))
    if not is_marked or 2 * len(_STAMP.findall(head)) <= head.count(b"\n"):
        return capture, []
    rows = capture.text.splitlines(keepends=True)
    found = list(map(_STAMP.match, rows))
    text = b"".join(row[at.end() :] if at else row for row, at in zip(rows, found, strict=True))
    return capture._replace(text=text), [
        at[at.lastindex] if at and at.lastindex else b"" for at in found
    ]
