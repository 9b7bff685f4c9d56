"""Refuses a log in which several machines or sensors take turns, since a window would mix them."""

import contextlib
from collections.abc import Container

import numpy as np

from treegen.arrays import Bools, Floats, Ints
from treegen.data.columns.groups import is_named_as_group
from treegen.data.columns.profile import Profile
from treegen.data.table import Table, as_type
from treegen.data.time.timeline import Clock
from treegen.errors import InputError
from treegen.model.flags import as_arguments
from treegen.model.identifiers import words
from treegen.model.options import Options
from treegen.text import listed, quoted

_ROWS = 2_000  # so many consecutive rows of a file show whether it is interleaved
_FILES = 5  # that are examined, from all over the data
_FEWEST_TURNS = 5  # of each signal; fewer are a few takes in a row
_FEW_SIGNALS = 4  # more numbers name signals only under a name such as id, or if they share times
_RESTARTS = 0.02  # a column in which a smaller share of the steps go back is a clock, and no signal
_EVEN = 0.8  # the share of a signal's steps in time that must be near its usual one
# Readings change this many times as much between signals as within one. For a column that only
# holds the sign of a noisy reading, the factor is about 2.4.
_SMOOTHER = 4
_ONE_SIGNAL = 0.75  # a smooth signal changes half as much in one row as in two; noise just as much


def refuse_interleaved(
    table: Table, clock: Clock | None, groups: Ints | None, options: Options, exempt: Container[str]
) -> None:
    """`exempt` are the columns that are known not to name a signal."""
    ends = np.append(table.starts[1:], table.rows)
    for at in np.unique(np.linspace(0, len(ends) - 1, _FILES).astype(int)):
        rows = np.arange(table.starts[at], ends[at])
        if groups is not None:
            rows = rows[groups[rows] == groups[rows[0]]]
        rows = rows[max(len(rows) - _ROWS, 0) // 2 :][:_ROWS]
        times = clock.ticks[rows] if clock else None
        part = table.take(rows)
        for name in (name for name in part.columns if name not in exempt):
            is_mixed = False
            with contextlib.suppress(InputError):  # a dropped column may be unreadable
                is_mixed = _names_signals(Profile(part, name, options), times)
            if is_mixed:
                raise _error(Profile(part, name, options))


def _error(profile: Profile) -> InputError:
    name, part = profile.name, profile.table
    cells = part.columns[name]
    values = [str(cells.texts[at]) for at in np.argsort(-cells.counts, kind="stable").tolist()]
    return InputError(
        f"{part.place(0)}: the rows of {listed(map(quoted, values), 4)} take turns in the column "
        f"{quoted(name)}, so each window would mix their signals. If they are machines or people, "
        f"build with {as_arguments({'group': name})}. If they are the sensors of one device, use "
        f"{as_arguments({'sensors': ','.join(values)})}. If the column is a reading, build with "
        + as_type("int32" if profile.is_numbers else "category", name)
    )


def _names_signals(profile: Profile, times: Floats | None) -> bool:
    """Whether the column's values take turns, and the log runs on more evenly within each."""
    index, values = profile.cells.index, len(profile.cells.values)
    is_turn = np.diff(index) != 0
    if values < 2 or is_turn.sum() < _FEWEST_TURNS * values or profile.parsed.is_fraction.any():
        return False
    order = np.argsort(index, kind="stable")
    is_within = np.diff(index[order]) == 0
    is_id = is_named_as_group(profile) or words(profile.name) == "id"
    is_name = is_id or not profile.is_numbers
    rows_at_a_time = 1 if times is None else len(times) / len(np.unique(times))
    if not is_name and values > max(_FEW_SIGNALS, 2 * rows_at_a_time):
        return False  # a periodic reading repeats its values in turn too
    if times is not None:
        stalls = (np.diff(times)[is_turn] <= 0).mean()
        if stalls > 0.3 and (np.diff(times[order])[is_within] <= 0).mean() < 0.01:
            return True  # the clock repeats between the signals, but never within one
    is_regular = _run_side_by_side(index, np.arange(len(index)) if times is None else times)
    if not (is_name or is_regular):
        return False
    others = (Profile(profile.table, name, profile.options) for name in profile.table.columns)
    changes = [
        _changes(other, is_turn, order, is_within)
        for other in others
        if other.name != profile.name and other.is_numbers and other.distinct > 2 * values
        if (other.steps < 0).mean() > _RESTARTS
    ]
    if any(between > _SMOOTHER * within for between, within in changes):
        return True
    is_one_signal = any(between < _ONE_SIGNAL * within for between, within in changes)
    return is_name and is_regular and (is_id or not is_one_signal)


def _run_side_by_side(index: Ints, times: Floats | Ints) -> bool:
    """Whether two or more values each come at an even pace, through most of the time."""
    covering = 0
    for value in np.argsort(-np.bincount(index))[:3]:
        steps = np.diff(times[index == value])
        if len(steps) and (usual := np.median(steps)) > 0:
            is_even = (abs(steps - usual) < usual / 2).mean() >= _EVEN
            covering += bool(is_even and len(steps) * usual >= _EVEN * np.ptp(times))
    return covering >= 2


def _changes(
    reading: Profile, is_turn: Bools, order: Ints, is_within: Bools
) -> tuple[float, float]:
    """The reading's mean change from one signal to the next, and within a signal."""
    numbers = reading.parsed.numbers[reading.cells.index].astype(np.float64)
    return abs(np.diff(numbers))[is_turn].mean(), abs(np.diff(numbers[order]))[is_within].mean()
