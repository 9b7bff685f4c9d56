"""Finds the class column, and the columns that an option names."""

from __future__ import annotations

from fnmatch import fnmatchcase

from treegen import limits
from treegen.data.clocks import UNSURE
from treegen.data.encode import refuse_words
from treegen.data.header import LABEL_NAMES
from treegen.data.infer import categories
from treegen.data.leftout import reason_to_leave_out
from treegen.data.profile import Profile
from treegen.data.table import Table
from treegen.errors import InputError, not_found
from treegen.model.options import Options
from treegen.model.schema import Column
from treegen.text import counted, listed, quoted


def find_column(table: Table, wanted: str, option: str) -> str:
    """A column by its name, or else by its position from 1."""
    names = list(table.columns)
    if wanted.strip() in names:
        return wanted.strip()
    if not wanted.isdecimal() or len(wanted) > 9:
        raise not_found(f"{option}: {table.origin} has no column", wanted, names)
    if not 1 <= int(wanted) <= len(names):
        raise InputError(f"{option} {wanted}: {table.origin} has columns 1 to {len(names)}.")
    return names[int(wanted) - 1]


def find_columns(table: Table, pattern: str, option: str) -> list[str]:
    """The columns that a name, a position or a glob stands for."""
    if pattern in table.columns:
        return [pattern]
    matches = [name for name in table.columns if fnmatchcase(name, pattern)]
    return matches or [find_column(table, pattern, option)]


def choose_label(table: Table, options: Options, usable: list[str]) -> str:
    if options.labels_by_path:
        if not table.sources[0].path:
            raise InputError(f"{table.origin} has no path to take a class from. Name the label.")
        return list(table.columns)[-1]
    if options.label is not None:
        return find_column(table, options.label, "--label")
    if not table.has_header:
        raise InputError(
            f"{table.origin} has no header, so name the class column by its position with "
            f"--label N. {_likely(table, options)} If the first row is a header, add --header."
        )
    if len(usable) < 2:
        raise InputError(
            f"{table.origin} has only one column, {quoted(next(iter(table.columns)))}. A label and "
            "a feature are needed; if the separator was missed, name it with --sep."
        )
    named = [name for name in usable if name.lower() in LABEL_NAMES]
    if len(named) > 1:
        raise InputError(
            f"{table.origin} has {listed(map(quoted, named))}. Say which is the class with --label."
        )
    name = (named or usable)[-1]
    if fault := _unlike_classes(Profile(table, name, options), by_name=bool(named)):
        raise InputError(
            f"{table.origin}: {quoted(name)} would be the label, but it looks like {fault}. Name "
            f"the class column with --label. {_likely(table, options)}"
        )
    return name


def read_classes(profile: Profile, old: Column | None, declared: bool) -> Column:
    table, name = profile.table, profile.name
    what = f"{table.origin}: the label {quoted(name)} has {profile.distinct:,} classes"
    limits.require(profile.distinct, limits.CLASSES, what, "Is --label right?")
    if not declared and profile.is_numbers and name not in table.categories:
        if profile.read.is_fraction.any() and profile.distinct > 10:
            raise table.fault(
                name,
                profile.read.is_fraction,
                "is a measurement, and a label must be a class. Choose another --label, or "
                f"insist with --type {quoted(name + '=category')}.",
            )
        if table.rows > 50 and old is None:
            refuse_words(table, name, profile.read)
    label = categories(profile, Column(name, "category", values=old.values if old else ()))
    limits.require(
        len(label.values), limits.CLASSES, what, "Build with --reset to forget old ones."
    )
    if not label.values:
        raise InputError(f"{table.origin}: no row has a value in the label column {quoted(name)}.")
    return Column(name, "category", values=label.values)


def _unlike_classes(profile: Profile, by_name: bool) -> str | None:
    distinct, rows = profile.distinct, profile.filled_rows
    if profile.is_numbers and profile.read.is_fraction.any():
        return "a measurement"
    if by_name and distinct <= max(20, 0.9 * rows):
        return None
    if (reason := reason_to_leave_out(profile)) not in (None, UNSURE):
        return "an empty column" if not distinct else reason
    if profile.is_numbers and distinct > min(max(5, rows / 3), 30):
        return "a measurement"
    return "an id" if distinct > max(10, rows / 2) else None


def _likely(table: Table, options: Options) -> str:
    """Columns of few values; the first and the last lead, since labels usually stand there."""
    names = list(table.columns)
    positions = dict.fromkeys([len(names), 1, *range(1, min(len(names), 50))])
    found = []
    for position in positions:
        profile = Profile(table, names[position - 1], options)
        if 2 <= profile.distinct <= 30 and not _unlike_classes(profile, by_name=False):
            shown = quoted(profile.name) if table.has_header else f"--label {position}"
            examples = listed(sorted(profile.spellings), most=3)
            found.append(f"{shown} ({counted(profile.distinct, 'value')}: {examples})")
    return f"Likely: {'; '.join(found[:4])}." if found else "No column looks like classes."
