"""Tells clocks and counters from readings, by how they move in each file and then by name."""

import re
from enum import Enum, auto

import numpy as np

from treegen.arrays import Floats
from treegen.data.cells import matching, sample_indices, taken
from treegen.data.columns.profile import Profile
from treegen.data.table import STAMP
from treegen.data.time.timestamps import TIMESTAMP
from treegen.model.identifiers import words
from treegen.model.options import NO_CLOCK

# These match names as `words` spells them, which transliterates Chinese and Russian.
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
# Seconds since 1970, from 2000 to 2042. The range excludes the radio bands at 915 MHz and 2.4 GHz.
SINCE_1970 = (9.5e8, 2.3e9)
_TAIL = 2.5  # a tail's steps exceed the median by this factor; a bell curve's by about 4
_MOST_BACKWARD = 0.02  # a column in which a larger share of the steps go back is a sawtooth
_FEWEST_STEPS = 20  # in fewer steps, a reading may rise evenly by chance


class ClockKind(Enum):
    TIME = auto()
    COUNTER = auto()
    POSSIBLE = auto()  # it rises, but it may as well be a sweep or a sorted reading


def clock_kind(profile: Profile) -> ClockKind | None:
    """None for a column that is no clock."""
    name = words(profile.name)
    if profile.name == profile.table.stamp or profile.name in profile.table.dates:
        return ClockKind.TIME
    if profile.is_numbers:
        kind = _kind_of_numbers(profile, name)
        is_dates = kind == ClockKind.TIME and _is_calendar(profile.parsed.present, name)
        return kind if is_dates or profile.options.time != NO_CLOCK else None
    if _STAMP_NAME.fullmatch(name) and profile.is_mostly_distinct:
        return ClockKind.TIME
    if not profile.cells.has_digit:
        return None
    some = taken(profile.cells.texts, profile.cells.index[sample_indices(profile.table.rows, 200)])
    if matching(some, TIMESTAMP).sum() <= 0.9 * (~matching(some, r"\??")).sum():
        return None
    is_ratio = profile.distinct <= 6 and matching(some, r"\d+:\d+").any()  # such as 16:10
    return None if is_ratio and not profile.is_mostly_distinct else ClockKind.TIME


def _kind_of_numbers(profile: Profile, name: str) -> ClockKind | None:
    steps = profile.steps
    forward, back = int((steps > 0).sum()), int((steps < 0).sum())
    if back > forward:  # the newest row comes first
        steps, forward, back = -steps, back, forward
    is_named = bool(_CLOCK_NAME.fullmatch(name) or _STAMP_NAME.fullmatch(name))
    hint = _hint(profile.name, name)
    rises = forward >= 2 and forward >= 9 * back  # it may start again now and then
    if not (rises or is_named or hint):
        return None
    numbers = profile.parsed.present
    if _is_calendar(numbers, name) and (
        is_named or hint == ClockKind.TIME or len(steps) >= _FEWEST_STEPS
    ):
        return ClockKind.TIME
    if is_named and (rises or (_STAMP_NAME.fullmatch(name) and profile.distinct > 2)):
        return ClockKind.TIME
    moves_each_row = 2 * forward > len(steps)
    if is_named or hint:
        # A log's rows may be shuffled. But so may a sweep's, so a hint in the name is not enough.
        may_be_shuffled = is_named or hint == ClockKind.COUNTER or _SHORT_NAME.fullmatch(name)
        if may_be_shuffled and not rises and profile.distinct >= 0.9 * profile.filled_rows:
            steps, moves_each_row = np.diff(np.sort(numbers)), True
        if moves_each_row and len(steps) >= 8 and _evenness(steps) > 0.6 + 2 / len(steps):
            return hint or ClockKind.TIME
        may_be_clock = rises or (is_named and profile.is_mostly_distinct)
        return (
            ClockKind.POSSIBLE
            if may_be_clock and not _thins_out(np.diff(np.sort(numbers)))
            else None
        )
    return _kind_without_name(profile, steps)


def _kind_without_name(profile: Profile, steps: Floats) -> ClockKind | None:
    """For a rising column whose name says nothing, which a sweep or a sorted reading may be too.

    But a sweep does not jitter, and the steps of a sorted reading are uneven and longest at an end.
    """
    forward, back = int((steps > 0).sum()), int((steps < 0).sum())
    moves_each_row = 2 * forward > len(steps)
    if back > min(len(profile.table.sources), _MOST_BACKWARD * len(steps)):
        return None
    steps = steps[steps >= 0]  # a clock that slips back once in a file is still a clock
    if not moves_each_row or len(steps) < _FEWEST_STEPS:
        return None
    if forward == len(steps) and _evenness(steps) > 0.7:
        jitters = np.ptp(steps) > 1 and 2 * (steps != steps[0]).sum() > len(steps)
        is_in_place = profile.is_first and not profile.table.has_header  # a clock's usual place
        if _restarts_in_each_file(profile, steps) or (
            (jitters or is_in_place) and not profile.parsed.has_point
        ):
            return ClockKind.COUNTER if steps.min() == 1 else ClockKind.TIME
    elif _thins_out(steps):
        return None
    return None if is_coordinate(profile) else ClockKind.POSSIBLE


def _hint(written: str, name: str) -> ClockKind | None:
    """What the name suggests. A name that ends in a unit such as m/s does not suggest time."""
    if _TIME_HINT.fullmatch(name) and not _PER_TIME.search(written):
        return ClockKind.TIME
    return ClockKind.COUNTER if _COUNTER_HINT.fullmatch(name) else None


def is_coordinate(profile: Profile) -> bool:
    """Whether the column is named x, y or z, and so may rise evenly without being a clock.

    A capital X does not count, because R gives that name to row numbers.
    """
    return bool(re.fullmatch(r"[xyz]\d?", profile.name))


def _thins_out(steps: Floats) -> bool:
    """Whether the steps grow towards an end, as in the tail of a sorted distribution."""
    if len(steps) < 2 * _FEWEST_STEPS:
        return False
    tenths = [np.sort(tenth)[:-1].mean() for tenth in np.array_split(steps, 10)]
    return bool(max(tenths[0], tenths[-1]) > max(_TAIL * np.median(tenths), *tenths[2:-2]))


def _evenness(steps: Floats) -> float:
    """The share of steps within half of the usual one. For sorted readings it is about a third."""
    usual = np.sort(steps)[len(steps) // 2]
    return float((abs(steps - usual) < usual / 2).mean()) if usual > 0 else 0.0


def _restarts_in_each_file(profile: Profile, steps: Floats) -> bool:
    """Whether there are several files, and the column starts anew in each."""
    starts = profile.table.starts
    firsts = profile.parsed.numbers[profile.cells.index[starts]]
    return len(starts) > 1 and bool(np.ptp(firsts) <= 2 * steps.max())


def _is_calendar(numbers: np.typing.NDArray[np.number], name: str) -> bool:
    """Whether the numbers are times since 1970, dates such as 20240131, or a spreadsheet's days."""
    low, high = float(numbers.min()), float(numbers.max())
    is_day = (low > 19e6 and high < 22e6) or (low > 2e4 and high < 8e4)
    return _epoch_tick(low, high) is not None or (is_day and "date" in name.split("_"))


def _epoch_tick(low: float, high: float) -> float | None:
    """The seconds in one unit, if this range could be times since 1970."""
    ticks = (1.0, 1e-3, 1e-6, 1e-9)
    return next((t for t in ticks if SINCE_1970[0] < low * t <= high * t < SINCE_1970[1]), None)


def tick_of(profile: Profile) -> float | None:
    """The seconds in one unit of a numeric clock, if its values or its name show that."""
    numbers = profile.parsed.present
    named = [*words(profile.name).split("_"), profile.parsed.notation.unit]
    by_name = next((_UNITS[word] for word in named if word in _UNITS), None)
    if not by_name and profile.name == STAMP and profile.parsed.has_point:
        by_name = 1.0  # in a prefix, only seconds are written with decimals
    return _epoch_tick(float(numbers.min()), float(numbers.max())) or by_name
