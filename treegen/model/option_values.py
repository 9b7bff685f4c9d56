"""The values of options that have parts, such as the COLUMN=LOW..HIGH of --range.

Each is parsed once, when `Options` is made, and has its parts as attributes. Each is also a `str`
with the text that the user typed, which is what model files, recipes and messages show.
"""

import math
from collections.abc import Container
from typing import Self

from treegen.errors import InputError, not_found
from treegen.model.keys import INVALID
from treegen.model.schema import INTEGER_TYPES, Column
from treegen.text import quoted

AUTO = "auto"
TYPES = ("category", "bool", "float", "hex", *INTEGER_TYPES)
# The limits of a cost or a rate. Sums of such numbers neither overflow a double nor vanish.
LEAST_FACTOR, MOST_FACTOR = 1e-9, 1e9


class ColumnNames(str):
    """--columns A,B,C"""

    def __init__(self, text: str) -> None:
        self.names = tuple(name.strip() for name in text.split(","))


class SensorNames(str):
    """--sensors A,B"""

    def __init__(self, text: str) -> None:
        self.names = tuple(name.strip() for name in text.split(","))
        if not all(self.names) or len({name.lower() for name in self.names}) < len(self.names):
            raise InputError(
                f"--sensors takes different names with commas between, not {quoted(text)}."
            )


class FeatureList(str):
    """--features, which takes kinds of feature, whole names and globs, with commas between."""

    def __init__(self, text: str) -> None:
        self._parts = tuple(filter(None, map(str.strip, text.split(","))))

    def words(self, features: Container[str]) -> tuple[str, ...]:
        """A feature's name may hold commas, as "spread of (ax, ay)" does, and then stays whole."""
        return (self,) if self in features else self._parts


class ColumnSetting(str):
    """COLUMN=VALUE, where COLUMN is a name or a glob and may itself hold an equals sign."""

    def __init__(self, text: str) -> None:
        self.pattern, _, self._value = text.rpartition("=")

    def for_pattern(self, pattern: str) -> Self:
        """The same setting for other columns."""
        return self if pattern == self.pattern else type(self)(f"{pattern}={self._value}")


class ColumnType(ColumnSetting):
    """--type COLUMN=TYPE"""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        if "=" not in text:
            raise InputError(f"--type takes COLUMN=TYPE, not {quoted(text)}.")
        if self._value not in TYPES:
            raise not_found("--type: no type", self._value, TYPES)
        self.type = self._value


class ColumnCost(ColumnSetting):
    """--column-cost COLUMN=N"""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.cost = _cost(self._value, "--column-cost takes COLUMN=N", text)


class ColumnRange(ColumnSetting):
    """--range COLUMN=LOW..HIGH, or --range auto, which has no `ends`."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.ends: tuple[float, float] | None = None
        if text == AUTO:
            return
        try:
            low, high = map(_exact_number, self._value.split(".."))
        except ValueError:
            low = high = math.nan
        if "=" not in text or not -math.inf < low <= high < math.inf:
            raise InputError(
                "--range takes auto, or COLUMN=LOW..HIGH with LOW at most HIGH, "
                f"not {quoted(text)}."
            )
        self.ends = low, high


class MistakeCost(str):
    """--cost TRUE:PREDICTED=N. `class_pair` splits the mistake, once the classes are known."""

    def __init__(self, text: str) -> None:
        self.mistake, _, self._value = text.rpartition("=")
        self.cost = _cost(self._value, "--cost takes TRUE:PREDICTED=N", text)

    def for_mistake(self, true: str, predicted: str) -> Self:
        """The same cost for another mistake."""
        return type(self)(f"{true}:{predicted}={self._value}")


def _exact_number(text: str) -> float:
    """A whole number stays an int, since a float cannot hold every 64-bit one."""
    return int(text) if text.strip("+- ").isdecimal() else float(text)


def _cost(number: str, usage: str, text: str) -> float:
    try:
        cost = float(number)
    except ValueError:
        cost = math.nan
    if not LEAST_FACTOR <= cost <= MOST_FACTOR:
        raise InputError(f"{usage}, with N from 1e-9 to 1e9, not {quoted(text)}.")
    return cost


def class_index(label: Column, name: str, option: str) -> int:
    """The index of a class that this option names."""
    if (index := label.key(name)) == INVALID:
        classes = (value.label for value in label.values)
        raise not_found(f"{option}: no class", name, classes, option)
    if label.values[index].retired:
        raise InputError(
            f"{option}: the class {quoted(name)} is retired, so no row has it and no rule answers "
            "it. Name a class that is in use, or build with --class to declare this one.",
            option,
        )
    return index


def class_pair(label: Column, mistake: str, option: str) -> tuple[int, int]:
    """The indexes of the two classes in TRUE:PREDICTED."""
    if ":" not in mistake:
        raise InputError(f"{option} takes TRUE:PREDICTED, not {quoted(mistake)}.", option)
    true, predicted = (class_index(label, name, option) for name in class_names(label, mistake))
    if true == predicted:
        raise InputError(
            f"{option} {quoted(mistake)} is no mistake: it names one class twice.", option
        )
    return true, predicted


def class_names(label: Column, mistake: str) -> tuple[str, str]:
    """Splits TRUE:PREDICTED. A class's name may hold a colon too, so each colon is tried."""
    for at, character in enumerate(mistake):
        names = mistake[:at], mistake[at + 1 :]
        if character == ":" and INVALID not in map(label.key, names):
            return names
    true, _, predicted = mistake.partition(":")
    return true, predicted
