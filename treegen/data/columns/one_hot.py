"""Labels that are spread over several columns of 0 and 1, of which each row has one set."""

import glob
import re
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from treegen.arrays import Bools
from treegen.data.cells import Cells
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.model.flags import as_arguments
from treegen.model.identifiers import words
from treegen.model.schema import MISSING_TEXT, YES_NO
from treegen.text import listed, quoted

_FEWEST_ROWS = 20  # in fewer rows, unrelated columns complement each other by chance


def with_one_hot_label(table: Table, pattern: str | None, dropped: Iterable[str]) -> Table:
    """If the glob matches several columns, adds a label column that is named after the glob."""
    if pattern is None or pattern in table.columns:
        return table
    names = [name for name in table.positions if fnmatchcase(name, pattern)]
    names = [n for n in names if not any(n == each or fnmatchcase(n, each) for each in dropped)]
    if len(names) < 2:
        return table
    classes = np.full(table.rows, len(names))  # a row with no 1 has no label
    for number, name in enumerate(names):
        texts = [text.lower() for text in table.columns[name].texts.to_pylist()]
        if (is_other := np.array([t not in YES_NO and t not in MISSING_TEXT for t in texts])).any():
            problem = f"is neither 0 nor 1, but --label {quoted(pattern)} matches its column."
            raise table.cell_error(
                name,
                is_other,
                f"{problem} Remove the column, or build with a narrower glob or a --drop.",
            )
        is_set = np.array([YES_NO.get(text) == 1 for text in texts])[table.columns[name].index]
        if len(twice := np.flatnonzero(is_set & (classes < len(names)))):
            both = f"{quoted(names[classes[twice[0]]])} and {quoted(name)}"
            raise InputError(
                f"{table.place(int(twice[0]))}: both {both} are 1, and a row can have only one "
                "class. Correct the row, or build with a --drop for a column that is not a class."
            )
        classes[is_set] = number
    label = Cells.of_texts([*names, ""]).take(classes)
    columns = {**table.columns, pattern: label}
    return replace(table, columns=columns, added_label=pattern, label_parts=tuple(names))


def siblings(table: Table, label: str, names: Iterable[str]) -> list[str]:
    """The columns that form a one-hot set together with a label of 0 and 1."""
    if (is_set := _ones(table, label)) is None:
        return []
    flags = {name: ones for name in names if (ones := _ones(table, name)) is not None}
    alike = {name: ones for name, ones in flags.items() if _share_an_affix(name, label)}
    found, is_complete = _exclusive(is_set, alike)
    if len(found) > 1 or is_complete:  # a one-hot set often omits one class
        return found
    found, is_complete = _exclusive(is_set, flags)
    return found if is_complete and len(found) > 1 and table.rows >= _FEWEST_ROWS else []


def advice_on_siblings(table: Table, label: str, found: list[str]) -> str:
    text = (
        f"{listed(map(quoted, found), 4)} and the label are one column for each class, so the "
        "others would give the label away, and are left out"
    )
    start = re.match(r".*[\W_]", label)
    if start is None or not all(name.startswith(start[0]) for name in found):
        return text
    names, prefix = {label, *found}, glob.escape(start[0])
    initials = "".join(sorted({name[start.end() :][:1] for name in names}))
    for pattern in (f"{prefix}*", f"{prefix}[{initials}]*"):  # the first may match other columns
        if names == {name for name in table.positions if fnmatchcase(name, pattern)}:
            # The model of this build predicts another label, so the next one must forget it.
            options = as_arguments({"label": pattern, "reset": True})
            return f"{text}. To learn all {len(names):,} classes, use {options}"
    return text


def _ones(table: Table, name: str) -> Bools | None:
    """Which rows hold 1. None unless the column has both 0 and 1, and nothing else."""
    cells = table.columns[name]
    if len(cells.values) > 8:
        return None
    keys = [YES_NO.get(text.lower()) for text in cells.texts.to_pylist()]
    return np.array(keys, bool)[cells.index] if set(keys) == {0, 1} else None


def _share_an_affix(one: str, other: str) -> bool:
    first, second = words(one).split("_"), words(other).split("_")
    return min(len(first), len(second)) > 1 and (first[0] == second[0] or first[-1] == second[-1])


def _exclusive(is_set: Bools, flags: dict[str, Bools]) -> tuple[list[str], bool]:
    """Columns that never share a 1 with each other or the label, and whether every row has a 1."""
    found, is_covered = [], is_set.copy()
    for name in sorted(flags, key=lambda name: (-flags[name].sum(), name)):
        if not (flags[name] & is_covered).any():
            found.append(name)
            is_covered |= flags[name]
    return sorted(found), bool(is_covered.all())
