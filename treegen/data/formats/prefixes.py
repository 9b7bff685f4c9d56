"""Finds the prefix that a logger or a terminal puts before the readings of each line.

No tool is known by name. A prefix is what stands before the readings on the lines of the commonest
shape, and a regular expression for it is made from a sample of those lines.
"""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import pairwise
from statistics import mode
from typing import NamedTuple

from treegen.data.cells import one_of
from treegen.data.notation import BARE_HEX, BARE_NUMBER, affixes_of

_TIME = r"(?:\d{4}[-/]\d\d[-/]\d\d[ T-])?\d+:\d\d:\d\d(?:[.:]\d+)?(?:,\d{3}(?=[ \]]))?"
_ENCLOSED = rf"\[[^\]]*\]|\([^)]*\)|{_TIME}"
# A zone or a year that follows a time is no reading.
_NO_END_OF_DATE = r"(?![-+]\d\d:?(?:00|30|45)\b|20\d\d\b)"
# A prefix may end in any of these marks.
_MARK = re.compile(
    rf"{_TIME}(?: ?[AP]M)?[ \t]++{_NO_END_OF_DATE}|[\]>)|][ \t]*|(?<![\w:])[^\W\d][-\w]*:(?![ \t])"
    rf"|:[ \t]+|(?<=\D) - |\t|(?<=\w) ++{_NO_END_OF_DATE}"
)
# Readings with keys, as in "ax: 12, ay: 7", begin at the first key.
_KEYS = re.compile(r"[^\W\d]\w* ?[:=] *[-+]?[\d.]+[^\s,;|:]*[\s,;|]+[^\W\d][\w ]*[:=] *[-+]?\d")
_ENDS_IN_SPACED_NUMBERS = re.compile(r"\d(?: +[-+]?[\d.]+){2}\s*$")
_TOKEN = re.compile(rf"(?P<time>{_TIME})|(?P<word>[^\W\d]\w*)|(?P<number>\d+(?:\.\d+)?)|[^ ]")
_ANY = {"word": r"\w+", "number": r"\d+(?:\.\d+)?"}
_LONGEST = 200  # characters at the start of a line that are searched for a prefix
# A part of the prefix with more values than this counts or measures, and names no signal.
_MOST_TAGS = 8
# A prefix on a smaller share of the lines, or on fewer, belongs to messages and not to the data.
_LEAST_SHARE, _FEWEST_LINES = 0.1, 3


class Prefix(NamedTuple):
    pattern: str  # a regular expression; its group `time`, if it has one, is the clock
    tag: str  # the words that tell it from the file's other prefixes
    cells: int  # that follow it

    def names(self, sensor: str) -> bool:
        return {*one_of([sensor.lower()]).split()} <= {*self.pattern.lower().split(" *")}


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
    if prefix.rstrip().endswith((":", ">", "]", ")")):
        return True
    # A blank, a dash or a bar ends a prefix only if it does not separate the readings too.
    mark = "-" if prefix.endswith(" - ") else prefix.rstrip(" ")[-1]
    mark = mark if mark in "-|\t" else " "
    separator = (re.findall(r"[,;|\t]", rest.strip()) or [" "])[0]
    if len(cells) == 1 == len(rest.split()):
        return False
    if re.search(_TIME, prefix):
        return mark != separator or bool(re.fullmatch(rf"[A-Z][a-z]{{2}} +\d+ {_TIME} ", prefix))
    return mark == " " != separator and all(re.fullmatch(BARE_NUMBER, cell) for cell in cells)


@lru_cache  # many files have the same banner
def shape_of(line: str) -> tuple[bool, int, bool]:
    """Whether the line has a prefix, its number of cells, and whether any is a number."""
    prefix, rest = split_line(line)
    cells = re.split(r"[,;|\t]", rest.strip())
    return bool(prefix), len(cells), any(map(_starts_with_number, cells))


def _starts_with_number(cell: str) -> bool:
    """It may have a key or a unit, or be hexadecimal."""
    first = "".join(cell.split()[:1])
    return bool(affixes_of(cell.strip()) or affixes_of(first) or re.fullmatch(BARE_HEX, first))


def find_prefixes(sample: list[str]) -> list[Prefix]:
    """The prefixes of the lines of the commonest shape. Several sensors may each have their own."""
    shapes = list(map(shape_of, sample))
    # A long banner may outnumber the data, but it has ended by the sample's last third.
    late = shapes[len(shapes) * 2 // 3 :]
    if not late or not (usual := Counter(late).most_common(1)[0][0])[0]:
        return []
    if sum(shape[1] == usual[1] and not shape[0] for shape in late) > _LEAST_SHARE * len(late):
        return []  # a column of free text has such marks in only some of its cells
    # Another sensor's lines may have another number of readings.
    wanted = {usual, *(shape for shape in late if shape[0] and shape[2])}
    lines = [line for line, shape in zip(sample, shapes, strict=True) if shape in wanted]
    by_form: dict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    widths: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for line in lines:
        tokens = list(_TOKEN.finditer(split_line(line)[0]))
        form = tuple(token.lastgroup or token[0] for token in tokens)
        by_form[form].append([token[0] for token in tokens])
        widths[form].append(shape_of(line)[1])
    found: dict[tuple[str, ...], list[int]] = defaultdict(list)  # the cells of each line
    for form, own in by_form.items():
        for parts, width in zip(_patterns(form, own), widths[form], strict=True):
            found[parts].append(width)
    least = max(_LEAST_SHARE * len(lines), min(len(sample) / 2, _FEWEST_LINES))
    kept = sorted((parts for parts in found if len(found[parts]) >= least), key=len, reverse=True)
    if not kept or _is_part_of_cell(lines, len(kept)):
        return []
    common = set(kept[0]).intersection(*kept)
    return [
        Prefix(
            " *".join(["", *parts, ""]),
            _words([part for part in parts if part not in common]),
            mode(found[parts]),
        )
        for parts in kept
    ]


def _words(patterns: list[str]) -> str:
    """The words and numbers among the patterns of some tokens."""
    tokens = (pattern.replace(r"\_", "_") for pattern in patterns)
    return " ".join(token for token in tokens if re.fullmatch(r"\w+", token))


def _is_part_of_cell(lines: list[str], prefixes: int) -> bool:
    """Whether what seems a prefix is the key of a lone reading, or the start of a code."""
    prefix, rest = split_line(lines[-1])
    if re.fullmatch(r">?[^\W\d][\w ]*: *", prefix):  # as in temp:21
        return prefixes == 1 == shape_of(lines[-1])[1] and bool(affixes_of(rest.strip()))
    if not re.search(r"\w +$", prefix) or re.search(_TIME, prefix):
        return False
    # Only a blank ends it, as in "room 12". So what follows must vary, and not look like a code.
    firsts = {re.split(r"[,;|\t]", split_line(line)[1])[0] for line in lines}
    is_code = re.fullmatch(r"[-\w ]+", prefix) and all(map(str.isdecimal, firsts))
    return len(firsts) <= _MOST_TAGS or bool(is_code)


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
