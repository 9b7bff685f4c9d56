"""Joins the text files of one layout, so that they are parsed together.

A file from a logger or a serial monitor is a capture. It often starts or ends in the middle of a
line, and that line is torn.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from treegen.data.formats.context import ReadContext
from treegen.data.formats.header import Layout, NoRows, find_layout
from treegen.data.formats.records import Record, count_lines, lines
from treegen.data.notation import affixes_of

# A table this small may have been typed, so an odd last row is a mistake and not a torn line.
FEW_ROWS = 10
_HEAD = 4096  # bytes at the start of a file that are searched for a header


class Capture(NamedTuple):
    """A text file that is still to be parsed."""

    origin: str
    text: bytes
    path: Path | None = None
    fields: frozendict[str, pa.Array] = frozendict()  # the time and tag in each line's prefix
    had_prefix: bool = False


class Part(NamedTuple):
    """A capture, and where its rows begin."""

    capture: Capture
    start: int  # the offset of the first row in the text
    line: int  # the line of the first row

    @property
    def lacks_last_newline(self) -> bool:
        return not self.capture.text.endswith((b"\n", b"\r"))


class Body:
    """The rows of several captures with one layout, joined end to end. Its lines count from 1."""

    def __init__(self, layout: Layout, parts: list[Part]) -> None:
        self.layout, self.parts = layout, parts
        self.text, self.start = parts[0].capture.text, parts[0].start
        self.first_lines = [1]
        self.dashes: set[int] = set()  # the lines of dashes, which parsing finds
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
            return is_long
        below = (self.lines[line - 1] for line in range(record.next_line, end))
        return not any(map(bytes.strip, below)) and (is_long or self.parts[at].lacks_last_newline)

    def locate(self, line: int) -> tuple[int, int]:
        """The index of the part that holds this line, and the line's number in that file."""
        at = bisect_right(self.first_lines, line) - 1
        return at, line - self.first_lines[at] + self.parts[at].line

    def place(self, line: int) -> str:
        at, own = self.locate(line)
        return f"{self.parts[at].capture.origin}, line {own}"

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
    for capture in captures:
        start = _start_if_like(capture.text, layout, header) if layout else None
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
        if start:
            numbers = (each.line for each in layout.banner if not each.is_comment)
            context.log.banner_lines.extend(f"{capture.origin}, line {n}" for n in numbers)
        parts.append(Part(capture, start, count_lines(capture.text[:start]) + 1))
    if layout:
        yield Body(layout, parts)


def _start_if_like(text: bytes, layout: Layout, header: bytes) -> int | None:
    """Where a capture's rows begin if it fits the layout of the one before, or else None.

    It fits if it has the same header, or if neither has a header and their numbers look alike.
    """
    head, end = text[:_HEAD], text.rfind(b"\n")
    if b'"' in text and text.count(b'"') % 2:  # an open quote would swallow the next capture
        return None
    if layout.header:
        at = (b"\n" + head).find(b"\n" + header)
        is_there = at >= 0 and head.count(b"\n", 0, at) == layout.header.line - 1
        return at + len(header) if is_there and end > at + len(header) else None
    rows = [line.split(layout.sep) for line in head.decode(errors="replace").splitlines()[:3]]
    found = [[affixes_of(cell.strip()) for cell in row] for row in (layout.sample[-1].cells, *rows)]
    return 0 if len(rows) == 3 and any(found[0]) and found.count(found[0]) == 4 else None
