"""Finds values that are probably mistakes: misspelt categories, and outliers such as -999."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

import numpy as np

from treegen.data.columns.profile import FEW, Profile
from treegen.data.table import as_type
from treegen.messages import Message, attention, note
from treegen.model.flags import as_arguments
from treegen.model.schema import Column, folded
from treegen.text import counted, listed, quoted

_MARKER = re.compile(r"-9{3,}(\.9+)?")  # not 99999, which may be the end of a sensor's range
_RARE = 20  # a typo is at least this many times rarer than the value that it resembles
_MOST_COMPARED = 2_000  # a column with more values holds codes, which all resemble each other


class Outlier(NamedTuple):
    number: str
    rows: int


def misspellings(profile: Profile, confirmed: Set[str], is_label: bool = False) -> list[Message]:
    """One message if a category or the label has values that look misspelt, or else none."""
    found = sorted(_near_misses(profile))
    if not found:
        return []
    pairs = (f"{quoted(a)} ({counted(rows, 'row')}) is nearly {quoted(b)}" for a, b, rows in found)
    slips = as_arguments({"missing": tuple(slip for slip, _, _ in found[:4])})
    slips += " --accept" * is_label  # since the model may answer that class by then
    text = (
        f"in {quoted(profile.name)}, {listed(pairs, 4)}, and counts as another value. Correct the "
        f"spelling, pass it over with {slips}, or say that it is meant with "
        f"{as_type('category', profile.name)}"
    )
    return [note(text) if profile.name in confirmed else attention(text)]


def _near_misses(profile: Profile) -> Iterator[tuple[str, str, int]]:
    """Each value that looks like a misspelling, the commoner value, and the former's rows."""
    if not 2 <= profile.distinct <= _MOST_COMPARED or profile.parsed.is_number.all():
        return
    rows: Counter[str] = Counter()
    spelled: dict[str, str] = {}
    counts = dict(zip(profile.cells.texts.to_pylist(), profile.cells.counts.tolist(), strict=True))
    for text in profile.spellings:
        rows[spelled.setdefault(folded(text), text)] += counts[text]
    by_form: dict[str, str] = {}
    by_typo: dict[str, str] = {}
    for text, count in rows.most_common():
        form = _plain_form(text)
        common = by_form.setdefault(form, text)
        for typo in _one_letter_less(form):
            other = by_typo.setdefault(typo, text)
            common = other if rows[other] >= _RARE * count else common
        if common != text and form:
            yield text, common, count


def _plain_form(text: str) -> str:
    """The text without full-width letters, invisible characters or stray punctuation."""
    text = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", text)))
    return folded(re.sub(r"(?<=[^\W\d_])[-_ ]+(?=[^\W\d_])", " ", text).strip(" .,;:!'\"`"))


def _one_letter_less(form: str) -> Iterator[str]:
    """The text, and each way to delete one letter from a word of five letters or more.

    Two texts that share one of these differ by a typo. Short words, as in mode_a and mode_b, often
    differ by one letter on purpose.
    """
    yield form
    for word in re.finditer(r"[^\W\d_]{5,}", form[:40]):
        yield from (form[:at] + form[at + 1 :] for at in range(*word.span()))


def find_outlier(profile: Profile) -> Outlier | None:
    """A repeated number far from all others, such as a logger writes when it has no reading."""
    parsed = profile.parsed
    numbers = parsed.present.astype(np.float64)
    if len(numbers) <= 2:
        return None
    for sign in (1, -1):  # the least number, and then the greatest
        signed = sign * numbers
        extreme = signed.min()
        rest = signed[signed != extreme]
        if extreme == 0 or len(rest) < 2:  # 0 is a real reading of a machine at rest
            continue
        gap, width = rest.min() - extreme, np.ptp(rest)
        exceeds_usual_gap = bool(gap > 10 * width / len(rest))
        rows = int(profile.cells.counts[parsed.is_number][signed == extreme].sum())
        text = f"{sign * extreme:.15g}"
        if _MARKER.fullmatch(text):
            is_far = bool(gap > width / 2) and exceeds_usual_gap
        else:  # a few numbers may be settings that lie far apart, such as baud rates
            is_far = bool(gap > (1.5 if len(rest) >= FEW else 10) * width) and len(rest) >= 5
            is_far &= 2 * rows < profile.filled_rows
        is_only_negative = sign == 1 and extreme <= -99 and rest.min() >= 0
        least_rows = 2 if extreme % 1 == 0 else 3  # a marker is seldom a fraction
        if rows >= least_rows and (is_far or (is_only_negative and exceeds_usual_gap)):
            return Outlier(text, rows)
    return None


def outlier_messages(outliers: Mapping[Column, Outlier], confirmed: Set[str]) -> Iterator[Message]:
    """One message for each number, since a logger writes the same marker in many columns."""
    for number in sorted({outlier.number for outlier in outliers.values()}):
        columns = [column for column, outlier in outliers.items() if outlier.number == number]
        names = sorted(column.name for column in columns)
        times = counted(sum(outliers[column].rows for column in columns), "time")
        types = tuple(sorted(f"{column.name}={column.declared_type}" for column in columns))
        text = (
            f"{number} comes {times} in {listed(map(quoted, names), 4)}, far from all other "
            f"readings. If it is a reading, say so with {as_arguments({'type': types})}; if not, "
            f"use --missing {number}"
        )
        yield note(text) if set(names) <= confirmed else attention(text)
