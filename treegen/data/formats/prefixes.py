"""Finds the prefix that a logger or a terminal puts before the readings of each line.

No tool is known by name. A prefix is what stands before the readings on the lines of the commonest
shape, and a regular expression for it is made from a sample of those lines.
"""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from treegen.data.cells import one_of
from treegen.data.notation import affixes_of

_TIME = r"(?:\d{4}[-/]\d\d[-/]\d\d[ T-])?\d+:\d\d:\d\d(?:[.:]\d+)?(?:,\d{3}(?=[ \]]))?"
_ENCLOSED = rf"\[[^\]]*\]|\([^)]*\)|{_TIME}"
# A prefix ends in one of these marks. What may follow a time in a date, such as a zone, is none.
_MARK = re.compile(
    rf"{_TIME}(?: ?[AP]M)?[ \t]+(?![-+]\d\d:?(?:00|30|45)\b|20\d\d\b)"
    r"|[\]>)|][ \t]*|(?<![\w:])[^\W\d][-\w]*:(?![ \t])|:[ \t]+|(?<=\D) - |\t"
)
# Readings with keys, as in "ax: 12, ay: 7", begin at the first key.
_KEYS = re.compile(r"[^\W\d]\w* ?[:=] *[-+]?[\d.]+[^\s,;|:]*[\s,;|]+[^\W\d][\w ]*[:=] *[-+]?\d")
_ENDS_IN_SPACED_NUMBERS = re.compile(r"\d(?: +[-+]?[\d.]+){2}\s*$")
_TOKEN = re.compile(rf"(?P<time>{_TIME})|(?P<word>[^\W\d]\w*)|(?P<number>\d+(?:\.\d+)?)|[^ ]")
_ANY = {"word": r"\w+", "number": r"\d+(?:\.\d+)?"}
_BARE_HEX = r"(?i:(?:[\dA-F]{4}){1,2}|[\dA-F]{6})"
_LONGEST = 200  # characters at the start of a line that are searched for a prefix
# A part of the prefix with more values than this counts or measures, and names no signal.
_MOST_TAGS = 8
# A prefix on a smaller share of the lines, or on fewer, belongs to messages and not to the data.
_LEAST_SHARE, _FEWEST_LINES = 0.1, 3


class Prefix(NamedTuple):
    pattern: str  # a regular expression; its group `time`, if it has one, is the clock
    tag: str  # the words that tell it from the file's other prefixes


def split_line(line: str) -> tuple[str, str]:
    """A line's prefix, which may be empty, and the rest."""
    for mark in reversed(list(_MARK.finditer(line, 0, _reach(line)))):
        prefix, rest = line[: mark.end()], line[mark.end() :]
        if _is_prefix(prefix, rest):
            return prefix, rest
    return "", line


def _reach(line: str) -> int:
    """A prefix ends before the separator of the readings first occurs, and before their keys."""
    masked = re.sub(_ENCLOSED, lambda found: "_" * len(found[0]), line[:_LONGEST])
    ends = [len(masked), (masked + '"').index('"')]
    separators = re.findall(r"[,;|\t]", masked.rstrip())
    if separators and not _ENDS_IN_SPACED_NUMBERS.search(line[-_LONGEST:]):
        last = separators[-1]
        # In "12:00:00<tab>1,5" the comma may be a decimal mark, and the tab the separator.
        is_decimal = last == "," and separators[-2:-1] != [","]
        ends.append(masked.index(separators[0] if is_decimal else last))
    if keys := _KEYS.search(masked):
        ends.append(keys.start())
    return min(ends)


def _is_prefix(prefix: str, rest: str) -> bool:
    cells = re.split(r"\s*[,;|\t]\s*", rest.strip())
    if not cells[0] or not re.search(r"\w", prefix) or prefix.count("(") > prefix.count(")"):
        return False
    if prefix.endswith(("> ", "] ")) and re.search(r"\d", prefix):
        return True  # a terminal's prefix, which any kind of cell may follow
    if not _starts_with_number(cells[0]):
        return False
    if prefix.rstrip().endswith(":"):  # the key of a single reading is no prefix
        return len(cells) > 1 or affixes_of(cells[0]) is None or bool(re.search(r"\d", prefix))
    if prefix.rstrip().endswith((">", "]", ")")):
        return True
    # After a time, a blank or a bar ends the prefix unless it separates the readings too.
    mark = "-" if prefix.endswith(" - ") else prefix.rstrip(" ")[-1]
    mark = mark if mark in "-|\t" else " "
    separator = (re.findall(r"[,;|\t]", rest.strip()) or [" "])[0]
    is_several = len(cells) > 1 or len(rest.split()) > 1
    return is_several and mark != separator and bool(re.search(_TIME, prefix))


@lru_cache  # many files have the same banner
def shape_of(line: str) -> tuple[bool, int, bool]:
    """Whether the line has a prefix, its number of cells, and whether any is a number."""
    prefix, rest = split_line(line)
    cells = re.split(r"[,;|\t]", rest.strip())
    return bool(prefix), len(cells), any(map(_starts_with_number, cells))


def _starts_with_number(cell: str) -> bool:
    """It may have a key or a unit, or be hexadecimal."""
    first = "".join(cell.split()[:1])
    return bool(affixes_of(cell.strip()) or affixes_of(first) or re.fullmatch(_BARE_HEX, first))


def find_prefixes(sample: list[str]) -> list[Prefix]:
    """The prefixes of the lines of the commonest shape. Several sensors may each have their own."""
    shapes = list(map(shape_of, sample))
    # A long banner may outnumber the data, but it has ended by the sample's last third.
    late = shapes[len(shapes) * 2 // 3 :]
    if not late or not (usual := Counter(late).most_common(1)[0][0])[0]:
        return []
    if sum(shape[1] == usual[1] and not shape[0] for shape in late) > _LEAST_SHARE * len(late):
        return []  # a column of free text has such marks in only some of its cells
    by_form: dict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    for line in (line for line, shape in zip(sample, shapes, strict=True) if shape == usual):
        tokens = list(_TOKEN.finditer(split_line(line)[0]))
        by_form[tuple(t.lastgroup or t[0] for t in tokens)].append([t[0] for t in tokens])
    counts = Counter(each for form, lines in by_form.items() for each in _patterns(form, lines))
    least = max(_LEAST_SHARE * counts.total(), min(len(sample) / 2, _FEWEST_LINES))
    kept = [each for each, lines in counts.items() if lines >= least]
    common = {part for part in kept[0] if all(part in each for each in kept)} if kept else set()
    return [
        Prefix(" *".join(["", *parts, ""]), " ".join(p for p in parts if p not in common))
        for parts in kept
    ]


def _patterns(form: tuple[str, ...], lines: list[list[str]]) -> list[tuple[str, ...]]:
    """For each line, a regular expression for each token of its prefix.

    A token stands for itself, unless it is a time, counts up or has many values.
    """
    columns = list(zip(*lines, strict=True))
    distinct = [len(set(values)) for values in columns]
    clocks = [at for at, kind in enumerate(form) if kind == "time"]
    clocks += [at for at, kind in enumerate(form) if kind == "number" and _rises(columns[at])]
    varying = {
        at: _ANY.get(kind) or re.sub(r"\d+", r"\\d+", one_of([columns[at][0]]))
        for at, kind in enumerate(form)
        if at in clocks or distinct[at] > _MOST_TAGS
    }
    if clocks:
        best = max(clocks, key=lambda at: (form[at] == "time", distinct[at]))
        varying[best] = f"(?P<time>{varying[best]})"
    return [
        tuple(varying.get(at) or one_of([token]) for at, token in enumerate(tokens))
        for tokens in lines
    ]


def _rises(numbers: tuple[str, ...]) -> bool:
    """It may start again now and then, as after a reset."""
    steps = [after - before for before, after in pairwise(map(float, numbers))]
    return sum(step > 0 for step in steps) > 4 * sum(step < 0 for step in steps)
