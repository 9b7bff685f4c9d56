"""Cuts recordings into windows, for training and for prediction alike."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.data.dataset import WindowSource
from treegen.model.route import contains
from treegen.model.schema import Column
from treegen.model.windows.window import Window
from treegen.windows.compute import computed


class Windows(NamedTuple):
    is_whole: Bools  # a window that lacks a usable sample has no features
    with_gaps: list[int]  # the log's columns that spoil some window
    keys: dict[int, Ints]  # of the whole windows, by column


class TrainingWindows(NamedTuple):
    """The windows that a training learns from. The arrays have one entry for each."""

    source: WindowSource
    labels: Ints
    rows: Ints  # a row of the log, whose file and group are the window's
    takes: Ints  # windows with the same number are never on both sides of a fold
    stride: int


def window_starts(recordings: Ints, length: int, stride: int) -> Ints:
    """The first row of each whole window, from the start of each recording."""
    sizes = np.bincount(recordings)
    counts = np.maximum((sizes - length) // stride + 1, 0)
    firsts = sizes.cumsum() - sizes - stride * (counts.cumsum() - counts)
    return np.asarray(np.repeat(firsts, counts) + stride * np.arange(counts.sum()))


def spoiled_by(column: Column, keys: Ints, starts: Ints, length: int) -> Bools:
    """The windows with a sample that is missing, never seen or out of range."""
    bad = np.flatnonzero(~contains(column.present & column.in_range, keys))
    return np.asarray(bad.searchsorted(starts) < bad.searchsorted(starts + length))


def cut(
    window: Window, columns: Iterable[int], samples: Mapping[int, Ints], starts: Ints
) -> Windows:
    """The windows that begin at these rows, with their keys for some of `window.columns`.

    `samples` holds the log's keys, by index in `window.samples`.
    """
    names = {at: window.columns[at].name for at in columns}
    spoiled = {
        at: spoiled_by(window.samples[at], samples[at], starts, window.length)
        for at in window.samples_read(list(names.values()))
    }
    is_whole = ~np.any([np.zeros(len(starts), bool), *spoiled.values()], axis=0)
    with_gaps = [at for at, windows in spoiled.items() if windows.any()]
    return Windows(is_whole, with_gaps, _feature_keys(window, names, samples, starts[is_whole]))


def _feature_keys(
    window: Window, names: Mapping[int, str], samples: Mapping[int, Ints], starts: Ints
) -> dict[int, Ints]:
    steps = {
        at: window.features[n].quantity.step for at, n in names.items() if n in window.features
    }
    values = computed(list(steps.values()), samples, starts, window.length)
    found = dict(zip(steps, values, strict=True))
    for at in names.keys() - steps.keys():
        (category,) = window.samples_read([names[at]])
        found[at] = samples[category][starts + window.length - 1]
    return {at: found[at] for at in names}
