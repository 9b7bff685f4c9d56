"""Cleans the lines of a text file once, before they are parsed. Each line keeps its number."""

import re

from treegen.data.formats.captures import Capture
from treegen.data.formats.context import ReadContext
from treegen.data.formats.records import count_lines
from treegen.data.formats.stripping import without_prefixes
from treegen.errors import InputError

_ESCAPE = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")  # it sets a terminal's colour or moves its cursor


def cleaned(capture: Capture, context: ReadContext) -> Capture:
    """The capture without a terminal's colours, NUL bytes, prefixes or an unclosed last quote."""
    capture = _without_nul(capture._replace(text=_without_colours(capture.text)), context)
    return without_prefixes(_without_open_quote(capture, context), context)


def _without_colours(text: bytes) -> bytes:
    """A terminal's log always resets its colours. In any other file an escape is a cell's text."""
    if b"\x1b" not in text or not re.search(rb"\x1b\[0?m", text):
        return text
    for escape in set(_ESCAPE.findall(text[-200:])):  # this is much quicker than the search below
        text = text.replace(escape, b"")
    return _ESCAPE.sub(b"", text) if b"\x1b" in text else text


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


def _without_open_quote(capture: Capture, context: ReadContext) -> Capture:
    """Drops a last line that is cut off inside quotes, which would swallow the next capture."""
    text = capture.text
    end = text.rfind(b"\n") + 1
    end = max(end, text.rfind(b"\r", end) + 1)
    if not (end and text.count(b'"', end) % 2 and text.count(b'"') % 2):
        return capture
    context.log.torn_lines.append(f"{capture.origin}, line {count_lines(text)}")
    return capture._replace(text=text[:end])
