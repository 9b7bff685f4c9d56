"""A column as its distinct values and an index for each row, so that each value is read once.

Arrow's own conversions to and from NumPy import pandas, which takes longer than a small build.
The few used here do not.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treegen.arrays import Bools, Ints

GOLDEN = 0.6180339887498949  # the fractional parts of its multiples cover 0 to 1 evenly


def as_ints(numbers: pa.Array) -> Ints:
    return cast(Ints, np.from_dlpack(numbers))


def as_mask(flags: pa.Array) -> Bools:
    return as_ints(flags.cast(pa.uint8())).astype(bool)


def taken(values: pa.Array, at: Ints) -> pa.Array:
    indices = pa.py_buffer(at.astype(np.int64))
    return values.take(pa.Array.from_buffers(pa.int64(), len(at), [None, indices]))


def as_texts(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def sample_indices(count: int, most: int) -> Ints:
    """At most `most` ascending indices below `count`.

    They are spread by the golden ratio, so that they never fall in step with a periodic signal.
    """
    if count <= most:
        return np.arange(max(count, 0))
    return np.sort((np.arange(most) * GOLDEN % 1 * count).astype(np.int64))


def matching(texts: pa.Array, pattern: str) -> Bools:
    """Which of the texts match the whole pattern."""
    return as_mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def one_of(words: Iterable[str]) -> str:
    """A pattern that matches just these words."""
    return "|".join(re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", word) for word in words)


@dataclass(frozen=True)
class Cells:
    values: pa.Array  # trimmed text, or numbers where the source has types
    index: Ints  # for each row, the index of its value

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> Cells:
        if pa.types.is_floating(column.type):
            column = column.cast(pa.float64())
        elif pa.types.is_uint64(column.type) and (pc.max(column).as_py() or 0) >= 2**63:
            column = column.cast(pa.string())  # these do not fit int64
        elif pa.types.is_null(column.type):  # a column with no values at all
            column = column.cast(pa.string())
        if not pa.types.is_dictionary(column.type):
            column = column.dictionary_encode()
        encoded = column.combine_chunks()
        values, index = encoded.dictionary, encoded.indices
        if index.null_count:
            index = index.cast(pa.int32()).fill_null(len(values))
            values = pa.concat_arrays([values, pa.nulls(1, values.type)])
        cells = cls(values, as_ints(index))
        return cells if cells.is_typed else cells._with(pc.utf8_trim_whitespace(cells.texts))

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> Cells:
        return cls.of(pa.chunked_array([as_texts(texts)]))

    @classmethod
    def of_runs(cls, texts: pa.Array) -> Cells:
        """For a clock. It is far quicker than `of`, but a value that comes back is listed twice."""
        runs = pc.run_end_encode(texts.cast(pa.string()))
        sizes = np.diff(as_ints(runs.run_ends), prepend=0)
        return cls(runs.values, np.arange(len(sizes), dtype=np.int32).repeat(sizes))

    @classmethod
    def of_numbers(cls, numbers: np.typing.NDArray[np.number]) -> Cells:
        is_float = numbers.dtype.kind == "f"
        buffer = pa.py_buffer(numbers.astype(np.float64 if is_float else np.int64))
        kind = pa.float64() if is_float else pa.int64()
        return cls.of(pa.chunked_array([pa.Array.from_buffers(kind, len(numbers), [None, buffer])]))

    @classmethod
    def joined(cls, parts: Sequence[Cells]) -> Cells:
        if len(parts) == 1:
            return parts[0]
        same_type = len({part.values.type for part in parts}) == 1
        values = pa.concat_arrays([part.values if same_type else part.texts for part in parts])
        starts = np.cumsum([0, *(len(part.values) for part in parts[:-1])])
        index = [part.index + start for part, start in zip(parts, starts, strict=True)]
        return cls(parts[0].values[:0], np.concatenate(index))._with(values)

    def _with(self, values: pa.Array) -> Cells:
        """The cells with these values in place of the present ones. Equal values are merged."""
        if values.equals(self.values):
            return Cells(values, self.index)
        merged = values.dictionary_encode(null_encoding="encode")
        return Cells(merged.dictionary, as_ints(merged.indices)[self.index])

    def take(self, rows: Ints) -> Cells:
        index = self.index[rows]
        used = np.bincount(index, minlength=len(self.values)) > 0
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        return Cells(taken(self.values, np.flatnonzero(used)), renumbered[index])

    @property
    def is_typed(self) -> bool:
        return bool(pa.types.is_integer(self.values.type) or pa.types.is_floating(self.values.type))

    @cached_property
    def texts(self) -> pa.Array:
        """The values as text. A missing value is an empty text."""
        values = self.values
        if pa.types.is_boolean(values.type):
            values = pc.if_else(values, "True", "False")
        elif pa.types.is_floating(values.type):
            values = pc.if_else(pc.is_nan(values), None, values)
        texts = values.cast(pa.string())
        return texts.fill_null("") if texts.null_count else texts

    @cached_property
    def counts(self) -> Ints:
        """The number of rows that hold each value."""
        return np.bincount(self.index, minlength=len(self.values))

    @cached_property
    def has_digit(self) -> bool:
        """Whether any value has a digit, as all numbers and dates do. Full-width digits count."""
        digit = r"(?s:.*[0-9\x{ff10}-\x{ff19}].*)"
        parts = self.texts[:20], self.texts[20:]  # the first few values settle most columns
        return any(matching(part, digit).any() for part in parts if len(part))

    def text_order(self) -> Ints:
        """The indices that sort the values as text."""
        return as_ints(pc.sort_indices(self.texts)).astype(np.int64)

    def sample_texts(self, among: Bools) -> list[str]:
        """The texts of up to 100 rows, among those that hold one of the marked values."""
        index = self.index if among.all() else self.index[among[self.index]]
        return cast(
            list[str], taken(self.texts, index[sample_indices(len(index), 100)]).to_pylist()
        )

    def text(self, row: int) -> str:
        return str(self.texts[int(self.index[row])].as_py())

    def first_row(self, values: Bools) -> int:
        """The first row that holds one of the marked values."""
        return int(values[self.index].argmax())
