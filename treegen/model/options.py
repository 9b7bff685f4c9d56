"""The options that shape a model. The model file keeps them for the next build."""

from __future__ import annotations

import math
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

from treegen.errors import InputError, not_found
from treegen.model.keys import INVALID
from treegen.model.schema import INTEGER_TYPES, Column
from treegen.text import printable, quoted

LANGUAGES = {"c": ".h", "python": ".py"}
TYPES = ("category", "bool", "float", *INTEGER_TYPES)
READING = ("header", "sep", "decimal", "encoding")
_LEAST = {"max_depth": 0, "max_leaves": 1, "min_rows": 1, "max_flash": 0}
# A change to one of these asks for another tree, so the old rules are not kept.
_TREE_SHAPERS = (
    *("classic", "max_depth", "max_leaves", "min_rows", "no_prune"),
    *("cost", "balanced", "max_flash"),
)


@dataclass(frozen=True)
class Options:
    """Each field is the option of `treegen build` that has its name."""

    lang: tuple[str, ...] = ("c",)
    label: str | None = None
    label_from_filename: bool = False
    drop: tuple[str, ...] = ()
    type: tuple[str, ...] = ()
    header: bool | None = None
    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()
    classic: bool = False
    max_depth: int | None = None
    max_leaves: int | None = None
    min_rows: int = 1
    no_prune: bool = False
    cost: tuple[str, ...] = ()
    balanced: bool = False
    group: str | None = None
    unknown: str | None = None
    confidence: bool = False
    mcu: str | None = None
    max_flash: int | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not _is_a(value, str(field.type)):
                raise InputError(f"{flag(field.name)} cannot be {quoted(value)}.")
            if field.name in _LEAST and value is not None and value < _LEAST[field.name]:
                raise InputError(f"{flag(field.name)} must be at least {_LEAST[field.name]}.")
        if not self.lang:
            raise InputError("--lang needs a language.")
        for language in self.lang:
            if language not in LANGUAGES:
                raise not_found("--lang: no language", language, LANGUAGES)
        if self.decimal not in (None, ".", ","):
            raise InputError('--decimal takes "." or ",".')
        if self.mcu is not None:
            check_chip(self.mcu)
        if self.max_flash is not None and self.mcu is None:
            raise InputError("--max-flash needs --mcu, such as --mcu atmega328p.")
        if self.label is not None and self.label_from_filename:
            raise InputError("--label and --label-from-filename exclude each other.")
        self.declared_types()
        self.costs()

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Options:
        known = [field.name for field in fields(cls)]
        for name in given:
            if name not in known:
                raise not_found("There is no option", name, known)
        frozen: dict[str, Any] = {k: tuple(v) if type(v) is list else v for k, v in given.items()}
        return cls(**frozen)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((f.name, getattr(self, f.name), f.default) for f in fields(self))
        return {name: value for name, value, default in values if value != default}

    def shapes_like(self, other: Options) -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in _TREE_SHAPERS)

    def declared_types(self) -> list[tuple[str, str]]:
        """Pairs of a column's name or glob and its type."""
        pairs = []
        for text in self.type:
            pattern, equals, name = text.rpartition("=")
            if not equals:
                raise InputError(f"--type takes COLUMN=TYPE, not {quoted(text)}.")
            if name not in TYPES:
                raise not_found("--type: no type", name, TYPES)
            pairs.append((pattern, name))
        return pairs

    def costs(self) -> list[tuple[str, float]]:
        """Pairs of a mistake, as TRUE:PREDICTED, and what it costs."""
        pairs = []
        for text in self.cost:
            mistake, _, number = text.rpartition("=")
            try:
                cost = float(number)
            except ValueError:
                cost = math.nan
            if not 1e-9 <= cost <= 1e9:
                raise InputError(
                    f"--cost takes TRUE:PREDICTED=N, with N from 1e-9 to 1e9, not {quoted(text)}."
                )
            pairs.append((mistake, cost))
        return pairs


def _is_a(value: object, annotation: str) -> bool:
    if isinstance(value, tuple):
        return annotation.startswith("tuple") and all(isinstance(each, str) for each in value)
    return ("None" if value is None else type(value).__name__) in annotation.split(" | ")


def check_chip(name: str) -> None:
    """A chip's name reaches a compiler's command line, and may come from a model file."""
    if not re.fullmatch(r"[a-z][a-z0-9_+.-]{0,63}", name):
        raise InputError(f"--mcu takes a name like atmega328p or cortex-m4, not {quoted(name)}.")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_arguments(given: Mapping[str, Any]) -> str:
    """Options as they would be typed in a shell."""

    def words() -> Iterator[str]:
        for name, value in given.items():
            if isinstance(value, bool):
                yield flag(name if value else f"no_{name}")
                continue
            for each in value if isinstance(value, tuple) else [value]:
                yield f"{flag(name)} {shlex.quote(printable(each))}"

    return " ".join(words())


def class_index(label: Column, name: str, option: str) -> int:
    if (index := label.key(name)) == INVALID:
        raise not_found(f"{option}: no class", name, (value.label for value in label.values))
    return index


def class_pair(label: Column, text: str, option: str) -> tuple[int, int]:
    """The two classes of TRUE:PREDICTED. A class's own name may hold a colon."""
    cuts = [(text[:at], text[at + 1 :]) for at, each in enumerate(text) if each == ":"]
    if not cuts:
        raise InputError(f"{option} takes TRUE:PREDICTED, not {quoted(text)}.")
    true, predicted = next((cut for cut in cuts if INVALID not in map(label.key, cut)), cuts[0])
    pair = class_index(label, true, option), class_index(label, predicted, option)
    if pair[0] == pair[1]:
        raise InputError(f"{option} {quoted(text)} is no mistake: it names one class twice.")
    return pair
