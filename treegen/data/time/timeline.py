"""Picks the clock of a table, and reads each row's time from it."""

import contextlib
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.data.cells import taken
from treegen.data.columns.declared import find_column
from treegen.data.columns.profile import Profile
from treegen.data.columns.roles import RoleGuess, guess_role
from treegen.data.table import Table
from treegen.data.time.clocks import tick_of
from treegen.data.time.timestamps import DAY, seconds
from treegen.errors import InputError, caused_by
from treegen.model.options import NO_CLOCK, Options
from treegen.model.roles import Role
from treegen.text import quoted


class Clock(NamedTuple):
    ticks: Floats  # each row's time, or NaN if it has none
    tick: float | None  # the seconds in one tick, if known
    wraps: float | None = None  # the ticks after which it starts again, as at midnight
    zero: float = 0  # what the clock shows where `ticks` is 0

    def unwrapped(self, rows: Ints | slice) -> Floats:
        """These rows' ticks, which go on rising where the clock wraps, as at midnight."""
        ticks = self.ticks[rows].copy()
        if self.wraps is not None:
            turns = np.nan_to_num(np.round(np.diff(ticks) / self.wraps))
            ticks[1:] -= turns.cumsum() * self.wraps
        return ticks


# A time is a better clock than a counter, and either is better than a column that merely rises.
_BEST_FIRST = RoleGuess(Role.TIME), RoleGuess(Role.COUNTER), RoleGuess(None, may_be_clock=True)


def find_clock(
    table: Table, options: Options, roles: Mapping[str, Role], must_be_sure: bool = False
) -> Clock | None:
    """The column of --time, or else the best and finest clock among the columns left out.

    `must_be_sure` rules out a column that merely rises, as a speed in m/s may.
    """
    if options.time == NO_CLOCK:
        return None
    if options.time is not None:
        return _stated(Profile(table, find_column(table, options.time, "--time"), options))
    if any(source.rate for source in table.sources):
        rates = np.array([source.rate or np.nan for source in table.sources])
        return Clock((table.lines - 1) / rates[table.source_of_rows], 1.0)
    candidates: list[tuple[RoleGuess, Profile]] = []
    for name, role in roles.items():
        if role not in (Role.TIME, Role.COUNTER, Role.DROPPED):
            continue
        with contextlib.suppress(InputError):  # it may have been dropped for being unreadable
            if (profile := Profile(table, name, options)).distinct > 1:
                # A dropped column has not been examined yet, and may still be the clock.
                guess = guess_role(profile) if role == Role.DROPPED else RoleGuess(role)
                candidates.append((guess, profile))
    candidates.sort(key=lambda pair: (-pair[1].distinct, pair[1].name))
    for wanted in _BEST_FIRST[:-1] if must_be_sure else _BEST_FIRST:
        clocks = [c for guess, profile in candidates if guess == wanted and (c := _clock(profile))]
        days = [c for c in clocks if c.tick == 1 and not np.nansum(c.ticks % DAY)]
        hours = [c for c in clocks if c.wraps == DAY]
        if days and hours:  # the date and the time of day have a column each
            return Clock(days[0].ticks + hours[0].ticks, 1.0)
        if clocks:
            return clocks[0]
    return None


@caused_by("--time")
def _stated(profile: Profile) -> Clock:
    if not profile.distinct or (clock := _clock(profile)) is None:
        raise InputError(
            f"--time: {quoted(profile.name)} holds neither numbers nor dates or times of day. "
            "Name the column that does, or leave out --time."
        )
    return clock


def _clock(profile: Profile) -> Clock | None:
    cells = profile.cells
    if not profile.is_numbers:
        ticks = np.full(len(cells.texts), np.nan)
        ticks[~profile.is_missing] = seconds(
            taken(cells.texts, np.flatnonzero(~profile.is_missing))
        )
        if np.isnan(ticks).all():
            return None
        return Clock(ticks[cells.index], 1.0, DAY if np.nanmax(abs(ticks)) < DAY else None)
    parsed = profile.parsed
    low, high = parsed.present.min(), parsed.present.max()
    ticks = np.where(parsed.is_number, parsed.numbers - low, np.nan)[cells.index]
    is_full_range = low == 0 and high in (255, 65_535)  # a counter of 8 or 16 bits wraps around
    return Clock(ticks, tick_of(profile), float(high) + 1 if is_full_range else None, low.item())
