"""Reads dates and times of day, however they are written, as seconds."""

import contextlib
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.arrays import Bools, Floats
from treegen.data.cells import as_ints, as_mask, matching, taken

DAY = 86_400
_YEAR_1000 = -970 * 365 * DAY
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WEEKDAY = r"(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_AFTER_CLOCK = (
    r"(?:[.,:_](?P<fraction>\d+))?(?: ?(?i:(?P<half>[ap])m))?"
    r"(?: ?(?:Z|UTC|GMT|[A-Z]{2,3}T|[-+]\d\d:?\d*))*"
)
# Firmware often prints 9:5:3 with no padding. But 4:3 alone is a ratio, so minutes need two digits.
_TIME = rf"(?:\d+ days?,? )?(?:\d+:\d\d?:\d\d?|\d\d?:\d\d){_AFTER_CLOCK}"
_TIME_FIELDS = (
    r"(?:(?P<days>\d+) days?,? )?(?P<hours>\d+):(?P<minutes>\d\d?)(?::(?P<seconds>\d\d?))?"
    + _AFTER_CLOCK
)
_DATE = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{4}|\d{1,2}/\d{1,2}/\d\d"
    rf"|\d\d[-.]\d\d[-.]\d\d|\d{{4}}年\d{{1,2}}月\d{{1,2}}日|\d{{1,2}}[- ]{_MONTH}[- ]\d{{2,4}}"
    rf"|{_MONTH} \d{{1,2}},? \d{{4}}"
)
_WITHOUT_COLONS = r"^(\d{8}|\d{4}-\d\d-\d\d)[T _-](\d\d)[-.]?(\d\d)[-.]?(\d\d)"  # as in file names
TIMESTAMP = (
    rf"\[?(?:(?:{_WEEKDAY})?(?:(?:{_DATE}|\d{{8}})(?:[T_-]|,? +){_TIME}|{_DATE}"
    rf"|{_MONTH} +\d{{1,2}} {_TIME}(?: \d{{4}})?)|{_TIME}|{_WITHOUT_COLONS}(?:[._]\d+)?Z?)\]?"
)
_WITH_FRACTION = re.compile(r".*:\d\d(\.\d+(?:,\d{3})?)")  # the comma may group microseconds
_ORDERS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y"),
    *("%d %m %y", "%m %d %y", "%y %m %d", "%Y%m%d", "%b %d"),
)


def seconds(texts: pa.Array) -> Floats:
    """Seconds since 1970, or since midnight if there is no date. NaN for any other text."""
    if len(texts) and (first := _WITH_FRACTION.fullmatch(texts[0].as_py())):
        # A log's times mostly differ only in their fractions, so each second is parsed just once.
        digits = len(first[1])
        raw = texts.cast(pa.binary())
        wholes = pc.binary_slice(raw, 0, -digits).view(pa.string()).dictionary_encode()
        fractions = pc.binary_slice(raw, -digits, 2**30).view(pa.string()).dictionary_encode()
        is_alike = matching(fractions.dictionary, re.sub(r"\d", r"\\d", f"[.]{first[1][1:]}"))
        if is_alike.all() and matching(wholes.dictionary, r".*\d:\d\d?:\d\d?").all():
            parts = [float(text.replace(",", "")) for text in fractions.dictionary.to_pylist()]
            whole = _parsed(wholes.dictionary)[as_ints(wholes.indices)]
            return np.asarray(whole + np.array(parts)[as_ints(fractions.indices)])
    return _parsed(texts)


def _parsed(texts: pa.Array) -> Floats:
    for zone in (None, "UTC"):
        with contextlib.suppress(pa.ArrowInvalid):  # ISO 8601 is commonest, and much faster so
            texts[:100].cast(pa.timestamp("ns", zone))  # a cast of all would be slow to fail
            nanoseconds = texts.cast(pa.timestamp("ns", zone)).cast(pa.int64())
            return np.asarray(as_ints(nanoseconds) / 1e9, np.float64)
    found, at = np.full(len(texts), np.nan), np.flatnonzero(matching(texts, TIMESTAMP))
    texts = pc.replace_substring_regex(taken(texts, at), _WITHOUT_COLONS, r"\1 \2:\3:\4")
    dates = pc.replace_substring_regex(texts, f"{_WEEKDAY}|T?{_TIME}", " ").dictionary_encode()
    if len(at):
        found[at] = _midnights(dates.dictionary)[as_ints(dates.indices)] + _since_midnight(texts)
    return found


def _since_midnight(texts: pa.Array) -> Floats:
    parts = pc.extract_regex(texts, _TIME_FIELDS)

    def number(name: str, before: str = "0") -> Floats:
        digits = pc.utf8_replace_slice(parts.field(name), 0, 0, before)
        return np.asarray(np.from_dlpack(digits.cast(pa.float64())), np.float64)

    def has(name: str, pattern: str = ".") -> Bools:
        return as_mask(pc.match_substring_regex(parts.field(name), pattern))

    afternoon = np.where(has("half", "[pP]"), 12, 0)
    hours = np.where(has("half"), number("hours") % 12 + afternoon, number("hours"))
    minutes = (number("days") * 24 + hours) * 60 + number("minutes")
    is_stopwatch = has("fraction") & ~has("seconds")  # 12:34.5 is minutes and seconds
    whole = np.where(is_stopwatch, minutes, minutes * 60 + number("seconds"))
    return np.asarray(whole + number("fraction", "0."))


def _midnights(dates: pa.Array) -> Floats:
    """The start of each date, in seconds since 1970.

    Of the orders of day, month and year that fit the most dates, the one with the shortest span
    wins.
    """
    spaced = pc.utf8_trim_whitespace(pc.replace_substring_regex(dates, "[^0-9A-Za-z]+", " "))
    candidates = []
    for order in _ORDERS:
        parsed = pc.strptime(spaced, order, "s", error_is_null=True)
        days = np.full(len(dates), np.nan)
        days[as_mask(parsed.is_valid())] = as_ints(parsed.drop_null().cast(pa.int64()))
        if (fits := days > _YEAR_1000).any():  # %Y takes two digits too
            candidates.append((-fits.sum(), np.ptp(days[fits]), days))
    return min(candidates, key=lambda each: each[:2])[2] if candidates else np.zeros(len(dates))
