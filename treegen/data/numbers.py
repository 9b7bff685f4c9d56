"""Reads a column's values as numbers, however they are punctuated."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.arrays import Bools, Floats, Ints
from treegen.data.cells import Cells, as_mask, as_texts, matching, one_of, spread, taken
from treegen.data.formats.records import Record
from treegen.data.notation import HEX, MARKS, PLAIN, WITH_BASE, Notation, dresses, undressed
from treegen.data.table import Table
from treegen.model.keys import HIGHEST, LARGEST_FLOAT, LOWEST, MISSING
from treegen.model.options import Options
from treegen.model.schema import MISSING_NUMBERS, MISSING_TEXT

_EXPONENT = r"(?:[eE][-+]?[0-9]+)"
WHOLE = r"[-+]?(?:[0-9]{1,18}|[0-8][0-9]{18}|9[01][0-9]{17})"  # fits in 64 bits
_PLAIN = rf"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}?"
TORN_NUMBER = r"[-+.0-9]*[0-9][-+.0-9]*[eE]?"  # a piece of a number, or two run together
_PADDED = r"[-+]?0[0-9]+"
_THOUSANDS = r"[%s \x{a0}\x{202f}'’]"
_GROUPS = rf"[-+−]?[1-9][0-9]{{0,2}}(?:{_THOUSANDS}[0-9]{{3}})+"
_WRITTEN = {
    ".": rf"(?:{_GROUPS % ','}|[-+−]?[0-9]+)(?:\.[0-9]+)?{_EXPONENT}?",
    ",": rf"(?:{_GROUPS % '.'}|[-+−]?[0-9]+)(?:,[0-9]+)?{_EXPONENT}?",
}
_MOST_CODES = 20  # distinct numbers among which a lone 01 beside 1 shows them all to be codes
_EITHER_WAY = r"[-+−]?[1-9][0-9]{0,2}[%s][0-9]{3}"  # 1,234 or 1.234


@dataclass(frozen=True)
class Numbers:
    """One entry for each of the column's distinct values."""

    numbers: Floats | Ints  # 0 where there is none; ints if all are written as whole numbers
    is_number: Bools
    is_missing: Bools
    notation: Notation = field(default_factory=Notation)
    is_dressed: bool = False  # some say more than their number, as 007 and 5V do
    has_twins: bool = False  # 01 stands beside 1, so they are codes

    @property
    def present(self) -> Floats | Ints:
        return self.numbers[self.is_number]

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
    markers = as_texts([*MISSING_TEXT, *map(str.strip, options.missing)])
    return as_mask(pc.is_in(cells.texts, markers))


def read_numbers(table: Table, name: str, options: Options, known: Notation) -> Numbers:
    """`known` settles what the cells themselves leave open."""
    cells = table.columns[name]
    read = _typed(cells) if cells.is_typed else _written(table, name, options, known)
    texts = [_as_decimal(text.strip(), known.unit == HEX) for text in options.missing]
    if markers := [float(text) for text in texts if re.fullmatch(_PLAIN, text)]:
        marked = read.is_number & np.isin(read.numbers, markers)
        return replace(
            read, is_number=read.is_number & ~marked, is_missing=read.is_missing | marked
        )
    return read


def _as_decimal(text: str, is_hex: bool) -> str:
    if is_hex and (digits := re.fullmatch(r"(?:0[xX])?([0-9a-fA-F]{1,32})h?", text)):
        return str(int(digits[1], 16))
    return str(int(text, 0)) if len(text) < 70 and re.fullmatch(WITH_BASE, text) else text


def _typed(cells: Cells) -> Numbers:
    values = cells.values
    numbers = (values.fill_null(0) if values.null_count else values).to_numpy()
    is_number = np.isfinite(numbers)
    if values.null_count:
        is_number &= values.is_valid().to_numpy(zero_copy_only=False)
    numbers = numbers.astype(np.float64 if numbers.dtype.kind == "f" else np.int64, copy=False)
    return Numbers(
        numbers if is_number.all() else np.where(is_number, numbers, 0), is_number, ~is_number
    )


def _written(table: Table, name: str, options: Options, known: Notation) -> Numbers:
    cells = table.columns[name]
    texts = cells.texts
    markers = one_of([*MISSING_TEXT, *MISSING_NUMBERS, *map(str.strip, options.missing)])
    if known.unit != HEX and not cells.has_digit:  # which spares a column of words the rest
        none = np.zeros(len(texts), np.int64)
        return Numbers(none, none.astype(bool), matching(texts, f"(?i:{markers})"))
    is_number = matching(texts, _PLAIN)
    others = np.flatnonzero(~is_number)
    is_missing = np.zeros(len(texts), bool)
    is_missing[others] = matching(taken(texts, others), f"(?i:{markers})")
    is_plain = bool((is_number | is_missing).all())
    if not is_plain and matching(texts, r"[\x{ff0d}-\x{ff19}]+").any():  # typed in full width
        texts = pc.utf8_normalize(texts, "NFKC")
    marks, unit, is_hex = "", "", known.unit == HEX
    if not is_hex and matching(taken(texts, others[spread(len(others), 200)]), ".*[0-9].*").any():
        sample = dresses(cells.some_texts(~is_missing))
        dress, times = sample.most_common(1)[0]
        if dress not in (None, PLAIN) and 2 * times > sample.total():
            texts, unit = undressed(texts, dress), dress.unit
            is_missing = matching(texts, f"(?i:{markers})") & ~matching(texts, _PLAIN)
    if is_hex or (not is_plain and matching(texts, WITH_BASE).any()):
        texts = as_texts([_as_decimal(text, is_hex) for text in texts.to_pylist()])
    is_dressed = texts is not cells.texts
    if not is_plain or is_hex or "," in (table.decimal, MARKS.get(known.marks)):
        texts, marks = _unpunctuated(table, name, texts, is_missing, options.decimal, known.marks)
        is_number = matching(texts, _PLAIN)
    found = taken(texts, np.flatnonzero(is_number)) if not is_number.all() else texts
    whole = matching(found[:20], WHOLE).all() and matching(found, WHOLE).all()
    parsed = pc.utf8_ltrim(found, "+").cast(pa.int64()) if whole else found.cast(pa.float64())
    numbers: Floats | Ints = np.zeros(len(texts), np.int64) if whole else np.zeros(len(texts))
    numbers[is_number] = np.from_dlpack(parsed)
    is_padded = bool(whole and matching(found, _PADDED).any())
    if not whole:  # 1e999 is a number too large for a float, not an infinity
        numbers = numbers.clip(-1e300, 1e300)
    twins = len(found) - len(set(numbers[is_number].tolist())) if is_padded else 0
    has_twins = twins > (len(found) // 10 if len(found) > _MOST_CODES else 0)
    notation = Notation(marks, HEX if is_hex else unit)
    return Numbers(numbers, is_number, is_missing, notation, is_dressed or is_padded, has_twins)


def _unpunctuated(
    table: Table, name: str, texts: pa.Array, is_missing: Bools, given: str | None, known: str
) -> tuple[pa.Array, str]:
    """The texts with no thousands marks and a point for the decimal mark; and which of MARKS."""
    some = spread(len(texts), 200)
    if (
        4 * matching(taken(texts, some), "|".join(_WRITTEN.values())).sum()
        < (~is_missing[some]).sum()
    ):
        return texts, ""  # which spares a million time stamps the rest
    fits = {mark: matching(texts, pattern) for mark, pattern in _WRITTEN.items()}
    if 2 * (fits["."] | fits[","]).sum() <= (~is_missing).sum() - 1:
        return texts, ""
    mark = given or _column_mark(table, name, texts, fits, known)
    at, read = np.arange(len(texts)), taken(texts, np.flatnonzero(fits[mark]))
    marks = (m for m in MARKS if MARKS[m] == mark and matching(read, f".*[{m[1]}].*").any())
    plain = pc.replace_substring_regex(texts, _THOUSANDS % ("." if mark == "," else ","), "")
    plain = pc.replace_substring(pc.replace_substring(plain, ",", "."), "−", "-")
    both = pa.concat_arrays([texts, plain])
    return taken(both, np.where(fits[mark], at + len(texts), at)), next(marks, "")


def _column_mark(
    table: Table, name: str, texts: pa.Array, fits: dict[str, Bools], known: str
) -> str:
    points, commas = (fits["."] & ~fits[","]).any(), (fits[","] & ~fits["."]).any()
    is_open = {mark: matching(texts, _EITHER_WAY % mark) for mark in ",."}
    if points != commas:
        return "." if points else ","
    if points:  # both are in use, which is clear enough unless one could group thousands
        unclear = is_open[","] | is_open["."]
    elif known and is_open[known[1]].any():
        return MARKS[known]
    elif table.decimal == ",":
        unclear = is_open["."] & (not is_open[","].any())
    else:
        unclear = is_open[","] & (table.decimal is None)
    if unclear.any():
        raise table.fault(
            name,
            unclear,
            "could be a decimal or thousands. Name the decimal mark: --decimal . or --decimal ,",
        )
    return "." if table.decimal == "." and not points else ","
