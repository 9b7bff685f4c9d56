"""The events that a model answers in a log, each with its place and its time."""

import contextlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.data.formats.context import ReadLog
from treegen.data.time.elapsed import Stopwatch
from treegen.errors import InputError
from treegen.model.schema import Label
from treegen.review.score.predictions import Answered


class Alarm(NamedTuple):
    file: str
    line: int  # of the sample on which `push` gives the answer
    time: float | None  # in seconds from the file's first sample; None if nothing tells it
    prediction: Label


def alarms_of(answered: Answered) -> list[Alarm]:
    """One for each of `answered.alarms`."""
    model, table = answered.model, answered.table
    options = replace(
        model.options,
        time=model.options.time if model.options.time in table.columns else None,
        rate=answered.inputs.rate,
    )
    stopwatch = Stopwatch(table, options, model.training.left_out, ReadLog())
    rows, answers = answered.inputs.rows[answered.alarms], answered.answers[answered.alarms]
    files = table.source_of_rows[rows].tolist()
    seconds = np.full(table.rows, np.nan)
    for file in set(files):
        own = range(*table.source_of_rows.searchsorted([file, file + 1]).tolist())
        with contextlib.suppress(InputError):  # neither a clock nor a rate tells its times
            seconds[own.start : own.stop] = stopwatch.elapsed(own).seconds
    return [
        Alarm(
            table.sources[file].name,
            int(table.lines[row]),
            None if np.isnan(seconds[row]) else round(float(seconds[row]), 6),
            model.schema.classes[answer],
        )
        for file, row, answer in zip(files, rows.tolist(), answers.tolist(), strict=True)
    ]
