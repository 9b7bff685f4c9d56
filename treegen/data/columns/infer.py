"""Infers a column's type from all of its cells, or checks them against a declared type."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from treegen import limits
from treegen.data.columns.profile import FEW, Profile
from treegen.data.encode import refuse_words, value_keys
from treegen.data.notation import HEX, unit_of
from treegen.data.numbers import missing_texts
from treegen.data.table import as_type
from treegen.messages import Message, note
from treegen.model.flags import as_arguments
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
    """Describes the column. Whatever firmware may rely on is kept from the `old` description."""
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
        return "float" if old.kind == "int" and profile.parsed.has_point else old.kind
    if profile.is_yes_no:
        return "bool"
    if not profile.is_numbers or profile.name in profile.table.categories:
        return "category"
    if not profile.options.classic:
        return "float" if profile.parsed.has_point else "int"
    refuse_words(profile.table, profile.name, profile.parsed)
    if profile.parsed.is_fraction.any():
        raise profile.table.cell_error(
            profile.name,
            profile.parsed.is_fraction,
            "is a decimal, and --classic takes only categories. Use "
            f"{as_arguments({'drop': profile.name})}, {as_type('category', profile.name)} or "
            + as_type("float", profile.name),
        )
    return "category"


def _refuse_retyped(profile: Profile, old: Column) -> None:
    """Refuses readings in a column that the existing model has as a category."""
    if not profile.is_numbers or profile.name in profile.table.categories:
        return
    keys = value_keys(profile.table, old, profile.options, profile.parsed)
    is_new = profile.parsed.is_number & (keys == INVALID)
    if is_new.sum() > max(FEW, len(old.values)) or (is_new & profile.parsed.is_fraction).sum() > 2:
        as_category = as_type("category", profile.name)
        raise profile.table.cell_error(
            profile.name,
            is_new,
            "is a reading, and the existing model has the column as a category. Build with "
            f"--reset to read it as numbers, or keep it so with {as_category}",
        )


def _numbers(profile: Profile, kept: Column, kind: Kind, declared: str | None) -> Column:
    table, name, parsed = profile.table, profile.name, profile.parsed
    refuse_words(table, name, parsed)
    has_missing = kept.has_missing or bool(parsed.is_missing.any())
    keys = parsed.keys("float" if kind == "float" else "int")
    if (too_large := parsed.is_number & (keys == MISSING)).any():
        raise table.cell_error(
            name, too_large, "is too large for a 32-bit float. Scale the column."
        )
    present = keys[parsed.is_number]
    low, high = (int(present.min()), int(present.max())) if len(present) else (0, 0)
    type_name = declared or "float"
    if kind == "int" and declared:
        least, most = INTEGER_TYPES[declared]
        outside = parsed.is_number & (parsed.is_fraction | (keys < least) | (keys > most))
        if outside.any():
            problem = (
                f"does not fit {declared} (whole numbers, {least} to {most}). Widen its --type."
            )
            raise table.cell_error(name, outside, problem)
        is_taken = keys == unset_code(replace(kept, kind=kind, type=declared))
        if has_missing and is_taken.any():
            problem = f"is the code for missing in {declared}. Widen its --type."
            raise table.cell_error(name, is_taken, problem)
    elif kind == "int":
        # The type must hold markers such as -999 too, because firmware passes them in unchanged.
        markers = parsed.numbers[parsed.is_missing].tolist()
        wanted = integer_type(max(-low, high)), kept.type
        ends = [*markers, *(end for each in wanted for end in INTEGER_TYPES.get(each, ()))]
        type_name = narrowest_type(min(ends), max(ends), signed=True, bits=16)
    notation = str(parsed.notation._replace(unit=parsed.notation.unit or unit_of(kept)))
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
    if (is_other := ~(is_answer | is_missing)).any():
        advice = "change its --type" if declared else "build with --reset to make it a category"
        problem = f"is neither yes nor no, in a yes/no column. Correct it, or {advice}."
        raise profile.table.cell_error(profile.name, is_other, problem)
    values = kept.values or tuple(map(Value, _no_and_yes(profile.spellings)))
    return replace(kept, values=values, has_missing=kept.has_missing or bool(is_missing.any()))


def _no_and_yes(spellings: list[str]) -> list[str]:
    """The file's own words for no and yes. If it has only one, the usual opposite is added."""
    found = {YES_NO[text.lower()]: text for text in reversed(spellings)}
    pair = next((p for p in _OPPOSITES if spellings and spellings[0].lower() in p), _OPPOSITES[0])
    return [found.get(key, pair[key]) for key in (0, 1)]


def categories(profile: Profile, kept: Column) -> Column:
    """The column `kept`, with the values that are new in this table added."""
    name, parsed = profile.name, profile.parsed
    what = f"{profile.table.origin}: column {quoted(name)} has {profile.distinct:,} values"
    limits.require(profile.distinct, limits.CATEGORIES, what, "Leave it out with --drop.")
    is_no_code = parsed.is_word | parsed.is_fraction | (parsed.is_number & parsed.is_decorated)
    whole = not is_no_code.any() and parsed.is_number.any()
    keeps_case = _is_case_sensitive(profile)
    labels: list[Label]
    if kept.values and kept.has_own_codes and is_no_code.any():
        problem = (
            "is not a whole number, as the model's codes are. Correct it, or build with --reset."
        )
        raise profile.table.cell_error(name, is_no_code, problem)
    has_own_codes = kept.has_own_codes if kept.values else whole
    if has_own_codes:
        labels, is_missing = (
            sorted(set(parsed.keys("int")[parsed.is_number].tolist())),
            parsed.is_missing,
        )
    else:
        labels = [spellings[0] for spellings in _spellings_by_value(profile)]
        is_missing = missing_texts(profile.table.columns[name], profile.options)
    known = {value.label if keeps_case else folded(value.label) for value in kept.values}
    new = (label for label in labels if (label if keeps_case else folded(label)) not in known)
    values = [*kept.values, *map(Value, new)]
    limits.require(len(values), limits.CATEGORIES, what, "Build with --reset to forget old ones.")
    has_missing = kept.has_missing or bool(is_missing.any())
    return replace(kept, values=tuple(sorted(values)), has_missing=has_missing)


def _is_case_sensitive(profile: Profile) -> bool:
    return profile.table.keeps_case and profile.name in profile.table.categories


def _spellings_by_value(profile: Profile) -> list[list[str]]:
    """Spellings that are one value go together, with the commonest first."""
    groups = defaultdict(list)
    for text in profile.spellings:
        groups[text if _is_case_sensitive(profile) else folded(text)].append(text)
    return list(groups.values())


def note_on_case(profile: Profile, column: Column) -> list[Message]:
    """One note if several spellings became one value of a category, or else none."""
    if column.kind != "category" or column.has_own_codes:
        return []
    merged = sorted(" = ".join(group) for group in _spellings_by_value(profile) if len(group) > 1)
    text = f"in {quoted(profile.name)}, spellings that differ only in case are one value: "
    return [note(text + listed(merged, most=4))] if merged else []
