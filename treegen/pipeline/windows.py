"""Where windows, and columns that cost something to read, join a build."""

from __future__ import annotations

from collections.abc import Callable, Collection

from treegen.arrays import Ints
from treegen.data.dataset import Dataset
from treegen.learn.matrix import Matrix
from treegen.model.model import Model
from treegen.model.options import Options


def datasets(data: Dataset, options: Options, old: Model | None) -> list[Dataset]:
    """What to learn from: the rows, or their windows at each length that is to be tried."""
    return [data]


def column_chooser(
    data: Dataset, matrix: Matrix, options: Options
) -> Callable[[Ints, Collection[int]], Matrix]:
    """From some rows, and the columns that kept rules read: the columns worth reading."""
    return lambda rows, kept: matrix


def trimmed(model: Model) -> Model:
    """The model as it is saved."""
    return model
