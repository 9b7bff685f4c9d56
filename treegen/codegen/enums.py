"""CamelCase names for C++ and Rust, made from the C names, which never change.

Clashes are resolved in the order of fields and of codes. A rebuild only appends to that order, so
these names do not change either.
"""

import re
from collections.abc import Callable, Iterable
from itertools import count
from typing import NamedTuple

from treegen.model.schema import Column


class Enum(NamedTuple):
    name: str
    column: Column
    variants: dict[int, str]  # by key, in the order of their codes


def enums(
    label: Column,
    columns: Iterable[Column],
    is_reserved: Callable[[str], object],
    variant: Callable[[str], str],
    own_variants: Iterable[str] = (),
) -> dict[str, Enum]:
    """An enum for each category, by its field. The classes are under the empty name."""
    categories = [column for column in columns if column.kind == "category"]
    wanted = (camel(column.stem) for column in categories)
    names = _distinct((f"{name}Value" if is_reserved(name) else name for name in wanted), ["Class"])
    found = {}
    for column, name in zip([label, *categories], ["Class", *names], strict=True):
        keys = sorted(column.present, key=column.code)
        start = f"{column.stem or 'CLASS'}_"
        words = (variant(camel(column.values[key].constant.removeprefix(start))) for key in keys)
        variants = _distinct(words, own_variants)
        found[column.field] = Enum(name, column, dict(zip(keys, variants, strict=True)))
    return found


def camel(snake: str) -> str:
    """An underscore stays between two digits, so that 1_2 is not 12."""
    return "".join(map(str.capitalize, re.split(r"(?<!\d)_|_(?!\d)", snake)))


def _distinct(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    seen, found = set(taken), []
    for name in names:
        start = f"{name}_" if name[-1].isdigit() else name
        if name in seen:
            name = next(other for n in count(2) if (other := f"{start}{n}") not in seen)
        seen.add(name)
        found.append(name)
    return found
