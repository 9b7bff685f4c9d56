"""Decides which of a table's columns the tree may read, and codes their cells."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from treegen.arrays import Ints
from treegen.data.columns import suspects
from treegen.data.columns.infer import infer
from treegen.data.columns.label import find_column, find_columns
from treegen.data.columns.leftout import reason_to_leave_out, role_among_groups
from treegen.data.columns.one_hot import advice_on_siblings, siblings
from treegen.data.columns.profile import FEW, Profile
from treegen.data.encode import value_keys
from treegen.data.notation import HEX, Notation
from treegen.data.table import Table, as_type
from treegen.errors import InputError
from treegen.model.keys import MISSING
from treegen.model.model import Model
from treegen.model.options import NO_CLOCK, Options, as_arguments
from treegen.model.roles import Role
from treegen.model.schema import Column
from treegen.parallel import mapped
from treegen.text import counted, listed, quoted
lazy from treegen.data.time.drift import Drift


class Coded(NamedTuple):
    """A column's cells as levels, which are places in `keys`. Level 0 is always missing."""

    keys: Ints
    levels: Ints


class Asked(NamedTuple):
    """What the options say of the columns."""

    left_out: dict[str, Role]
    types: dict[str, str]
    hex: set[str]


@dataclass
class Features:
    kept: dict[str, tuple[Column, Coded]] = field(default_factory=dict)
    left_out: dict[str, Role] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    attention: list[str] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)

    def reorder(self, rows: Ints) -> None:
        if (np.diff(rows) < 0).any():
            for name, (column, (keys, levels)) in self.kept.items():
                self.kept[name] = column, Coded(keys, levels[rows])


def asked_of(table: Table, options: Options, old: Model | None) -> Asked:
    earlier = old.options if old else Options()

    def named(pattern: str, option: str, remembered: Iterable[str]) -> list[str]:
        try:
            return find_columns(table, pattern, option)
        except InputError:
            if pattern in remembered:  # the column has left the file since
                return []
            raise

    left_out = {
        n: Role.DROPPED for drop in options.drop for n in named(drop, Role.DROPPED, earlier.drop)
    }
    if options.group is not None:
        left_out[find_column(table, options.group, Role.GROUP)] = Role.GROUP
    if options.time not in (None, NO_CLOCK):
        left_out[find_column(table, str(options.time), "--time")] = Role.TIME
    left_out |= dict.fromkeys(table.label_parts, Role.ONE_HOT)
    before = [pattern for pattern, _ in earlier.declared_types()]
    types = [(n, t) for each, t in options.declared_types() for n in named(each, "--type", before)]
    in_hex = {name for name, kind in types if kind == HEX}
    return Asked(left_out, dict(sorted(types, key=lambda pair: pair[1] != HEX)), in_hex)


class Chooser:
    """`old` is the model being rebuilt, whose columns stay features."""

    def __init__(
        self, table: Table, options: Options, asked: Asked, old: Model | None, groups: Ints | None
    ) -> None:
        self._table, self._options, self._asked, self._groups = table, options, asked, groups
        self._before = {column.name: column for column in old.data_columns} if old else {}
        self._reasons_before = old.training.left_out if old else {}
        self._keeps_clocks = old is not None and old.options.time == options.time
        self._siblings: list[str] = []  # of a one-hot label
        self._found = Features()
        self._looks: dict[str, Role] = {}  # why a feature would be left out, if it could be
        self._far_off: dict[str, dict[Column, int]] = defaultdict(dict)  # rows, by number

    def choose(self, label: Profile, labels: Ints) -> Features:
        table, found = self._table, self._found
        names = [n for n in table.columns if n != label.name and n not in self._asked.left_out]
        self._siblings = siblings(table, label.name, names)
        cells = table.rows * len(names)
        verdicts = mapped(lambda n: self._judged(n, label.name, labels), names, cells)
        found.left_out = {n: why for n, why in self._asked.left_out.items() if n != label.name}
        for name, verdict in zip(names, verdicts, strict=True):
            if isinstance(verdict, Role):
                found.left_out[name] = verdict
            else:
                found.kept[name] = verdict
        if not found.kept:
            self._keep_one([n for n in names if found.left_out[n] != Role.EMPTY])
        if parts := [name for name in self._siblings if name in found.left_out]:
            found.notes.append(advice_on_siblings(label.name, parts))
        self._lines_on(label.name).extend(suspects.slips(label))
        if len(found.kept) == 1:
            self._doubt_the_only_feature()
        self._look_for_groups(label.name, labels)
        for number, rows in self._far_off.items():
            self._say_far_off(number, rows)
        return found

    def leave_out_drift(self, drift: Drift) -> None:
        """A column that drifted in an earlier build stays out, so that rebuilds are steady."""
        found, earlier = self._found, self._reasons_before
        before = {name for name in found.kept if earlier.get(name) == Role.DRIFT}
        for name in sorted({*drift.names, *before}):
            column = found.kept[name][0]
            if self._is_vouched_for(name) or len(found.kept) == 1:
                continue
            if name in self._before or not (drift.is_dispensable or name in before):
                self._doubt(column, "only drifts through the recordings")
                continue
            del found.kept[name]
            found.left_out[name] = Role.DRIFT
            found.notes.append(
                f"{quoted(name)} only drifts through the recordings, so it may tell them apart "
                "and not the classes. It is left out; to keep it, use "
                + as_type(column.declared_type, name)
            )

    def _profile(self, name: str) -> Profile:
        notation = Notation.of(self._before[name]) if name in self._before else Notation()
        if name in self._asked.hex:
            notation = Notation(unit=HEX)
        elif notation.unit == HEX and name in self._asked.types:
            notation = Notation()
        return Profile(self._table, name, self._options, notation)

    def _is_vouched_for(self, name: str) -> bool:
        kind = self._asked.types.get(name)
        return kind is not None and f"*={kind}" not in self._options.type

    def _judged(self, name: str, label: str, labels: Ints) -> tuple[Column, Coded] | Role:
        """The column with its cells, or its role if that leaves it out."""
        profile, is_new = self._profile(name), name not in self._before
        if self._is_vouched_for(name) and profile.distinct:
            return self._coded(profile)
        earlier = self._reasons_before.get(name)
        if is_new and self._keeps_clocks and earlier in (Role.TIME, Role.COUNTER):
            return Role(earlier)
        role = self._role(profile, is_typed=not is_new or name in self._asked.types)
        if is_new and role not in (None, Role.UNSURE):
            return Role(role)
        column, coded = self._coded(profile)
        values, rows = len(coded.keys) - 1, profile.filled_rows
        gives_label = suspects.gives_label(coded.levels, labels, column.kind)
        if is_new and gives_label and 2 * values <= rows and suspects.are_named_alike(name, label):
            return Role.COPY
        is_sparse = not column.is_number and 2 * values > rows >= 5 * FEW and not gives_label
        if is_new and is_sparse:
            return Role.ID  # too few rows of each value to learn anything from
        if role == Role.UNSURE:
            self._doubt(column, role)
        elif role and role != Role.EMPTY:
            self._looks[name] = role
            self._doubt(column, f"looks like {role}")
        elif gives_label and rows >= max(2 * FEW, 4 * values):
            self._doubt(column, "alone gives the label, and so may be a copy of it")
        return column, coded

    def _role(self, profile: Profile, is_typed: bool) -> Role | None:
        if profile.name in self._siblings:
            return Role.ONE_HOT
        role = reason_to_leave_out(profile, is_typed)
        if role in (None, Role.UNSURE) and self._groups is not None:
            return role_among_groups(profile, self._groups) or role
        return role

    def _coded(self, profile: Profile) -> tuple[Column, Coded]:
        name = profile.name
        column = infer(profile, self._asked.types.get(name), self._before.get(name))
        keys = value_keys(self._table, column, self._options, profile.read)
        self._found.notes += profile.notes
        if column.is_number:
            keys, levels = np.unique(np.append(keys, MISSING), return_inverse=True)
            if lone := suspects.far_off(profile):
                self._far_off[lone[0]][column] = lone[1]
        else:
            keys, levels = np.append(MISSING, np.arange(len(column.values))), keys.clip(-1) + 1
            self._lines_on(name).extend(suspects.slips(profile))
        levels = levels.astype(np.min_scalar_type(len(keys)))
        return column, Coded(keys, levels.take(profile.cells.index))

    def _lines_on(self, *names: str) -> list[str]:
        """An odd value is only noted once the user has declared what its column is."""
        return self._found.notes if all(map(self._is_vouched_for, names)) else self._found.attention

    def _say_far_off(self, number: str, rows: dict[Column, int]) -> None:
        types = {column.name: column.declared_type for column in rows}
        meant = tuple(sorted(f"{name}={kind}" for name, kind in types.items()))
        self._lines_on(*types).append(
            f"{number} comes {counted(sum(rows.values()), 'time')} in "
            f"{listed(map(quoted, sorted(types)), 4)}, far from all other readings. If it is a "
            f"reading, say so with {as_arguments({'type': meant})}; if not, use --missing {number}"
        )

    def _doubt(self, column: Column, why: str) -> None:
        name = column.name
        self._found.doubts[name] = (
            f"the rules read {quoted(name)}, which {why}. Such rules fail in the field. Leave it "
            f"out with {as_arguments({'drop': name})}, or say that it is a reading with "
            + as_type(column.declared_type, name)
        )

    def _keep_one(self, guessed: list[str]) -> None:
        """The only feature is never left out on a guess."""
        found = self._found
        if len(guessed) > 1:
            guessed = [name for name in guessed if found.left_out[name] != Role.TIME]
        if len(guessed) != 1:
            why = listed(f"{quoted(name)} ({reason})" for name, reason in found.left_out.items())
            advice = " --type COLUMN=TYPE brings one back." * bool(guessed)
            raise InputError(
                f"{self._table.origin} has no column to learn from but the label."
                + f" Left out: {why}.{advice}" * bool(why)
            )
        (name,) = guessed
        found.kept[name] = self._coded(self._profile(name))
        self._looks[name] = found.left_out.pop(name)

    def _doubt_the_only_feature(self) -> None:
        """--drop would leave nothing, so only what is sure is worth saying."""
        ((name, (column, _)),) = self._found.kept.items()
        self._found.doubts.clear()
        if name in self._looks:
            self._found.doubts[name] = (
                f"the only feature, {quoted(name)}, looks like {self._looks[name]}, and rules on "
                "that fail in the field. Add columns of readings, or say that it is one with "
                + as_type(column.declared_type, name)
            )

    def _look_for_groups(self, label: str, labels: Ints) -> None:
        """A column named like a group; failing that, an id whose rows mostly share their class."""
        found = self._found
        profiles = [
            Profile(self._table, name, self._options)
            for name in (self._table.columns if self._groups is None else ())
            if name != label and not self._is_vouched_for(name) and list(found.kept) != [name]
        ]
        ids = (each for each in profiles if found.left_out.get(each.name) == Role.ID)
        groups = list(filter(suspects.is_named_as_group, profiles))
        for profile in groups or [each for each in ids if suspects.clusters(each, labels)]:
            name = profile.name
            is_dropped = found.left_out.get(name) == Role.DROPPED
            lines = found.notes if is_dropped else found.attention
            lines.append(suspects.as_group(name, may_be_reading=not is_dropped))
            found.doubts.pop(name, None)
