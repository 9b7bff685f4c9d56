"""Where windows, and columns that cost something to read, join a build."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

from treegen.arrays import Ints
from treegen.data.dataset import Dataset
from treegen.learn.matrix import Matrix
from treegen.learn.selection import worth_reading
from treegen.model.model import Model
from treegen.model.options import Options
from treegen.model.stated import stated_rules
from treegen.signals.prices import prices_of
from treegen.signals.stage import hint, lengths, windowed


def datasets(data: Dataset, options: Options, old: Model | None) -> list[Dataset]:
    """What to learn from: the rows, or their windows at each length that is to be tried."""
    if options.window is None:
        return [replace(data, notes=[*data.notes, text]) if (text := hint(data)) else data]
    if isinstance(options.window, int):
        tried = [options.window]
    elif old and old.window and old.options.window == options.window:
        tried = [old.window.length]  # firmware has been timed to it
    else:
        tried = lengths(data)
    return [windowed(data, options, length, old) for length in tried]


def column_chooser(
    data: Dataset, matrix: Matrix, options: Options
) -> Callable[[Ints, Collection[int]], Matrix]:
    """From some rows, and the columns that kept rules read: the columns worth reading."""
    if (prices := prices_of(data, options)) is None:
        return lambda rows, kept: matrix
    stated = {at for rule in stated_rules(options.rule, data.schema) for at in rule.region}
    return lambda rows, kept: worth_reading(matrix, options, rows, prices, {*kept, *stated})
