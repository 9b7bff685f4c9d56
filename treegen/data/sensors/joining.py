"""--sensors: joins the tables of a device's sensors by time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.data.cells import matching, one_of
from treegen.data.columns.profile import Profile
from treegen.data.columns.roles import guess_role
from treegen.data.formats.context import ReadContext, ReadLog
from treegen.data.table import LABEL_NAMES, TAG, Table
from treegen.data.time.recordings import JUMP
from treegen.data.time.timeline import Clock, find_clock
from treegen.errors import InputError, caused_by
from treegen.model.options import Options
from treegen.model.roles import Role
from treegen.text import counted, listed, quoted

_SAMPLE = 5_000  # so many first rows show which columns are clocks
_STOPPED = 0.05  # of a take; sensors seldom stop together, but one that stops earlier has failed
_SAME_TIME = 1e-3  # of a period; it allows for rounding in the clocks


class _Sensor(NamedTuple):
    table: Table
    clock: Clock | None  # None if it is missing or coarse
    clock_columns: list[str]


@caused_by("--sensors")
def joined_within(table: Table, context: ReadContext) -> Table:
    """For a table in which one column names the sensor of each row."""
    assert context.options.sensors
    names = context.options.sensors.names
    for column, cells in table.columns.items():
        own = {name: matching(cells.texts, f"(?i:{one_of([name])})") for name in names}
        if all(values.any() for values in own.values()):
            rest = replace(table, columns={n: c for n, c in table.columns.items() if n != column})
            return joined_by_time({n: rest.keep(own[n][cells.index]) for n in names}, context)
    if context.known_classes:  # the rows for an existing model may be joined already
        return table
    files = listed(dict.fromkeys(source.path.stem for source in table.sources if source.path))
    raise InputError(
        f"--sensors: no file is named {quoted(names[0])}, and no column or prefix holds "
        f"{listed(map(quoted, names))}." + (f" The files are {files}." if files else "")
    )


@caused_by("--sensors")
def joined_by_prefix(tables: Mapping[str, Table], context: ReadContext) -> Table:
    """For the same files, read once for the lines of each sensor."""
    for name, table in tables.items():
        tags = table.columns.get(TAG)
        is_other = ~matching(tags.texts, one_of([name]))[tags.index] if tags else np.array([True])
        if is_other.any():
            origin = table.sources[table.source_of_rows[is_other.argmax()]].name
            raise InputError(f"--sensors: no prefix in {origin} holds {quoted(name)}.")
    return joined_by_time(tables, context)


@caused_by("--sensors")
def joined_by_time(tables: Mapping[str, Table], context: ReadContext) -> Table:
    """Each row of the first table, with the latest sample of each other one.

    The tables have a source for each take, in the same order.
    """
    if len(tables) == 1:
        return next(iter(tables.values()))
    options, log = context.options, context.log
    if context.known_classes:  # the model names the clock, the label and the group
        options = replace(context.model_options, decimal=options.decimal)
    if log.empty_files:
        raise InputError(f"{log.empty_files[0]} has no rows. Leave out that take, or that sensor.")
    own_options = options
    if options.time is not None:  # it may name the clock as a joined column would be named
        own_options = replace(options, time=options.time.removeprefix(f"{next(iter(tables))} "))
    sensors = {name: _sensor(table, own_options) for name, table in tables.items()}
    first, *others = sensors.values()
    latest = [np.arange(first.table.rows), *(_latest(first, each, options, log) for each in others)]
    is_whole = np.min(latest, axis=0) >= 0
    log.early_rows.extend(map(first.table.place, np.flatnonzero(~is_whole).tolist()))
    is_one_file = first.table.sources[0].name == others[0].table.sources[0].name
    common = _common_columns(first, options, is_one_file, context.known_names[:1])
    columns = {name: first.table.columns[name].take(latest[0][is_whole]) for name in common}
    if options.time not in columns and options.time and first.clock_columns:
        columns[options.time] = columns.pop(first.clock_columns[0])  # it has the sensor's name
    units: dict[str, str] = {}
    parts = []
    for (sensor, (table, _, clocks)), rows in zip(sensors.items(), latest, strict=True):
        own = {f"{sensor} {n}": n for n in table.columns if n not in (*common, *clocks, TAG)}
        parts.append(replace(table, columns={new: table.columns[n] for new, n in own.items()}))
        columns |= {name: cells.take(rows[is_whole]) for name, cells in parts[-1].columns.items()}
        units |= {new: table.units[n] for new, n in own.items() if n in table.units}
    kept = first.table.keep(is_whole)
    return replace(
        kept, columns=columns, units=frozendict(units), has_header=True, joined_from=tuple(parts)
    )


def _sensor(table: Table, options: Options) -> _Sensor:
    some = table.take(np.arange(min(table.rows, _SAMPLE)))
    roles = {column: guess_role(Profile(some, column, options)).role for column in table.columns}
    clocks = {column: role for column, role in roles.items() if role in (Role.TIME, Role.COUNTER)}
    clock = find_clock(table, options, {column: role for column, role in clocks.items() if role})
    if clock and 2 * np.count_nonzero(np.diff(clock.ticks)) <= table.rows:
        clock = None
    stated = [options.time] if options.time in table.columns else []
    return _Sensor(table, clock, list(dict.fromkeys([*stated, *clocks])))


def _common_columns(
    first: _Sensor, options: Options, is_one_file: bool, label: Sequence[str]
) -> list[str]:
    """The columns that describe the take and not a sensor. They keep their names."""
    table = first.table
    return [
        name
        for name in table.columns
        if name in (*first.clock_columns, *label, options.label, options.group)
        or name.lower() in LABEL_NAMES
        or (is_one_file and name != TAG and not Profile(table, name, options).is_numbers)
    ]


def _latest(first: _Sensor, other: _Sensor, options: Options, log: ReadLog) -> Ints:
    """For each row of the first sensor, the other's latest row, or -1 if it has none yet."""
    times, other_times = _times(first, other)
    stretches = _stretches(other.table, other_times, options)
    latest = np.full(first.table.rows, -1)
    for key, rows in _stretches(first.table, times, options).items():
        own, theirs = times[rows], stretches.get(key, rows[:0])
        theirs = theirs[np.argsort(other_times[theirs], kind="stable")]
        known = other_times[theirs]
        if not len(known) or known[0] > own.max() or (known[-1] < own.min() and len(known) > 1):
            raise InputError(
                f"{first.table.place(rows[0])}: {other.table.sources[key[0]].name} has no samples "
                "from the time of the rows that start here, so the sensors cannot be joined."
            )
        if len(known) > 1 and own.max() - known[-1] > _STOPPED * np.ptp(own) + np.diff(known).max():
            log.early_ends.append(other.table.place(int(theirs[-1])))
        slack = _SAME_TIME * np.ptp(own) / len(own)
        at = known.searchsorted(own + slack, "right") - 1
        latest[rows] = np.where(at >= 0, theirs[at], -1)
    return latest


def _times(first: _Sensor, other: _Sensor) -> tuple[Floats, Floats]:
    """The times of both sensors' rows on one scale. With no clock, their order stands for it."""
    if (one := first.clock) and (two := other.clock):
        scale = two.tick / one.tick if one.tick and two.tick else 1
        offset = two.zero - one.zero if scale == 1 else two.zero * scale - one.zero
        return one.ticks, two.ticks * scale + offset
    pairs = zip(first.table.sources, other.table.sources, strict=True)
    if not (unequal := [(own, theirs) for own, theirs in pairs if own.rows != theirs.rows]):
        return np.arange(first.table.rows, dtype=float), np.arange(first.table.rows, dtype=float)
    own, theirs = unequal[0]
    if own.name == theirs.name:
        return first.table.lines.astype(float), other.table.lines.astype(float)
    raise InputError(
        f"{own.name} has {counted(own.rows, 'row')} and {theirs.name} has {theirs.rows:,}, and no "
        "clock times each sample, so they cannot be joined. If both have one, name it with --time."
    )


def _stretches(table: Table, times: Floats, options: Options) -> dict[tuple[int, str, int], Ints]:
    """The timed rows of each source and group, divided where the clock starts again."""
    groups = table.columns.get(options.group or "")
    series = table.source_of_rows * table.rows + (groups.index if groups else 0)
    order = np.flatnonzero(~np.isnan(times))
    order = order[np.argsort(series[order], kind="stable")]
    found: dict[tuple[int, str, int], Ints] = {}
    for rows in np.split(order, np.flatnonzero(np.diff(series[order])) + 1):
        steps = np.diff(times[rows])
        usual = np.median(abs(steps)) if len(steps) else 0
        for count, part in enumerate(np.split(rows, np.flatnonzero(steps < -JUMP * usual) + 1)):
            group = groups.text(int(rows[0])) if groups else ""
            found[int(table.source_of_rows[rows[0]]), group, count] = part
    return found
