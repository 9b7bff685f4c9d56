"""From a table to what the learner takes: a schema, and each cell as a small integer."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treegen.arrays import Ints
from treegen.data.columns.declared import declared_columns
from treegen.data.columns.examine import Coded as Coded
from treegen.data.columns.examine import ColumnExaminer
from treegen.data.columns.features import (
    Features,
    choose_features,
    leave_out_drift,
    suggest_groups_in_log,
)
from treegen.data.columns.label import read_label
from treegen.data.columns.one_hot import siblings
from treegen.data.folders import groups_by_path
from treegen.data.table import Table
from treegen.data.time.autocorrelation import changes_little
from treegen.data.time.rates import Rates
from treegen.data.time.timeline import find_clock
from treegen.messages import Message
from treegen.model.keys import MISSING
from treegen.model.model import Model
from treegen.model.naming import retired
from treegen.model.options import NO_CLOCK, Options
from treegen.model.roles import Role
from treegen.model.schema import Column, Schema
from treegen.model.windows.window import Window
lazy from treegen.data.sensors.files import refuse_sensor_files
lazy from treegen.data.sensors.interleaved import refuse_interleaved
lazy from treegen.data.time.copies import Series, merged, takes_of
lazy from treegen.data.time.drift import drifting
lazy from treegen.data.time.recordings import Recordings, Spans, find_recordings, spans_of
lazy from treegen.data.time.resampling import resampled


class WindowSource(NamedTuple):
    """The samples from which windows were cut."""

    samples: dict[int, Ints]  # their keys, by column
    parts: Ints  # for each sample; a window lies within one part of the log
    starts: Ints  # for each window


@dataclass(frozen=True)
class Dataset:
    """The labelled rows of a table. Each array has one entry for each row."""

    schema: Schema
    coded: dict[int, Coded]  # by the column's index in the schema; retired columns have no entry
    labels: Ints
    groups: Ints | None = None
    left_out: dict[str, Role] = field(default_factory=dict)
    messages: list[Message] = field(default_factory=list)
    rows: Ints | None = None  # each row's index in the table
    # The next five are set only for a log, whose rows are in order of time.
    recordings: Ints | None = None  # numbered from 0
    # A take is a span of one class, or with --background a whole recording. Those that share
    # samples, or that only a short dropout separates, count as one.
    takes: Ints | None = None
    files: Ints | None = None  # files that share a take have one number, and so have such groups
    rates: Rates = field(default_factory=Rates)
    # The median samples of a recording, where each has one class and a class has several.
    usual_take: int | None = None
    # The last four are set once the rows are windows, and the columns are their features.
    window: Window | None = None
    cut_from: WindowSource | None = None  # only for takes and events, whose copies are perturbed
    stride: int | None = None  # samples from the start of one window to that of the next
    overlap: int = 0  # how many of the following windows share samples with a window

    @property
    def cells(self) -> int:
        return len(self.labels) * len(self.coded)

    @property
    def spans(self) -> Ints:
        """For each row of a log, its run of one class within a recording, numbered from 0."""
        assert self.recordings is not None
        return spans_of(self.recordings, self.labels)

    @cached_property
    def by_span(self) -> Spans:
        assert self.recordings is not None
        return Spans.of(self.recordings, self.labels)

    def take(self, rows: Ints) -> Dataset:
        """Only these rows, which must be ascending. Each column's range is measured anew."""
        coded = {at: Coded(keys, levels.take(rows)) for at, (keys, levels) in self.coded.items()}
        columns = (
            _with_seen_range(column, coded[at]) if at in coded and column.is_number else column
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
        """The recording of each of these ascending rows. A gap in the rows starts a new one."""
        assert self.recordings is not None
        ends = (np.diff(self.recordings[rows]) != 0) | (np.diff(rows) != 1)
        return np.append(0, ends.cumsum())


def _with_seen_range(column: Column, coded: Coded) -> Column:
    keys, levels = coded
    if not (greatest := levels.max()):
        return column
    least = levels.min(where=levels > 0, initial=greatest)
    return replace(column, seen=(int(keys[least]), int(keys[greatest])))


def build_dataset(table: Table, options: Options, old: Model | None) -> Dataset:
    """`old` is the model being rebuilt, whose columns keep their order, kind and values."""
    declared = declared_columns(table, options, old)
    usable = [name for name in table.columns if name not in declared.roles]
    label, labels, messages = read_label(table, options, declared, old, usable)
    groups = _groups(table, options, declared.roles)

    is_labelled = labels != MISSING
    labelled, candidates = table.keep(is_labelled), [name for name in usable if name != label.name]
    examiner = ColumnExaminer(
        labelled,
        options,
        declared,
        old,
        label.name,
        classes=labels[is_labelled].astype(np.int16),
        groups=None if groups is None else groups[is_labelled],
        one_hot_siblings=siblings(labelled, label.name, candidates),
    )
    found = choose_features(examiner, candidates)

    rows: Ints = np.flatnonzero(is_labelled)
    log = None
    clock = find_clock(table, options, found.left_out)
    if _is_log(examiner, found, has_clock=clock is not None):
        if len(table.sources) > 1:
            refuse_sensor_files(table, clock, labels, groups)
        if options.window or options.rate:
            refuse_interleaved(table, clock, groups, options, {label.name, *declared.confirmed})
        # Recordings are found among all rows, since a stretch with no label ends one too.
        log = find_recordings(table, clock, groups).among(is_labelled)
        found.reorder((is_labelled.cumsum() - 1)[log.rows])
        if options.window:
            found.messages += log.rates.on_unknown_unit()
        if options.rate is not None:
            log = _resample(found, log, options.rate, labels[log.rows])
        rows = log.rows
        spans = log.cut_at_changes(labels[rows])
        drift = drifting(_numbers(found), spans.unbroken, labels[rows], table.source_of_rows[rows])
        leave_out_drift(found, drift, declared.confirmed, old)
        if groups is None and len(found.kept) > 1:
            suggest_groups_in_log(found, spans.numbers, labels[rows], declared.types)

    # These are sorted so that the order of the columns does not change the report.
    messages = sorted([*messages, *found.messages], key=lambda each: (each.level.value, each.text))
    warnings = [each.warning for each in found.kept.values() if each.warning]
    data = Dataset(
        *_schema_and_cells(label, found, old),
        labels=labels[rows].astype(np.int16),
        groups=None if groups is None else groups[rows],
        left_out=found.left_out,
        messages=[*table.messages, *messages, *warnings],
        rows=rows,
    )
    if log is None:
        return data
    # An event is learned together with the background around it, so they belong to one take.
    parts = spans if options.background is None else log
    data = replace(data, recordings=log.numbers, rates=log.rates)
    if options.background is None and np.array_equal(spans.numbers, log.numbers):
        sizes, classes = np.bincount(log.numbers), np.count_nonzero(np.bincount(data.labels))
        data = replace(
            data, usual_take=int(np.median(sizes)) if len(sizes) >= 2 * classes else None
        )
    return _with_takes(data, parts, table.source_of_rows[rows])


def _is_log(examiner: ColumnExaminer, found: Features, has_clock: bool) -> bool:
    """Whether the rows follow each other in time."""
    options = examiner.options
    if options.time == NO_CLOCK:
        return False
    if has_clock or options.labels_by_path or options.label_spans or options.window or options.rate:
        return True
    if options.series_per_row:
        return True
    ranks = [(each.coded.levels, each.column.is_number) for each in found.kept.values()]
    return changes_little(ranks, examiner.classes, examiner.groups)


def _resample(found: Features, log: Recordings, rate: float, labels: Ints) -> Recordings:
    """Changes the columns of `found` in place."""
    columns = [(each.column, each.coded.keys[each.coded.levels]) for each in found.kept.values()]
    new = resampled(log, rate, columns, labels)
    found.messages += new.messages
    for (column, before), cells in zip(columns, new.keys, strict=True):
        if cells is not before:
            each = found.kept[column.name]
            keys = np.unique(np.append(cells, MISSING)) if column.is_number else each.coded.keys
            coded = Coded(keys, keys.searchsorted(cells).astype(np.min_scalar_type(len(keys))))
            seen = _with_seen_range(column, coded) if column.is_number else column
            found.kept[column.name] = replace(each, column=seen, coded=coded)
    return new.log


def _numbers(found: Features) -> dict[str, Series]:
    return {
        name: Series.of(each.column, *each.coded)
        for name, each in found.kept.items()
        if each.column.is_number
    }


def _schema_and_cells(
    label: Column, found: Features, old: Model | None
) -> tuple[Schema, dict[int, Coded]]:
    columns = {c.name: retired(c) for c in old.data_columns} if old else {}
    columns |= {name: each.column for name, each in found.kept.items()}
    coded = {at: found.kept[name].coded for at, name in enumerate(columns) if name in found.kept}
    return Schema(label, tuple(columns.values())), coded


def _groups(table: Table, options: Options, left_out: dict[str, Role]) -> Ints | None:
    """Each row's group. Groups are numbered in alphabetical order, so row order is irrelevant."""
    cells = next((table.columns[name] for name in left_out if left_out[name] == Role.GROUP), None)
    if options.group_pattern is not None:
        cells = groups_by_path(table, options.group_pattern)
    return None if cells is None else np.argsort(cells.text_order())[cells.index]


def _with_takes(data: Dataset, parts: Recordings, files: Ints) -> Dataset:
    series = [Series.of(data.schema.columns[at], *coded) for at, coded in data.coded.items()]
    recordings = parts.numbers
    takes = takes_of(series, recordings, files, parts.resumed)
    return replace(
        data,
        takes=takes[recordings],
        files=merged(files, recordings, takes),
        groups=None if data.groups is None else merged(data.groups, recordings, takes),
    )
