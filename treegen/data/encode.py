"""Converts a known column's cells to keys, in the same way for training and for prediction."""

import numpy as np

from treegen import limits
from treegen.arrays import Ints
from treegen.data.cells import Cells, matching, taken
from treegen.data.notation import Notation, unit_of
from treegen.data.numbers import TORN_NUMBER, Numbers, missing_texts, read_numbers
from treegen.data.table import Table, as_type
from treegen.errors import not_found
from treegen.model.flags import as_arguments
from treegen.model.keys import INVALID, MISSING
from treegen.model.model import Model
from treegen.model.options import Options
from treegen.model.schema import Column
from treegen.text import quoted


def value_keys(
    table: Table, column: Column, options: Options, parsed: Numbers | None = None
) -> Ints:
    """The key of each of the column's distinct values."""
    cells = table.columns[column.name]
    if not column.is_number and not column.has_own_codes:
        keys = np.array([column.key(text) for text in cells.texts.to_pylist()], np.int64)
        keys[missing_texts(cells, options)] = MISSING
        return keys
    if parsed is None:
        parsed = read_numbers(table, column.name, options, Notation.of(column))
        if (unit := unit_of(column)) and parsed.notation.unit not in (unit, ""):
            problem = f"is not in {quoted(unit)}, as the model's readings are. Convert the column."
            raise table.cell_error(column.name, parsed.is_number, problem)
        if column.is_number and parsed.is_word.any():
            parsed = _flags_as_numbers(cells, parsed)
    if column.is_number:
        refuse_words(table, column.name, parsed)
        return parsed.keys("float" if column.kind == "float" else "int")
    keys = np.array([column.key(number) for number in parsed.keys("int").tolist()], np.int64)
    keys[parsed.is_word | parsed.is_fraction] = INVALID
    keys[parsed.is_missing] = MISSING
    return keys


def _flags_as_numbers(cells: Cells, parsed: Numbers) -> Numbers:
    """A column of only True and False counts as 1 and 0, as in pandas and scikit-learn."""
    is_flag = matching(cells.texts, "(?i:true|false)")
    if not (is_flag | parsed.is_missing).all():
        return parsed
    return Numbers(matching(cells.texts, "(?i:true)").astype(np.int64), is_flag, parsed.is_missing)


def refuse_words(table: Table, name: str, parsed: Numbers) -> None:
    """Raises an error if a column of numbers has a cell that is neither a number nor missing."""
    if not parsed.is_word.any():
        return
    texts = table.columns[name].texts
    words = taken(texts, np.flatnonzero(parsed.is_word)).to_pylist()
    if matching(texts, TORN_NUMBER)[parsed.is_word].all():
        advice = "Correct it, or pass over such rows with --skip-bad-rows"
    elif len(words) <= 4:
        markers = as_arguments({"missing": tuple(sorted(words))})
        advice = f"Correct it, or if it means no value, build with {markers}"
    else:
        advice = "Correct it, or build with a --missing for each text that means no value"
    if not parsed.is_fraction.any() and len(texts) <= limits.CATEGORIES:
        advice += f"; if these are codes, build with {as_type('category', name)}"
    raise table.cell_error(
        name, parsed.is_word, f"is not a number, in a column of numbers. {advice}"
    )


def row_keys(table: Table, column: Column, options: Options) -> Ints:
    if column.name not in table.columns:
        raise not_found(f"{table.origin} lacks the model's column", column.name, table.columns)
    return value_keys(table, column, options).take(table.columns[column.name].index)


def keys_read(table: Table, model: Model) -> dict[int, Ints]:
    """The keys of the columns that the tree reads."""
    columns = model.schema.columns
    return {at: row_keys(table, columns[at], model.options) for at in model.columns_read}
