"""Finds the class column, and the columns that an option names."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase

from treegen import limits
from treegen.data.columns.infer import categories
from treegen.data.columns.leftout import reason_to_leave_out
from treegen.data.columns.profile import FEW, Profile
from treegen.data.encode import refuse_words, value_keys
from treegen.data.folders import ways_to_label
from treegen.data.formats.judge import LABEL_NAMES
from treegen.data.numbers import WHOLE
from treegen.data.table import Table, as_type
from treegen.errors import InputError, not_found
from treegen.model.identifiers import words
from treegen.model.keys import INVALID
from treegen.model.model import Model
from treegen.model.options import Options, as_arguments
from treegen.model.roles import Role
from treegen.model.schema import Column, Value
from treegen.text import counted, listed, quoted

_MANY = 30  # whole numbers; more are readings, unless they count classes that each have rows


def find_column(table: Table, wanted: str, option: str) -> str:
    """A column by its name, or else by its position from 1."""
    if wanted.strip() in table.columns:
        return wanted.strip()
    if not wanted.isdecimal() or len(wanted) > 9:
        raise not_found(f"{option}: {table.origin} has no column", wanted, table.columns)
    if not 1 <= int(wanted) <= len(names := table.positions):
        raise InputError(f"{option} {wanted}: {table.origin} has columns 1 to {len(names)}.")
    return names[int(wanted) - 1]


def find_columns(table: Table, pattern: str, option: str) -> list[str]:
    """The columns that a name, a position or a glob stands for."""
    if pattern in table.columns:
        return [pattern]
    matches = [n for n in table.columns if fnmatchcase(n, pattern) and n != table.added_label]
    return matches or [find_column(table, pattern, option)]


def asked_label(table: Table, options: Options) -> str | None:
    """The column that the options name as the label, if they name one."""
    if options.labels_by_path and table.added_label is None:
        raise InputError(f"{table.origin} has no path to take a class from. Name the label.")
    if table.added_label or not options.label:
        return table.added_label
    return find_columns(table, options.label, "--label")[0]


def label_name(table: Table, options: Options, old: Model | None, usable: list[str]) -> str:
    asked = asked_label(table, options)
    name = old.schema.label.name if old else asked or _guessed(table, options, usable)
    if (asked or name) != name or name not in table.columns:
        now = f"not {quoted(asked)}" if asked else f"which {table.origin} lacks"
        raise InputError(
            f"The existing model predicts {quoted(name)}, {now}. Build with --reset to "
            "forget that model, or with another --name to keep both."
        )
    if name in (*options.drop, options.group, options.time):
        raise InputError(
            f"{quoted(name)} is the label, so --drop, --group and --time cannot take it."
        )
    return name


def _guessed(table: Table, options: Options, usable: list[str]) -> str:
    if len(usable) < 2 and not ways_to_label(table):
        raise InputError(
            f"{table.origin} has only one column, {quoted(table.positions[0])}. A label and "
            "a feature are needed; if the separator was missed, name it with --sep."
        )
    if not table.has_header and not options.columns:
        raise InputError(
            f"{table.origin} has no header to tell the label by. {_advice(table, options)}"
        )
    named = [name for name in usable if name.lower() in LABEL_NAMES]
    if len(named) > 1:
        raise InputError(
            f"{table.origin} has {listed(map(quoted, named))}. Say which is the class with --label."
        )
    name = (named or usable or table.positions)[-1]
    profile = Profile(table, name, options)
    fault = _unlike_classes(profile, by_name=bool(named))
    if fault or len(usable) < 2:
        advice = _advice(table, options)
        if _may_be_classes(profile) and len(usable) > 1:
            advice += f" If it is the class after all, use {as_arguments({'label': name})}"
        raise InputError(
            f"{table.origin}: {quoted(name)} would be the label, but it "
            f"{fault or 'is the only column'}. {advice}"
        )
    return name


def _unlike_classes(profile: Profile, by_name: bool) -> str | None:
    distinct, rows = profile.distinct, profile.filled_rows
    if profile.is_numbers and profile.read.is_fraction.any():
        if profile.is_few_kinds and (by_name or profile.read.is_dressed):  # as 2.4GHz and 5GHz
            return None
        return "looks like a measurement"
    if by_name and distinct <= max(2 * FEW, 0.9 * rows):
        return None
    reason = reason_to_leave_out(profile, is_typed=True)
    # A last column such as activity_id numbers the classes.
    is_class_id = words(profile.name).endswith("_id") and not profile.is_mostly_distinct
    if reason not in (None, Role.UNSURE) and not (reason == Role.ID and is_class_id):
        return f"looks like {reason}" if distinct else "is empty"
    if profile.is_numbers and distinct > min(max(5, rows / 3), _MANY):
        return "looks like a measurement"
    if distinct == 1 and not profile.options.class_:
        return f"has only one value, {quoted(profile.some_texts[0])}"
    return "looks like an id" if distinct > max(FEW, rows / 2) else None


def _may_be_classes(profile: Profile) -> bool:
    """Whether --label would take the column."""
    most = min(limits.CLASSES, max(_MANY, profile.filled_rows / 5))
    is_refused = profile.is_numbers and _is_measurement(profile, None)
    return not is_refused and 2 <= profile.distinct <= most


def _advice(table: Table, options: Options) -> str:
    """Only what would work: the files' paths, and columns of few values, the outer ones first."""
    names = table.positions
    positions = dict.fromkeys([len(names), 1, *range(1, min(len(names), 50))])
    likely = []
    for position in positions if len(names) > 1 else ():
        profile = Profile(table, names[position - 1], options)
        if 2 <= profile.distinct <= _MANY and not _unlike_classes(profile, by_name=False):
            shown = quoted(profile.name) if table.has_header else f"--label {position}"
            examples = listed(sorted(profile.spellings), most=3)
            likely.append(f"{shown} ({counted(profile.distinct, 'value')}: {examples})")
    advice = []
    if ways := ways_to_label(table):
        advice.append(f"If each file holds one class, use {ways}.")
    if likely:
        advice.append(f"Name the class column with --label. Likely: {'; '.join(likely[:4])}.")
        advice += ["If the first row is a header, add --header."] * (not table.has_header)
    return " ".join(advice) or (
        "No column looks like classes. Add one for --label, or give a file for each class, with "
        "--label-from-filename."
    )


def read_classes(profile: Profile, old: Column | None, declared: bool) -> Column:
    table, name = profile.table, profile.name
    what = f"{table.origin}: the label {quoted(name)} has {profile.distinct:,} classes"
    is_vouched_for = declared or name in table.categories or name == table.added_label
    if not is_vouched_for and profile.is_numbers and _is_measurement(profile, old):
        raise table.fault(
            name,
            profile.read.is_fraction if profile.read.has_point else profile.read.is_number,
            "is a measurement, and a label must be a class. Choose another --label"
            + f", or insist with {as_type('category', name)}"
            * (profile.distinct <= limits.CLASSES),
        )
    limits.require(profile.distinct, limits.CLASSES, what, "Is --label right?")
    is_plain = profile.is_numbers and not profile.read.is_dressed
    if not is_vouched_for and is_plain and table.rows > 50 and old is None:
        refuse_words(table, name, profile.read)
    if not profile.distinct:
        raise InputError(f"{table.origin}: no row has a value in the label column {quoted(name)}.")
    found = categories(profile, Column(name, "category", values=old.values if old else ()))
    label = _with_declared(Column(name, "category", values=found.values), profile.options)
    limits.require(
        len(label.values), limits.CLASSES, what, "Build with --reset to forget old ones."
    )
    in_use = {*value_keys(table, label, profile.options, profile.read).tolist()}
    in_use |= {label.key(each.strip()) for each in profile.options.class_}
    values = (value._replace(retired=key not in in_use) for key, value in enumerate(label.values))
    return replace(label, values=tuple(values))


def _is_measurement(profile: Profile, old: Column | None) -> bool:
    read, distinct, rows = profile.read, profile.distinct, profile.filled_rows
    if old and distinct <= 2 * len(old.values):
        return False
    if read.is_fraction.any():
        return distinct > min(FEW, max(rows / 2, 3))
    numbers = read.present
    counts_classes = int(numbers.max()) - int(numbers.min()) < distinct and 0 <= numbers.min() <= 1
    is_named = profile.name.lower() in ("class", "label")  # a target may be a measurement
    return distinct > _MANY and (rows < 5 * distinct or not (counts_classes or is_named))


def _with_declared(label: Column, options: Options) -> Column:
    """With the classes of --class."""
    for text in map(str.strip, options.class_):
        if not text or len(text) > limits.TEXT_LENGTH:
            raise InputError(f"--class takes a name of 1 to {limits.TEXT_LENGTH:,} characters.")
        if label.has_own_codes and not re.fullmatch(WHOLE, text):
            raise InputError(
                f"--class {quoted(text)}: the classes of {quoted(label.name)} are whole numbers, "
                "which serve as their codes. Give this one a number too."
            )
        value = Value(int(text) if label.has_own_codes else text)
        if label.key(value.label) == INVALID:
            label = replace(label, values=tuple(sorted([*label.values, value])))
    return label
