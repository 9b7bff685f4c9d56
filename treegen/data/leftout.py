"""Spots row numbers, ids and times. A tree on them looks perfect and fails in the field."""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa

from treegen.arrays import Ints
from treegen.data.cells import matching
from treegen.data.infer import Profile, holds_units
from treegen.data.table import unnamed
from treegen.model.identifiers import words

TIME = "a date or time"
ROW_NUMBER = "a row number"
ID = "an id"
EMPTY = "empty"

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?(?i:[ap]m))?(?: ?(?:Z|UTC|GMT|[-+]\d\d:?\d*))?"
_DAY = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{4}|\d{1,2}/\d{1,2}/\d\d"
    rf"|\d\d[-.]\d\d[-.]\d\d|\d{{4}}年\d{{1,2}}月\d{{1,2}}日|\d{{1,2}}[- ]{_MONTH}[- ]\d{{2,4}}"
    rf"|{_MONTH} \d{{1,2}},? \d{{4}}"
)
_MOMENT = rf"(?:[A-Z][a-z]+,? )?(?:{_DAY})(?:(?:[T _]|, ){_CLOCK})?|{_CLOCK}|\d{{8}}T\d{{6}}Z?"
_SORTS_AS_TEXT = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?|\d\d:\d\d(?::[\d.]+)?|\d{8}T\d{6}Z?"

# Names, as `words` spells them. The Chinese, Japanese and Russian ones are transliterated.
_STAMP_NAME = re.compile(r"(.*_)?(time_?stamp|date_?time|date|unix_?time|epoch_(s|ms|time))(_.*)?")
_CLOCK_NAME = re.compile(
    r"(.*_)?(time|ts|t|epoch|unix|millis|micros|uptime|ticks?|elapsed|at)(_(s|ms|us|ns|sec|utc))?"
    r"|ms|seconds|shi_jian|zeit|vremya"
)
_ID_NAME = re.compile(r"(.*_)?(id|uid|udi|uuid|guid|serial)(_(no|number))?|id_.*|.*code_number")
_COUNTER_NAME = re.compile(
    r"(row|record|sample|line|case|obs|seq|item)(_?(no|nr|num|number|index|names?))?|index|idx|no|nr"
    r"|num|number|n|number_sign|sequence|unnamed(_\d+)?|level_0|bian_hao|xu_hao|fan_hao|nomer|day"
)


def reason_to_leave_out(profile: Profile) -> str | None:
    if not profile.distinct or (profile.read.is_missing.all() and profile.distinct == 1):
        return EMPTY
    name = words(profile.name)
    rows = profile.filled_rows / len(profile.table.sources)  # a counter starts anew in each file
    mostly_distinct = profile.distinct >= max(0.5 * rows, 2)
    if profile.is_numbers and not profile.read.is_word.any():
        return _among_numbers(profile, name, mostly_distinct)
    cells = profile.table.columns[profile.name]
    is_moment = matching(cells.texts, _MOMENT)
    if cells.tally[is_moment].sum() > 0.9 * profile.filled_rows and (
        mostly_distinct or profile.distinct > 6 or not matching(cells.texts, r"\d+:\d+").any()
    ):
        return TIME
    if _STAMP_NAME.fullmatch(name) and mostly_distinct:
        return TIME
    all_distinct = profile.distinct >= max(0.95 * rows, 3)
    if mostly_distinct and _ID_NAME.fullmatch(name):
        return ID
    if all_distinct and (_COUNTER_NAME.fullmatch(name) or _is_unnamed_first(profile)):
        return ID
    if all_distinct and rows >= 20 and not profile.is_numbers and not holds_units(profile):
        return ID
    return None


def _is_unnamed_first(profile: Profile) -> bool:
    return profile.table.has_header and profile.name == unnamed(1)


def _among_numbers(profile: Profile, name: str, mostly_distinct: bool) -> str | None:
    """A reading is never left out just because its values are all distinct."""
    stamp, clock = _STAMP_NAME.fullmatch(name), _CLOCK_NAME.fullmatch(name)
    if stamp and not name.startswith(("days", "hours")):
        return TIME
    if not clock and (profile.read.has_point or not (mostly_distinct or name == "id")):
        return None
    numbers = np.sort(profile.read.numbers[profile.read.is_number])
    if clock:
        since_1970 = numbers[0] > 9e8 and len(numbers) > 2
        return TIME if since_1970 or (mostly_distinct and _is_steady(numbers, name)) else None
    counts_up = len(numbers) > 2 and int(numbers[-1]) - int(numbers[0]) < 1.5 * len(numbers)
    if _ID_NAME.fullmatch(name):
        return ROW_NUMBER if counts_up else ID
    rows = profile.filled_rows / len(profile.table.sources)
    if _is_unnamed_first(profile) or (
        counts_up and _COUNTER_NAME.fullmatch(name) and numbers[0] <= rows
    ):
        return ROW_NUMBER if len(numbers) >= 0.9 * rows else None
    # Under any other name, only a first column that runs from 1 to the last row is one.
    columns = list(profile.table.columns)
    in_full = numbers[0] == 1 and numbers[-1] == len(numbers) == profile.table.rows >= 10
    return ROW_NUMBER if in_full and columns[0] == profile.name and len(columns) > 2 else None


def _is_steady(numbers: np.typing.NDArray[np.number], name: str) -> bool:
    """A clock ticks evenly; a measured duration does not. `t` may be a temperature."""
    steps = np.diff(numbers)
    if len(steps) < 8 or (name == "t" and numbers[0] > 1):
        return False
    usual = np.sort(steps)[len(steps) // 2]
    return bool((abs(steps - usual) <= usual / 4).mean() > 0.8)


def time_order(profile: Profile) -> Ints:
    """Each row's place among the column's distinct times."""
    cells = profile.table.columns[profile.name]
    if profile.is_numbers:
        order: Ints = np.argsort(profile.read.numbers, kind="stable")
    else:
        order = cells.text_order()
        if not (matching(cells.texts, _SORTS_AS_TEXT) | profile.is_missing).all():
            order = order[np.argsort(_moments(cells.texts.take(order)), kind="stable")]
    return np.argsort(order)[cells.index]


def _moments(texts: pa.Array) -> Ints:
    import warnings

    import pandas as pd

    series = pd.Series(texts.to_pylist())
    with warnings.catch_warnings(action="ignore"):
        dotted = bool(series.str.match(r"\d{1,2}\.").any())
        readings = [
            pd.to_datetime(series, errors="coerce", dayfirst=day_first, utc=True)
            for day_first in (dotted, not dotted)
        ]
    return min(readings, key=lambda moments: moments.isna().sum()).array.view("int64")  # type: ignore[return-value]
