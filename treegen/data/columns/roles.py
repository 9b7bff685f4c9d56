"""Guesses which columns are row numbers, ids or clocks.

A tree that reads such a column looks perfect in validation and fails in the field.
"""

import re
from typing import NamedTuple

import numpy as np

from treegen.arrays import Ints
from treegen.data.cells import matching
from treegen.data.columns.ambiguous import NEARLY_INT64_MAX, refuse_ambiguous
from treegen.data.columns.groups import is_named_as_group
from treegen.data.columns.profile import FEW, Profile
from treegen.data.table import TAG, unnamed
from treegen.data.time.clocks import ClockKind, clock_kind, is_coordinate
from treegen.model.identifiers import words
from treegen.model.roles import Role

# These match names as `words` spells them, which transliterates Chinese, Japanese and Russian.
_ID_NAME = re.compile(r"(.*_)?(id|uid|uuid|guid|serial)(_(no|number))?|id_.*")
_ROW_NAME = re.compile(
    r"(row|record|line|case|obs|item)(_?(no|nr|num|number|index|names?))?|index|idx|no|nr|num"
    r"|number|n|number_sign|unnamed(_\d+)?|level_0|bian_hao|xu_hao|fan_hao|nomer"
)
# E-mail addresses, UUIDs and MAC addresses are ids, however few there are.
_ADDRESS = (
    r"[^@\s]+@[^@\s]+\.[^@\s]+|\{?[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\}?"
    r"|[[:xdigit:]]{2}(?:[-:][[:xdigit:]]{2}){5}"
)
_CLOCK_ROLES = {ClockKind.TIME: Role.TIME, ClockKind.COUNTER: Role.COUNTER}
_FEWEST_ROWS = 5  # in fewer rows, an ordinary category often differs in every row


class RoleGuess(NamedTuple):
    role: Role | None  # None for a reading
    may_be_clock: bool = False  # it counts as a reading, but it rises as a clock or a counter does


def guess_role(
    profile: Profile, groups: Ints | None = None, refuse_if_ambiguous: bool = False
) -> RoleGuess:
    """What a column seems to be, from its name and its cells. The first rule that fits decides."""
    if not profile.distinct or (profile.parsed.is_missing.all() and profile.distinct == 1):
        return RoleGuess(Role.EMPTY)
    if profile.name == TAG:
        return RoleGuess(Role.ID)
    clock = clock_kind(profile)
    clock_role = _CLOCK_ROLES.get(clock) if clock else None
    # A row number rises as a clock does. Only its name, or the lack of a header, can overrule that.
    may_number_rows = (
        _has_row_name(profile) or _has_id_name(profile) or not profile.table.has_header
    )
    if (may_number_rows or not clock_role) and (role := _row_number_or_numeric_id(profile)):
        return RoleGuess(role)
    if clock_role:
        return RoleGuess(clock_role)
    is_reading = profile.is_numbers and abs(profile.parsed.numbers).max() < NEARLY_INT64_MAX
    if not is_reading and (_is_named_id(profile) or _holds_addresses(profile)):
        return RoleGuess(Role.ID)
    # Readings within text also differ in each row, so they are refused before the next rule.
    if refuse_if_ambiguous:
        refuse_ambiguous(profile)
    if not profile.is_numbers and _names_each_row(profile):
        return RoleGuess(Role.ID)
    if groups is not None and _is_alias_of_group(profile, groups):
        return RoleGuess(Role.ID)
    if groups is not None and _counts_within_groups(profile, groups):
        return RoleGuess(Role.ROW_NUMBER)
    return RoleGuess(None, may_be_clock=clock == ClockKind.POSSIBLE)


def _has_row_name(profile: Profile) -> bool:
    """pandas and R write their row numbers in a first column that has no name."""
    is_unnamed_first = profile.table.has_header and profile.name == unnamed(1)
    return is_unnamed_first or bool(_ROW_NAME.fullmatch(words(profile.name)))


def _has_id_name(profile: Profile) -> bool:
    return bool(_ID_NAME.fullmatch(words(profile.name)))


def _is_alias_of_group(profile: Profile, groups: Ints) -> bool:
    """Whether a column of text has one value for each group, as a nickname has."""
    if profile.is_numbers:
        return False
    index = profile.cells.index
    value_of_group = np.zeros(int(groups.max()) + 1, index.dtype)
    value_of_group[groups] = index
    has_as_many_values = 2 < len(np.unique(groups)) == profile.distinct
    return has_as_many_values and bool((value_of_group[groups] == index).all())


def _counts_within_groups(profile: Profile, groups: Ints) -> bool:
    """Whether the column nearly always rises by 1 from one row of a group to the next."""
    if not profile.is_numbers or profile.parsed.has_point:
        return False
    if profile.distinct < _FEWEST_ROWS or is_coordinate(profile):
        return False
    if len(profile.steps) and np.isin(profile.steps, (0, 1)).mean() <= 0.5:
        return False  # this rules out most readings without the cost of sorting
    order = np.argsort(groups, kind="stable")
    steps = np.diff(profile.parsed.numbers[profile.cells.index[order]])[np.diff(groups[order]) == 0]
    return len(steps) >= FEW and bool((steps == 1).mean() >= 0.9)


def _is_named_id(profile: Profile) -> bool:
    """A column such as can_id with a few repeated values is a reading, unless it is a group."""
    if not _has_id_name(profile):
        return False
    return profile.distinct > FEW or profile.is_mostly_distinct or is_named_as_group(profile)


def _holds_addresses(profile: Profile) -> bool:
    texts = profile.cells.texts[:200]
    if not re.search("[-@:]", "".join(texts.to_pylist())):  # this rules out most columns cheaply
        return False
    return 2 * int(matching(texts, _ADDRESS).sum()) >= min(profile.distinct, len(texts))


def _names_each_row(profile: Profile) -> bool:
    """Whether a column of text has a different value in nearly every row."""
    rows = profile.filled_rows
    if profile.distinct < max(0.9 * rows, 3):
        return False
    is_numbered = len({re.sub(r"\d+", "0", text) for text in profile.sample_texts}) == 1  # D1, D2
    return _has_row_name(profile) or is_numbered or rows >= _FEWEST_ROWS


def _row_number_or_numeric_id(profile: Profile) -> Role | None:
    """A reading is never left out just because its values are all distinct."""
    if not profile.is_numbers or profile.parsed.has_point or profile.parsed.notation.unit:
        return None
    numbers = profile.parsed.present
    low, high, table = int(numbers.min()), int(numbers.max()), profile.table
    counts_up = len(numbers) > 2 and high - low < 1.5 * len(numbers)
    if words(profile.name) == "id" or _is_named_id(profile):
        return Role.ROW_NUMBER if counts_up and profile.is_mostly_distinct else Role.ID
    if not profile.is_mostly_distinct:
        return None
    rows = profile.filled_rows / len(table.sources)  # the count starts anew in each file
    if _has_row_name(profile) and (profile.name == unnamed(1) or (counts_up and low <= rows)):
        return Role.ROW_NUMBER if len(numbers) >= 0.9 * rows else None
    # Under any other name, only a first column that runs from 1 to the last row is a row number.
    in_full = low == 1 and high == len(numbers) == table.rows
    is_clear = table.rows >= FEW or (table.rows >= _FEWEST_ROWS and (profile.steps == 1).all())
    is_first = profile.is_first and not is_coordinate(profile)
    return Role.ROW_NUMBER if in_full and is_clear and is_first else None
