"""Cleans the lines of a text file once, before they are parsed. Each line keeps its number."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.data.cells import as_mask, as_texts, sample_indices, taken
from treegen.data.formats.context import ReadContext
from treegen.data.formats.prefixes import Prefix, find_prefixes, shape_of, split_line
from treegen.data.formats.records import DASHES, count_lines
from treegen.data.table import STAMP, TAG
from treegen.errors import InputError
from treegen.parallel import mapped

_ESCAPE = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")  # it sets a terminal's colour or moves its cursor
_SAMPLE = 60  # lines, from all over the file, that show its prefix
_BLOCK = 1 << 17  # lines that one thread matches at a time


class Capture(NamedTuple):
    """A text file that is still to be parsed."""

    origin: str
    text: bytes
    path: Path | None = None
    fields: frozendict[str, pa.Array] = frozendict()  # the time and tag in each line's prefix


def cleaned(capture: Capture, context: ReadContext) -> Capture:
    """The capture without a terminal's colours, NUL bytes, prefixes or an unclosed last quote."""
    capture = _without_nul(capture._replace(text=_without_colours(capture.text)), context)
    return _without_prefixes(_without_open_quote(capture, context), context)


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


def _prefixes_of(text: bytes, context: ReadContext) -> list[Prefix]:
    """A few lines show whether there is none, or the same as in the file before, which is quick."""
    late = len(text) * 9 // 10  # a banner has ended by there
    start = max(text.rfind(end, 0, late) for end in (b"\n", b"\r")) + 1
    few = text[start : start + 1000].decode(errors="replace").splitlines()[:4]
    if not (example := next(filter(None, (split_line(line)[0] for line in few)), "")):
        return []
    before = context.last_prefixes
    known = re.compile(before[0].pattern) if len(before) == 1 else None
    if not (known and known.fullmatch(example) and all(map(known.match, few))):
        lines = lines_of(text)
        some = np.unique([*sample_indices(len(lines), _SAMPLE), max(len(lines) - 2, 0)])
        before[:] = find_prefixes([line for line in taken(lines, some).to_pylist() if line.strip()])
    return before


def _without_prefixes(capture: Capture, context: ReadContext) -> Capture:
    if not (prefixes := _prefixes_of(capture.text, context)):
        return capture
    lines = lines_of(capture.text)
    found = [_matches(lines, prefix) for prefix in prefixes]

    def group(name: str) -> pa.Array:
        own = [pc.struct_field(each, name) for each in found]
        return (pc.coalesce(*own) if own[1:] else own[0]).view(pa.large_string())

    rest = group("rest")
    if rest.null_count == len(rest):
        return capture
    context.log.prefixed_lines.append(lines[as_mask(rest.is_valid()).argmax()].as_py())
    fields = {}
    if all(each.type.num_fields == 2 for each in found):
        fields[STAMP] = group("time")
    if len(prefixes) > 1:
        kinds = np.argmax([as_mask(each.is_valid()) for each in found], axis=0)
        fields[TAG] = taken(as_texts([prefix.tag for prefix in prefixes]), kinds)
    if rest.null_count:
        rest = _with_other_lines(rest, lines, capture.origin, context)
    size = pc.sum(pc.binary_length(rest)).as_py()
    return capture._replace(text=rest.buffers()[2][:size].to_pybytes(), fields=frozendict(fields))


def _matches(lines: pa.Array, prefix: Prefix) -> pa.Array:
    """Each line's `time`, if the prefix has one, and its `rest`. Null if it lacks the prefix."""
    # It takes half the time on bytes, and where the pattern can match a line in only one way.
    pattern, lines = f"^{prefix.pattern}(?P<rest>[^ ](?s:.*))", lines.view(pa.large_binary())
    blocks = [lines[start : start + _BLOCK] for start in range(0, len(lines), _BLOCK)]
    found = mapped(lambda block: pc.extract_regex(block, pattern), blocks, lines.nbytes)
    return pa.concat_arrays(found)


def _with_other_lines(
    rest: pa.Array, lines: pa.Array, origin: str, context: ReadContext
) -> pa.Array:
    """Blanks the lines that lack the prefix, except for dashes and what may name the columns."""
    lacks = as_mask(rest.is_null())
    with_prefix = np.flatnonzero(~lacks)
    first = next((at for at in with_prefix if shape_of(lines[at].as_py())[2]), with_prefix[0])
    others = np.flatnonzero(lacks)
    texts = []
    for at, line in zip(others.tolist(), taken(lines, others).to_pylist(), strict=True):
        if re.fullmatch(rf"{DASHES}[-,;|\s]*", line) or (at < first and not shape_of(line)[2]):
            texts.append(re.sub(r"^[^,;|\t]*\d.*[:>\]] (?=\S)", "", line))
            continue
        texts.append("\r\n")
        if line.strip():
            log = context.log.banner_lines if at < first else context.log.other_lines
            log.append(f"{origin}, line {at + 1}")
    return pc.replace_with_mask(rest, rest.is_null(), as_texts(texts).cast(rest.type))


def lines_of(text: bytes) -> pa.Array:
    """The lines with their endings, without copying them."""
    codes = np.frombuffer(text, np.uint8)
    is_end = codes == ord("\n")
    if b"\r" in text:
        is_end[:-1] |= (codes[:-1] == ord("\r")) & ~is_end[1:]
    is_end[-1:] = True
    offsets = np.append(0, np.flatnonzero(is_end) + 1)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)
