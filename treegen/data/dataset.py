"""From a table to what the learner takes: a schema, and each cell as a small integer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.data.clocks import COUNTER, TIME, UNSURE, find_clock
from treegen.data.encode import columns_of, value_keys
from treegen.data.infer import infer
from treegen.data.label import choose_label, find_column, find_columns, read_classes
from treegen.data.leftout import EMPTY, reason_to_leave_out
from treegen.data.profile import Profile
from treegen.data.recordings import Recordings, changes_little, find_recordings
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.model.keys import MISSING
from treegen.model.model import Model
from treegen.model.options import Options, as_arguments
from treegen.model.schema import Column, Schema
from treegen.model.window import Window
from treegen.parallel import mapped
from treegen.text import counted, listed, quoted

DROPPED = "--drop"
GROUP = "--group"


class Coded(NamedTuple):
    """A column's cells as levels, which are places in `keys`. Level 0 is always missing."""

    keys: Ints
    levels: Ints


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    coded: dict[int, Coded]  # by column; retired ones have no cells
    labels: Ints
    groups: Ints | None
    times: Ints | None
    left_out: dict[str, str]
    notes: list[str]
    # Of a log, whose rows are in order of time: each row's recording, counted up from 0.
    recordings: Ints | None = None
    attention: list[str] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)  # by column: attention if a rule reads it
    window: Window | None = None  # set once the rows are windows, and the columns their features
    overlap: int = 0  # of windows: how many of the following rows share samples with a row
    files: Ints | None = None  # each row's file, counted up from 0
    periods: dict[str, float] = field(default_factory=dict)  # by file: seconds between samples


def build_dataset(table: Table, options: Options, old: Model | None) -> Dataset:
    """`old` is the model being rebuilt, whose columns keep their order, kind and values."""
    left_out, declared = _by_options(table, options, old)
    usable = [name for name in table.columns if name not in left_out]
    name = _label_name(table, options, old, usable)
    left_out.pop(name, None)
    profile = Profile(table, name, options)
    old_label = old.schema.label if old else None
    label = read_classes(profile, old_label, declared.get(name) == "category")
    all_labels = value_keys(table, label, options, profile.read)[table.columns[name].index]
    notes = profile.notes
    whole, is_labelled = table, all_labels != MISSING
    table, labels = table.keep(is_labelled), all_labels[is_labelled].astype(np.int16)
    if unlabelled := whole.rows - table.rows:
        notes.append(f"skipped {counted(unlabelled, 'row')} with no label")
    before = {column.name: column for column in columns_of(old)} if old else {}
    reasons_before = old.training.left_out if old else {}
    doubts: dict[str, str] = {}

    def feature(name: str, is_only: bool = False) -> tuple[Column, Coded] | str:
        profile = Profile(table, name, options)
        if name not in declared or f"*={declared[name]}" in options.type or not profile.distinct:
            reason = reason_to_leave_out(profile)
            if name not in before and not is_only:
                if reasons_before.get(name) in (TIME, COUNTER):
                    return reasons_before[name]
                if reason not in (None, UNSURE):
                    return str(reason)
        else:
            reason = None
        column = infer(profile, declared.get(name), before.get(name))
        if reason not in (None, EMPTY):
            doubts[name] = _doubt(column, str(reason))
        notes.extend(profile.notes)
        keys = value_keys(table, column, options, profile.read)
        return column, _coded(column, keys, table.columns[name].index)

    names = [each for each in usable if each != name]
    found = dict(zip(names, mapped(feature, names, table.rows * len(names)), strict=True))
    guessed = [each for each in names if found[each] != EMPTY]
    if len(guessed) == 1 and isinstance(found[guessed[0]], str):
        found[guessed[0]] = feature(guessed[0], is_only=True)
    left_out |= {name: each for name, each in found.items() if isinstance(each, str)}
    features = {name: each for name, each in found.items() if not isinstance(each, str)}
    if not features:
        why = listed(f"{quoted(name)} ({reason})" for name, reason in left_out.items())
        advice = f" Left out: {why}. --type COLUMN=TYPE brings one back." if left_out else ""
        raise InputError(f"{table.origin} has no column to learn from but the label.{advice}")
    columns = {name: replace(column, retired=True) for name, column in before.items()}
    columns |= {name: column for name, (column, _) in features.items()}
    coded = {at: features[name][1] for at, name in enumerate(columns) if name in features}
    group = _first(left_out, GROUP)
    all_groups = None if group is None else _group_numbers(whole, group)
    groups = None if all_groups is None else all_groups[is_labelled]
    data = Dataset(
        Schema(label, tuple(columns.values())),
        coded,
        labels,
        groups,
        None,
        left_out,
        [*table.notes, *sorted(notes)],
        doubts=doubts,
        files=table.source_of_rows,
    )
    spare = [n for n, reason in left_out.items() if reason in (TIME, COUNTER, DROPPED)]
    clock = find_clock([Profile(whole, each, options) for each in spare])
    ranks = [(each.levels, column.is_number) for column, each in features.values()]
    if clock or options.labels_by_path or options.window or changes_little(ranks, labels, groups):
        return _in_order(data, find_recordings(whole, clock, all_labels, all_groups), is_labelled)
    return data


def _in_order(data: Dataset, found: Recordings, is_labelled: Bools) -> Dataset:
    kept = is_labelled[found.rows]
    rows = (is_labelled.cumsum() - 1)[found.rows[kept]]
    recordings = np.append(0, (np.diff(found.numbers[kept]) != 0).cumsum())
    data = replace(data, recordings=recordings, periods=found.periods, times=np.arange(len(rows)))
    if (np.diff(rows) > 0).all():
        return data
    return replace(
        data,
        coded={at: Coded(keys, levels[rows]) for at, (keys, levels) in data.coded.items()},
        labels=data.labels[rows],
        groups=None if data.groups is None else data.groups[rows],
    )


def _doubt(column: Column, reason: str) -> str:
    kind = column.type if column.is_number else column.kind
    return (
        f"the rules read {quoted(column.name)}, which "
        f"{reason if reason == UNSURE else 'looks like ' + reason}, and such rules fail in the "
        f"field. Leave it out with {as_arguments({'drop': column.name})}, or say that it is a "
        f"reading with {as_arguments({'type': f'{column.name}={kind}'})}"
    )


def _first(left_out: dict[str, str], reason: str) -> str | None:
    return min((name for name in left_out if left_out[name] == reason), default=None)


def _by_options(
    table: Table, options: Options, old: Model | None
) -> tuple[dict[str, str], dict[str, str]]:
    """The columns that options leave out, and those that they give a type."""
    earlier = old.options if old else Options()

    def named(pattern: str, option: str, remembered: Iterable[str]) -> list[str]:
        try:
            return find_columns(table, pattern, option)
        except InputError:
            if pattern in remembered:  # the column has left the file since
                return []
            raise

    left_out = {n: DROPPED for drop in options.drop for n in named(drop, DROPPED, earlier.drop)}
    if options.group is not None:
        left_out[find_column(table, options.group, GROUP)] = GROUP
    typed_before = [pattern for pattern, _ in earlier.declared_types()]
    types = options.declared_types()
    return left_out, {n: kind for each, kind in types for n in named(each, "--type", typed_before)}


def _label_name(table: Table, options: Options, old: Model | None, usable: list[str]) -> str:
    if old is None:
        name = choose_label(table, options, usable)
    else:
        name = old.schema.label.name
        asked = name if options.label is None else choose_label(table, options, usable)
        if asked != name or name not in table.columns:
            now = f"not {quoted(asked)}" if asked != name else f"which {table.origin} lacks"
            raise InputError(
                f"The existing model predicts {quoted(name)}, {now}. Build with --reset to "
                "forget that model, or with another --name to keep both."
            )
    if name in options.drop or name == options.group:
        raise InputError(f"{quoted(name)} is the label, so --drop and --group cannot take it.")
    return name


def _coded(column: Column, value_keys: Ints, index: Ints) -> Coded:
    if column.is_number:
        keys, levels = np.unique(np.append(value_keys, MISSING), return_inverse=True)
    else:
        keys = np.append(MISSING, np.arange(len(column.values)))
        levels = np.maximum(value_keys, -1) + 1
    return Coded(keys, levels.astype(np.min_scalar_type(len(keys))).take(index))


def _group_numbers(table: Table, name: str) -> Ints:
    cells = table.columns[name]
    return np.argsort(cells.text_order())[cells.index]
