"""Whatever a caller passes as data, as the table that the reader makes of a file."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from treegen.data.cells import Cells
from treegen.data.matching import read_for, read_for_training
from treegen.data.table import Source, Table, column_names
from treegen.errors import InputError, not_found
from treegen.model.model import Model
from treegen.model.options import Options
from treegen.parallel import mapped

PathName: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = (
    pd.DataFrame | PathName | Sequence[PathName] | Sequence[Mapping[str, Any]] | NDArray[Any]
)
_ORIGIN = "The frame"


def as_paths(data: Data) -> list[Path]:
    """Empty if the data is not in files."""
    items = data if isinstance(data, list | tuple) else [data]
    paths = [Path(item) for item in items if isinstance(item, str | os.PathLike)]
    return paths if len(paths) == len(items) else []


def training_table(data: Data, options: Options, old: Model | None) -> Table:
    if paths := as_paths(data):
        return read_for_training(paths, options, old)
    frame = _frame(data)
    columns = [_arrow(column) for _, column in frame.items()]
    return Table.from_arrow(pa.table(columns, list(map(str, frame.columns))), _ORIGIN)


def table_for(model: Model, data: Data, labelled: bool = False) -> Table:
    """Only the columns that are needed. An array's columns are the features, in order."""
    if paths := as_paths(data):
        return read_for(model, paths, {}, labelled)
    frame = _frame(data)
    names = column_names(list(map(str, frame.columns)), _ORIGIN)
    features = [column.name for column in model.schema.features]
    if frame.columns.equals(pd.RangeIndex(len(features))) and not set(features) <= set(names):
        names = features
    needed = model.names_read + [model.schema.label.name] * labelled
    for name in needed:
        if name not in names:
            raise not_found(f"{_ORIGIN} lacks the model's column", name, names)
    rows = np.arange(len(frame))
    readings = {column.name for column in model.schema.columns if column.is_number}

    def cells(name: str) -> Cells:
        column = _arrow(frame.iloc[:, names.index(name)])
        plain = Cells(column.combine_chunks(), rows)  # finding distinct readings would not pay
        return plain if name in readings and plain.is_typed else Cells.of(column)

    columns = dict(zip(needed, mapped(cells, needed, len(frame) * len(needed)), strict=True))
    return Table(columns, rows + 1, (Source(_ORIGIN, len(frame), "row"),))


def as_series(values: NDArray[Any], data: Data, name: str) -> pd.Series[Any]:
    index = data.index if isinstance(data, pd.DataFrame) else None
    return pd.Series(values, index, values.dtype, name, copy=False)


def _frame(data: Any) -> pd.DataFrame:
    try:
        return data if isinstance(data, pd.DataFrame) else pd.DataFrame(data)
    except (ValueError, TypeError) as error:
        raise InputError(f"The data must be a DataFrame, rows or a path: {error}.") from None


def _arrow(column: pd.Series[Any]) -> pa.ChunkedArray:
    try:
        cells = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        cells = None
    if cells is None or pa.types.is_nested(cells.type) or isinstance(cells.type, pa.ExtensionType):
        # Cells of mixed or unusual types count as what a CSV file would show.
        texts = np.array([str(cell) for cell in column], object)
        cells = pa.array(texts, pa.string(), mask=column.isna().to_numpy())
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
