"""Reads files for a model that exists, whose names help to find their header and columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from treegen.data.encode import columns_of
from treegen.data.files import read_files
from treegen.data.folders import check_path_labels, with_path_labels
from treegen.data.header import Expected
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.model.model import Model
from treegen.model.options import Options


def read_for_training(paths: Sequence[Path], options: Options, old: Model | None) -> Table:
    table = read_files(paths, options, Expected(_names(old) if old else ()))
    if not options.labels_by_path:
        return table
    if old is None:
        check_path_labels(table, options)
    name = "class" if "class" not in table.columns else "class (file name)"
    return with_path_labels(table, options, name)


def read_for(
    model: Model, paths: Sequence[Path], given: Mapping[str, Any], labelled: bool
) -> Table:
    """Rows to put to a model. `given` are options for reading these files."""
    options = Options.of({"missing": model.options.missing, **given})
    table = read_files(paths, options, Expected(_names(model), only=bool(model.training.positions)))
    if not table.has_header:
        table = _by_position(table, model)
    label = model.schema.label.name
    if labelled and model.options.labels_by_path and label not in table.columns:
        return with_path_labels(table, model.options, label)
    return table


def _names(model: Model) -> list[str]:
    return [model.schema.label.name, *(column.name for column in columns_of(model))]


def _by_position(table: Table, model: Model) -> Table:
    names = list(model.training.positions)
    if not names:
        raise InputError(
            f"{table.origin} seems to have no header, and the model finds its columns by name. "
            "Add a first line of names."
        )
    if len(table.columns) == len(names) - 1 and model.schema.label.name in names:
        names.remove(model.schema.label.name)
    if len(table.columns) != len(names):
        raise InputError(
            f"{table.origin} has no header and {len(table.columns)} columns, where the model was "
            f"trained on {len(names)}."
        )
    return replace(table, columns=dict(zip(names, table.columns.values(), strict=True)))
