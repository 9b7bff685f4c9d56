"""Reads a column's values as numbers, however they are punctuated."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.arrays import Bools, Floats, Ints
from treegen.data.cells import (
    Cells,
    as_ints,
    as_mask,
    as_texts,
    matching,
    one_of,
    sample_indices,
    taken,
)
from treegen.data.formats.records import Record
from treegen.data.notation import (
    HEX,
    MARKS,
    NO_AFFIXES,
    WITH_BASE,
    Affixes,
    Notation,
    count_affixes,
    stripped,
)
from treegen.data.table import STAMP, Table
from treegen.model.keys import HIGHEST, LARGEST_FLOAT, LOWEST, MISSING
from treegen.model.options import Options
from treegen.model.schema import MISSING_NUMBERS, MISSING_TEXT, twos_complement

_EXPONENT = r"(?:[eE][-+]?[0-9]+)"
WHOLE = r"[-+]?(?:[0-9]{1,18}|[0-8][0-9]{18}|9[01][0-9]{17})"  # fits in 64 bits
_PLAIN = rf"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}?"
# A piece of a number, two that ran together, or one that follows the prefix of the next line.
TORN_NUMBER = r"[-+.0-9]*[0-9][-+.0-9]*[eE]?|.*(?:[>\]|] ?|: |[0-9]:[0-9][0-9][.0-9]* )[-+]?[.0-9]+"
_PADDED = r"[-+]?0[0-9]+"
_THOUSANDS = r"[%s \x{a0}\x{202f}'’]"
_GROUPS = rf"[-+−]?[1-9][0-9]{{0,2}}(?:{_THOUSANDS}[0-9]{{3}})+"
_WITH_DECIMAL_MARK = {
    ".": rf"(?:{_GROUPS % ','}|[-+−]?[0-9]+)(?:\.[0-9]+)?{_EXPONENT}?",
    ",": rf"(?:{_GROUPS % '.'}|[-+−]?[0-9]+)(?:,[0-9]+)?{_EXPONENT}?",
}
# With at most this many distinct numbers, a single pair such as 01 and 1 marks them all as codes.
_MOST_CODES = 20
_AMBIGUOUS = r"[-+−]?[1-9][0-9]{0,2}[%s][0-9]{3}"  # 1,234 or 1.234


@dataclass(frozen=True)
class Numbers:
    """A column parsed as numbers. Each array has one entry for each distinct value."""

    numbers: Floats | Ints  # 0 for what is not a number; ints if all are whole numbers
    is_number: Bools
    is_missing: Bools
    notation: Notation = field(default_factory=Notation)
    is_decorated: bool = False  # some values have more than the number, as 007 and 5V have
    has_padded_codes: bool = False  # both 01 and 1 occur, so the values are codes

    @property
    def present(self) -> Floats | Ints:
        return self.numbers[self.is_number]

    @property
    def is_word(self) -> Bools:
        """The values that are neither numbers nor missing."""
        return ~(self.is_number | self.is_missing)

    @property
    def has_point(self) -> bool:
        """Whether any number is written with a decimal point or an exponent."""
        return self.numbers.dtype.kind == "f"

    @property
    def is_fraction(self) -> Bools:
        return np.asarray((self.numbers != np.floor(self.numbers)) | (abs(self.numbers) > 2.0**63))

    def keys(self, kind: Literal["int", "float"]) -> Ints:
        if kind == "float":
            with np.errstate(over="ignore"):
                bits = self.numbers.astype(np.float64, copy=False).astype(np.float32).view(np.int32)
            # The key of a float is the bits of its magnitude, negated if the float is negative.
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
    """The decimal mark that a file's first rows use, or None if they do not show it."""
    text = "\n".join(cell for record in sample for cell in record.cells)

    def shows(mark: str) -> bool:
        clear = rf"^(?!{_AMBIGUOUS % mark}$)[-+−]?[0-9]+[{mark}][0-9]+$"
        return mark in text and bool(re.search(clear, text, re.MULTILINE))

    if shows(",") != shows("."):
        return "," if shows(",") else "."
    if sep == "," or not re.search(rf"^{_AMBIGUOUS % ','}$", text, re.MULTILINE):
        return "."
    # Spreadsheets separate cells with semicolons where the comma is the decimal mark.
    return "," if sep == ";" else None


def missing_texts(cells: Cells, options: Options) -> Bools:
    markers = as_texts([*MISSING_TEXT, *map(str.strip, options.missing)])
    return as_mask(pc.is_in(cells.texts, markers))


def read_numbers(table: Table, name: str, options: Options, known: Notation) -> Numbers:
    """`known` is the declared or saved notation, which decides where the cells are ambiguous."""
    cells = table.columns[name]
    parsed = _from_typed(cells) if cells.is_typed else _from_text(table, name, options, known)
    if unit := table.units.get(name):
        parsed = replace(parsed, notation=Notation(unit=unit))
    texts = [_as_decimal(text.strip(), known) for text in options.missing]
    if markers := [float(text) for text in texts if re.fullmatch(_PLAIN, text)]:
        marked = parsed.is_number & np.isin(parsed.numbers, markers)
        return replace(
            parsed, is_number=parsed.is_number & ~marked, is_missing=parsed.is_missing | marked
        )
    return parsed


def _as_decimal(text: str, known: Notation) -> str:
    """A hexadecimal or binary number in decimal digits. Any other text is unchanged."""
    if known.unit == HEX and (found := re.fullmatch(r"([-+]?(?:0[xX])?[0-9a-fA-F]{1,32})h?", text)):
        return str(twos_complement(int(found[1], 16), known.bits))
    if len(text) < 70 and re.fullmatch(WITH_BASE, text):
        return str(twos_complement(int(text, 0), known.bits))
    return text


def _from_typed(cells: Cells) -> Numbers:
    """For a source that has types of its own, such as Parquet or a DataFrame."""
    values = cells.values
    numbers = (values.fill_null(0) if values.null_count else values).to_numpy()
    is_number = np.isfinite(numbers)
    if values.null_count:
        is_number &= values.is_valid().to_numpy(zero_copy_only=False)
    numbers = numbers.astype(np.float64 if numbers.dtype.kind == "f" else np.int64, copy=False)
    return Numbers(
        numbers if is_number.all() else np.where(is_number, numbers, 0), is_number, ~is_number
    )


def _from_text(table: Table, name: str, options: Options, known: Notation) -> Numbers:
    """Rewrites the texts step by step as plain decimal numbers, and then parses those."""
    cells = table.columns[name]
    texts, is_hex = cells.texts, known.unit == HEX
    markers = one_of([*MISSING_TEXT, *MISSING_NUMBERS, *map(str.strip, options.missing)])
    missing_pattern = f"(?i:{markers})"
    is_times = name == STAMP and ":" in cells.text(0)
    if is_times or not (is_hex or cells.has_digit):  # a shortcut for a column with no number
        zeros = np.zeros(len(texts), np.int64)
        return Numbers(zeros, zeros.astype(bool), matching(texts, missing_pattern))
    is_number = matching(texts, _PLAIN)
    others = np.flatnonzero(~is_number)
    is_missing = np.zeros(len(texts), bool)
    is_missing[others] = matching(taken(texts, others), missing_pattern)
    is_plain = bool((is_number | is_missing).all())

    if not is_plain and matching(texts, r"[\x{ff0d}-\x{ff19}]+").any():  # full-width digits
        texts = pc.utf8_normalize(texts, "NFKC")
    unit = HEX if is_hex else ""
    some_others = taken(texts, others[sample_indices(len(others), 200)])
    may_have_affixes = not is_hex and matching(some_others, ".*[0-9].*").any()
    if may_have_affixes and (affixes := _usual_affixes(cells.sample_texts(~is_missing))):
        texts, unit = stripped(texts, affixes), affixes.unit
        is_missing = matching(texts, missing_pattern) & ~matching(texts, _PLAIN)
    if is_hex or (not is_plain and matching(texts, WITH_BASE).any()):
        texts = as_texts([_as_decimal(text, known) for text in texts.to_pylist()])
    is_decorated = texts is not cells.texts
    marks = ""
    if not is_plain or is_hex or "," in (table.decimal, MARKS.get(known.marks)):
        texts, marks = _unpunctuated(table, name, texts, is_missing, options.decimal, known.marks)
        is_number = matching(texts, _PLAIN)

    found = texts if is_number.all() else taken(texts, np.flatnonzero(is_number))
    values = _parse_plain(found)
    numbers: Floats | Ints = np.zeros(len(texts), values.dtype.name)
    numbers[is_number] = values
    is_padded = values.dtype.kind == "i" and bool(matching(found, _PADDED).any())
    repeats = len(values) - len(np.unique(values)) if is_padded else 0
    return Numbers(
        numbers,
        is_number,
        is_missing,
        Notation(marks, unit),
        is_decorated=is_decorated or is_padded,
        has_padded_codes=repeats > (len(values) // 10 if len(values) > _MOST_CODES else 0),
    )


def _usual_affixes(texts: list[str]) -> Affixes | None:
    """The prefix and suffix that most of the texts have, if they have any."""
    affixes, times = count_affixes(texts).most_common(1)[0]
    return affixes if affixes != NO_AFFIXES and 2 * times > len(texts) else None


def _parse_plain(texts: pa.Array) -> Floats | Ints:
    # The first few texts settle most columns of floats.
    if matching(texts[:20], WHOLE).all() and matching(texts, WHOLE).all():
        return as_ints(pc.utf8_ltrim(texts, "+").cast(pa.int64()))
    # 1e999 must be refused as too large, and not be taken for a missing value as infinity is.
    return np.asarray(np.from_dlpack(texts.cast(pa.float64())), np.float64).clip(-1e300, 1e300)


def _unpunctuated(
    table: Table, name: str, texts: pa.Array, is_missing: Bools, given: str | None, known: str
) -> tuple[pa.Array, str]:
    """The texts with a decimal point and no thousands marks, and which of MARKS they had."""
    some = sample_indices(len(texts), 200)
    fitting_in_sample = matching(taken(texts, some), "|".join(_WITH_DECIMAL_MARK.values())).sum()
    if 4 * fitting_in_sample < (~is_missing[some]).sum():
        return texts, ""  # mostly not numbers, which a sample shows cheaply
    fits = {mark: matching(texts, pattern) for mark, pattern in _WITH_DECIMAL_MARK.items()}
    if 2 * (fits["."] | fits[","]).sum() < (~is_missing).sum():
        return texts, ""
    mark = given or _column_mark(table, name, texts, fits, known)
    at, fitting = np.arange(len(texts)), taken(texts, np.flatnonzero(fits[mark]))
    marks = (m for m in MARKS if MARKS[m] == mark and matching(fitting, f".*[{m[1]}].*").any())
    plain = pc.replace_substring_regex(texts, _THOUSANDS % ("." if mark == "," else ","), "")
    plain = pc.replace_substring(pc.replace_substring(plain, ",", "."), "−", "-")
    both = pa.concat_arrays([texts, plain])
    return taken(both, np.where(fits[mark], at + len(texts), at)), next(marks, "")


def _column_mark(
    table: Table, name: str, texts: pa.Array, fits: dict[str, Bools], known: str
) -> str:
    """The column's decimal mark. Raises an error if a cell such as 1,234 is ambiguous."""
    points, commas = (fits["."] & ~fits[","]).any(), (fits[","] & ~fits["."]).any()
    is_ambiguous = {mark: matching(texts, _AMBIGUOUS % mark) for mark in ",."}
    if points != commas:
        return "." if points else ","
    if points:  # both marks occur, which is clear unless one could group thousands
        unclear = is_ambiguous[","] | is_ambiguous["."]
    elif known and is_ambiguous[known[1]].any():
        return MARKS[known]
    elif table.decimal == ",":
        unclear = is_ambiguous["."] & (not is_ambiguous[","].any())
    else:
        unclear = is_ambiguous[","] & (table.decimal is None)
    if unclear.any():
        raise table.cell_error(
            name,
            unclear,
            "could be a decimal or thousands. Name the decimal mark: --decimal . or --decimal ,",
        )
    return "." if table.decimal == "." and not points else ","
