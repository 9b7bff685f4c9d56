"""Converts the data that a caller of the library passes into a Table."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.types import infer_dtype, is_list_like

from treegen.arrays import Ints
from treegen.data.cells import Cells
from treegen.data.columns.one_hot import with_one_hot_label
from treegen.data.matching import arranged, model_context, training_context
from treegen.data.table import Source, Table, column_names
from treegen.errors import InputError, not_found
from treegen.model.model import Model
from treegen.model.options import Options
from treegen.parallel import mapped
from treegen.pipeline.config.inputs import Files, Rows

type PathName = str | os.PathLike[str]
type Data = (
    pd.DataFrame | PathName | Sequence[PathName] | Sequence[Mapping[str, Any]] | NDArray[Any]
)
type Row = Mapping[str, Any] | pd.Series[Any]
_ORIGIN = "The frame"


def as_paths(data: Data) -> list[Path]:
    """The data as a list of paths. Empty if it is anything other than paths."""
    items = data if isinstance(data, list | tuple) else [data]
    paths = [Path(item) for item in items if isinstance(item, str | os.PathLike)]
    return paths if len(paths) == len(items) else []


def is_labels(label: object) -> bool:
    """Whether `label` gives a class for each row, and not a column's name or position."""
    return is_list_like(label)


def is_one_row(data: object) -> bool:
    """Whether the data is a single row. A mapping of whole columns is a table, as in pandas."""
    if isinstance(data, Mapping):
        return not any(map(is_list_like, data.values()))
    return isinstance(data, pd.Series)


def with_labels(data: Any, labels: Any, name: str | None = None) -> tuple[pd.DataFrame, str]:
    """X and y as one frame, matched by position as scikit-learn does, and the label's name."""
    if as_paths(data):
        raise InputError("With files, `label` is the name of a column, not the classes themselves.")
    frame, classes = _frame(data), _frame(labels)
    if classes.shape != (len(frame), 1):
        raise InputError(f"X has {len(frame):,} rows, and y has the shape {np.shape(labels)}.")
    column = classes.iloc[:, 0].set_axis(frame.index)
    if name is None:
        name = column.name if isinstance(column.name, str) else "class"
        while name in frame and not frame[name].equals(column):
            name += "_"
        if isinstance(frame.columns, pd.RangeIndex):
            frame = frame.add_prefix("x")
    frame = frame.copy(deep=False)
    frame[name] = column
    return frame, name


def rows_of(data: Any) -> Rows:
    """Wraps paths, a frame, or a pair of X and y."""
    if paths := as_paths(data):
        return Files(paths)
    is_pair = isinstance(data, tuple) and len(data) == 2 and not isinstance(data[0], Mapping)
    return Frame(*data) if is_pair else Frame(data)


class Frame:
    """Rows in memory. Their classes are in one of the columns, or are given as `labels`."""

    def __init__(self, data: Any, labels: Any = None) -> None:
        self._frame, self._labels = _frame(data), labels
        self._is_flat = isinstance(data, np.ndarray | list) and not any(map(is_list_like, data[:1]))
        self.paths: list[Path] = []

    def watched(self, options: Options) -> list[Path]:
        return []

    def for_training(self, options: Options, old: Model | None) -> Table:
        if options.labels_by_path:
            raise InputError("A frame has no path to take a class from. Name a column as `label`.")
        if options.label_spans is not None:
            raise InputError("A frame has no span file beside it. Name a column as `label`.")
        label = options.label or (old.schema.label.name if old else None)
        table = arranged(_all_columns(self._frame), training_context(options, old))
        return with_one_hot_label(table, label, options.drop)

    def for_model(self, model: Model, reading: Mapping[str, Any], labelled: bool) -> Table:
        frame = self._with_names(model)
        if self._labels is not None:
            frame = with_labels(frame, self._labels, model.schema.label.name)[0]
        # A bool counts as 0 or 1 where the model has a number, as an imported scikit-learn tree
        # does.
        numbers = {column.name for column in model.data_columns if column.is_number}
        flags = (n for n, c in frame.items() if n in numbers and infer_dtype(c) == "boolean")
        if kinds := dict.fromkeys(flags, "Int8"):
            frame = frame.astype(kinds)
        # A log's clock and group say where its recordings end, so it needs all its columns.
        saved = model.options
        if not (labelled or model.window or saved.series_per_row or saved.sensors):
            return _columns_read(frame, model)
        table = arranged(_all_columns(frame), model_context(model, {}, labelled))
        return with_one_hot_label(table, model.schema.label.name, saved.drop) if labelled else table

    def _with_names(self, model: Model) -> pd.DataFrame:
        """Names an array's columns: as the model's features in order, or else x0, x1 and so on."""
        frame, features = self._frame, [c.name for c in model.data_columns if not c.retired]
        if not isinstance(frame.columns, pd.RangeIndex) or set(features) <= set(map(str, frame)):
            return frame
        if self._is_flat and len(features) > 1 and len(frame):
            raise InputError(
                f"The model has {len(features):,} features, and the data has one dimension. Pass "
                "one row as a mapping, or as [row]."
            )
        if len(frame.columns) == len(features):
            return frame.set_axis(features, axis=1)
        return frame.add_prefix("x")


def _all_columns(frame: pd.DataFrame) -> Table:
    """All the frame's columns. An index of times becomes the clock."""
    columns = [_arrow(column) for _, column in frame.items()]
    table = Table.from_arrow(pa.table(columns, list(map(str, frame.columns))), _ORIGIN)
    index, name = frame.index, str(frame.index.name or "index")
    if not isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex) or name in table.columns:
        return table
    times = pd.Series(pd.Timestamp(0) + index if isinstance(index, pd.TimedeltaIndex) else index)
    return replace(table, columns={name: Cells.of(_arrow(times)), **table.columns}, stamp=name)


def _columns_read(frame: pd.DataFrame, model: Model) -> Table:
    """Only the columns that the rules read, which makes prediction faster."""
    names, needed = column_names(list(map(str, frame.columns)), _ORIGIN), model.names_read
    for name in needed:
        if name not in names:
            raise not_found(f"{_ORIGIN} lacks the model's column", name, names)
    rows = np.arange(len(frame))
    readings = {column.name for column in model.schema.columns if column.is_number}

    def cells(name: str) -> Cells:
        column = _arrow(frame.iloc[:, names.index(name)])
        plain = Cells(column.combine_chunks(), rows)  # finding the distinct values would be slow
        return plain if name in readings and plain.is_typed else Cells.of(column)

    columns = dict(zip(needed, mapped(cells, needed, len(frame) * len(needed)), strict=True))
    return Table(columns, rows + 1, (Source(_ORIGIN, len(frame), "row"),))


def as_series(values: NDArray[Any], data: object, rows: Ints | None, name: str) -> pd.Series[Any]:
    """The values as a Series with the data's own index, or the part of it at `rows`."""
    index = data.index if isinstance(data, pd.DataFrame) else None
    if rows is not None:
        index = pd.Index(rows) if index is None else index.take(rows)
    return pd.Series(values, index, values.dtype, name, copy=False)


def _frame(data: Any) -> pd.DataFrame:
    try:
        return data if isinstance(data, pd.DataFrame) else pd.DataFrame(data)
    except (ValueError, TypeError) as error:
        raise InputError(f"The data must be a DataFrame, rows or a path: {error}.") from None


def _arrow(column: pd.Series[Any]) -> pa.ChunkedArray:
    try:
        cells = pa.array(column, from_pandas=True)
    except pa.ArrowException, OverflowError, TypeError:
        cells = None
    kind = None if cells is None else cells.type
    if isinstance(kind, pa.DictionaryType):  # such as the intervals of pd.cut
        kind = kind.value_type
    if cells is None or pa.types.is_nested(kind) or isinstance(kind, pa.ExtensionType):
        # Cells of mixed or unusual types count as what a CSV file would show.
        texts = np.array([str(cell) for cell in column], object)
        cells = pa.array(texts, pa.string(), mask=column.isna().to_numpy())
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
