"""Recognises columns that name a group of rows, such as a person or a device.

Without --group, each person's rows fall into every fold, and the accuracy is too high.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from treegen.arrays import Ints
from treegen.data.columns.profile import Profile
from treegen.data.table import as_type
from treegen.model.flags import as_arguments
from treegen.model.identifiers import words
from treegen.model.roles import Role
from treegen.text import quoted

_GROUP_WORDS = (
    "subject|subj|user|person|participant|patient|volunteer|wearer|driver|device|session"
    "|recording|trial|take"
)
_NUMBERED = "_?(id|no|nr|num|number)"
# This matches subject and board_id, but not calls_per_user, new_user or free_trial.
_GROUP_NAME = re.compile(
    rf"(test_)?({_GROUP_WORDS})|(.*_)?({_GROUP_WORDS}|operator|animal)({_NUMBERED}|_?name)"
    rf"|(machine|unit|sensor|board|node|run|batch|experiment|serial){_NUMBERED}"
)


def likely_groups(
    profiles: Sequence[Profile], roles: Mapping[str, Role], classes: Ints
) -> list[str]:
    """The columns named like a group, or else the ids whose rows mostly share their class."""
    if named := [each.name for each in profiles if is_named_as_group(each)]:
        return named
    ids = (each for each in profiles if roles.get(each.name) == Role.ID)
    return [each.name for each in ids if _rows_share_a_class(each, classes)]


def is_named_as_group(profile: Profile) -> bool:
    """Whether the column has a group's name, and several rows for each of several values."""
    if not _GROUP_NAME.fullmatch(words(profile.name)) or profile.parsed.is_fraction.any():
        return False
    return 2 <= profile.distinct <= profile.filled_rows / 2 and not profile.is_yes_no


def _rows_share_a_class(profile: Profile, classes: Ints) -> bool:
    """Whether two rows with one value differ in class under half as often as any two rows do."""
    if 2 * profile.distinct > profile.filled_rows:
        return False
    index = profile.cells.index.astype(np.int64)
    by_value_and_class = np.unique_counts(index * (int(classes.max()) + 1) + classes).counts
    by_value = profile.cells.counts
    agreeing_pairs = by_value_and_class @ (by_value_and_class - 1)
    differ_within = 1 - agreeing_pairs / (by_value @ (by_value - 1))
    differ_overall = 1 - ((np.bincount(classes) / len(classes)) ** 2).sum()
    return bool(differ_within < differ_overall / 2)


def marks_recordings(levels: Ints, classes: Ints, recordings: Ints) -> bool:
    """Whether a category stays the same through each recording, as a person's name does.

    It needs four values or more, with two classes for each on average, since a setting of the
    machine is constant through a recording too.
    """
    is_last = np.append(np.diff(recordings) != 0, True)
    if (values := int(levels.max())) < 4 or 2 * is_last.sum() > len(levels):
        return False
    pairs = set(zip(levels[is_last].tolist(), classes[is_last].tolist(), strict=True))
    return len(pairs) >= 2 * values and not np.diff(levels)[~is_last[:-1]].any()


def group_advice(name: str, may_be_reading: bool) -> str:
    text = (
        f"{quoted(name)} looks like a group, such as people or devices, so the accuracy may not "
        f"hold for a new one. Use {as_arguments({'group': name})}"
    )
    if may_be_reading:
        text += f", or say that it is a reading with {as_type('category', name)}"
    return text
