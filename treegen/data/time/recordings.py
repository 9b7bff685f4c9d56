"""Finds a log's recordings: its unbroken stretches in time."""

from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Floats, Ints
from treegen.data.sensors.interleaved import refuse_interleaved
from treegen.data.table import Table
from treegen.data.time.rates import Rates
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
    rates: Rates
    resumed: Ints  # the recordings that continue the one before after a short dropout
    clock: Clock | None = None
    is_timed: Bools | None = None  # for each row of the table, whether its clock is fine and known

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
        return self._replace(rows=self.rows[kept], numbers=numbers, resumed=resumed)

    def seconds(self) -> Floats:
        """The time of each of `rows`, or NaN where the clock is coarse or of unknown unit."""
        clock = self.clock
        if clock is None or clock.tick is None or self.is_timed is None:
            return np.full(len(self.rows), np.nan)
        ticks = clock.unwrapped(self.rows)
        ticks[~self.is_timed[self.rows]] = np.nan
        return np.asarray((ticks - np.fmin.reduce(ticks)) * clock.tick)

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
    if model.window:
        declared = [each.pattern for each in options.type if each.pattern != "*"]
        readings = [n for n in table.columns if any(fnmatchcase(n, each) for each in declared)]
        refuse_interleaved(table, clock, group, options, [label.name, *readings])
    return find_recordings(table, clock, group)


def find_recordings(table: Table, clock: Clock | None, groups: Ints | None) -> Recordings:
    """Splits the rows where the file or the group changes, and where the clock jumps.

    A change of class ends no recording, since the device cannot know of it.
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
    if any(source.breaks for source in table.sources):
        ends |= np.diff(_breaks_before(table)[rows]) != 0
    rates, is_timed = Rates(), None
    steps, jumps = np.zeros(len(ends)), np.zeros(len(ends), bool)
    if clock is not None:
        rows = rows[_in_time_order(clock, rows, ends)]
        steps = _steps(clock, rows)
        jumps = _jumps(steps, ends, files[1:])
        rates, is_timed = _rates(table, steps * (clock.tick or 1), ends | jumps)
        if clock.tick is None:
            rates = Rates(steps=rates.periods)
    numbers = np.append(0, (ends | jumps).cumsum())
    durations = np.bincount(numbers[1:], np.nan_to_num(steps) * ~(ends | jumps))
    at = np.flatnonzero(jumps & ~ends)
    longer = np.maximum(durations[numbers[at]], durations[numbers[at + 1]])
    resumed = numbers[at + 1][abs(steps[at]) < _DROPOUT * longer]
    return Recordings(rows, numbers, rates, resumed, clock, is_timed)


def _breaks_before(table: Table) -> Ints:
    """For each row, how many of its file's breaks, such as lines of dashes, it has passed."""
    by_source = zip(table.sources, table.lines_by_source, strict=True)
    return np.concatenate([np.searchsorted(s.breaks, own, "right") for s, own in by_source])


def _rates(table: Table, steps: Floats, ends: Bools) -> tuple[Rates, Bools]:
    """Each file's mean seconds between samples, and for each row whether its clock is fine."""
    files, count = table.source_of_rows[1:], len(table.sources)
    is_counted = ~ends & ~np.isnan(steps)
    is_tick = is_counted & (steps > 0)
    ticks, counts = (np.bincount(files[own], minlength=count) for own in (is_tick, is_counted))
    is_coarse = 2 * ticks <= counts
    if is_coarse.any():
        # A coarse clock tells only the times at which it ticks. So the samples are counted from
        # each recording's first tick to its last.
        recordings, at = ends.cumsum(), np.flatnonzero(is_tick)
        following = at.searchsorted(np.arange(len(steps)))
        around = np.concatenate([[-1], recordings[at], [-1]])
        is_between = (around[following] == recordings) & (around[following + 1] == recordings)
        is_counted &= is_between | ~is_coarse[files]
        counts = np.bincount(files[is_counted], minlength=count)
    spans = np.bincount(files[is_counted], steps[is_counted])
    periods = {table.sources[at].name: float(spans[at] / counts[at]) for at in spans.nonzero()[0]}
    coarse = (table.sources[at].name for at in np.flatnonzero(is_coarse))
    return Rates(periods, frozenset(periods).intersection(coarse)), ~is_coarse[table.source_of_rows]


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
