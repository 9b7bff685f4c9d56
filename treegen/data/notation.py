"""What a logger writes around a number, as in 0x7F, 90° and ax:12, and what a model saves of it."""

import re
from collections import Counter
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from treegen.data.cells import one_of
from treegen.model.schema import Column

HEX = "hex"  # hexadecimal digits with no 0x before them
# A model saves a column's punctuation as one of these examples. Each maps to its decimal mark.
MARKS = frozendict({"1.000": ",", "1,000": ".", "0,5": ","})
BARE_NUMBER = r"[-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?"
BARE_HEX = r"(?i:(?=[a-f]*\d|ff)[\da-f]{4,8})"  # "fade" is a word, but "ffee" is likely negative
WITH_BASE = r"[-+]?0(?:[xX][0-9a-fA-F]+|b[01]{4,})"
_SIGNS = "°º%‰℃℉$€£¥"
_LETTER = rf"(?:[^\W\d_]|[{_SIGNS}*])"
# A bracket is a prefix only if it does not close, because accountants write -5 as (5).
_PREFIX = r">?[^\W\d][-\w ./()\[\]]{0,30}? ?[:=] *|[$€£¥] ?|\((?!.*\))"
_UNIT = rf"{_LETTER}(?:{_LETTER}|[/·]\d*){{0,11}}(?:\^?-?[1-3])?(?: [A-Z]{{1,2}}|\([A-Z]\))?"
_SUFFIX = rf"[);]|(?!(?:st|nd|rd|th)$){_UNIT}"  # the "rd" of 3rd is not a unit
_NUMBER = re.compile(
    rf"(?P<prefix>{_PREFIX})?(?>{WITH_BASE}|{BARE_NUMBER})\s?(?P<suffix>{_SUFFIX})?"
)


class Notation(NamedTuple):
    """How a column's numbers are written. The model saves this, to read new files alike."""

    marks: str = ""  # one of MARKS
    unit: str = ""  # or HEX
    bits: int = 0  # hexadecimal and binary cells are two's complement of this width, from --type

    @classmethod
    def of(cls, column: Column) -> Notation:
        first, _, rest = column.notation.partition(" ")
        marks, unit = (first, rest) if first in MARKS else ("", column.notation)
        return cls(marks, unit, column.signed_bits)

    def __str__(self) -> str:
        return f"{self.marks} {self.unit}".strip()


class Affixes(NamedTuple):
    """The text before and after a number."""

    prefix: str  # a plotter's key, a currency, or the bracket that opens a printed tuple
    suffix: str

    @property
    def key(self) -> str:
        """The "ax" of ax:12."""
        return self.prefix.strip(f"(>:= {_SIGNS}")

    @property
    def unit(self) -> str:
        currency = self.prefix if self.prefix in _SIGNS else ""
        return self.suffix.lstrip(");") or currency


NO_AFFIXES = Affixes("", "")


def unit_of(column: Column) -> str:
    unit = Notation.of(column).unit
    return "" if unit == HEX else unit


def affixes_of(text: str) -> Affixes | None:
    """None if the text is not a number."""
    found = _NUMBER.fullmatch(text) if len(text) < 80 else None
    return Affixes((found["prefix"] or "").strip(), found["suffix"] or "") if found else None


def count_affixes(texts: list[str]) -> Counter[Affixes | None]:
    return Counter(map(affixes_of, texts))


def stripped(texts: pa.Array, affixes: Affixes) -> pa.Array:
    prefix, suffix = one_of([affixes.prefix]), one_of([affixes.suffix])
    pattern = rf"^(?:{prefix})?\s*(.*?)[\s\x{{a0}}]*(?:{suffix})?$"
    return pc.replace_substring_regex(texts, pattern, r"\1")
