"""Finds the label column and reads its classes."""

import re
from dataclasses import replace

from treegen import limits
from treegen.arrays import Ints
from treegen.data.columns.declared import Declared, find_columns
from treegen.data.columns.infer import categories, note_on_case
from treegen.data.columns.odd_values import misspellings
from treegen.data.columns.profile import FEW, Profile
from treegen.data.columns.roles import guess_role
from treegen.data.encode import refuse_words, value_keys
from treegen.data.folders import ways_to_label
from treegen.data.numbers import WHOLE
from treegen.data.span_files import advice_on_spans
from treegen.data.table import LABEL_NAMES, Table, as_type
from treegen.errors import InputError, caused_by
from treegen.messages import Message, note
from treegen.model.flags import as_arguments
from treegen.model.identifiers import words
from treegen.model.keys import INVALID, MISSING
from treegen.model.model import Model
from treegen.model.options import Options
from treegen.model.roles import Role
from treegen.model.schema import Column, Value
from treegen.text import counted, listed, quoted

# More distinct whole numbers than this are readings, unless they number well-filled classes.
_MANY = 30


def read_label(
    table: Table, options: Options, declared: Declared, old: Model | None, usable: list[str]
) -> tuple[Column, Ints, list[Message]]:
    """The label's column, each row's class or MISSING, and what to tell the user about them.

    `usable` are the columns that no option leaves out.
    """
    profile = Profile(table, _label_name(table, options, old, usable), options)
    is_declared = declared.types.get(profile.name) == "category"
    label = _label_column(profile, old.schema.label if old else None, is_declared)
    classes = value_keys(table, label, options, profile.parsed)[profile.cells.index]
    messages = note_on_case(profile, label)
    messages += misspellings(profile, declared.confirmed, is_label=True)
    if unlabelled := int((classes == MISSING).sum()):
        messages.append(note(f"skipped {counted(unlabelled, 'row')} with no label"))
    return label, classes, messages


def asked_label(table: Table, options: Options) -> str | None:
    """The column that the options name as the label, if they name one."""
    if options.labels_by_path and table.added_label is None:
        raise InputError(f"{table.origin} has no path to take a class from. Name the label.")
    if table.added_label or not options.label:
        return table.added_label
    return find_columns(table, options.label, "--label")[0]


def _label_name(table: Table, options: Options, old: Model | None, usable: list[str]) -> str:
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
    """The column named class, label or target, or else the last. It must look like classes."""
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
    objection = _why_not_classes(profile, by_name=bool(named))
    if objection or len(usable) < 2:
        advice = _advice(table, options)
        if _may_be_classes(profile) and len(usable) > 1:
            advice += f" If it is the class after all, use {as_arguments({'label': name})}"
        raise InputError(
            f"{table.origin}: {quoted(name)} would be the label, but it "
            f"{objection or 'is the only column'}. {advice}"
        )
    return name


def _why_not_classes(profile: Profile, by_name: bool) -> str | None:
    """Why the column is an unlikely label, to follow the word "it". None if it is a likely one."""
    distinct, rows = profile.distinct, profile.filled_rows
    if profile.is_numbers and profile.parsed.is_fraction.any():
        if profile.has_few_common_values and (
            by_name or profile.parsed.is_decorated
        ):  # such as 2.4GHz
            return None
        return "looks like a measurement"
    if by_name and distinct <= max(2 * FEW, 0.9 * rows):
        return None
    role = guess_role(profile).role
    # A last column such as activity_id numbers the classes.
    is_class_id = words(profile.name).endswith("_id") and not profile.is_mostly_distinct
    if role and not (role == Role.ID and is_class_id):
        return f"looks like {role}" if distinct else "is empty"
    if profile.is_numbers and distinct > min(max(5, rows / 3), _MANY):
        return "looks like a measurement"
    if distinct == 1 and not profile.options.class_:
        return f"has only one value, {quoted(profile.sample_texts[0])}"
    return "looks like an id" if distinct > max(FEW, rows / 2) else None


def _may_be_classes(profile: Profile) -> bool:
    """Whether --label would take the column."""
    most = min(limits.CLASSES, max(_MANY, profile.filled_rows / 5))
    is_refused = profile.is_numbers and _is_measurement(profile, None)
    return not is_refused and 2 <= profile.distinct <= most


def _advice(table: Table, options: Options) -> str:
    """How to name the label, offering only what would work. The outer columns come first."""
    names = table.positions
    positions = dict.fromkeys([len(names), 1, *range(1, min(len(names), 50))])
    likely = []
    for position in positions if len(names) > 1 else ():
        profile = Profile(table, names[position - 1], options)
        if 2 <= profile.distinct <= _MANY and not _why_not_classes(profile, by_name=False):
            shown = quoted(profile.name) if table.has_header else f"--label {position}"
            examples = listed(sorted(profile.spellings), most=3)
            likely.append(f"{shown} ({counted(profile.distinct, 'value')}: {examples})")
    advice = []
    if on_spans := advice_on_spans([source.path for source in table.sources if source.path]):
        advice.append(f"{on_spans}.")
    if ways := ways_to_label(table):
        advice.append(f"If each file holds one class, use {ways}.")
    if likely:
        advice.append(f"Name the class column with --label. Likely: {'; '.join(likely[:4])}.")
        if not table.has_header:
            advice.append("If the first row is a header, add --header.")
    return " ".join(advice) or (
        "No column looks like classes. Add one for --label, or give a file for each class, with "
        "--label-from-filename."
    )


def _label_column(profile: Profile, old: Column | None, declared: bool) -> Column:
    table, name = profile.table, profile.name
    what = f"{table.origin}: the label {quoted(name)} has {profile.distinct:,} classes"
    is_confirmed = declared or name in table.categories or name == table.added_label
    if not is_confirmed and profile.is_numbers and _is_measurement(profile, old):
        problem = "is a measurement, and a label must be a class. Choose another --label"
        if profile.distinct <= limits.CLASSES:
            problem += f", or insist with {as_type('category', name)}"
        parsed = profile.parsed
        examples = parsed.is_fraction if parsed.has_point else parsed.is_number
        raise table.cell_error(name, examples, problem)
    limits.require(profile.distinct, limits.CLASSES, what, "Is --label right?")
    is_plain = profile.is_numbers and not profile.parsed.is_decorated
    if not is_confirmed and is_plain and table.rows > 50 and old is None:
        refuse_words(table, name, profile.parsed)
    if not profile.distinct:
        raise InputError(f"{table.origin}: no row has a value in the label column {quoted(name)}.")
    found = categories(profile, Column(name, "category", values=old.values if old else ()))
    label = _with_declared_classes(Column(name, "category", values=found.values), profile.options)
    limits.require(
        len(label.values), limits.CLASSES, what, "Build with --reset to forget old ones."
    )
    in_use = {*value_keys(table, label, profile.options, profile.parsed).tolist()}
    in_use |= {label.key(each.strip()) for each in profile.options.class_}
    values = (value._replace(retired=key not in in_use) for key, value in enumerate(label.values))
    return replace(label, values=tuple(values))


def _is_measurement(profile: Profile, old: Column | None) -> bool:
    parsed, distinct, rows = profile.parsed, profile.distinct, profile.filled_rows
    if old and distinct <= 2 * len(old.values):
        return False
    if parsed.is_fraction.any():
        return distinct > min(FEW, max(rows / 2, 3))
    numbers = parsed.present
    counts_classes = int(numbers.max()) - int(numbers.min()) < distinct and 0 <= numbers.min() <= 1
    is_named = profile.name.lower() in ("class", "label")  # a "target" may be a measurement
    return distinct > _MANY and (rows < 5 * distinct or not (counts_classes or is_named))


@caused_by("--class")
def _with_declared_classes(label: Column, options: Options) -> Column:
    """The label with the classes of --class added."""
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
