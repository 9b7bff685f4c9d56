"""The ways in which loggers dress a number: 0x7F, 90°, ax:12, and what a model keeps of that."""

import re
from collections import Counter
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from treegen.data.cells import one_of
from treegen.model.schema import Column

HEX = "hex"  # with no 0x
# Samples of the marks that a few cells alone may leave open, and the decimal mark of each.
MARKS = frozendict({"1.000": ",", "1,000": ".", "0,5": ","})
BARE = r"[-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?"
WITH_BASE = r"[-+]?0(?:[xX][0-9a-fA-F]+|b[01]{4,})"
_SIGNS = "°º%‰℃℉$€£¥"
_LETTER = rf"(?:[^\W\d_]|[{_SIGNS}*])"
_BEFORE = r">?[^\W\d][-\w ./()\[\]]{0,30}? ?[:=] *|[$€£¥] ?|\((?!.*\))"  # (5) is negative
_UNIT = rf"{_LETTER}(?:{_LETTER}|[/·]\d*){{0,11}}(?:\^?-?[1-3])?(?: [A-Z]{{1,2}}|\([A-Z]\))?"
_AFTER = rf"[);]|(?!(?:st|nd|rd|th)$){_UNIT}"  # 3rd is a rank
_DRESSED = re.compile(rf"(?P<before>{_BEFORE})?(?>{WITH_BASE}|{BARE})\s?(?P<after>{_AFTER})?")


class Notation(NamedTuple):
    marks: str = ""  # one of MARKS
    unit: str = ""  # or HEX

    @classmethod
    def of(cls, column: Column) -> Notation:
        first, _, rest = column.notation.partition(" ")
        return cls(first, rest) if first in MARKS else cls("", column.notation)

    def __str__(self) -> str:
        return f"{self.marks} {self.unit}".strip()


class Dress(NamedTuple):
    before: str  # a plotter's key, a currency, or the bracket that opens a printed tuple
    after: str

    @property
    def key(self) -> str:
        return self.before.strip(f"(>:= {_SIGNS}")

    @property
    def unit(self) -> str:
        return self.after.lstrip(");") or self.before.strip() * (self.before.strip() in _SIGNS)


PLAIN = Dress("", "")


def unit_of(column: Column) -> str:
    unit = Notation.of(column).unit
    return "" if unit == HEX else unit


def dress_of(text: str) -> Dress | None:
    """None for a text that is no number."""
    found = _DRESSED.fullmatch(text) if len(text) < 80 else None
    return Dress((found["before"] or "").strip(), found["after"] or "") if found else None


def dresses(texts: list[str]) -> Counter[Dress | None]:
    return Counter(map(dress_of, texts))


def undressed(texts: pa.Array, dress: Dress) -> pa.Array:
    pattern = rf"^(?:{one_of([dress.before])})?\s*(.*?)[\s\x{{a0}}]*(?:{one_of([dress.after])})?$"
    return pc.replace_substring_regex(texts, pattern, r"\1")
