"""Turns a table into a model's inputs, which are its rows or its windows, and answers them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.data.encode import keys_read
from treegen.data.table import Table
from treegen.data.time.samples import samples_for
from treegen.errors import InputError
from treegen.model.decide import Decisions, answer_code, decide
from treegen.model.keys import MISSING
from treegen.model.model import Model
from treegen.model.windows.stages import stages_of
from treegen.windows.cutting import (
    cut,
    window_starts,
)
from treegen.windows.events.matching import Timeline
from treegen.windows.events.stream import stream_of
from treegen.windows.run_stages import run_stages
from treegen.windows.takes import padded_rows


class Inputs(NamedTuple):
    rows: Ints  # each input's row in the table; for a window, its last row
    keys: dict[int, Ints]  # the keys of each column that the rules read
    recordings: Ints | None = None  # each window's recording
    spoiled: Bools | None = None  # the windows that lack a sample, and so have no features
    timeline: Timeline | None = None  # of the events, where they are to be scored
    rate: float | None = None  # of the samples, in Hz
    padded: int = 0  # recordings that were padded: with background, or a take with its last sample
    too_short: int = 0  # recordings that hold no whole window
    notes: Sequence[str] = ()  # on resampling


def inputs_of(model: Model, table: Table, labels: Ints | None = None) -> Inputs:
    """`labels` has the class of each row, if the answers are to be scored."""
    if (window := model.window) is None:
        return Inputs(np.arange(table.rows), keys_read(table, model))
    indices = model.data_indices_read
    log, keys, messages = samples_for(model, table, [window.samples[at] for at in indices], labels)
    if window.rate is not None:
        log.rates.require(window.rate)
    rows, recordings, samples = log.rows, log.numbers, dict(zip(indices, keys, strict=True))
    if labels is None:
        inputs = windows_of(model, samples, recordings)
    else:
        inputs = windows_to_score(model, samples, recordings, labels[rows])
    if table.rows and not len(inputs.rows):
        raise InputError(
            f"{table.origin} holds no whole window of {window.length:,} samples: its longest "
            f"recording has {np.bincount(recordings).max():,}."
        )
    rate = window.rate or _mean_rate(log.rates.periods)
    return inputs._replace(rows=rows[inputs.rows], rate=rate, notes=[m.text for m in messages])


def windows_to_score(
    model: Model, samples: Mapping[int, Ints], recordings: Ints, labels: Ints
) -> Inputs:
    """Like `windows_of`. For a model of events it also finds the events, and pads short takes."""
    window, background = model.window, model.background
    if window is None or background is None:
        return windows_of(model, samples, recordings)
    stream = stream_of(window.samples, samples, recordings, labels, background, window.length)
    inputs = windows_of(model, stream.padded(samples), stream.recordings)
    timeline = Timeline.of(stream, inputs.rows, background, window.length)
    padded = int(np.count_nonzero(np.bincount(stream.recordings) - np.bincount(recordings)))
    return inputs._replace(rows=stream.rows[inputs.rows], timeline=timeline, padded=padded)


def windows_of(model: Model, samples: Mapping[int, Ints], recordings: Ints) -> Inputs:
    """The windows that the firmware cuts. `samples` has the log's keys by column."""
    window = model.window
    assert window is not None
    rows: Ints = np.arange(len(recordings))
    given = np.bincount(recordings)
    if window.holds_a_take:
        rows = padded_rows(recordings, window.length)
        samples, recordings = {at: keys[rows] for at, keys in samples.items()}, recordings[rows]
    starts = window_starts(recordings, window.length, model.stride)
    windows = cut(window, model.columns_read, samples, starts)
    features = {at: np.full(len(starts), MISSING) for at in windows.keys}
    for at, keys in windows.keys.items():
        features[at][windows.is_whole] = keys
    sizes = np.bincount(recordings)
    return Inputs(
        rows[starts + window.length - 1],
        features,
        recordings[starts],
        ~windows.is_whole,
        padded=int((sizes > given).sum()),
        too_short=int((sizes < window.length).sum()),
    )


def decided(model: Model, inputs: Inputs) -> Decisions:
    """The answers that the generated code gives: those of the trees, after any stages."""
    return staged(model, inputs, decide(model, len(inputs.rows), inputs.keys))


def staged(model: Model, inputs: Inputs, decisions: Decisions) -> Decisions:
    """Takes the trees' decisions for a log's windows through the model's stages."""
    recordings, spoiled = inputs.recordings, inputs.spoiled
    if recordings is None or spoiled is None:
        return decisions
    answers, confidences = decisions.answers.copy(), decisions.confidences.copy()
    answers[spoiled], confidences[spoiled] = answer_code(model.vetoed), 0
    stages = stages_of(model, with_confidence=True)
    answers, confidences = run_stages(stages, answers, confidences, recordings, spoiled)
    is_unchanged = (answers == decisions.answers) & ~spoiled
    return Decisions(answers, confidences, np.where(is_unchanged, decisions.rules, -1))


def _mean_rate(periods: Mapping[str, float]) -> float | None:
    return len(periods) / sum(periods.values()) if periods else None
