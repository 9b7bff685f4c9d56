"""The options of `build` that say how one run goes. No model remembers them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral
from types import NoneType
from typing import Any

from treegen.errors import InputError, not_found
from treegen.model.options import (
    CHIP,
    COMMON,
    DECLARED,
    Declared,
    Options,
    field_name,
    flag,
    types_of,
)
from treegen.text import quoted

WRITTEN, REBUILD, REPORT = "Files written", "Rebuilding", "Reporting"
EVERYTHING = "all"  # as the option that --unset names
_NAMING_A_CELL = ("label", "group", "time", "unknown")  # which may be a number, or True
_WANTED = {bool: "true or false", int: "a whole number", float: "a decimal", str: "text"}


def _setting(default: Any, *declared: Any, **more: Any) -> Any:
    return field(default=default, metadata={"declared": Declared(*declared, **more)})


@dataclass(frozen=True)
class Settings:
    out: str | None = _setting(None, COMMON, "The folder to write to; by default this one.", "DIR")
    test: tuple[str, ...] = _setting((), COMMON, "Report accuracy on these rows.", "DATA")
    compiler: str | None = _setting(None, CHIP, "Another compiler, with any flags.", "COMMAND")

    name: str | None = _setting(
        None, WRITTEN, "Of the files and the C prefix; by default the data's.", "NAME"
    )
    no_pictures: bool = _setting(False, WRITTEN, "Skip the DOT file and the picture.")
    picture: tuple[str, ...] = _setting((), WRITTEN, "png (the default), svg or pdf.", "FORMAT")
    picture_depth: int | None = _setting(None, WRITTEN, "Draw only so many levels.", "N", least=0)
    depfile: str | None = _setting(None, WRITTEN, "List the inputs for Make or Ninja.", "FILE")
    force: bool = _setting(False, WRITTEN, "Replace files that are edited or not treegen's.")

    check: bool = _setting(False, REBUILD, "Write nothing; exit 1 if the model or code is stale.")
    rename: tuple[str, ...] = _setting(
        (), REBUILD, "A column, a class or a COLUMN:VALUE is spelled anew.", "OLD=NEW"
    )
    accept: bool = _setting(False, REBUILD, "Go on though the firmware's meaning changes.")
    fresh: bool = _setting(False, REBUILD, "Learn the rules anew, keeping codes and options.")
    unset: tuple[str, ...] = _setting((), REBUILD, "Forget a remembered option, or all.", "OPTION")
    reset: bool = _setting(False, REBUILD, "Forget the existing model altogether.")

    held_out: str | None = _setting(None, REPORT, "Write each held-out answer as CSV.", "FILE")
    json: bool = _setting(False, REPORT, "Report as JSON.")
    quiet: bool = _setting(False, REPORT, "Say nothing on success, but for ATTENTION.")


SETTINGS: dict[str, Declared] = {each.name: each.metadata["declared"] for each in fields(Settings)}
KEYWORDS = DECLARED | SETTINGS
# What each keyword takes: a tuple, or some of bool, int, float and str.
KINDS = {
    each.name: [kind for kind in types_of(each.type) if kind is not NoneType]
    for each in (*fields(Options), *fields(Settings))
}


def normalised(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Options as a shell, a recipe or a Python program gives them, in one form. None is absent."""
    found = {}
    for word, value in keywords.items():
        name = field_name(word)
        if name == "no_header":
            name, value = "header", (False if value else None) if type(value) is bool else value
        if name not in KEYWORDS:
            raise not_found("There is no option", word, KEYWORDS)
        if value is not None:
            found[name] = _several(name, value) if KINDS[name] == [tuple] else _one(name, value)
    return found


def _one(name: str, value: Any) -> object:
    value = value.item() if getattr(value, "shape", None) == () else value  # NumPy's scalars
    if name == "columns" and _is_collection(value):
        return ",".join(_several(name, value))
    if isinstance(value, os.PathLike) or (name in _NAMING_A_CELL and isinstance(value, Integral)):
        return str(value)
    if type(value) not in KINDS[name]:
        wanted = " or ".join(_WANTED[kind] for kind in KINDS[name])
        raise InputError(f"{flag(name)} takes {wanted}, not {_described(value)}.")
    if (least := KEYWORDS[name].least) is not None and isinstance(value, int) and value < least:
        raise InputError(f"{flag(name)} must be at least {least}.")
    return value


def _several(name: str, value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        return tuple(f"{_joined(key, ':')}={_joined(each, '..')}" for key, each in value.items())
    items = list(value) if _is_collection(value) else [value]
    for each in items:
        if _is_collection(each) or isinstance(each, bool):
            raise InputError(f"{flag(name)} takes a list of texts, not {_described(each)}.")
    return tuple(sorted(set(map(str, items))) if name == "lang" else map(str, items))


def _joined(value: Any, between: str) -> str:
    return between.join(map(str, value)) if _is_collection(value) else str(value)


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _described(value: object) -> str:
    return f"the {'text' if isinstance(value, str) else type(value).__name__} {quoted(value)}"
