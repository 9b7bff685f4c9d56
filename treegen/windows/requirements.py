"""Refuses a log and a window with which some class could never be learned or answered."""

import math

import numpy as np

from treegen.arrays import Ints
from treegen.data.dataset import Dataset
from treegen.errors import InputError, caused_by
from treegen.model.model import Model, background_of
from treegen.model.options import Options
from treegen.text import counted, listed, quoted
from treegen.windows.cutting import window_starts
from treegen.windows.events.labelling import reach_of
from treegen.windows.gaps import ADVICE_ON_GAPS, columns_to_spare, gaps_in, spoiled_by_column
from treegen.windows.lengths import parts_to_cut
from treegen.windows.takes import fewest_samples, holds_a_take
from treegen.windows.windowing import lengths_to_try

_ALIGNMENTS = 8  # places in a window's length at which a whole window is looked for


def require_windows(data: Dataset, options: Options, old: Model | None) -> None:
    """It checks all the rows. A fold, which has only some of them, may lack a class."""
    background = background_of(data.schema, options)
    if background is not None:
        _require_events(data, background)
    for length in lengths_to_try(data, options, old):
        if background is None:
            _require_long_recordings(data, options, length)
        _require_whole_windows(data, length)
        if options.hold > 1:
            _require_room_for_hold(data, options, length, background)


@caused_by("--background")
def _require_events(data: Dataset, background: int) -> None:
    name = quoted(data.schema.classes[background])
    if not (data.labels == background).any():
        raise InputError(
            f"--background: no sample is of the class {name}. Record what the device meets "
            "between the events too."
        )
    if (data.labels == background).all():
        raise InputError(f"--background: every sample is of the class {name}, so none is an event.")


def _by_span(data: Dataset) -> tuple[Ints, Ints, Ints]:
    """Each span's class, its samples, and the samples of its recording up to its end."""
    assert data.recordings is not None
    sizes, lasts, labels = data.by_span
    so_far = lasts + 1 - data.recordings.searchsorted(data.recordings[lasts])
    return labels, sizes, so_far


def _most_by_class(data: Dataset, labels: Ints, values: Ints) -> Ints:
    most = np.zeros(len(data.schema.classes), int)
    np.maximum.at(most, labels, values)
    return most


def _require_long_recordings(data: Dataset, options: Options, length: int) -> None:
    labels, sizes, so_far = _by_span(data)
    # Where the class changes with every row, the table is no log, however many rows it has.
    is_log = len(data.labels) >= 2 * len(sizes)
    longest = _most_by_class(data, labels, so_far if is_log else sizes)
    fewest = fewest_samples(length, holds_a_take(data, length))
    if len(emptied := np.flatnonzero((longest > 0) & (longest < fewest))):
        shorter = int(longest[emptied].min())
        stride = " and a --stride no longer than that" if (options.stride or 0) > shorter else ""
        advice = (
            "If they are events, such as knocks, name the class of no event with --background. "
            f"Otherwise use --window {shorter} or less{stride}, or record for longer."
        )
        if shorter < 2:
            advice = "--window is for logs, in which many rows in turn have the same class."
        if len(data.coded) >= length and not options.series_per_row:
            advice = "If each row is a whole recording, use --series-per-row."
        classes = listed(quoted(data.schema.classes[at]) for at in emptied)
        raise InputError(
            f"Every recording of {classes} is too short for a window of {length:,} samples: the "
            f"longest has {int(longest[emptied].max()):,}. {advice}"
        )


def _require_whole_windows(data: Dataset, length: int) -> None:
    starts = window_starts(parts_to_cut(data, length), length, math.ceil(length / _ALIGNMENTS))
    without, labels = columns_to_spare(data, length)[0], data.labels[starts + length - 1]
    by_column = spoiled_by_column(data, starts, length).items()
    spoiled = {at: windows for at, windows in by_column if at not in without and windows.any()}
    is_whole = ~np.any([np.zeros(len(starts), bool), *spoiled.values()], axis=0)
    if len(emptied := np.setdiff1d(labels, labels[is_whole])):
        classes = listed(quoted(data.schema.classes[at]) for at in emptied)
        cause = gaps_in(spoiled, data.schema)
        raise InputError(f"Every window of {classes} has {cause}. {ADVICE_ON_GAPS}")


@caused_by("--hold")
def _require_room_for_hold(
    data: Dataset, options: Options, length: int, background: int | None
) -> None:
    labels, sizes, so_far = _by_span(data)
    stride = options.stride_for(length)
    if background is None:  # the windows that end within the span
        windows = -(-np.minimum(sizes, so_far - length + 1) // stride)
        windows = np.maximum(windows, holds_a_take(data, length))  # a short take is padded
    else:  # the windows that the model is taught to answer
        windows = (2 * reach_of(sizes, length, stride) // stride + 1).astype(int)
        labels, windows = labels[labels != background], windows[labels != background]
    most = _most_by_class(data, labels, windows)
    fewest = min(np.unique(labels).tolist(), key=lambda label: most[label])
    if most[fewest] < options.hold:
        advice = f"Use --hold {most[fewest]} or less" if most[fewest] > 1 else "Leave out --hold"
        if background is None:
            advice += ", or record for longer. For short events, use --background"
        raise InputError(
            f"--hold {options.hold} could never answer {quoted(data.schema.classes[fewest])}, "
            f"which lasts for at most {counted(int(most[fewest]), 'window')} in a row. {advice}."
        )
