"""Reads a column's values as numbers, however they are punctuated."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.arrays import Bools, Floats, Ints
from treegen.data.cells import Cells, matching, one_of, taken
from treegen.data.records import Record
from treegen.data.table import Table
from treegen.model.keys import HIGHEST, LARGEST_FLOAT, LOWEST, MISSING
from treegen.model.options import Options
from treegen.model.schema import MISSING_NUMBERS, MISSING_TEXT

_EXPONENT = r"(?:[eE][-+]?[0-9]+)"
_WHOLE = r"[-+]?(?:[0-9]{1,18}|[0-8][0-9]{18})"  # fits in 64 bits
_PLAIN = rf"{_WHOLE}|[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+){_EXPONENT}?|[0-9]+{_EXPONENT})"
_PADDED = r"[-+]?0[0-9]+"
_THOUSANDS = r"[%s \x{a0}\x{202f}'’]"
_GROUPS = rf"[-+−]?[1-9][0-9]{{0,2}}(?:{_THOUSANDS}[0-9]{{3}})+"
_WRITTEN = {
    ".": rf"(?:{_GROUPS % ','}|[-+−]?[0-9]+)(?:\.[0-9]+)?{_EXPONENT}?",
    ",": rf"(?:{_GROUPS % '.'}|[-+−]?[0-9]+)(?:,[0-9]+)?{_EXPONENT}?",
}
_EITHER_WAY = r"[-+−]?[1-9][0-9]{0,2}[%s][0-9]{3}"  # 1,234 or 1.234


@dataclass(frozen=True)
class Numbers:
    """One entry for each of the column's distinct values."""

    numbers: Floats | Ints  # 0 where there is none; ints if all are written as whole numbers
    is_number: Bools
    is_missing: Bools
    padded: bool = False  # some are written like 007
    notation: str = ""

    @property
    def is_word(self) -> Bools:
        return ~(self.is_number | self.is_missing)

    @property
    def has_point(self) -> bool:
        return self.numbers.dtype.kind == "f"

    @property
    def is_fraction(self) -> Bools:
        return np.asarray((self.numbers != np.floor(self.numbers)) | (abs(self.numbers) > 2.0**63))

    def keys(self, kind: Literal["int", "float"]) -> Ints:
        if kind == "float":
            with np.errstate(over="ignore"):
                bits = self.numbers.astype(np.float64, copy=False).astype(np.float32).view(np.int32)
            size = bits & 0x7FFF_FFFF
            keys = np.where(bits < 0, -size, size).astype(np.int64)
            keys[size > LARGEST_FLOAT] = MISSING
        elif self.has_point:
            keys = np.floor(self.numbers).clip(-(2.0**63) + 1024, 2.0**63 - 1024).astype(np.int64)
        else:
            keys = self.numbers.astype(np.int64).clip(LOWEST, HIGHEST)
        keys[~self.is_number] = MISSING
        return keys


def decimal_mark(sample: Sequence[Record], sep: str) -> str | None:
    """The mark that a file's first rows show it to use, if they do."""
    text = "\n".join(cell for record in sample for cell in record.cells)

    def shows(mark: str) -> bool:
        clear = rf"^(?!{_EITHER_WAY % mark}$)[-+−]?[0-9]+[{mark}][0-9]+$"
        return mark in text and bool(re.search(clear, text, re.MULTILINE))

    if shows(",") != shows("."):
        return "," if shows(",") else "."
    if sep == "," or not re.search(rf"^{_EITHER_WAY % ','}$", text, re.MULTILINE):
        return "."
    return "," if sep == ";" else None  # spreadsheets take to semicolons to free the comma


def missing_texts(cells: Cells, options: Options) -> Bools:
    return matching(cells.texts, one_of([*MISSING_TEXT, *map(str.strip, options.missing)]))


def read_numbers(table: Table, name: str, options: Options) -> Numbers:
    cells = table.columns[name]
    read = _typed(cells) if cells.is_typed else _written(table, name, options)
    if markers := [float(text) for text in options.missing if re.fullmatch(_PLAIN, text)]:
        marked = read.is_number & np.isin(read.numbers, markers)
        return Numbers(
            read.numbers, read.is_number & ~marked, read.is_missing | marked, read.padded
        )
    return read


def _typed(cells: Cells) -> Numbers:
    values = cells.values
    numbers = (values.fill_null(0) if values.null_count else values).to_numpy()
    is_number = np.isfinite(numbers)
    if values.null_count:
        is_number &= values.is_valid().to_numpy(zero_copy_only=False)
    if numbers.dtype == np.uint64:
        numbers = numbers.clip(0, HIGHEST)
    numbers = numbers.astype(np.float64 if numbers.dtype.kind == "f" else np.int64, copy=False)
    return Numbers(
        numbers if is_number.all() else np.where(is_number, numbers, 0), is_number, ~is_number
    )


def _written(table: Table, name: str, options: Options) -> Numbers:
    texts = table.columns[name].texts
    is_number = matching(texts, _PLAIN)
    others = np.flatnonzero(~is_number)
    is_missing = np.zeros(len(texts), bool)
    markers = one_of([*MISSING_TEXT, *MISSING_NUMBERS, *map(str.strip, options.missing)])
    is_missing[others] = matching(taken(texts, others), f"(?i:{markers})")
    if table.decimal == "," or not (is_number | is_missing).all():
        texts = _unpunctuated(table, name, is_missing, options)
        is_number = matching(texts, _PLAIN)
    found = taken(texts, np.flatnonzero(is_number)) if not is_number.all() else texts
    whole = matching(found[:20], _WHOLE).all() and matching(found, _WHOLE).all()
    parsed = pc.utf8_ltrim(found, "+").cast(pa.int64()) if whole else found.cast(pa.float64())
    numbers: Floats | Ints = np.zeros(len(texts), np.int64) if whole else np.zeros(len(texts))
    numbers[is_number] = np.from_dlpack(parsed)
    padded = bool(whole and matching(found, _PADDED).any())
    if not whole:  # 1e999 is a number too large for a float, not an infinity
        numbers = numbers.clip(-1e300, 1e300)
    return Numbers(numbers, is_number, is_missing, padded)


def _unpunctuated(table: Table, name: str, is_missing: Bools, options: Options) -> pa.Array:
    """The texts without thousands marks, and with a point for the decimal mark."""
    texts = table.columns[name].texts
    fits = {mark: matching(texts, pattern) for mark, pattern in _WRITTEN.items()}
    either = fits["."] | fits[","]
    if 2 * either.sum() <= (~is_missing).sum() - 1:
        return texts
    mark = options.decimal or _column_mark(table, name, fits, is_missing)
    plain = pc.replace_substring_regex(texts, _THOUSANDS % ("." if mark == "," else ","), "")
    plain = pc.replace_substring(pc.replace_substring(plain, ",", "."), "−", "-")
    at = np.arange(len(texts))
    return taken(pa.concat_arrays([texts, plain]), np.where(fits[mark], at + len(texts), at))


def _column_mark(table: Table, name: str, fits: dict[str, Bools], is_missing: Bools) -> str:
    points, commas = (fits["."] & ~fits[","]).any(), (fits[","] & ~fits["."]).any()
    texts = table.columns[name].texts
    open_commas, open_points = (matching(texts, _EITHER_WAY % mark) for mark in ",.")
    if points != commas:
        return "." if points else ","
    if points:  # both are in use, which is clear enough unless one could group thousands
        unclear = open_commas | open_points
    elif table.decimal == ",":
        unclear = open_points & (not open_commas.any())
    else:
        unclear = open_commas & (table.decimal is None)
    if (unclear & ~is_missing).any():
        raise table.fault(
            name,
            unclear,
            "could be a decimal or thousands. Name the decimal mark: --decimal . or --decimal ,",
        )
    return "." if table.decimal == "." and not points else ","
