"""Text files as loggers and serial monitors leave them, joined so that many are parsed as one."""

import csv
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

from treegen.data.formats.header import Layout, NoRows, find_layout
from treegen.data.formats.judge import starts_torn
from treegen.data.formats.reading import Reading
from treegen.data.formats.records import Record, count_lines, lines
from treegen.data.notation import dress_of
from treegen.errors import InputError

_TIME = rb"(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d(?:[.:]\d+)?"
# As the Arduino IDE, PlatformIO, Tera Term, minicom and ESP-IDF write them.
_STAMP = re.compile(
    rb"^(?:(%s) -?> ?|\[(%s)\] |[IDV] \((\d+)\) \w+: |[\d:. ]*-> )" % (_TIME, _TIME), re.MULTILINE
)
TELLING = 10  # rows, in fewer of which one that is short or unlike the others may be a typing error
_HEAD = 4096  # bytes, within which a file that is like the one before it has its header


class Capture(NamedTuple):
    origin: str
    text: bytes
    path: Path | None = None


class Part(NamedTuple):
    """The rows of a capture."""

    capture: Capture
    start: int  # in its text
    line: int
    stamps: list[bytes]  # of each line of the capture, if a serial monitor stamped them

    @property
    def is_open(self) -> bool:
        """Whether its last line has no end."""
        return not self.capture.text.endswith((b"\n", b"\r"))


class Body:
    """The rows of captures of one layout, end to end. Its lines count from 1."""

    def __init__(self, layout: Layout, parts: list[Part]) -> None:
        self.layout, self.parts = layout, parts
        self.text, self.start = parts[0].capture.text, parts[0].start
        self.firsts = [1]
        if len(parts) > 1:
            texts = [part.capture.text[part.start :] for part in parts]
            texts = [text + b"\n" * (text[-1:] not in b"\n") for text in texts]
            self.text, self.start = b"".join(texts), 0
            self.firsts = list(accumulate(map(count_lines, texts[:-1]), initial=1))

    def is_torn(self, record: Record) -> bool:
        """Whether a short record is the line in which its capture started or ended."""
        at = bisect_right(self.firsts, record.line) - 1
        first, end = self.firsts[at], [*self.firsts[at + 1 : at + 2], len(self.lines) + 1][0]
        is_long = end - first > TELLING
        if record.line == first:
            return is_long and starts_torn(record.cells, self.layout.sample[1:], self.layout.width)
        below = (self.lines[line - 1] for line in range(record.next_line, end))
        return not any(map(bytes.strip, below)) and (is_long or self.parts[at].is_open)

    def place(self, line: int) -> str:
        at = bisect_right(self.firsts, line) - 1
        part = self.parts[at]
        return f"{part.capture.origin}, line {line - self.firsts[at] + part.line}"

    @cached_property
    def lines(self) -> list[bytes]:
        return self.text[self.start :].splitlines()


def bodies(captures: Iterable[Capture], reading: Reading) -> Iterator[Body]:
    """Working out a layout costs far more than a small file's rows, so it is done once for all."""
    layout: Layout | None = None
    parts: list[Part] = []
    header = b""
    for each in captures:
        capture, stamps = _without_stamps(_without_nul(_without_colours(each), reading))
        start = _start_if_like(capture, layout, header, reading) if layout else None
        if start is None:
            if layout:
                yield Body(layout, parts)
            try:
                layout, parts = find_layout(capture.text, capture.origin, reading), []
            except NoRows:
                reading.empty.append(capture.origin)
                layout = None
                continue
            above = [line.encode() for line in islice(lines(capture.text), layout.first_line - 1)]
            start = sum(map(len, above))
            header = b"".join(above[layout.header.line - 1 :]) if layout.header else b""
        assert layout
        line = count_lines(capture.text[:start]) + 1
        parts.append(Part(_without_open_quote(capture, start, reading), start, line, stamps))
    if layout:
        yield Body(layout, parts)


def _start_if_like(capture: Capture, layout: Layout, header: bytes, reading: Reading) -> int | None:
    """Where the rows begin, if the capture has the same header, or like numbers and none."""
    head = capture.text[:_HEAD]
    end = capture.text.rfind(b"\n")
    if capture.text.count(b'"', 0, end) % 2:  # it would run on into the next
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
    dresses = [list(map(dress_of, cells)) for cells in (layout.sample[-1].cells, second, first)]
    if not any(dresses[0]) or dresses[0] != dresses[1] or not (is_torn or dresses[0] == dresses[2]):
        return None
    reading.torn.extend([f"{capture.origin}, line 1"] * is_torn)
    return len(rows[0]) * is_torn


def _cells(line: bytes, sep: str) -> list[str]:
    reader = csv.reader([line.decode(errors="replace")], delimiter=sep, skipinitialspace=True)
    return [cell.strip() for cell in next(reader, [])]


def _without_open_quote(capture: Capture, start: int, reading: Reading) -> Capture:
    """A last line that is cut within quotes would run on into the next capture."""
    text = capture.text
    end = text.rfind(b"\n") + 1
    end = max(end, text.rfind(b"\r", end) + 1)
    if end <= start or not (text.count(b'"', end) % 2 and text.count(b'"') % 2):
        return capture
    reading.torn.append(f"{capture.origin}, line {count_lines(text)}")
    return capture._replace(text=text[:end])


def _without_colours(capture: Capture) -> Capture:
    """A terminal's log holds the codes that switched its colours on and off again."""
    if b"\x1b" not in capture.text or b"\x1b[0m" not in capture.text:
        return capture
    return capture._replace(text=re.sub(rb"\x1b\[[0-9;]*m", b"", capture.text))


def _without_nul(capture: Capture, reading: Reading) -> Capture:
    """A logger leaves NUL bytes when it loses power."""
    if b"\0" not in capture.text:
        return capture
    rows = capture.text.splitlines(keepends=True)
    places = [f"{capture.origin}, line {at}" for at, row in enumerate(rows, 1) if b"\0" in row]
    if not reading.options.skip_bad_rows:
        raise InputError(
            f"{places[0]}: a NUL byte. Remove it, or pass over such rows with --skip-bad-rows"
        )
    reading.bad.extend(places)
    return capture._replace(text=b"".join(b"\r\n" if b"\0" in row else row for row in rows))


def _without_stamps(capture: Capture) -> tuple[Capture, list[bytes]]:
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
