"""Tells clocks and counters from readings, by how they move in each file and then by name."""

import re

import numpy as np

from treegen.arrays import Floats
from treegen.data.cells import matching, spread, taken
from treegen.data.columns.profile import Profile
from treegen.data.time.timestamps import MOMENT
from treegen.model.identifiers import words
from treegen.model.options import NO_CLOCK
from treegen.model.roles import Role

# Names, as `words` spells them. The Chinese and Russian ones are transliterated.
_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "usec", "micros", "microsecond", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 1e-9),
}
_UNIT = "|".join(_UNITS)
_STAMP_NAME = re.compile(r"(.*_)?(time_?stamps?|date_?time|unix_?time|epoch_(s|ms|time))(_.*)?")
_CLOCK_NAME = re.compile(
    rf"({_UNIT})_elapsed|(time|date|clock|uptime|epoch|unix|elapsed(_time)?|zeit|tiempo|shi_jian"
    rf"|vremya)(_({_UNIT}|utc))?|seconds|millis|micros|milliseconds|microseconds"
)
_TIME_HINT = re.compile(
    rf"(.*_)?(\w*timer?|date|ts|t|stamp|clock|epoch|ticks?|elapsed|at|logged|when|{_UNIT})"
    rf"(_({_UNIT}|utc))?"
)
_SHORT_NAME = re.compile(rf"(t|ts|stamp|ticks?)(_({_UNIT}))?")
_PER_TIME = re.compile(rf"(/|[\W_]per[\W_])\s*({_UNIT})\W*$", re.IGNORECASE)
_COUNTER_HINT = re.compile(
    r"((sample|packet|pkt|frame|msg|message|loop|scan|seq|sequence)s?_?)?"
    r"(cnt|ctr|count|counter)?(_?(no|nr|num|number|index|idx))?"
)
_SINCE_1970 = (9.5e8, 2.3e9)  # seconds: from 2000 to 2042, and between two radio bands
_TAIL = 2.5  # times the usual step; the outer tenths of a bell curve have about 4
_SLIPS = 0.02  # of the steps may go back; a column that does so more often is a sawtooth
_ENOUGH = 20  # steps, below which chance alone makes readings rise evenly


def clock_kind(profile: Profile) -> Role | None:
    """TIME, COUNTER or UNSURE; None for a reading."""
    name = words(profile.name)
    if profile.name == profile.table.stamp or profile.name in profile.table.dates:
        return Role.TIME
    if profile.is_numbers:
        role = _among_numbers(profile, name)
        is_dates = role == Role.TIME and _is_calendar(profile.read.present, name)
        return role if is_dates or profile.options.time != NO_CLOCK else None
    if _STAMP_NAME.fullmatch(name) and profile.is_mostly_distinct:
        return Role.TIME
    if not profile.cells.has_digit:
        return None
    some = taken(profile.cells.texts, profile.cells.index[spread(profile.table.rows, 200)])
    if matching(some, MOMENT).sum() <= 0.9 * (~matching(some, r"\??")).sum():
        return None
    is_ratio = profile.distinct <= 6 and matching(some, r"\d+:\d+").any()  # such as 16:10
    return None if is_ratio and not profile.is_mostly_distinct else Role.TIME


def _among_numbers(profile: Profile, name: str) -> Role | None:
    steps = profile.steps
    forward, back = int((steps > 0).sum()), int((steps < 0).sum())
    if back > forward:  # the newest row comes first
        steps, forward, back = -steps, back, forward
    is_named = bool(_CLOCK_NAME.fullmatch(name) or _STAMP_NAME.fullmatch(name))
    hint = _hint(profile.name, name)
    rises = forward >= 2 and forward >= 9 * back  # it may start again now and then
    if not (rises or is_named or hint):
        return None
    numbers = profile.read.present
    if _is_calendar(numbers, name) and (is_named or hint == Role.TIME or len(steps) >= _ENOUGH):
        return Role.TIME
    if is_named and (rises or (_STAMP_NAME.fullmatch(name) and profile.distinct > 2)):
        return Role.TIME
    moves_each_row = 2 * forward > len(steps)
    if is_named or hint:
        # A log's rows may be shuffled. But so may a sweep's, so a hint in the name is not enough.
        may_be_shuffled = is_named or hint == Role.COUNTER or _SHORT_NAME.fullmatch(name)
        if may_be_shuffled and not rises and profile.distinct >= 0.9 * profile.filled_rows:
            steps, moves_each_row = np.diff(np.sort(numbers)), True
        if moves_each_row and len(steps) >= 8 and _evenness(steps) > 0.6 + 2 / len(steps):
            return hint or Role.TIME
        may_be_clock = rises or (is_named and profile.is_mostly_distinct)
        return Role.UNSURE if may_be_clock and not _thins_out(np.diff(np.sort(numbers))) else None
    if back > min(len(profile.table.sources), _SLIPS * len(steps)):
        return None
    steps = steps[steps >= 0]  # a clock that slips back once in a file is still a clock
    if not moves_each_row or len(steps) < _ENOUGH:
        return None
    # Under a name that says nothing, a sweep or a sorted reading rises too. But a sweep does
    # not jitter, and the steps of a sorted reading are uneven, and longest at an end.
    if forward == len(steps) and _evenness(steps) > 0.7:
        jitters = np.ptp(steps) > 1 and 2 * (steps != steps[0]).sum() > len(steps)
        is_in_place = profile.is_first and not profile.table.has_header  # where loggers put one
        if _starts_alike(profile, steps) or (
            (jitters or is_in_place) and not profile.read.has_point
        ):
            return Role.COUNTER if steps.min() == 1 else Role.TIME
    elif _thins_out(steps):
        return None
    return None if is_coordinate(profile) else Role.UNSURE


def _hint(written: str, name: str) -> Role | None:
    """What a column's name suggests. A unit such as m/s is no unit of time."""
    if _TIME_HINT.fullmatch(name) and not _PER_TIME.search(written):
        return Role.TIME
    return Role.COUNTER if _COUNTER_HINT.fullmatch(name) else None


def is_coordinate(profile: Profile) -> bool:
    """A table of a function steps through x, which is no clock. R calls its row numbers X."""
    return bool(re.fullmatch(r"[xyz]\d?", profile.name))


def _thins_out(steps: Floats) -> bool:
    """Whether the steps grow towards an end, as in the tail of a distribution. Pauses do not."""
    if len(steps) < 2 * _ENOUGH:
        return False
    tenths = [np.sort(tenth)[:-1].mean() for tenth in np.array_split(steps, 10)]
    return bool(max(tenths[0], tenths[-1]) > max(_TAIL * np.median(tenths), *tenths[2:-2]))


def _evenness(steps: Floats) -> float:
    """The share of steps within half of the usual one. For sorted readings it is about a third."""
    usual = np.sort(steps)[len(steps) // 2]
    return float((abs(steps - usual) < usual / 2).mean()) if usual > 0 else 0.0


def _starts_alike(profile: Profile, steps: Floats) -> bool:
    """Whether there are several files, and the column starts anew in each."""
    starts = profile.table.starts
    firsts = profile.read.numbers[profile.cells.index[starts]]
    return len(starts) > 1 and bool(np.ptp(firsts) <= 2 * steps.max())


def _is_calendar(numbers: np.typing.NDArray[np.number], name: str) -> bool:
    """Whether these count from 1970, or are days as 20240131 or as a spreadsheet counts them."""
    low, high = float(numbers.min()), float(numbers.max())
    is_day = (low > 19e6 and high < 22e6) or (low > 2e4 and high < 8e4)
    return _epoch_tick(low, high) is not None or (is_day and "date" in name.split("_"))


def _epoch_tick(low: float, high: float) -> float | None:
    ticks = (1.0, 1e-3, 1e-6, 1e-9)
    return next((t for t in ticks if _SINCE_1970[0] < low * t <= high * t < _SINCE_1970[1]), None)


def tick_of(profile: Profile) -> float | None:
    """The seconds in one unit of a clock of numbers, where its values or its name tell."""
    numbers = profile.read.present
    named = [*words(profile.name).split("_"), profile.read.notation.unit]
    by_name = next((_UNITS[word] for word in named if word in _UNITS), None)
    return _epoch_tick(float(numbers.min()), float(numbers.max())) or by_name
