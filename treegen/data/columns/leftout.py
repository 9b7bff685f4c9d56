"""Spots row numbers, ids and times. A tree on them looks perfect and fails in the field."""

import re

import numpy as np

from treegen.arrays import Ints
from treegen.data.cells import matching
from treegen.data.columns.profile import FEW, Profile
from treegen.data.columns.suspects import is_named_as_group
from treegen.data.columns.unsure import refuse_unsure
from treegen.data.table import unnamed
from treegen.data.time.clocks import clock_kind, is_coordinate
from treegen.model.identifiers import words
from treegen.model.roles import Role

# Names, as `words` spells them. The Chinese, Japanese and Russian ones are transliterated.
_ID_NAME = re.compile(r"(.*_)?(id|uid|uuid|guid|serial)(_(no|number))?|id_.*")
_ROW_NAME = re.compile(
    r"(row|record|line|case|obs|item)(_?(no|nr|num|number|index|names?))?|index|idx|no|nr|num"
    r"|number|n|number_sign|unnamed(_\d+)?|level_0|bian_hao|xu_hao|fan_hao|nomer"
)
# An e-mail address, a UUID or a MAC address names somebody or something, however few there are.
_ADDRESS = (
    r"[^@\s]+@[^@\s]+\.[^@\s]+|\{?[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\}?"
    r"|[[:xdigit:]]{2}(?:[-:][[:xdigit:]]{2}){5}"
)
_FEWEST = 5  # rows; in fewer, an ordinary category often has a value of its own in each


def reason_to_leave_out(profile: Profile, is_typed: bool) -> Role | None:
    """Or UNSURE, for a column that stays in doubt. `is_typed`: its type needs no guessing."""
    if not profile.distinct or (profile.read.is_missing.all() and profile.distinct == 1):
        return Role.EMPTY
    name = words(profile.name)
    is_row_name = bool(_ROW_NAME.fullmatch(name)) or (
        profile.table.has_header and profile.name == unnamed(1)
    )
    role = clock_kind(profile)
    is_sure = role not in (None, Role.UNSURE)
    may_count_rows = is_row_name or _ID_NAME.fullmatch(name) or not profile.table.has_header
    if profile.is_numbers and (may_count_rows or not is_sure):
        role = _among_numbers(profile, name, is_row_name) or role
    if role not in (None, Role.UNSURE):
        return role
    is_reading = profile.is_numbers and abs(profile.read.numbers).max() < 9.2e18
    if not is_reading and (_is_named_id(profile, name) or _holds_addresses(profile)):
        return Role.ID
    if not is_typed:
        refuse_unsure(profile)
    if role or profile.is_numbers:
        return role
    return Role.ID if _names_each_row(profile, is_row_name) else None


def role_among_groups(profile: Profile, groups: Ints) -> Role | None:
    """For a column that numbers the rows of each group, or that is another name for the group."""
    index, count = profile.cells.index, len(np.unique(groups))
    if not profile.is_numbers:
        value_of = np.zeros(int(groups.max()) + 1, index.dtype)
        value_of[groups] = index
        is_alias = 2 < count == profile.distinct and (value_of[groups] == index).all()
        return Role.ID if is_alias else None
    if profile.read.has_point or profile.distinct < _FEWEST or is_coordinate(profile):
        return None
    if len(profile.steps) and not np.isin(profile.steps, (0, 1)).mean() > 0.5:
        return None  # which spares a reading the sort
    order = np.argsort(groups, kind="stable")
    steps = np.diff(profile.read.numbers[index[order]])[np.diff(groups[order]) == 0]
    return Role.ROW_NUMBER if len(steps) >= FEW and (steps == 1).mean() >= 0.9 else None


def _is_named_id(profile: Profile, name: str) -> bool:
    """A few values, as of a can_id, are codes that come again, unless they stand for a group."""
    if not _ID_NAME.fullmatch(name):
        return False
    return profile.distinct > FEW or profile.is_mostly_distinct or is_named_as_group(profile)


def _holds_addresses(profile: Profile) -> bool:
    texts = profile.cells.texts[:200]
    if not re.search("[-@:]", "".join(texts.to_pylist())):  # which spares most columns the pattern
        return False
    return 2 * int(matching(texts, _ADDRESS).sum()) >= min(profile.distinct, len(texts))


def _names_each_row(profile: Profile, is_row_name: bool) -> bool:
    rows = profile.filled_rows
    if profile.distinct < max(0.9 * rows, 3):
        return False
    is_numbered = len({re.sub(r"\d+", "0", text) for text in profile.some_texts}) == 1  # D1, D2
    return is_row_name or is_numbered or rows >= _FEWEST


def _among_numbers(profile: Profile, name: str, is_row_name: bool) -> Role | None:
    """A reading is never left out just because its values are all distinct."""
    if profile.read.has_point or profile.read.notation.unit:
        return None
    numbers = profile.read.present
    low, high, table = int(numbers.min()), int(numbers.max()), profile.table
    counts_up = len(numbers) > 2 and high - low < 1.5 * len(numbers)
    if name == "id" or _is_named_id(profile, name):
        return Role.ROW_NUMBER if counts_up and profile.is_mostly_distinct else Role.ID
    if not profile.is_mostly_distinct:
        return None
    rows = profile.filled_rows / len(table.sources)  # the count starts anew in each file
    if is_row_name and (profile.name == unnamed(1) or (counts_up and low <= rows)):
        return Role.ROW_NUMBER if len(numbers) >= 0.9 * rows else None
    # Under any other name, only a first column that runs from 1 to the last row is one.
    in_full = low == 1 and high == len(numbers) == table.rows
    is_clear = table.rows >= FEW or (table.rows >= _FEWEST and (profile.steps == 1).all())
    is_first = profile.is_first and not is_coordinate(profile)
    return Role.ROW_NUMBER if in_full and is_clear and is_first else None
