"""What a table puts to a model: its rows, or its windows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.data.encode import keys_read, row_keys
from treegen.data.table import Table
from treegen.data.time.recordings import recordings_for
from treegen.errors import InputError
from treegen.model.decide import NO_ANSWER, Decisions, decide
from treegen.model.keys import MISSING
from treegen.model.model import Model
from treegen.model.windows.window import Window
from treegen.text import quoted
from treegen.windows.cutting import (
    feature_keys,
    is_same_rate,
    rate_words,
    spoiled_by,
    window_starts,
)


class Inputs(NamedTuple):
    rows: Ints  # for each input, the table's row; a window's last
    keys: dict[int, Ints]  # of each column that the rules read
    recordings: Ints | None = None  # of each window; --hold starts anew with each
    spoiled: Bools | None = None  # the windows that lack a sample, and so have no features


def inputs_of(model: Model, table: Table) -> Inputs:
    if (window := model.window) is None:
        return Inputs(np.arange(table.rows), keys_read(table, model))
    rows, recordings, periods, _ = recordings_for(model, table)
    _check_rate(window, periods)
    samples = {
        at: row_keys(table, window.samples[at], model.options)[rows]
        for at in window.samples_read(model.names_read)
    }
    inputs = windows_of(model, samples, recordings)
    if table.rows and not len(inputs.rows):
        raise InputError(
            f"{table.origin} holds no whole window of {window.length:,} samples: its longest "
            f"recording has {np.bincount(recordings).max():,}."
        )
    return inputs._replace(rows=rows[inputs.rows])


def windows_of(model: Model, samples: Mapping[int, Ints], recordings: Ints) -> Inputs:
    """Back to back, as firmware has them. `samples` holds the keys of the log's columns."""
    window = model.window
    assert window is not None
    starts = window_starts(recordings, window.length, window.length)
    spoiled = np.zeros(len(starts), bool)
    for at, keys in samples.items():
        spoiled |= spoiled_by(window.samples[at], keys, starts, window.length)
    features = {}
    for at, keys in feature_keys(window, model.columns_read, samples, starts[~spoiled]).items():
        features[at] = np.full(len(starts), MISSING)
        features[at][~spoiled] = keys
    return Inputs(starts + window.length - 1, features, recordings[starts], spoiled)


def decided(model: Model, inputs: Inputs) -> Decisions:
    """The answers that the generated code gives, with --hold."""
    decisions = decide(model, len(inputs.rows), inputs.keys)
    if inputs.recordings is None or inputs.spoiled is None:
        return decisions
    own, confidences, rules = decisions
    none = NO_ANSWER if model.vetoed is None else model.vetoed
    answers = _held(own, inputs.recordings, inputs.spoiled, model.options.hold, none)
    answers[inputs.spoiled] = none
    is_own = (answers == own) & ~inputs.spoiled
    return Decisions(answers, confidences * is_own, np.where(is_own, rules, -1))


def _held(answers: Ints, recordings: Ints, spoiled: Bools, hold: int, none: int) -> Ints:
    """The latest answer that so many whole windows in a row gave, within the recording."""
    places = np.arange(len(answers))
    is_first = np.diff(recordings, prepend=-1) != 0
    is_new = is_first | spoiled | np.roll(spoiled, 1) | (answers != np.roll(answers, 1))
    is_steady = (places - np.maximum.accumulate(places * is_new) + 1 >= hold) & ~spoiled
    latest = np.maximum.accumulate(places * (is_steady | is_first))
    return np.asarray(np.where(is_steady[latest], answers[latest], none), answers.dtype)


def _check_rate(window: Window, periods: Mapping[str, float]) -> None:
    for name, period in periods.items():
        if window.rate is not None and not is_same_rate(window.rate, 1 / period):
            raise InputError(
                f"{quoted(name)} has a sample rate of {rate_words(1 / period)}, but the model "
                f"learned from {rate_words(window.rate)}. Resample it, or build a model for it."
            )
