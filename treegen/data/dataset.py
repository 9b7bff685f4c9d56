"""From a table to what the learner takes: a schema, and each cell as a small integer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from treegen.arrays import Ints
from treegen.data.encode import value_keys
from treegen.data.infer import Profile, infer
from treegen.data.label import choose_label, find_column, find_columns, read_classes
from treegen.data.leftout import TIME, reason_to_leave_out, time_order
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.model.keys import MISSING
from treegen.model.model import Model
from treegen.model.options import Options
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


def build_dataset(table: Table, options: Options, old: Model | None) -> Dataset:
    """`old` is the model being rebuilt, whose columns keep their order, kind and values."""
    left_out, declared = _by_options(table, options, old)
    usable = [name for name in table.columns if name not in left_out]
    name = _label_name(table, options, old, usable)
    left_out.pop(name, None)
    profile = Profile(table, name, options)
    old_label = old.schema.label if old else None
    label = read_classes(profile, old_label, declared.get(name) == "category")
    labels = value_keys(table, label, options, profile.read)[table.columns[name].index]
    notes = profile.notes
    if unlabelled := int((labels == MISSING).sum()):
        notes.append(f"skipped {counted(unlabelled, 'row')} with no label")
        table, labels = table.keep(labels != MISSING), labels[labels != MISSING]
    before = {column.name: column for column in old.schema.columns} if old else {}
    reasons_before = old.training.left_out if old else {}

    def feature(name: str) -> tuple[Column, Coded] | str:
        profile = Profile(table, name, options)
        chosen = name in before or (name in declared and f"*={declared[name]}" not in options.type)
        if not (chosen and profile.distinct) and (reason := reason_to_leave_out(profile)):
            if name not in before:
                return reason
        elif not chosen and reasons_before.get(name) == TIME:
            return TIME
        column = infer(profile, declared.get(name), before.get(name))
        notes.extend(profile.notes)
        keys = value_keys(table, column, options, profile.read)
        return column, _coded(column, keys, table.columns[name].index)

    names = [each for each in usable if each != name]
    found = dict(zip(names, mapped(feature, names, table.rows * len(names)), strict=True))
    left_out |= {name: each for name, each in found.items() if isinstance(each, str)}
    features = {name: each for name, each in found.items() if not isinstance(each, str)}
    if not features:
        why = listed(f"{quoted(name)} ({reason})" for name, reason in left_out.items())
        advice = f" Left out: {why}. --type COLUMN=TYPE brings one back." if left_out else ""
        raise InputError(f"{table.origin} has no column to learn from but the label.{advice}")
    columns = {name: replace(column, retired=True) for name, column in before.items()}
    columns |= {name: column for name, (column, _) in features.items()}
    schema = Schema(label, tuple(columns.values()))
    group = _first(left_out, GROUP)
    clock = _first(left_out, TIME)
    return Dataset(
        schema,
        {at: features[name][1] for at, name in enumerate(columns) if name in features},
        labels.astype(np.int16),
        None if group is None else _group_numbers(table, group),
        None if clock is None else time_order(Profile(table, clock, options)),
        left_out,
        sorted(notes),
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
