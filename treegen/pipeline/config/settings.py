"""The options of `build` that apply to one run only. A model does not remember them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral
from types import NoneType
from typing import Any, get_args, get_origin

from treegen.errors import InputError, not_found
from treegen.model.flags import (
    CHIP,
    COMMON,
    REBUILD,
    REPORT,
    WRITTEN,
    Declaration,
    declare,
    field_name,
    flag,
)
from treegen.model.options import DECLARED, Options
from treegen.text import quoted

EVERYTHING = "all"  # as in --unset all
# These name a column or a class, which a program or a recipe may give as a number or a bool.
_TAKING_A_NAME = ("label", "group", "time", "unknown", "background")
_TYPE_WORDS = {bool: "true or false", int: "a whole number", float: "a decimal", str: "text"}


@dataclass(frozen=True)
class Settings:
    out: str | None = declare(None, COMMON, "The folder to write to; by default this one.", "DIR")
    test: tuple[str, ...] = declare((), COMMON, "Report accuracy on these rows.", "DATA")
    compiler: str | None = declare(None, CHIP, "Another compiler, with any flags.", "COMMAND")

    name: str | None = declare(
        None, WRITTEN, "Of the files and the C prefix; by default the data's.", "NAME"
    )
    no_pictures: bool = declare(False, WRITTEN, "Skip the DOT file and the picture.")
    picture: tuple[str, ...] = declare((), WRITTEN, "png (the default), svg or pdf.", "FORMAT")
    picture_depth: int | None = declare(None, WRITTEN, "Draw only so many levels.", "N", least=0)
    depfile: str | None = declare(None, WRITTEN, "List the inputs for Make or Ninja.", "FILE")
    force: bool = declare(False, WRITTEN, "Replace files that are edited or not treegen's.")

    check: bool = declare(False, REBUILD, "Write nothing; exit 1 if the model or code is stale.")
    rename: tuple[str, ...] = declare(
        (), REBUILD, "A column, a class or a COLUMN:VALUE is spelled anew.", "OLD=NEW"
    )
    accept: bool = declare(False, REBUILD, "Go on though the firmware's meaning changes.")
    fresh: bool = declare(False, REBUILD, "Learn the rules anew, keeping codes and options.")
    unset: tuple[str, ...] = declare((), REBUILD, "Forget a remembered option, or all.", "OPTION")
    reset: bool = declare(False, REBUILD, "Forget the existing model altogether.")

    held_out: str | None = declare(None, REPORT, "Write each held-out answer as CSV.", "FILE")
    json: bool = declare(False, REPORT, "Report as JSON.")
    quiet: bool = declare(False, REPORT, "Say nothing on success, but for ATTENTION.")


def _plain_types(annotation: Any) -> list[type]:
    if get_origin(annotation) is tuple:
        return [tuple]
    types = get_args(annotation) or (annotation,)
    return [str if issubclass(each, str) else each for each in types if each is not NoneType]


SETTINGS: dict[str, Declaration] = {f.name: f.metadata["declaration"] for f in fields(Settings)}
KEYWORDS = DECLARED | SETTINGS
# What a user may give for each keyword: a tuple if it repeats, or some of bool, int, float and str.
KINDS = {each.name: _plain_types(each.type) for each in (*fields(Options), *fields(Settings))}


def normalised(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Brings options from a shell, a recipe or a Python program into one form.

    The keys become names of fields, and a repeatable option becomes a tuple of texts. A value of
    None means that the option was not given.
    """
    found = {}
    for word, value in keywords.items():
        name = field_name(word)
        if name == "no_header":
            name = "header"
            if type(value) is bool:
                value = False if value else None
        if name not in KEYWORDS:
            raise not_found("There is no option", word, KEYWORDS)
        if value is not None:
            found[name] = _repeated(name, value) if KINDS[name] == [tuple] else _single(name, value)
    return found


def _single(name: str, value: Any) -> object:
    if getattr(value, "shape", None) == ():  # a NumPy scalar
        value = value.item()
    if name in ("columns", "sensors") and _is_collection(value):
        return ",".join(_repeated(name, value))
    if isinstance(value, os.PathLike | str):
        value = str(value)
    if name in _TAKING_A_NAME and isinstance(value, Integral):
        return str(value)
    if type(value) not in KINDS[name]:
        wanted = " or ".join(_TYPE_WORDS[kind] for kind in KINDS[name])
        raise InputError(f"{flag(name)} takes {wanted}, not {_described(value)}.")
    if (least := KEYWORDS[name].least) is not None and isinstance(value, int) and value < least:
        raise InputError(f"{flag(name)} must be at least {least}.")
    return value


def _repeated(name: str, value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):  # such as {("a", "b"): 5} for a:b=5, or {"x": (0, 9)} for x=0..9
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
