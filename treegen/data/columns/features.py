"""Chooses which of a table's columns the tree may read, and gives each other column its role."""

from collections.abc import Container
from dataclasses import dataclass, replace

import numpy as np

from treegen.arrays import Ints
from treegen.data.columns.examine import Coded, ColumnExaminer, InputColumn
from treegen.data.columns.groups import group_advice, likely_groups, marks_recordings
from treegen.data.columns.odd_values import outlier_messages
from treegen.data.columns.one_hot import advice_on_siblings
from treegen.data.columns.profile import Profile
from treegen.data.table import as_type
from treegen.errors import InputError
from treegen.messages import Code, Level, Message, attention_if_read, note
from treegen.model.model import Model
from treegen.model.roles import Role
from treegen.parallel import mapped
from treegen.text import counted, listed, quoted
lazy from treegen.data.time.drift import Drift

_MOST_ERRORS = 10  # that one message spells out


@dataclass
class Features:
    """Every column but the label is in exactly one of `kept` and `left_out`."""

    kept: dict[str, InputColumn]
    left_out: dict[str, Role]
    messages: list[Message]

    def reorder(self, rows: Ints) -> None:
        if (np.diff(rows) < 0).any():
            for name, each in self.kept.items():
                keys, levels = each.coded
                self.kept[name] = replace(each, coded=Coded(keys, levels[rows]))


def choose_features(examiner: ColumnExaminer, candidates: list[str]) -> Features:
    """`candidates` are the columns that are neither the label nor left out by an option."""
    declared, label = examiner.declared, examiner.label
    found = Features({}, {name: role for name, role in declared.roles.items() if name != label}, [])
    for name, result in _examined(examiner, candidates).items():
        if isinstance(result, Role):
            found.left_out[name] = result
        else:
            found.kept[name] = result
    if not found.kept:
        _bring_one_back(found, examiner, candidates)
    if len(found.kept) == 1:
        found.kept = {name: _as_only_feature(each) for name, each in found.kept.items()}

    found.messages += [message for each in found.kept.values() for message in each.messages]
    outliers = {each.column: each.outlier for each in found.kept.values() if each.outlier}
    found.messages += outlier_messages(outliers, declared.confirmed)
    if siblings := [name for name in examiner.one_hot_siblings if name in found.left_out]:
        found.messages.append(note(advice_on_siblings(examiner.table, label, siblings)))
    if examiner.groups is None:
        _suggest_groups(found, examiner)
    return found


def _examined(examiner: ColumnExaminer, names: list[str]) -> dict[str, InputColumn | Role]:
    """Reports the errors of all columns at once, so that the user needs only one more try."""

    def examine(name: str) -> InputColumn | Role | InputError:
        try:
            return examiner.examine(name)
        except InputError as error:
            return error

    found, errors = {}, list[InputError]()
    results = mapped(examine, names, examiner.table.rows * len(names))
    for name, result in zip(names, results, strict=True):
        if not isinstance(result, InputError):
            found[name] = result
        elif not any(as_type("category", name) in str(each) for each in errors):
            errors.append(result)  # unless an earlier error has advice for this column too
    if errors:
        lines = list(map(str, errors[:_MOST_ERRORS]))
        if more := len(errors) - len(lines):
            lines.append(f"There are errors in {counted(more, 'more column')}.")
        raise InputError("\n".join(lines), *errors[0].options)
    return found


def _bring_one_back(found: Features, examiner: ColumnExaminer, candidates: list[str]) -> None:
    """The only feature is never left out on a guess."""
    guessed = [name for name in candidates if found.left_out[name] != Role.EMPTY]
    if len(guessed) > 1:
        guessed = [name for name in guessed if found.left_out[name] != Role.TIME]
    if len(guessed) != 1:
        problem = f"{examiner.table.origin} has no column to learn from but the label."
        if found.left_out:
            roles = (f"{quoted(name)} ({role})" for name, role in found.left_out.items())
            problem += f" Left out: {listed(roles)}."
        if guessed:
            problem += " --type COLUMN=TYPE brings one back."
        raise InputError(problem)
    (name,) = guessed
    role = found.left_out.pop(name)
    found.kept[name] = replace(examiner.as_input(examiner.profile(name)), looks_like=role)


def _as_only_feature(only: InputColumn) -> InputColumn:
    """The usual warnings advise --drop, which would leave nothing to learn from."""
    if only.looks_like is None:
        return replace(only, warning=None)
    name = only.column.name
    text = (
        f"the only feature, {quoted(name)}, looks like {only.looks_like}, and rules on "
        "that fail in the field. Add columns of readings, or say that it is one with "
        + as_type(only.column.declared_type, name)
    )
    return replace(only, warning=attention_if_read(name, text))


def _suggest_groups(found: Features, examiner: ColumnExaminer) -> None:
    exempt = {examiner.label, *examiner.declared.confirmed}
    if len(found.kept) == 1:
        exempt.update(found.kept)
    table, options = examiner.table, examiner.options
    profiles = [Profile(table, name, options) for name in table.columns if name not in exempt]
    for name in likely_groups(profiles, found.left_out, examiner.classes):
        is_dropped = found.left_out.get(name) == Role.DROPPED
        level = Level.NOTE if is_dropped else Level.ATTENTION
        text = group_advice(name, may_be_reading=not is_dropped)
        found.messages.append(Message(level, text, Code.MAY_BE_A_GROUP, name))
        if name in found.kept:  # one message about the column is enough
            found.kept[name] = replace(found.kept[name], warning=None)


def suggest_groups_in_log(
    found: Features, recordings: Ints, classes: Ints, typed: Container[str]
) -> None:
    """A category that is constant through each recording may be a group, whatever its name."""
    suggested = {each.column for each in found.messages if each.code == Code.MAY_BE_A_GROUP}
    for name, each in found.kept.items():
        if each.column.kind != "category" or name in typed or name in suggested:
            continue
        if marks_recordings(each.coded.levels, classes, recordings):
            warning = attention_if_read(name, group_advice(name, may_be_reading=True))
            found.kept[name] = replace(each, warning=warning)


def leave_out_drift(
    found: Features, drift: Drift, confirmed: Container[str], old: Model | None
) -> None:
    """A column that drifted in an earlier build stays out, so that rebuilds are stable."""
    saved_roles = old.training.left_out if old else {}
    in_old_model = {column.name for column in old.data_columns} if old else set()
    drifted_before = {name for name in found.kept if saved_roles.get(name) == Role.DRIFT}
    for name in sorted({*drift.names, *drifted_before}):
        if name in confirmed or len(found.kept) == 1:
            continue
        if name in in_old_model or not (drift.is_dispensable or name in drifted_before):
            found.kept[name] = found.kept[name].with_warning("only drifts through the recordings")
            continue
        column = found.kept.pop(name).column
        found.left_out[name] = Role.DRIFT
        text = (
            f"{quoted(name)} only drifts through the recordings, so it may tell them apart "
            "and not the classes. It is left out; to keep it, use "
            + as_type(column.declared_type, name)
        )
        found.messages.append(note(text))
