"""Finds a log's recordings: its unbroken stretches in time."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Floats, Ints
from treegen.data.table import Table
from treegen.data.time.timeline import Clock, find_clock
from treegen.model.model import Model
from treegen.model.options import NO_CLOCK
from treegen.model.roles import Role

# A pause is a dropout if it is shorter than this share of the longer recording beside it. A longer
# pause leaves time to set up a new take.
_DROPOUT = 0.25
JUMP = 4  # a step this many times the usual ends a recording; jitter or a lost sample does not


class Recordings(NamedTuple):
    rows: Ints  # the table's rows, by recording and then by time
    numbers: Ints  # for each of `rows`, its recording, counted up from 0
    periods: dict[str, float]  # by file, the seconds between samples, where a clock tells them
    resumed: Ints  # the recordings that continue the one before after a short dropout

    def among(self, is_kept: Bools) -> Recordings:
        """The recordings of only the marked rows of the table. Any other row ends a recording."""
        kept = is_kept[self.rows]
        return self._renumbered(spans_of(self.numbers, kept), kept)

    def cut_at_changes(self, labels: Ints) -> Recordings:
        """Each span as a recording of its own. `labels` has the class of each of `rows`."""
        return self._renumbered(spans_of(self.numbers, labels), np.ones(len(labels), bool), labels)

    def _renumbered(self, parts: Ints, kept: Bools, labels: Ints | None = None) -> Recordings:
        numbers = (np.diff(parts[kept], prepend=-1) != 0).cumsum() - 1
        firsts = self.numbers.searchsorted(self.resumed)
        is_resumed = kept[firsts] & kept[firsts - 1]
        if labels is not None:
            is_resumed &= labels[firsts] == labels[firsts - 1]
        resumed = numbers[kept.cumsum()[firsts[is_resumed]] - 1]
        return Recordings(self.rows[kept], numbers, self.periods, resumed)

    @property
    def unbroken(self) -> Ints:
        """Like `numbers`, except that a dropout does not start a new recording."""
        is_new = np.ones(self.numbers[-1] + 1, bool)
        is_new[self.resumed] = False
        return np.asarray((is_new.cumsum() - 1)[self.numbers])


class Spans(NamedTuple):
    """One entry for each run of one class in one recording, in order of time."""

    sizes: Ints
    lasts: Ints  # its last row
    labels: Ints

    @classmethod
    def of(cls, recordings: Ints, labels: Ints) -> Spans:
        sizes = np.bincount(spans_of(recordings, labels))
        lasts = sizes.cumsum() - 1
        return cls(sizes, lasts, labels[lasts])


def spans_of(recordings: Ints, labels: Ints | Bools) -> Ints:
    """For each row its span, counted up from 0. A span is a run of one class in one recording."""
    ends = (recordings[1:] != recordings[:-1]) | (labels[1:] != labels[:-1])
    return np.append(0, ends.cumsum())[: len(labels)]


def recordings_for(model: Model, table: Table) -> Recordings:
    """The recordings of a log that a model is to answer. Group and clock are optional."""
    label = model.schema.label
    groups = [name for name, why in model.training.left_out.items() if why == Role.GROUP]
    used = {
        label.name,
        *groups,
        *(column.name for column in model.data_columns if not column.retired),
    }
    # The model has saved the roles. A new column counts as dropped, so it may still be the clock.
    roles = {
        n: model.training.left_out.get(n, Role.DROPPED) for n in table.columns if n not in used
    }
    options = model.options
    if options.time not in table.columns and options.time != NO_CLOCK:
        options = replace(options, time=None)
    clock = find_clock(table, options, roles)
    group = None
    if groups and groups[0] in table.columns:
        group = table.columns[groups[0]].index
    return find_recordings(table, clock, group, options.rate)


def find_recordings(
    table: Table, clock: Clock | None, groups: Ints | None, rate: float | None
) -> Recordings:
    """Splits the rows where the file or the group changes, and where the clock jumps.

    A change of class ends no recording, since the device cannot know of it.

    `rate` is that of --rate. If it is given, a coarse clock's own period is not reported.
    """
    files = table.source_of_rows
    rows: Ints = np.arange(table.rows)
    series = files
    if groups is not None:  # several devices may write to one file in turn
        _, firsts, series = np.unique(
            files * (int(groups.max()) + 1) + groups, return_index=True, return_inverse=True
        )
        rows = np.argsort(firsts[series], kind="stable")
        series = firsts[series][rows]
    ends = series[1:] != series[:-1]
    periods: dict[str, float] = {}
    steps, jumps = np.zeros(len(ends)), np.zeros(len(ends), bool)
    if clock is not None:
        rows = rows[_in_time_order(clock, rows, ends)]
        steps = _steps(clock, rows)
        jumps = _jumps(steps, ends, files[1:])
        if clock.tick is not None:
            periods = _periods(table, steps, ~ends & ~jumps, clock.tick, rate)
    numbers = np.append(0, (ends | jumps).cumsum())
    durations = np.bincount(numbers[1:], np.nan_to_num(steps) * ~(ends | jumps))
    at = np.flatnonzero(jumps & ~ends)
    longer = np.maximum(durations[numbers[at]], durations[numbers[at + 1]])
    return Recordings(rows, numbers, periods, numbers[at + 1][abs(steps[at]) < _DROPOUT * longer])


def _periods(
    table: Table, steps: Floats, is_unbroken: Bools, tick: float, rate: float | None
) -> dict[str, float]:
    """For each file, the mean seconds between samples."""
    is_timed = is_unbroken & ~np.isnan(steps)
    files, steps = table.source_of_rows[1:][is_timed], steps[is_timed]
    spans, counts = np.bincount(files, steps) * tick, np.bincount(files)
    # A coarse clock stamps most samples with the time of the one before.
    is_coarse = 2 * np.bincount(files, steps > 0) <= counts
    return {
        table.sources[at].name: float(spans[at] / counts[at])
        for at in np.flatnonzero(spans)
        if not (rate and is_coarse[at])
    }


def _steps(clock: Clock, rows: Ints) -> Floats:
    steps = np.diff(clock.ticks[rows])
    return steps if clock.wraps is None else steps - np.round(steps / clock.wraps) * clock.wraps


def _in_time_order(clock: Clock, rows: Ints, ends: Bools) -> Ints:
    """The indices that sort `rows` by time. A clock that mostly rises only restarts, and stays."""
    series, steps = np.append(0, ends.cumsum()), np.where(ends, 0, _steps(clock, rows))
    forward, back = (np.bincount(series, np.append(False, way)) for way in (steps > 0, steps < 0))
    places = np.arange(len(rows))
    if (rises := forward >= 3 * back).all():
        return places
    falls = back >= 3 * forward
    times = np.select([rises[series], falls[series]], [places, -places], clock.ticks[rows])
    return np.lexsort((times, series))


def _jumps(steps: Floats, ends: Bools, files: Ints) -> Bools:
    """Where the clock goes back, or skips far more than the 90th percentile of its file's steps."""
    forward = ~ends & (steps > 0)
    if not forward.any():
        return steps < 0
    counts = np.bincount(files[forward], minlength=files[-1] + 1)
    if len(counts) == 1:
        ascending = np.sort(steps[forward])
    else:
        ascending = steps[forward][np.lexsort((steps[forward], files[forward]))]
    usual = ascending.take(counts.cumsum() - counts + (counts - 1) * 9 // 10, mode="clip")
    return np.asarray((steps < 0) | (steps > JUMP * usual[files]))
