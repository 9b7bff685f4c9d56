"""Spots row numbers, ids and times. A tree on them looks perfect and fails in the field."""

import re

from treegen.data.columns.clocks import UNSURE, clock_kind, is_coordinate
from treegen.data.columns.profile import Profile
from treegen.data.columns.unsure import refuse_unsure
from treegen.data.table import unnamed
from treegen.model.identifiers import words

ROW_NUMBER = "a row number"
ID = "an id"
EMPTY = "empty"

# Names, as `words` spells them. The Chinese, Japanese and Russian ones are transliterated.
_ID_NAME = re.compile(r"(.*_)?(id|uid|uuid|guid|serial)(_(no|number))?|id_.*")
_ROW_NAME = re.compile(
    r"(row|record|line|case|obs|item)(_?(no|nr|num|number|index|names?))?|index|idx|no|nr|num"
    r"|number|n|number_sign|unnamed(_\d+)?|level_0|bian_hao|xu_hao|fan_hao|nomer"
)


def reason_to_leave_out(profile: Profile, is_typed: bool) -> str | None:
    """Or UNSURE, for a column that stays in doubt. `is_typed`: its type needs no guessing."""
    if not profile.distinct or (profile.read.is_missing.all() and profile.distinct == 1):
        return EMPTY
    name = words(profile.name)
    is_row_name = bool(_ROW_NAME.fullmatch(name)) or (
        profile.table.has_header and profile.name == unnamed(1)
    )
    clock = clock_kind(profile)
    is_sure = clock not in (None, UNSURE)
    may_count_rows = is_row_name or _ID_NAME.fullmatch(name) or not profile.table.has_header
    if profile.is_numbers and (may_count_rows or not is_sure):
        clock = _among_numbers(profile, name, is_row_name) or clock
    if clock not in (None, UNSURE):
        return clock
    is_reading = profile.is_numbers and abs(profile.read.numbers).max() < 9.2e18
    if not is_reading and profile.is_mostly_distinct and _ID_NAME.fullmatch(name):
        return ID
    if not is_typed:
        refuse_unsure(profile)
    if clock or profile.is_numbers:
        return clock
    rows = profile.filled_rows
    return ID if profile.distinct >= max(0.95 * rows, 3) and (is_row_name or rows >= 20) else None


def _among_numbers(profile: Profile, name: str, is_row_name: bool) -> str | None:
    """A reading is never left out just because its values are all distinct."""
    if profile.read.has_point or profile.read.notation.unit:
        return None
    if not (profile.is_mostly_distinct or name == "id"):
        return None
    numbers = profile.read.present
    low, high, table = int(numbers.min()), int(numbers.max()), profile.table
    counts_up = len(numbers) > 2 and high - low < 1.5 * len(numbers)
    if _ID_NAME.fullmatch(name):
        return ROW_NUMBER if counts_up else ID
    rows = profile.filled_rows / len(table.sources)  # the count starts anew in each file
    if is_row_name and (profile.name == unnamed(1) or (counts_up and low <= rows)):
        return ROW_NUMBER if len(numbers) >= 0.9 * rows else None
    # Under any other name, only a first column that runs from 1 to the last row is one.
    in_full = low == 1 and high == len(numbers) == table.rows >= 10
    return ROW_NUMBER if in_full and profile.is_first and not is_coordinate(profile) else None
