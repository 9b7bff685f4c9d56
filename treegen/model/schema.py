"""The columns and classes of a model, with the names and codes that firmware relies on."""

import math
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

from treegen.model.keys import (
    HIGHEST,
    INVALID,
    LARGEST_FLOAT,
    LOWEST,
    MISSING,
    ONLY_INVALID,
    ONLY_MISSING,
    Keys,
    float_key,
    short_float,
)

type Kind = Literal["category", "bool", "int", "float"]
# A category or a class: the file's text, or an int where all are whole numbers.
type Label = str | int
type Cell = str | int | float | None

INTEGER_TYPES = frozendict(
    {
        **{f"int{n}": (-(2 ** (n - 1)), 2 ** (n - 1) - 1) for n in (8, 16, 32, 64)},
        **{f"uint{n}": (0, 2**n - 1) for n in (8, 16, 32)},
    }
)
YES_NO = frozendict(
    {
        **dict.fromkeys(("no", "n", "false", "f", "0", "0.0"), 0),
        **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0"), 1),
    }
)
_YES_NO_FAMILIES = [{"no", "yes", "n", "y"}, {"false", "true", "f", "t"}]
MISSING_TEXT = ("", "?")
MISSING_NUMBERS = (
    *("na", "n/a", "#n/a", "nan", "-nan", "null", "none"),
    *("inf", "+inf", "-inf", "infinity", "+infinity", "-infinity"),
)


def signed_bits(type_name: str) -> int:
    """The width of a signed type of whole numbers, or 0 for any other type."""
    return int(type_name.removeprefix("int")) if type_name.startswith("int") else 0


def twos_complement(number: int, bits: int) -> int:
    """The signed number that these bits stand for. With 0 bits, the number is unchanged."""
    return number - 2**bits if bits and number.bit_length() == bits and number > 0 else number


def folded(value: Label) -> str:
    """The form in which values are compared. Case counts only in short codes, such as "mA"."""
    text = unicodedata.normalize("NFC", str(value))  # joins an accent to its letter
    return text.lower() if len(text) > 2 else text


def plain_label(value: Any) -> Label:
    """Converts a Python or NumPy value to the label that reading it from a file would give."""
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if type(value) is int else str(value)


def is_yes_no(texts: Iterable[str]) -> bool:
    """Whether all the texts are yes and no, or true and false. One letter alone is too little."""
    words = {text.lower() for text in texts}
    lone_letter = len(words) == 1 and len(min(words)) == 1
    return not lone_letter and any(words <= family for family in _YES_NO_FAMILIES)


def integer_type(magnitude: int) -> str:
    """A type for readings up to this magnitude, with room for ones four times as large."""
    return narrowest_type(-4 * magnitude, 4 * magnitude, signed=True, bits=16)


def narrowest_type(low: int, high: int, *, signed: bool, bits: int = 8) -> str:
    """The smallest integer type of at least so many bits that holds both numbers."""
    unsigned = [] if signed else [f"uint{n}" for n in (8, 16, 32) if n >= bits]
    for name in (*unsigned, *(f"int{n}" for n in (8, 16, 32) if n >= bits)):
        if INTEGER_TYPES[name][0] <= low and high <= INTEGER_TYPES[name][1]:
            return name
    return "int64"


def shortest_decimal(above: Fraction, at_most: Fraction) -> int | float:
    """The number with the fewest digits that is above the first and at most the second."""
    unit = Fraction(10) ** len(str(math.ceil(abs(at_most))))
    while (number := at_most // unit * unit) <= above:
        unit /= 10
    return int(number) if number.denominator == 1 else float(number)


class Value(NamedTuple):
    """A category or a class. Its C constant is the model's prefix and `constant`."""

    label: Label
    code: int = 0
    constant: str = ""
    retired: bool = False  # a class that has lost its rows; its code stays reserved


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    type: str = ""  # of the C field: "float", "bool" or one of INTEGER_TYPES
    values: tuple[Value, ...] = ()  # sorted, with no before yes; a value's key is its index
    has_missing: bool = False
    missing_code: int | None = None  # categories and yes/no only
    seen: tuple[int, int] = (0, 0)  # numbers only: the lowest and highest key in training
    field: str = ""
    slot: int = 0  # the field's place in the struct
    retired: bool = False  # no longer a feature; its field stays, so the struct is unchanged
    reserved_code: int | None = None  # for a retired category: the highest code that it used
    promised: bool = False  # --type says that the firmware always fills it, so it is never unset
    bounds: tuple[int, int] | None = None  # the lowest and highest key that --range allows
    notation: str = ""  # numbers only: how the file writes them, such as "hex" or with a unit
    step: Fraction | None = None  # for a window's feature: the size of one key, in the log's units

    @property
    def is_number(self) -> bool:
        return self.kind in ("int", "float")

    @property
    def has_own_codes(self) -> bool:
        """Whether the values are whole numbers that serve as their own codes."""
        return self.kind == "category" and all(isinstance(v.label, int) for v in self.values)

    @property
    def declared_type(self) -> str:
        """The column's type, as --type would name it."""
        return self.type if self.is_number else self.kind

    @property
    def signed_bits(self) -> int:
        """The width at which its hexadecimal cells are two's complement, or 0 if they are not."""
        return signed_bits(self.type) if self.promised else 0

    @property
    def stem(self) -> str:
        """The column's name as it appears in the names of generated constants."""
        return self.field.rstrip("_").upper()

    @cached_property
    def present(self) -> Keys:
        """The keys of all valid values that are not missing."""
        if self.kind == "float":
            return Keys([(-LARGEST_FLOAT, LARGEST_FLOAT)])
        return Keys([(LOWEST, HIGHEST) if self.kind == "int" else (0, len(self.values) - 1)])

    @cached_property
    def known(self) -> Keys:
        """The keys for which a test may have a branch."""
        return self.present | ONLY_MISSING if self.has_missing else self.present

    @cached_property
    def domain(self) -> Keys:
        """Every key that a cell can have."""
        if self.step is not None:  # a window that lacks a sample never reaches the rules
            return self.present
        keys = self.present | ONLY_MISSING
        return keys if self.is_number else keys | ONLY_INVALID

    @cached_property
    def in_range(self) -> Keys:
        """The keys that --range allows. A missing value is never out of range."""
        return self.domain if self.bounds is None else Keys([self.bounds]) | ONLY_MISSING

    @cached_property
    def _keys_by_spelling(self) -> dict[str, int]:
        """An exact spelling wins, since a file may declare values that differ only in case."""
        labels = list(enumerate(str(value.label) for value in self.values))
        return {folded(text): key for key, text in labels} | {text: key for key, text in labels}

    def key(self, cell: Cell) -> int:
        """The whole number that stands for a cell in tests. keys.py explains them."""
        if cell is None:
            return MISSING
        if self.kind == "bool":
            return YES_NO.get(str(cell).lower(), INVALID)
        if self.kind == "category":
            keys, text = self._keys_by_spelling, str(cell)
            return keys[text] if text in keys else keys.get(folded(text), INVALID)
        if self.kind == "float":
            return float_key(float(cell))
        if self.step is not None:
            return self.first_key(cell)
        whole = cell if isinstance(cell, int) else math.floor(float(cell))
        return min(max(whole, LOWEST), HIGHEST)

    def first_key(self, number: str | int | float, *, above: bool = False) -> int:
        """For whole numbers or a feature: the first key at or (if `above`) over this number."""
        rough = min(max(float(number), -1e300), 1e300)  # Fraction("1e999999999") takes minutes
        exact = Fraction(str(number) if 0 < abs(rough) < 1e300 else rough)
        keys = exact / (self.step or 1)
        return min(max(math.floor(keys) + 1 if above else math.ceil(keys), LOWEST), HIGHEST)

    def code(self, key: int) -> int:
        """The number in C for a category's value, or for its missing one."""
        return self.values[key].code if key != MISSING else self.missing_code or 0

    def cell(self, key: int) -> Cell:
        """A cell that has this key, as the generated Python takes it."""
        if key == MISSING:
            return None
        if self.step is not None:
            return shortest_decimal((key - 1) * self.step, key * self.step)
        if self.is_number:
            return short_float(key) if self.kind == "float" else key
        if key != INVALID:
            return self.values[key].label
        unseen = "never seen"
        while self.key(unseen) != INVALID:
            unseen += "!"
        return unseen


def category(name: str, labels: Iterable[Label]) -> Column:
    """A column of these values. Of spellings that differ only in case, the first is kept."""
    spellings = list(dict.fromkeys(labels))
    if len(set(map(type, spellings))) > 1:
        spellings = [str(label) for label in spellings]
    distinct = {folded(label): label for label in reversed(spellings)}
    return Column(name, "category", values=tuple(map(Value, sorted(distinct.values()))))


@dataclass(frozen=True)
class Schema:
    label: Column  # its values are the classes
    columns: tuple[Column, ...]

    @property
    def classes(self) -> list[Label]:
        return [value.label for value in self.label.values]

    @property
    def features(self) -> list[Column]:
        return [column for column in self.columns if not column.retired]

    @cached_property
    def index(self) -> dict[str, int]:
        return {column.name: at for at, column in enumerate(self.columns)}
