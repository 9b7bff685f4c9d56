"""Examines one column, and either gives it a role that leaves it out or codes it as an input."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treegen.arrays import Ints
from treegen.data.columns.declared import Declared
from treegen.data.columns.hexadecimal import on_twos_complement
from treegen.data.columns.infer import infer, note_on_case
from treegen.data.columns.label_copies import are_named_alike, determines_label
from treegen.data.columns.odd_values import Outlier, find_outlier, misspellings
from treegen.data.columns.profile import FEW, Profile
from treegen.data.columns.roles import RoleGuess, guess_role
from treegen.data.encode import value_keys
from treegen.data.notation import HEX, Notation
from treegen.data.table import Table, as_type
from treegen.messages import Message, attention_if_read
from treegen.model.flags import as_arguments
from treegen.model.keys import MISSING
from treegen.model.model import Model
from treegen.model.options import Options
from treegen.model.roles import Role
from treegen.model.schema import Column, signed_bits
from treegen.text import quoted


class Coded(NamedTuple):
    """A column's cells. Each row has a level, which is an index into `keys`; 0 means missing."""

    keys: Ints
    levels: Ints


@dataclass(frozen=True)
class InputColumn:
    """A column that the tree may read."""

    column: Column
    coded: Coded
    messages: list[Message]  # about its values
    outlier: Outlier | None
    looks_like: Role | None = None  # set if it is kept although it seems to have this role
    warning: Message | None = None  # for the user if the rules turn out to read it

    def with_warning(self, reason: str) -> InputColumn:
        name = self.column.name
        text = (
            f"the rules read {quoted(name)}, which {reason}. Such rules fail in the field. Leave "
            f"it out with {as_arguments({'drop': name})}, or say that it is a reading with "
            + as_type(self.column.declared_type, name)
        )
        return replace(self, warning=attention_if_read(name, text))


@dataclass(frozen=True)
class ColumnExaminer:
    table: Table  # only the rows that have a label
    options: Options
    declared: Declared
    old: Model | None  # the model being rebuilt
    label: str
    classes: Ints  # for each row
    groups: Ints | None  # for each row
    one_hot_siblings: list[str]

    def examine(self, name: str) -> InputColumn | Role:
        profile = self.profile(name)
        if name in self.declared.confirmed and profile.distinct:
            return self.as_input(profile)
        is_new = name not in self.old_columns  # the columns of an existing model always stay
        guess = self._guess(profile, is_new)
        if is_new and guess.role:
            return guess.role

        found = self.as_input(profile)
        values, rows = len(found.coded.keys) - 1, profile.filled_rows
        gives_label = determines_label(found.coded.levels, self.classes, found.column.kind)
        values_repeat = rows >= 2 * values
        if is_new and gives_label and values_repeat and are_named_alike(name, self.label):
            return Role.COPY
        is_sparse_category = not found.column.is_number and not values_repeat and rows >= 5 * FEW
        if is_new and is_sparse_category and not gives_label:
            return Role.ID  # there are too few rows of each value to learn anything from

        if guess.may_be_clock:
            return found.with_warning("may be a clock or a counter")
        if guess.role and guess.role != Role.EMPTY:
            return replace(found, looks_like=guess.role).with_warning(f"looks like {guess.role}")
        if gives_label and rows >= max(2 * FEW, 4 * values):  # fewer rows may agree by chance
            return found.with_warning("alone gives the label, and so may be a copy of it")
        return found

    def _guess(self, profile: Profile, is_new: bool) -> RoleGuess:
        if is_new and self.old and self.old.options.time == self.options.time:
            saved = self.old.training.left_out.get(profile.name)
            if saved in (Role.TIME, Role.COUNTER):  # a rebuild keeps its clock
                return RoleGuess(saved)
        if profile.name in self.one_hot_siblings:
            return RoleGuess(Role.ONE_HOT)
        needs_type = is_new and profile.name not in self.declared.types
        return guess_role(profile, self.groups, refuse_if_ambiguous=needs_type)

    @cached_property
    def old_columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.old.data_columns} if self.old else {}

    def profile(self, name: str) -> Profile:
        """Numbers are parsed as the existing model wrote them, unless --type says otherwise."""
        notation = Notation.of(self.old_columns[name]) if name in self.old_columns else Notation()
        if name in self.declared.hex:
            notation = Notation(unit=HEX)
        elif notation.unit == HEX and name in self.declared.types:
            notation = Notation()
        bits = signed_bits(self.declared.types.get(name, ""))
        return Profile(self.table, name, self.options, notation._replace(bits=bits))

    def as_input(self, profile: Profile) -> InputColumn:
        name = profile.name
        column = infer(profile, self.declared.types.get(name), self.old_columns.get(name))
        value_key = value_keys(self.table, column, self.options, profile.parsed)
        messages, outlier = note_on_case(profile, column), None
        if column.is_number:
            keys, value_level = np.unique(np.append(value_key, MISSING), return_inverse=True)
            outlier = find_outlier(profile)
            if not column.promised:
                messages += on_twos_complement(profile)
        else:
            keys = np.append(MISSING, np.arange(len(column.values)))
            value_level = value_key.clip(-1) + 1
            messages += misspellings(profile, self.declared.confirmed)
        levels = value_level.astype(np.min_scalar_type(len(keys))).take(profile.cells.index)
        return InputColumn(column, Coded(keys, levels), messages, outlier)
