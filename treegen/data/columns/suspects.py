"""Finds values and columns that a tree would take at face value, and the user should not."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

import numpy as np

from treegen.arrays import Ints
from treegen.data.cells import spread
from treegen.data.columns.profile import FEW, Profile
from treegen.data.formats.judge import LABEL_NAMES
from treegen.data.table import as_type
from treegen.model.identifiers import words
from treegen.model.options import as_arguments
from treegen.model.schema import Kind, folded
from treegen.text import counted, listed, quoted

_MARKER = re.compile(r"-9{3,}(\.9+)?")  # while 99999 may be where a scale ends
_RARE = 20  # times rarer than the value that it resembles
_MOST_COMPARED = 2_000  # values; beyond that they are codes, which are all alike
_CODE_WORDS = re.compile(
    r"names?|id|code|coded|encoded|enc|num|numeric|number|no|nr|index|idx|int|text|str|string"
    r"|value|file|copy|true|labels?|class|target|\d+"
)
_GROUPS = (
    "subject|subj|user|person|participant|patient|volunteer|wearer|driver|device|session"
    "|recording|trial|take"
)
_NUMBERED = "_?(id|no|nr|num|number)"
_GROUP_NAME = re.compile(  # but not calls_per_user, new_user or free_trial
    rf"(test_)?({_GROUPS})|(.*_)?({_GROUPS}|operator|animal)({_NUMBERED}|_?name)"
    rf"|(machine|unit|sensor|board|node|run|batch|experiment|serial){_NUMBERED}"
)


def slips(profile: Profile) -> list[str]:
    """What to say of a category or a label that has misspelt values, if it has."""
    found = sorted(_near_misses(profile))
    pairs = (f"{quoted(a)} ({counted(rows, 'row')}) is nearly {quoted(b)}" for a, b, rows in found)
    return [
        f"in {quoted(profile.name)}, {listed(pairs, 4)}, and counts as another value. Correct the "
        f"spelling, pass it over with {as_arguments({'missing': rare})}, or say that it is meant "
        f"with {as_type('category', profile.name)}"
        for rare, _, _ in found[:1]
    ]


def _near_misses(profile: Profile) -> Iterator[tuple[str, str, int]]:
    """Values that differ from a commoner one by a slip; with that one, and their rows."""
    if not 2 <= profile.distinct <= _MOST_COMPARED or profile.read.is_number.all():
        return
    rows: Counter[str] = Counter()
    spelled: dict[str, str] = {}
    counts = dict(zip(profile.cells.texts.to_pylist(), profile.cells.tally.tolist(), strict=True))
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
    """Without full-width letters, invisible characters, stray punctuation and gaps in words."""
    text = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", text)))
    return folded(re.sub(r"(?<=[^\W\d_])[-_ ]+(?=[^\W\d_])", " ", text).strip(" .,;:!'\"`"))


def _one_letter_less(form: str) -> Iterator[str]:
    """Itself too. Short words, as in mode_a and mode_b, differ by a letter by design."""
    yield form
    for word in re.finditer(r"[^\W\d_]{5,}", form[:40]):
        yield from (form[:at] + form[at + 1 :] for at in range(*word.span()))


def far_off(profile: Profile) -> tuple[str, int] | None:
    """A repeated number far from all others, such as loggers write for no reading; its rows."""
    read = profile.read
    numbers = read.present.astype(np.float64)
    for sign in (1, -1) if len(numbers) > 2 else ():
        signed = sign * numbers
        lone = signed.min()
        rest = signed[signed != lone]
        if not lone or len(rest) < 2:  # 0 is what a machine at rest gives
            continue
        gap, width = rest.min() - lone, np.ptp(rest)
        rows = int(profile.cells.tally[read.is_number][signed == lone].sum())
        text, is_below_all = f"{sign * lone:.15g}", sign == 1 and lone <= -99 and rest.min() >= 0
        if _MARKER.fullmatch(text):
            is_far = bool(gap > max(width / 2, 10 * width / len(rest)))
        else:  # a few numbers may be settings, such as baud rates, of which each doubles the last
            is_far = bool(gap > (1.5 if len(rest) >= FEW else 10) * width) and len(rest) >= 5
            is_far &= 2 * rows < profile.filled_rows
        if rows >= 2 + (lone % 1 != 0) and (
            is_far or (is_below_all and gap > 10 * width / len(rest))
        ):
            return text, rows
    return None


def gives_label(levels: Ints, labels: Ints, kind: Kind) -> bool:
    """Whether a column is a code, each value of which has one class only. Level 0 is missing."""
    for rows in (spread(len(labels), 1_000), slice(None)):  # a few rows rule out most columns
        some, classes = levels[rows], labels[rows]
        last = np.zeros(int(some.max()) + 1, labels.dtype)
        last[some] = classes
        if ((last[some] != classes) & (some > 0)).any():
            return False
    # A reading has a few thresholds, while the classes of numbered runs alternate.
    alternates = kind == "int" and np.count_nonzero(np.diff(last[1:])) >= max(FEW, len(last) / 4)
    if kind in ("int", "float") and len(last) - 1 > int(labels.max()) + 1 and not alternates:
        return False
    return bool(2 * np.count_nonzero(levels) > len(levels) and labels.min() < labels.max())


def are_named_alike(one: str, other: str) -> bool:
    """As target and target_name are, or activity and activityID."""
    names = [re.findall(r"[a-z]+|\d+", words(name)) for name in (one, other)]
    if all(name[-1].isdecimal() for name in names):  # as column1 and column5
        return False
    cores = [[word for word in name if not _CODE_WORDS.fullmatch(word)] for name in names]
    says_label = all(any(word.startswith(LABEL_NAMES) for word in name) for name in names)
    return cores[0] == cores[1] and (says_label or bool(cores[0]))


def marks_recordings(levels: Ints, labels: Ints, recordings: Ints) -> bool:
    """Whether a category stays the same through each recording, as a person's name does."""
    is_last = np.append(np.diff(recordings) != 0, True)
    if (values := int(levels.max())) < 4 or 2 * is_last.sum() > len(levels):
        return False
    pairs = set(zip(levels[is_last].tolist(), labels[is_last].tolist(), strict=True))
    return len(pairs) >= 2 * values and not np.diff(levels)[~is_last[:-1]].any()


def clusters(profile: Profile, labels: Ints) -> bool:
    """Whether a column's values come again, and their rows share a class far more than others."""
    if 2 * profile.distinct > profile.filled_rows:
        return False
    index = profile.cells.index.astype(np.int64)
    together = np.unique(index * (int(labels.max()) + 1) + labels, return_counts=True)[1]
    sizes = profile.cells.tally
    differ = 1 - (together @ (together - 1)) / (sizes @ (sizes - 1))  # of pairs with one value
    return bool(differ < (1 - ((np.bincount(labels) / len(labels)) ** 2).sum()) / 2)


def as_group(name: str, may_be_reading: bool) -> str:
    as_reading = as_type("category", name)
    return (
        f"{quoted(name)} looks like a group, such as people or devices, so the accuracy may not "
        f"hold for a new one. Use {as_arguments({'group': name})}"
    ) + f", or say that it is a reading with {as_reading}" * may_be_reading


def is_named_as_group(profile: Profile) -> bool:
    """Whether the column seems to tell people, devices or sessions apart, with rows of each."""
    if not _GROUP_NAME.fullmatch(words(profile.name)) or profile.read.is_fraction.any():
        return False
    return 2 <= profile.distinct <= profile.filled_rows / 2 and not profile.is_yes_no
