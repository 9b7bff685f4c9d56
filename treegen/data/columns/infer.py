"""Decides from all of a column's cells what it is, or holds it to what it was declared to be."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from treegen import limits
from treegen.data.columns.profile import FEW, Profile
from treegen.data.encode import refuse_words, value_keys
from treegen.data.notation import HEX, unit_of
from treegen.data.numbers import missing_texts
from treegen.data.table import as_type
from treegen.model.keys import INVALID, MISSING
from treegen.model.naming import unset_code
from treegen.model.schema import (
    INTEGER_TYPES,
    YES_NO,
    Column,
    Kind,
    Label,
    Value,
    folded,
    integer_type,
    narrowest_type,
)
from treegen.text import listed, quoted

_OPPOSITES = [("no", "yes"), ("false", "true"), ("n", "y"), ("f", "t"), ("0", "1")]


def infer(profile: Profile, declared: str | None, old: Column | None) -> Column:
    """The column as it is now. From `old` it keeps all that firmware may rely on."""
    if old is not None and old.reserved_code is not None:  # a retired category has come back
        old = replace(old, kind="category")
    kind = _kind(profile, declared, old)
    if old is None or (old.kind != kind and not (old.is_number and kind in ("int", "float"))):
        kept = Column(
            profile.name, kind, field=old.field if old else "", slot=old.slot if old else 0
        )
    else:
        kept = replace(old, retired=False)
    kept = replace(kept, promised=kind in ("int", "bool") and declared not in (None, HEX))
    if kind == "bool":
        return _yes_no(profile, kept, declared)
    if kind == "category":
        return categories(profile, kept)
    return _numbers(profile, kept, kind, None if declared == HEX else declared)


def _kind(profile: Profile, declared: str | None, old: Column | None) -> Kind:
    kinds: dict[str, Kind] = {"category": "category", "bool": "bool", "float": "float"}
    if declared:
        return kinds.get(declared, "int")
    if old is not None and old.kind == "category" and old.values and not profile.options.classic:
        _refuse_retyped(profile, old)
    if old is not None and not (old.is_number and profile.options.classic):
        return "float" if old.kind == "int" and profile.read.has_point else old.kind
    if profile.is_yes_no:
        return "bool"
    if not profile.is_numbers or profile.name in profile.table.categories:
        return "category"
    if not profile.options.classic:
        return "float" if profile.read.has_point else "int"
    refuse_words(profile.table, profile.name, profile.read)
    if profile.read.is_fraction.any():
        raise profile.table.fault(
            profile.name,
            profile.read.is_fraction,
            "is a decimal, and --classic takes only categories. Use --drop "
            f"{quoted(profile.name)}, or --type {quoted(profile.name + '=category')} or =float.",
        )
    return "category"


def _refuse_retyped(profile: Profile, old: Column) -> None:
    """Readings would each become a value of the model's category."""
    if not profile.is_numbers or profile.name in profile.table.categories:
        return
    keys = value_keys(profile.table, old, profile.options, profile.read)
    is_new = profile.read.is_number & (keys == INVALID)
    if is_new.sum() > max(FEW, len(old.values)) or (is_new & profile.read.is_fraction).sum() > 2:
        as_category = as_type("category", profile.name)
        raise profile.table.fault(
            profile.name,
            is_new,
            "is a reading, and the existing model has the column as a category. Build with "
            f"--reset to read it as numbers, or keep it so with {as_category}",
        )


def _numbers(profile: Profile, kept: Column, kind: Kind, declared: str | None) -> Column:
    table, name, read = profile.table, profile.name, profile.read
    refuse_words(table, name, read)
    has_missing = kept.has_missing or bool(read.is_missing.any())
    keys = read.keys("float" if kind == "float" else "int")
    if (too_large := read.is_number & (keys == MISSING)).any():
        raise table.fault(name, too_large, "is too large for a 32-bit float. Scale the column.")
    present = keys[read.is_number]
    low, high = (int(present.min()), int(present.max())) if len(present) else (0, 0)
    type_name = declared or "float"
    if kind == "int" and declared:
        least, most = INTEGER_TYPES[declared]
        outside = read.is_number & (read.is_fraction | (keys < least) | (keys > most))
        if outside.any():
            problem = (
                f"does not fit {declared} (whole numbers, {least} to {most}). Widen its --type."
            )
            raise table.fault(name, outside, problem)
        if (
            has_missing
            and (is_taken := keys == unset_code(replace(kept, kind=kind, type=declared))).any()
        ):
            problem = f"is the code for missing in {declared}. Widen its --type."
            raise table.fault(name, is_taken, problem)
    elif kind == "int":
        markers = read.numbers[read.is_missing].tolist()  # firmware passes these on as they are
        wanted = integer_type(max(-low, high)), kept.type
        ends = [*markers, *(end for each in wanted for end in INTEGER_TYPES.get(each, ()))]
        type_name = narrowest_type(min(ends), max(ends), signed=True, bits=16)
    notation = str(read.notation._replace(unit=read.notation.unit or unit_of(kept)))
    return replace(
        kept,
        kind=kind,
        type=type_name,
        has_missing=has_missing,
        seen=(low, high),
        notation=notation,
    )


def _yes_no(profile: Profile, kept: Column, declared: str | None) -> Column:
    cells = profile.table.columns[profile.name]
    is_missing = missing_texts(cells, profile.options)
    is_answer = np.array([text.lower() in YES_NO for text in cells.texts.to_pylist()])
    if (strange := ~(is_answer | is_missing)).any():
        advice = "change its --type" if declared else "build with --reset to make it a category"
        problem = f"is neither yes nor no, in a yes/no column. Correct it, or {advice}."
        raise profile.table.fault(profile.name, strange, problem)
    values = kept.values or tuple(map(Value, _no_and_yes(profile.spellings)))
    return replace(kept, values=values, has_missing=kept.has_missing or bool(is_missing.any()))


def _no_and_yes(spellings: list[str]) -> list[str]:
    """The file's own words for the two, and the usual opposite where it has only one."""
    found = {YES_NO[text.lower()]: text for text in reversed(spellings)}
    pair = next((p for p in _OPPOSITES if spellings and spellings[0].lower() in p), _OPPOSITES[0])
    return [found.get(key, pair[key]) for key in (0, 1)]


def categories(profile: Profile, kept: Column) -> Column:
    """`kept` with the values that are new to it."""
    name, read = profile.name, profile.read
    what = f"{profile.table.origin}: column {quoted(name)} has {profile.distinct:,} values"
    limits.require(profile.distinct, limits.CATEGORIES, what, "Leave it out with --drop.")
    strange = read.is_word | read.is_fraction | (read.is_number & read.is_dressed)
    whole = not strange.any() and read.is_number.any()
    is_exact = profile.table.keeps_case and name in profile.table.categories
    labels: list[Label]
    if kept.values and kept.has_own_codes and strange.any():
        problem = "is no whole number, as the model's codes are. Correct it, or build with --reset."
        raise profile.table.fault(name, strange, problem)
    if kept.has_own_codes if kept.values else whole:
        labels, is_missing = sorted(set(read.keys("int")[read.is_number].tolist())), read.is_missing
    else:
        labels = list(profile.spellings if is_exact else _merged_spellings(profile))
        is_missing = missing_texts(profile.table.columns[name], profile.options)
    known = {value.label if is_exact else folded(value.label) for value in kept.values}
    new = (label for label in labels if (label if is_exact else folded(label)) not in known)
    values = [*kept.values, *map(Value, new)]
    limits.require(len(values), limits.CATEGORIES, what, "Build with --reset to forget old ones.")
    has_missing = kept.has_missing or bool(is_missing.any())
    return replace(kept, values=tuple(sorted(values)), has_missing=has_missing)


def _merged_spellings(profile: Profile) -> Iterable[str]:
    groups = defaultdict(list)
    for text in profile.spellings:
        groups[folded(text)].append(text)
    if merged := [" = ".join(group) for group in groups.values() if len(group) > 1]:
        profile.notes.append(
            f"in {quoted(profile.name)}, spellings that differ only in case are one value: "
            + listed(sorted(merged), most=4)
        )
    return (group[0] for group in groups.values())
