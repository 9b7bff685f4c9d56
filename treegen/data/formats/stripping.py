"""Strips the prefixes off a capture's lines, and keeps the time and the tag that they hold."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.arrays import Bools, Ints
from treegen.data.cells import as_mask, as_texts, sample_indices, taken
from treegen.data.formats.captures import Capture
from treegen.data.formats.context import ReadContext
from treegen.data.formats.prefixes import Prefix, find_prefixes, shape_of, split_line
from treegen.data.formats.records import DASHES, lines_of
from treegen.data.table import STAMP, TAG
from treegen.errors import InputError, not_found
from treegen.model.flags import as_arguments
from treegen.parallel import mapped
from treegen.text import listed, quoted

_SAMPLE = 60  # lines, from all over the file, that show its prefix
_BLANK = "\r\n"  # in place of a line that is passed over, so that the others keep their numbers
_MOST_RUNS = 10  # where the prefix changes more often, signals take turns
# Lines with readings but without the prefix are passed over up to this share, or this number.
_MOST_SKIPPED, _LONG_BANNER = 0.2, 100
_BLOCK = 1 << 17  # lines that one thread matches at a time


def without_prefixes(capture: Capture, context: ReadContext) -> Capture:
    if not (prefixes := _prefixes_of(capture.text, context)):
        return capture
    lines = lines_of(capture.text)
    found = [_matches(lines, prefix) for prefix in prefixes]
    by_prefix = np.array([as_mask(each.is_valid()) for each in found])
    has_prefix = by_prefix.any(axis=0)
    if not has_prefix.any():
        return capture

    def group(name: str) -> pa.Array:
        own = [pc.struct_field(each, name) for each in found]
        return (pc.coalesce(*own) if own[1:] else own[0]).view(pa.large_string())

    rest, fields = group("rest"), {}
    context.log.prefixed_lines[capture.origin] = lines[has_prefix.argmax()].as_py()
    if rest.null_count:
        rest = _with_other_lines(rest, lines, capture.origin, context)
    if all(each.type.num_fields == 2 for each in found):
        fields[STAMP] = group("time")
    is_wanted = np.array([bool(context.sensor) and each.names(context.sensor) for each in prefixes])
    if is_wanted.any():
        fields[TAG] = taken(as_texts([context.sensor]), np.zeros(len(lines), np.int64))
        is_other = has_prefix & ~is_wanted[by_prefix.argmax(axis=0)]
        rest = _replaced(rest, is_other, [_BLANK] * int(is_other.sum()))
    elif len(prefixes) > 1:
        kinds = by_prefix.argmax(axis=0)
        _refuse_mixed(prefixes, kinds[has_prefix], capture.origin, context)
        fields[TAG] = taken(as_texts([prefix.tag for prefix in prefixes]), kinds)
    text = rest.buffers()[2][: pc.sum(pc.binary_length(rest)).as_py()].to_pybytes()
    return capture._replace(text=text, fields=frozendict(fields), had_prefix=True)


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


def _refuse_mixed(prefixes: list[Prefix], kinds: Ints, origin: str, context: ReadContext) -> None:
    """`kinds` has the index of each line's prefix. A few runs of lines are takes, not signals."""
    are_alike = len({each.cells for each in prefixes}) == 1
    options, saved = context.options, context.model_options
    is_named = TAG in (options.label, options.group, saved.group, *context.known_names)
    if are_alike and (is_named or np.count_nonzero(np.diff(kinds)) < _MOST_RUNS):
        return
    # The fastest sensor must come first, and of equally fast ones the one that starts.
    shares = (np.bincount(kinds) / len(kinds)).round(1).tolist()
    order = sorted(dict.fromkeys(kinds.tolist()), key=lambda at: -shares[at])
    tags = [prefixes[at].tag for at in order]
    sensors = as_arguments({"sensors": ",".join(filter(None, tags))})
    advice = f"To join them, or to read just one, use {sensors}"
    if are_alike:
        advice += f". If they are machines or people, build with {as_arguments({'group': TAG})}"
    if context.sensor:
        raise not_found(
            f"--sensors: no prefix in {origin} holds", context.sensor, tags, "--sensors"
        )
    raise InputError(
        f"{origin}: the lines of {listed(map(quoted, tags))} take turns, so their signals would be "
        f"mixed. {advice}"
    )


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
    texts, with_readings = [], []
    for at, line in zip(others.tolist(), taken(lines, others).to_pylist(), strict=True):
        if re.fullmatch(rf"{DASHES}[-,;|\s]*", line) or (at < first and not shape_of(line)[2]):
            texts.append(re.sub(r"^[^,;|\t]*\d.*[:>\]] (?=\S)", "", line))
            continue
        texts.append(_BLANK)
        if line.strip():
            log = context.log.banner_lines if at < first else context.log.other_lines
            log.append(f"{origin}, line {at + 1}")
            if shape_of(line)[2]:
                with_readings.append(at + 1)
    are_many = len(with_readings) > max(_MOST_SKIPPED * len(lines), _LONG_BANNER)
    if are_many and not context.options.skip_bad_rows:
        raise InputError(
            f"{origin}, line {with_readings[0]}: {len(with_readings):,} lines such as this hold "
            "readings, but lack the prefix of the others. Give them a file of their own, or pass "
            "over them with --skip-bad-rows"
        )
    return _replaced(rest, lacks, texts)


def _replaced(lines: pa.Array, marked: Bools, texts: list[str]) -> pa.Array:
    at = np.arange(len(lines))
    at[marked] = len(lines) + np.arange(len(texts))
    return taken(pa.concat_arrays([lines, as_texts(texts).cast(lines.type)]), at)
