"""From a table to what the learner takes: a schema, and each cell as a small integer."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from treegen.arrays import Ints
from treegen.data.columns.features import Chooser, Features, asked_of
from treegen.data.columns.features import Coded as Coded
from treegen.data.columns.label import label_name, read_classes
from treegen.data.columns.profile import Profile
from treegen.data.columns.suspects import as_group, marks_recordings
from treegen.data.encode import value_keys
from treegen.data.folders import groups_by_path
from treegen.data.table import Table
from treegen.data.time.autocorrelation import changes_little
from treegen.data.time.timeline import find_clock
from treegen.messages import Level, Message, attention, note
from treegen.model.keys import MISSING
from treegen.model.model import Model
from treegen.model.naming import retired
from treegen.model.options import NO_CLOCK, Options
from treegen.model.roles import Role
from treegen.model.schema import Column, Schema
from treegen.model.windows.window import Window
from treegen.text import counted
lazy from treegen.data.time.copies import Series, merged, takes_of
lazy from treegen.data.time.drift import drifting
lazy from treegen.data.time.recordings import Recordings, find_recordings


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    coded: dict[int, Coded]  # by column; retired ones have no cells
    labels: Ints
    groups: Ints | None = None
    left_out: dict[str, Role] = field(default_factory=dict)
    messages: list[Message] = field(default_factory=list)
    rows: Ints | None = None  # each row's place in the table
    # Of a log, whose rows are in order of time. Each row's recording is counted up from 0.
    recordings: Ints | None = None
    # Recordings that share samples, or that only a dropout parts, are one take. The files that hold
    # one take count as one, and so do the groups.
    takes: Ints | None = None
    files: Ints | None = None
    periods: dict[str, float] = field(default_factory=dict)  # by file: seconds between samples
    window: Window | None = None  # set once the rows are windows, and the columns their features
    overlap: int = 0  # of windows: how many of the following rows share samples with a row

    @property
    def cells(self) -> int:
        return len(self.labels) * len(self.coded)

    def take(self, rows: Ints) -> Dataset:
        """Just these ascending rows. Each number's range is that of these rows alone."""
        coded = {at: Coded(keys, levels.take(rows)) for at, (keys, levels) in self.coded.items()}
        columns = (
            _seen_in(column, coded[at]) if at in coded and column.is_number else column
            for at, column in enumerate(self.schema.columns)
        )
        by_row = {
            name: values.take(rows)
            for name in ("labels", "groups", "rows", "takes", "files")
            if (values := getattr(self, name)) is not None
        }
        return replace(
            self,
            schema=Schema(self.schema.label, tuple(columns)),
            coded=coded,
            recordings=None if self.recordings is None else self.recordings_of(rows),
            **by_row,
        )

    def recordings_of(self, rows: Ints) -> Ints:
        """Of these ascending rows of a log. A recording also ends where rows were taken out."""
        assert self.recordings is not None
        ends = (np.diff(self.recordings[rows]) != 0) | (np.diff(rows) != 1)
        return np.append(0, ends.cumsum())


def _seen_in(column: Column, coded: Coded) -> Column:
    keys, levels = coded
    if not (greatest := levels.max()):
        return column
    least = levels.min(where=levels > 0, initial=greatest)
    return replace(column, seen=(int(keys[least]), int(keys[greatest])))


def build_dataset(table: Table, options: Options, old: Model | None) -> Dataset:
    """`old` is the model being rebuilt, whose columns keep their order, kind and values."""
    asked = asked_of(table, options, old)
    name = label_name(table, options, old, [n for n in table.columns if n not in asked.left_out])
    profile = Profile(table, name, options)
    old_label = old.schema.label if old else None
    label = read_classes(profile, old_label, asked.types.get(name) == "category")
    labels = value_keys(table, label, options, profile.read)[profile.cells.index]
    groups = _groups(table, options, asked.left_out)

    is_labelled = labels != MISSING
    rows: Ints = np.flatnonzero(is_labelled)
    classes = labels[rows].astype(np.int16)
    own_groups = None if groups is None else groups[rows]
    chooser = Chooser(table.keep(is_labelled), options, asked, old, own_groups)
    found = chooser.choose(profile, classes)

    clock = find_clock(table, options, found.left_out)
    ranks = [(coded.levels, column.is_number) for column, coded in found.kept.values()]
    is_log = bool(clock or options.labels_by_path or options.window or options.rate)
    log = None
    if options.time != NO_CLOCK and (is_log or changes_little(ranks, classes, own_groups)):
        # These are found among all rows, since a stretch with no label ends a recording too.
        log = find_recordings(table, clock, labels, groups, options.rate).among(is_labelled)
        rows = log.rows
        found.reorder((is_labelled.cumsum() - 1)[rows])
        numeric = {n: Series.of(c, *coded) for n, (c, coded) in found.kept.items() if c.is_number}
        files = table.source_of_rows[rows]
        chooser.leave_out_drift(drifting(numeric, log.unbroken, labels[rows], files))

    notes = profile.notes + found.notes
    if unlabelled := table.rows - len(rows):
        notes.append(f"skipped {counted(unlabelled, 'row')} with no label")
    data = Dataset(
        *_schema_and_cells(label, found, old),
        labels=labels[rows].astype(np.int16),
        groups=None if groups is None else groups[rows],
        left_out=found.left_out,
        messages=[
            *map(note, [*table.notes, *sorted(notes)]),
            *map(attention, sorted(found.attention)),
            *(_if_read(name, text) for name, text in found.doubts.items()),
        ],
        rows=rows,
    )
    if log is None:
        return data
    data = _as_log(data, log, table.source_of_rows[rows])
    if groups is None and len(data.coded) > 1:
        for name, text in list(_unnamed_groups(data, log.numbers, asked.types)):
            data.messages[:] = [each for each in data.messages if each.column != name]
            data.messages.append(_if_read(name, text))
    return data


def _if_read(name: str, text: str) -> Message:
    return Message(Level.ATTENTION, text, column=name, if_read=True)


def _schema_and_cells(
    label: Column, found: Features, old: Model | None
) -> tuple[Schema, dict[int, Coded]]:
    columns = {c.name: retired(c) for c in old.data_columns} if old else {}
    columns |= {name: column for name, (column, _) in found.kept.items()}
    coded = {at: found.kept[name][1] for at, name in enumerate(columns) if name in found.kept}
    return Schema(label, tuple(columns.values())), coded


def _groups(table: Table, options: Options, left_out: dict[str, Role]) -> Ints | None:
    """Numbered by their text, so that the order of rows cannot matter."""
    cells = next((table.columns[name] for name in left_out if left_out[name] == Role.GROUP), None)
    if options.group_pattern is not None:
        cells = groups_by_path(table, options.group_pattern)
    return None if cells is None else np.argsort(cells.text_order())[cells.index]


def _as_log(data: Dataset, log: Recordings, files: Ints) -> Dataset:
    series = [Series.of(data.schema.columns[at], *coded) for at, coded in data.coded.items()]
    recordings = log.numbers
    takes = takes_of(series, recordings, files, log.resumed)
    return replace(
        data,
        recordings=recordings,
        periods=log.periods,
        takes=takes[recordings],
        files=merged(files, recordings, takes),
        groups=None if data.groups is None else merged(data.groups, recordings, takes),
    )


def _unnamed_groups(
    data: Dataset, recordings: Ints, declared: Container[str]
) -> Iterator[tuple[str, str]]:
    for at, (_, levels) in data.coded.items():
        column = data.schema.columns[at]
        if column.kind != "category" or column.name in declared:
            continue
        line = as_group(column.name, may_be_reading=True)
        if attention(line) not in data.messages and marks_recordings(
            levels, data.labels, recordings
        ):
            yield column.name, line
