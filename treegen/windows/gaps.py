"""Finds the columns of a log whose gaps would cost windows that the other columns could answer."""

from collections.abc import Collection, Iterable

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.data.dataset import Dataset
from treegen.model.schema import Schema
from treegen.text import listed, quoted
from treegen.windows.cutting import spoiled_by, window_starts

ADVICE_ON_GAPS = "Fill the gaps, use a shorter --window, or --drop the column if another has fewer."
_WORTH_TRYING = 0.02  # of a class's windows; validation could not tell a smaller loss from chance
_MOST_TRIED = 3  # sets of columns to do without, since each is validated


def columns_to_spare(data: Dataset, length: int) -> list[frozenset[int]]:
    """Sets of columns that a model might do without, from the largest set down.

    Each leaves some window whole. The empty set comes last, unless the gaps spoil every window.
    """
    assert data.recordings is not None
    starts = window_starts(data.recordings, length, length)  # as `eval` takes them
    spoiled = spoiled_by_column(data, starts, length)
    labels = data.labels[starts + length - 1]
    windows = np.maximum(np.bincount(labels), 1)
    order = sorted(spoiled, key=lambda at: (spoiled[at].sum(), data.schema.columns[at].field))
    found, is_lost = [], np.zeros(len(starts), bool)
    for place, at in enumerate(order):
        further = np.bincount(labels, spoiled[at] & ~is_lost) / windows
        leaves_a_column = len(order) - place < len(data.coded)
        if leaves_a_column and not is_lost.all() and further.max() > _WORTH_TRYING:
            found.append(frozenset(order[place:]))
        is_lost |= spoiled[at]
    return found[:_MOST_TRIED] + ([] if found and is_lost.all() else [frozenset()])


def unread_with_gaps(data: Dataset, length: int, read: Collection[str]) -> frozenset[int]:
    """The columns that are not read, and that would spoil a window which is otherwise whole."""
    assert data.recordings is not None
    starts = window_starts(data.recordings, length, length)  # as `eval` takes them
    spoiled = spoiled_by_column(data, starts, length)
    is_lost = np.zeros(len(starts), bool)
    for at, windows in spoiled.items():
        if data.schema.columns[at].name in read:
            is_lost |= windows
    return frozenset(at for at, windows in spoiled.items() if (windows & ~is_lost).any())


def gaps_in(columns: Iterable[int], schema: Schema) -> str:
    names = listed(quoted(schema.columns[at].name) for at in sorted(columns))
    return f"a sample of {names} that is missing or out of range"


def spoiled_by_column(data: Dataset, starts: Ints, length: int) -> dict[int, Bools]:
    """For each column that may have gaps, the windows that lack one of its samples."""
    return {
        at: spoiled_by(data.schema.columns[at], keys.take(levels), starts, length)
        for at, (keys, levels) in data.coded.items()
        if not levels.all() or data.schema.columns[at].bounds
    }
