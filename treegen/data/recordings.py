"""Tells a log from other tables, and finds its recordings: its unbroken stretches in time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Floats, Ints
from treegen.data.cells import GOLDEN, spread
from treegen.data.clocks import Clock, find_clock
from treegen.data.encode import columns_of
from treegen.data.profile import FEW, Profile
from treegen.data.table import Table
from treegen.model.model import Model

_JUMP = 4  # times a long usual step; jitter and a lost sample or two end no recording
_SAMPLE = 4_000  # pairs of rows, which give a ratio of mean steps to within a few percent
# A mean step, as a share of the mean distance between rows. They are autocorrelations of about
# 0.8, which is enough in one reading, and 0.5, which it takes half of the readings to show.
_CLEARLY, _SOMEWHAT = 0.45, 0.7
_NEARBY = 8  # rows; in a sorted table, those this far apart differ as much as neighbours do


class Recordings(NamedTuple):
    rows: Ints  # the table's rows, by recording and then by time
    numbers: Ints  # for each of `rows`, its recording, counted up from 0
    periods: dict[str, float]  # by file, the seconds between samples, where a clock tells them


def recordings_for(model: Model, table: Table) -> Recordings:
    """Of a log that is put to a model. It need not have the label, the group or a clock."""
    label = model.schema.label
    groups = [name for name, why in model.training.left_out.items() if why == "--group"]
    used = {
        label.name,
        *groups,
        *(column.name for column in columns_of(model) if not column.retired),
    }
    clock = find_clock([Profile(table, n, model.options) for n in table.columns if n not in used])
    labels = group = None
    if cells := table.columns.get(label.name):
        spellings = [text.lower() if len(text) > 2 else text for text in cells.texts.to_pylist()]
        labels = np.unique(spellings, return_inverse=True)[1][cells.index]
    if groups and groups[0] in table.columns:
        group = table.columns[groups[0]].index
    return find_recordings(table, clock, labels, group)


def find_recordings(
    table: Table, clock: Clock | None, labels: Ints | None, groups: Ints | None
) -> Recordings:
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
    if clock is not None:
        rows = rows[_in_time_order(clock, rows, ends)]
        steps = _steps(clock, rows)
        ends |= _jumps(steps, ends, files[1:])
        if clock.tick is not None:
            timed = ~ends & ~np.isnan(steps)
            spans = np.bincount(files[1:][timed], steps[timed]) * clock.tick
            counts = np.bincount(files[1:][timed])
            periods = {
                table.sources[at].name: float(spans[at] / counts[at])
                for at in np.flatnonzero(spans)
            }
    if labels is not None:
        ends |= np.diff(labels[rows]) != 0
    return Recordings(rows, np.append(0, ends.cumsum()), periods)


def _steps(clock: Clock, rows: Ints) -> Floats:
    steps = np.diff(clock.ticks[rows])
    return steps if clock.wraps is None else steps - np.round(steps / clock.wraps) * clock.wraps


def _in_time_order(clock: Clock, rows: Ints, ends: Bools) -> Ints:
    """Places in `rows`. A series whose clock mostly rises stays as it is: it only starts anew."""
    series, steps = np.append(0, ends.cumsum()), np.where(ends, 0, _steps(clock, rows))
    forward, back = (np.bincount(series, np.append(False, way)) for way in (steps > 0, steps < 0))
    places = np.arange(len(rows))
    if (rises := forward >= 3 * back).all():
        return places
    falls = back >= 3 * forward
    times = np.select([rises[series], falls[series]], [places, -places], clock.ticks[rows])
    return np.lexsort((times, series))


def _jumps(steps: Floats, ends: Bools, files: Ints) -> Bools:
    """Where the clock goes back, or skips far more than nine in ten of its file's steps."""
    forward = ~ends & (steps > 0)
    if not forward.any():
        return steps < 0
    counts = np.bincount(files[forward], minlength=files[-1] + 1)
    if len(counts) == 1:
        ascending = np.sort(steps[forward])
    else:
        ascending = steps[forward][np.lexsort((steps[forward], files[forward]))]
    usual = ascending.take(counts.cumsum() - counts + (counts - 1) * 9 // 10, mode="clip")
    return np.asarray((steps < 0) | (steps > _JUMP * usual[files]))


def changes_little(columns: Sequence[tuple[Ints, bool]], labels: Ints, groups: Ints | None) -> bool:
    """Whether a reading is nearer to the next of its class than to others of its class.

    Each column comes as its rows' ranks, 0 for missing, and whether it holds numbers. Sorting by
    one column makes neighbours alike too, but hardly more so than rows a little further apart.
    """
    series = labels if groups is None else groups * (int(labels.max()) + 1) + labels
    order = np.argsort(series, kind="stable")
    at = spread(len(order) - 1, _SAMPLE)
    first, last = (series[order].searchsorted(series[order[at]], s) for s in ("left", "right"))
    has_next = at + 1 < last
    at, first, last = at[has_next], first[has_next], last[has_next]
    if groups is None and 2 * (order[at + 1] == order[at] + 1).sum() <= len(at):
        return False  # the class changes from row to row
    anywhere = first + (np.arange(len(at)) ** 2 * GOLDEN % 1 * (last - first)).astype(int)
    nearby = np.where(at + _NEARBY < last, at + _NEARBY, np.maximum(at - _NEARBY, first))
    rows = order[np.stack([at, at + 1, nearby, anywhere])]
    chance = 1 - 4 / max(len(at), 1) ** 0.5  # five standard errors of the ratio, for shuffled rows
    is_sorted, ratios = False, []
    for ranks, is_number in columns:
        here, *others = found = ranks[rows].astype(np.int64)
        steps, *further = (others - here)[:, found.all(axis=0)]
        moves, values = steps[steps != 0], int(ranks.max())
        if not is_number or values <= FEW:
            is_sorted |= 0 < int(np.count_nonzero(np.diff(ranks))) < values
            if not is_number or len(moves) < FEW or values < 4 or (abs(moves) > 1).mean() > 0.1:
                ratios += [[1.0, 1.0]] * is_number
                continue
        if len(moves) and abs(np.sign(moves).mean()) > 0.7:  # it rises, but for new starts
            is_sorted = True
            ratios.append([1.0, 1.0])
        elif len(moves):
            ratios.append([abs(steps).sum() / max(abs(each).sum(), 1) for each in further])
    to_nearby, to_any = np.reshape(ratios, (-1, 2)).T
    if not is_sorted and (to_any < min(_CLEARLY, chance)).any():
        return True
    alike = (to_nearby if is_sorted else to_any) < min(_SOMEWHAT, chance)
    return bool(2 * alike.sum() >= max(len(alike), 1))
