"""From a table to what the learner takes: a schema, and each cell as a small integer."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.data.columns.clocks import COUNTER, TIME
from treegen.data.columns.features import DROPPED, GROUP, Chooser, asked_of
from treegen.data.columns.features import Coded as Coded
from treegen.data.columns.label import label_name, read_classes
from treegen.data.columns.profile import Profile
from treegen.data.columns.suspects import as_group, marks_recordings
from treegen.data.drift import changes_little
from treegen.data.encode import columns_of, value_keys
from treegen.data.table import Table
from treegen.data.timeline import find_clock
from treegen.model.keys import MISSING
from treegen.model.model import Model
from treegen.model.options import Options
from treegen.model.schema import Schema
from treegen.model.windows.window import Window
from treegen.text import counted
lazy from treegen.data.recordings import Recordings, find_recordings


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    coded: dict[int, Coded]  # by column; retired ones have no cells
    labels: Ints
    groups: Ints | None
    left_out: dict[str, str]
    notes: list[str]
    # Of a log, whose rows are in order of time: each row's recording, counted up from 0.
    recordings: Ints | None = None
    attention: list[str] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)  # by column: attention if a rule reads it
    window: Window | None = None  # set once the rows are windows, and the columns their features
    overlap: int = 0  # of windows: how many of the following rows share samples with a row
    # Of the windows that were skipped: their labels, and which of them each sample column spoils.
    skipped: tuple[Ints, dict[int, Bools]] | None = None
    files: Ints | None = None  # each row's file, counted up from 0
    periods: dict[str, float] = field(default_factory=dict)  # by file: seconds between samples


def build_dataset(table: Table, options: Options, old: Model | None) -> Dataset:
    """`old` is the model being rebuilt, whose columns keep their order, kind and values."""
    asked = asked_of(table, options, old)
    name = label_name(table, options, old, [n for n in table.columns if n not in asked.left_out])
    profile = Profile(table, name, options)
    old_label = old.schema.label if old else None
    label = read_classes(profile, old_label, asked.types.get(name) == "category")
    labels = value_keys(table, label, options, profile.read)[profile.cells.index]
    is_labelled = labels != MISSING
    labelled, classes = table.keep(is_labelled), labels[is_labelled].astype(np.int16)
    found = Chooser(labelled, options, asked, old).choose(profile, classes)
    notes = profile.notes + found.notes
    if unlabelled := table.rows - labelled.rows:
        notes.append(f"skipped {counted(unlabelled, 'row')} with no label")
    columns = {c.name: replace(c, retired=True) for c in columns_of(old)} if old else {}
    columns |= {name: column for name, (column, _) in found.kept.items()}
    groups = _groups(table, found.left_out)
    data = Dataset(
        Schema(label, tuple(columns.values())),
        {at: found.kept[name][1] for at, name in enumerate(columns) if name in found.kept},
        classes,
        None if groups is None else groups[is_labelled],
        found.left_out,
        [*table.notes, *sorted(notes)],
        attention=sorted(found.attention),
        doubts=found.doubts,
        files=labelled.source_of_rows,
    )
    spare = [n for n, reason in found.left_out.items() if reason in (TIME, COUNTER, DROPPED)]
    clock = find_clock([Profile(table, each, options) for each in spare])
    ranks = [(coded.levels, column.is_number) for column, coded in found.kept.values()]
    is_log = bool(clock or options.labels_by_path or options.window)
    if is_log or changes_little(ranks, classes, data.groups):
        data = _as_log(data, find_recordings(table, clock, labels, groups), is_labelled)
    if groups is None and len(data.coded) > 1:
        data.doubts.update(_unnamed_groups(data, asked.types))
    return data


def _unnamed_groups(data: Dataset, declared: Container[str]) -> Iterator[tuple[str, str]]:
    if data.recordings is None:
        return
    for at, (_, levels) in data.coded.items():
        column = data.schema.columns[at]
        if column.kind != "category" or column.name in declared:
            continue
        line = as_group(column.name, is_feature=True)
        if line not in data.attention and marks_recordings(levels, data.labels, data.recordings):
            yield column.name, line


def _groups(table: Table, left_out: dict[str, str]) -> Ints | None:
    """Numbered by their text, so that the order of rows cannot matter."""
    cells = next((table.columns[name] for name in left_out if left_out[name] == GROUP), None)
    return None if cells is None else np.argsort(cells.text_order())[cells.index]


def _as_log(data: Dataset, found: Recordings, is_labelled: Bools) -> Dataset:
    """`found` is of all rows, since a stretch with no label ends a recording too."""
    kept = is_labelled[found.rows]
    rows = (is_labelled.cumsum() - 1)[found.rows[kept]]
    recordings = np.append(0, (np.diff(found.numbers[kept]) != 0).cumsum())
    data = replace(data, recordings=recordings, periods=found.periods)
    if (np.diff(rows) > 0).all():
        return data
    return replace(
        data,
        coded={at: Coded(keys, levels[rows]) for at, (keys, levels) in data.coded.items()},
        labels=data.labels[rows],
        groups=None if data.groups is None else data.groups[rows],
    )
