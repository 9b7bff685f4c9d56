"""Reads files for training, or for an existing model, and finds the label and the columns."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from treegen.arrays import Bools
from treegen.data.cells import matching
from treegen.data.columns.one_hot import with_one_hot_label
from treegen.data.columns.profile import Profile
from treegen.data.folders import check_path_labels, with_path_labels
from treegen.data.formats.context import ReadContext
from treegen.data.formats.files import read_files
from treegen.data.numbers import TORN_NUMBER
from treegen.data.span_files import advice_on_spans, logs_in, refuse_as_logs
from treegen.data.table import LABEL_NAMES, STAMP, TAG, Table
from treegen.errors import InputError, not_found
from treegen.model.model import Model
from treegen.model.options import Options
lazy from treegen.data.formats.series import as_series
lazy from treegen.data.label_spans import with_span_labels
lazy from treegen.data.sensors.files import advice_on_sensors, files_by_sensor
lazy from treegen.data.sensors.joining import joined_by_prefix, joined_by_time, joined_within


def read_for_training(paths: Sequence[Path], options: Options, old: Model | None) -> Table:
    context = training_context(options, old)
    logs = _logs(paths, options.label_spans, context)
    if options.label_spans is not None:
        refuse_as_logs(logs, options.label_spans)
        table = _read(logs, context)
        table = with_span_labels(table, options, _added_name(table, old, "spans"), context, old)
        return _with_messages(table, context)
    with _errors_offering_options(logs, options):
        table = _with_messages(_read(logs, context), context)
    if not options.labels_by_path:
        label = options.label or (old.schema.label.name if old else None)
        return with_one_hot_label(table, label, options.drop)
    check_path_labels(table, options, old.schema.classes if old else [])
    return with_path_labels(table, options, _added_name(table, old, "file name"))


def read_for(
    model: Model, paths: Sequence[Path], given: Mapping[str, Any], labelled: bool
) -> Table:
    """Reads rows for a model to answer. `given` are the options for reading these files."""
    context = model_context(model, given, labelled)
    options = context.options
    table = _read(_logs(paths, model.options.label_spans, context), context)
    # The build's --columns may have replaced a header, whose names the model then does not know.
    is_renamed = model.options.columns and table.columns.keys().isdisjoint(_names(model))
    if not options.columns and (is_renamed or not table.has_header):
        table = _by_position(table, model)
    if labelled:
        table = _with_label_of(model, table, context)
    return replace(_with_messages(table, context), stated_rate=options.rate)


def training_context(options: Options, old: Model | None) -> ReadContext:
    context = ReadContext(options, _names(old), _texts(old)) if old else ReadContext(options)
    return replace(context, series=options if options.series_per_row else None)


def model_context(model: Model, given: Mapping[str, Any], labelled: bool) -> ReadContext:
    """Files are read as those of the build were, except where `given` says otherwise."""
    saved = model.options
    # Where each row gets an answer, skipping one unasked would shift the answers.
    inherited = {
        "sensors": saved.sensors,
        "skip_bad_rows": saved.skip_bad_rows and bool(model.window),
    }
    options = Options.of({"missing": saved.missing, **inherited, **given})
    series = None
    if options.series_per_row or saved.series_per_row:
        names = saved.columns or ",".join(column.name for column in model.active_data_columns)
        apart = {**inherited, "label": saved.label, "group": saved.group, "drop": saved.drop}
        series = Options.of({"columns": names, **apart, **given})
    return ReadContext(
        options,
        known_names=_names(model),
        known_texts=_texts(model),
        known_classes=list(map(str, model.schema.classes)),
        expects_no_header=bool(model.training.positions),
        model_options=saved,
        keeps_empty_rows=not labelled,
        series=series,
    )


def arranged(table: Table, context: ReadContext) -> Table:
    """Applies --series-per-row or --sensors to a table that comes from no file."""
    if context.series:
        table = cast(Table, as_series(table, context))
    elif context.options.sensors:
        table = joined_within(table, context)
    return _with_messages(table, context)


def _with_label_of(model: Model, table: Table, context: ReadContext) -> Table:
    """Labels the rows as those that trained the model were, unless they have its label column."""
    label, options = model.schema.label.name, model.options
    if (options.labels_by_path or options.label_spans) and label not in table.columns:
        # The model's own logs had no label column, so its name for one is only a default.
        known = {*_names(model), *model.training.left_out}
        for name in table.columns:
            if name.lower() in LABEL_NAMES and name not in known:
                columns = {label if n == name else n: cells for n, cells in table.columns.items()}
                return replace(table, columns=columns)
    if options.labels_by_path and label not in table.columns:
        return with_path_labels(table, options, label)
    if options.label_spans is not None and label not in table.columns:
        options = replace(
            options,
            time=options.time if options.time in table.columns else None,
            rate=context.options.rate
            or options.rate
            or (model.window.rate if model.window else None),
        )
        return with_span_labels(table, options, label, context, model)
    return with_one_hot_label(table, label, options.drop)


def _added_name(table: Table, old: Model | None, source: str) -> str:
    """A name for a column of classes that the files do not hold themselves."""
    if old and old.schema.label.name not in table.columns:
        return old.schema.label.name
    return "class" if "class" not in table.columns else f"class ({source})"


def _logs(paths: Sequence[Path], span_suffix: str | None, context: ReadContext) -> list[Path]:
    logs, others, strays = logs_in(paths, span_suffix)
    context.log.other_files.extend(others)
    context.log.stray_span_files.extend(strays)
    return logs


@contextlib.contextmanager
def _errors_offering_options(logs: Sequence[Path], options: Options) -> Iterator[None]:
    """Span files, or the files of different sensors, fail when they are read as one table."""
    try:
        yield
    except InputError as error:
        if not options.sensors and (advice := advice_on_spans(logs) or advice_on_sensors(logs)):
            raise InputError(f"{str(error).removesuffix('.')}. {advice}", *error.options) from None
        raise


def _read(paths: Sequence[Path], context: ReadContext) -> Table:
    if (sensors := context.options.sensors) is None:
        return _read_alike(paths, context)
    if files := files_by_sensor(paths, sensors.names, context.log):
        tables = {name: _read_alike(own, context) for name, own in files.items()}
        return joined_by_time(tables, context)
    first, *others = sensors.names
    try:
        table = _read_alike(paths, replace(context, sensor=first))
    except InputError:
        if advice_on_sensors(paths):
            names = (path.stem for path in paths)
            raise not_found("--sensors: no file is named", first, names, "--sensors") from None
        raise
    if TAG not in table.columns:
        return joined_within(table, context)
    tables = {first: table} | {n: _read_alike(paths, replace(context, sensor=n)) for n in others}
    return joined_by_prefix(tables, context)


def _read_alike(paths: Sequence[Path], context: ReadContext) -> Table:
    """For files with the same columns."""
    table = read_files(paths, context)
    if context.options.skip_bad_rows:
        is_bad = _rows_with_torn_numbers(table, context.options)
        context.log.bad_rows.extend(map(table.place, np.flatnonzero(is_bad).tolist()))
        table = table.keep(~is_bad)
    return table


def _with_messages(table: Table, context: ReadContext) -> Table:
    return replace(table, messages=tuple(context.log.messages(bool(context.options.encoding))))


def _rows_with_torn_numbers(table: Table, options: Options) -> Bools:
    """Two torn lines may run together into a row of the right width, with a cell like 1.20.3."""
    is_bad = np.zeros(table.rows, bool)
    for name in table.columns:
        profile = Profile(table, name, options)
        with contextlib.suppress(InputError):  # it is raised again later if the column is used
            if profile.is_numbers:
                is_torn = profile.parsed.is_word & matching(profile.cells.texts, TORN_NUMBER)
                is_bad |= is_torn[profile.cells.index]
    return is_bad


def _names(model: Model) -> list[str]:
    return [model.schema.label.name, *(column.name for column in model.data_columns)]


def _texts(model: Model) -> list[str]:
    columns = (model.schema.label, *model.data_columns)
    return [*_names(model), *(str(value.label) for column in columns for value in column.values)]


def _by_position(table: Table, model: Model) -> Table:
    """Names the columns of a file with no header as those of the training data were named."""
    names = [name for name in model.training.positions if name != STAMP]
    if not names:
        if any(name in table.columns for name in _names(model)):  # named by keys, as in ax:12
            return table
        raise InputError(
            f"{table.origin} seems to have no header, and the model finds its columns by name. "
            "Add a first line of names, or give them with --columns A,B,C."
        )
    if len(table.positions) == len(names) - 1 and model.schema.label.name in names:
        names.remove(model.schema.label.name)
    if len(table.positions) != len(names):
        raise InputError(
            f"{table.origin} has no header and {len(table.positions)} columns, where the model was "
            f"trained on {len(names)}."
        )
    new = dict(zip(table.positions, names, strict=True))
    return replace(table, columns={new.get(n, n): cells for n, cells in table.columns.items()})
