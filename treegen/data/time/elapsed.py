"""Gives each sample of a log its seconds from the first, by the clock or else by counting."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats
from treegen.data.cells import sample_indices
from treegen.data.formats.context import ReadLog
from treegen.data.table import Table
from treegen.data.time.recordings import JUMP
from treegen.data.time.timeline import Clock, find_clock
from treegen.errors import InputError
from treegen.model.options import Options
from treegen.model.roles import Role

_SAMPLE = 4_000  # so many steps show the usual one


class Elapsed(NamedTuple):
    seconds: Floats  # they start at 0, and never fall
    period: float  # the usual seconds from one sample to the next


class Stopwatch:
    """Times the files of a table. `saved` are the roles that an existing model gave its columns."""

    def __init__(
        self, table: Table, options: Options, saved: Mapping[str, Role], log: ReadLog
    ) -> None:
        self._table, self._options, self._saved, self._log = table, options, saved, log

    def elapsed(self, rows: range) -> Elapsed:
        """`rows` are those of one file."""
        clock, origin = self._clock, self._origin(rows)
        if any(line < self._table.lines[rows[0]] for line in self._bad_lines[origin]):
            self._log.late_starts.append(self._table.place(rows[0]))
        if clock is None:
            return self._counted(
                rows, f"{origin} has no clock", "build with --time to name its clock"
            )
        ticks = clock.unwrapped(slice(rows.start, rows.stop)) - clock.ticks[rows.start]
        steps = np.diff(ticks)
        forward, back = steps > 0, steps < 0
        usual = _usual(steps[forward])
        if forward.sum() < 3 * back.sum():  # a build would put such rows in another order
            raise InputError(
                f"{self._place(rows[1:], back.argmax())}: the rows are not in order of time, so "
                "spans cannot be placed. Sort them, oldest first."
            )
        if clock.tick is None:
            why, remedy = f"{origin} has a clock of unknown unit", "name it like time_ms or time_s"
        elif (is_untimed := np.isnan(ticks)).any():
            why, remedy = f"{self._place(rows, is_untimed.argmax())} has no time", "give it one"
        elif back.any():
            why = f"{self._place(rows[1:], back.argmax())}: the clock goes back"
            remedy = "split the log there"
        elif 2 * forward.sum() <= len(steps):
            why, remedy = f"{origin} has a coarse clock", "build with --time to name a finer one"
        else:
            return Elapsed(ticks * clock.tick, usual * clock.tick)
        if (jumps := back | (steps > JUMP * usual)).any():
            self._log.uncounted_jumps.append(self._place(rows[1:], jumps.argmax()))
        return self._counted(rows, why, remedy)

    def _counted(self, rows: range, why: str, remedy: str) -> Elapsed:
        """The times by each row's place. `why` says why no clock tells them."""
        table, rate = self._table, self._options.rate
        if rate is None:
            raise InputError(
                f"{why}, so spans in seconds cannot be placed. Give the samples in a second with "
                f"--rate, or {remedy}."
            )
        first, last = table.lines[[rows[0], rows[-1]]]
        origin = self._origin(rows)
        if bad := [line for line in self._bad_lines[origin] if first < line < last]:
            raise InputError(
                f"{origin}, line {min(bad)}: this bad row may stand for any number of samples, and "
                "with no clock to go by, passing over it would shift the spans. Mend or remove it."
            )
        groups = table.columns.get(self._options.group or "")
        if groups and np.ptp(groups.index[rows.start : rows.stop]):
            raise InputError(
                f"{why}, and its rows are of several groups, so counting them does not tell the "
                "time. Give each group a file of its own."
            )
        return Elapsed(np.arange(len(rows)) / rate, 1 / rate)

    @cached_property
    def _clock(self) -> Clock | None:
        """No column has been examined yet, so each is offered as a dropped one is."""
        known = {n: role for n, role in self._saved.items() if role in (Role.TIME, Role.COUNTER)}
        roles = {name: known.get(name, Role.DROPPED) for name in self._table.columns}
        return find_clock(self._table, self._options, roles, must_be_sure=True)

    @cached_property
    def _bad_lines(self) -> dict[str, list[int]]:
        """For each file, the lines that --skip-bad-rows passed over."""
        lines = defaultdict(list)
        for place in self._log.bad_rows:
            origin, _, line = place.rpartition(", ")
            lines[origin].append(int(line.split()[-1]))
        return lines

    def _origin(self, rows: range) -> str:
        return self._table.sources[int(self._table.source_of_rows[rows[0]])].name

    def _place(self, rows: range, at: np.integer) -> str:
        return self._table.place(rows[at])


def _usual(steps: Floats) -> float:
    """The 90th percentile, which allows for jitter and leaves out the gaps."""
    some = np.sort(steps[sample_indices(len(steps), _SAMPLE)])
    return float(some[(len(some) - 1) * 9 // 10]) if len(some) else 0.0
