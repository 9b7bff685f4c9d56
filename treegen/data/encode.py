"""Codes cells as keys under a known column, for training and for prediction alike."""

import numpy as np

from treegen import limits
from treegen.arrays import Ints
from treegen.data.cells import Cells, matching, taken
from treegen.data.notation import Notation, unit_of
from treegen.data.numbers import TORN_NUMBER, Numbers, missing_texts, read_numbers
from treegen.data.table import Table, as_type
from treegen.errors import not_found
from treegen.model.keys import INVALID, MISSING
from treegen.model.model import Model
from treegen.model.options import Options, as_arguments
from treegen.model.schema import Column
from treegen.text import quoted


def value_keys(table: Table, column: Column, options: Options, read: Numbers | None = None) -> Ints:
    """The key of each of the column's distinct values."""
    cells = table.columns[column.name]
    if not column.is_number and not column.has_own_codes:
        keys = np.array([column.key(text) for text in cells.texts.to_pylist()], np.int64)
        keys[missing_texts(cells, options)] = MISSING
        return keys
    if read is None:
        read = read_numbers(table, column.name, options, Notation.of(column))
        if (unit := unit_of(column)) and read.notation.unit not in (unit, ""):
            problem = f"is not in {quoted(unit)}, as the model's readings are. Convert the column."
            raise table.fault(column.name, read.is_number, problem)
        if column.is_number and read.is_word.any():
            read = _flags_as_numbers(cells, read)
    if column.is_number:
        refuse_words(table, column.name, read)
        return read.keys("float" if column.kind == "float" else "int")
    keys = np.array([column.key(number) for number in read.keys("int").tolist()], np.int64)
    keys[read.is_word | read.is_fraction] = INVALID
    keys[read.is_missing] = MISSING
    return keys


def _flags_as_numbers(cells: Cells, read: Numbers) -> Numbers:
    """A column of only True and False is of 1 and 0, as it is to pandas and scikit-learn."""
    is_flag = matching(cells.texts, "(?i:true|false)")
    if not (is_flag | read.is_missing).all():
        return read
    return Numbers(matching(cells.texts, "(?i:true)").astype(np.int64), is_flag, read.is_missing)


def refuse_words(table: Table, name: str, read: Numbers) -> None:
    if not read.is_word.any():
        return
    texts = table.columns[name].texts
    words = taken(texts, np.flatnonzero(read.is_word)).to_pylist()
    if matching(texts, TORN_NUMBER)[read.is_word].all():
        advice = "Correct it, or pass over such rows with --skip-bad-rows"
    elif len(words) <= 4:
        markers = as_arguments({"missing": tuple(sorted(words))})
        advice = f"Correct it, or if it means no value, build with {markers}"
    else:
        advice = "Correct it, or name each text that means no value with --missing"
    if not read.is_fraction.any() and len(texts) <= limits.CATEGORIES:
        advice += f"; if these are codes, build with {as_type('category', name)}"
    raise table.fault(name, read.is_word, f"is not a number, in a column of numbers. {advice}")


def row_keys(table: Table, column: Column, options: Options) -> Ints:
    if column.name not in table.columns:
        raise not_found(f"{table.origin} lacks the model's column", column.name, table.columns)
    return value_keys(table, column, options).take(table.columns[column.name].index)


def keys_read(table: Table, model: Model) -> dict[int, Ints]:
    """The keys of the columns that the tree reads."""
    columns = model.schema.columns
    return {at: row_keys(table, columns[at], model.options) for at in model.columns_read}
