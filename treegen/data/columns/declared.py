"""What the options say about a table's columns: --drop, --group, --time and --type."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from treegen.data.notation import HEX
from treegen.data.table import Table
from treegen.errors import InputError, not_found
from treegen.model.model import Model
from treegen.model.options import NO_CLOCK, Options
from treegen.model.roles import Role


class Declared(NamedTuple):
    """Each field is keyed by the names of columns, with globs and positions resolved."""

    roles: dict[str, Role]
    types: dict[str, str]
    hex: set[str]
    # The user has confirmed these to be readings, by a --type other than one for all columns.
    confirmed: set[str]


def declared_columns(table: Table, options: Options, old: Model | None) -> Declared:
    earlier = old.options if old else Options()

    def named(pattern: str, option: str, remembered: Iterable[str]) -> list[str]:
        try:
            return find_columns(table, pattern, option)
        except InputError:
            if pattern in remembered:  # the column has been removed since the last build
                return []
            raise

    roles: dict[str, Role] = {}
    for pattern in options.drop:
        roles |= dict.fromkeys(named(pattern, "--drop", earlier.drop), Role.DROPPED)
    if options.group is not None:
        roles[find_column(table, options.group, "--group")] = Role.GROUP
    if options.time not in (None, NO_CLOCK):
        roles[find_column(table, str(options.time), "--time")] = Role.TIME
    roles |= dict.fromkeys(table.label_parts, Role.ONE_HOT)

    types: dict[str, str] = {}
    in_hex: set[str] = set()
    earlier_patterns = [each.pattern for each in earlier.type]
    for each in options.type:
        kind = each.type
        for name in named(each.pattern, "--type", earlier_patterns):
            if kind == HEX:  # it may stand beside a type such as uint16, and does not replace it
                in_hex.add(name)
                types.setdefault(name, kind)
            else:
                types[name] = kind
    confirmed = {name for name, kind in types.items() if f"*={kind}" not in options.type}
    return Declared(roles, types, in_hex, confirmed)


def find_column(table: Table, wanted: str, option: str) -> str:
    """A column by its name, or else by its position from 1."""
    if wanted.strip() in table.columns:
        return wanted.strip()
    if not wanted.isdecimal() or len(wanted) > 9:
        raise not_found(f"{option}: {table.origin} has no column", wanted, table.columns, option)
    if not 1 <= int(wanted) <= len(names := table.positions):
        raise InputError(
            f"{option} {wanted}: {table.origin} has columns 1 to {len(names)}.", option
        )
    return names[int(wanted) - 1]


def find_columns(table: Table, pattern: str, option: str) -> list[str]:
    """The columns that a name, a position or a glob stands for."""
    if pattern in table.columns:
        return [pattern]
    matches = [n for n in table.columns if fnmatchcase(n, pattern) and n != table.added_label]
    return matches or [find_column(table, pattern, option)]
