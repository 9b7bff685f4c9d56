"""Finds the columns of a log that only drift, such as a chip's temperature or a position.

Where the classes were recorded one after another, such a column tells the recordings apart, and so
seems to tell the class. Nothing shows that to be false until the device is in the field.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Floats, Ints
from treegen.data.cells import GOLDEN
from treegen.data.time.copies import Series
from treegen.model.axes import axes_by_name

_BLOCKS, _PER_BLOCK = 8, 16  # each recording is sampled as 8 blocks of 16 samples
_SHORTEST = 32  # a recording needs this many rows to give each block a few
_MOST_RECORDINGS = 500  # no more are examined, which bounds the cost of a large log
# A column is fast if, in some class, this share of its variance lies within the blocks.
_FAST = 0.1
# It tells the recordings apart if less than this share of its variance lies within them.
_WITHIN = 1 / 3
# Von Neumann's ratio is 2 for noise about a level, and under 1 for a trend or a random walk.
# A column wanders if its ratio is below _WANDERING, and also _ERRORS standard errors below 2.
_WANDERING, _ERRORS = 1.3, 3
# Classes have levels of their own if those lie this many times a class's range apart. A steady
# drift moves only about one such range from a class to the next.
_APART = 3
# A vector keeps its length, as gravity does, if that varies by less than this share of its motion.
_SAME_LENGTH = 0.25


class _Motion(NamedTuple):
    is_fast: bool
    drifts: bool
    levels: Floats  # its mean in each recording


class Drift(NamedTuple):
    names: list[str]
    is_dispensable: bool  # enough other columns are fast to carry the signal


def drifting(series: Mapping[str, Series], recordings: Ints, labels: Ints, files: Ints) -> Drift:
    """Finds which of these numeric columns only drift.

    None does unless some column is fast, so a log of gas sensors or thermometers keeps its columns.
    """
    sizes = np.bincount(recordings)
    starts = sizes.cumsum() - sizes
    if len(series) < 2 or _classes_recur(labels[starts], files[starts]):
        return Drift([], False)
    chosen = np.flatnonzero(sizes >= _SHORTEST)
    chosen = chosen[:: len(chosen) // _MOST_RECORDINGS + 1]
    if len(chosen) < 2:
        return Drift([], False)
    places = np.sort(np.arange(_BLOCKS * _PER_BLOCK) * GOLDEN % 1)  # in step with no vibration
    rows = starts[chosen, None] + (places * sizes[chosen, None]).astype(int)
    classes = labels[starts[chosen]]
    motions = {n: _motion(each.values[each.levels[rows]], classes) for n, each in series.items()}
    vectors = list(axes_by_name(motions))
    alone = [[name] for name in motions if not any(name in axes for axes in vectors)]
    found = [names for names in (*vectors, *alone) if _only_drifts([motions[n] for n in names])]
    fast = sum(motion.is_fast for motion in motions.values())
    names = sorted({name for names in found for name in names}) if fast else []
    return Drift(names, fast >= max(len(found), 2))


def _classes_recur(classes: Ints, files: Ints) -> bool:
    """Whether the classes take turns within the files. Then no drift can follow them."""
    changes = np.count_nonzero((np.diff(classes) != 0) & (np.diff(files) == 0))
    return bool(changes >= 2 * len(np.unique(classes)) * len(np.unique(files)))


def _only_drifts(axes: list[_Motion]) -> bool:
    """Whether a column or a vector only drifts. Gravity that turns is a pose, not drift."""
    if any(axis.is_fast for axis in axes) or not any(axis.drifts for axis in axes):
        return False
    levels = np.array([axis.levels for axis in axes])
    moved = np.sqrt(levels.var(axis=1).sum())
    return len(axes) == 1 or bool(np.linalg.norm(levels, axis=0).std() > _SAME_LENGTH * moved)


def _motion(samples: Floats, classes: Ints) -> _Motion:
    """How a column moves. `samples` has one row for each recording, in order of time."""
    is_there = ~np.isnan(samples)
    levels = np.nansum(samples, axis=1) / np.maximum(is_there.sum(1), 1)
    levels[~is_there.any(1)] = levels[is_there.any(1)].mean() if is_there.any() else 0
    samples = np.where(is_there, samples, levels[:, None])
    blocks, total = samples.reshape(len(samples), _BLOCKS, _PER_BLOCK), samples.var()
    by_class = [classes == each for each in np.unique(classes)]
    in_blocks = blocks.var(axis=2).mean(1)
    is_fast = bool(max(in_blocks[some].mean() for some in by_class) > _FAST * total)
    tells_recordings = samples.var(axis=1).mean() < _WITHIN * total
    # Takes may be too short to show a drift, which then shows from each take to the next.
    wanders = _wanders([levels[some] for some in by_class])
    if not wanders and not _has_a_level_for_each_class(blocks.mean(2), by_class):
        wanders = _wanders(list(blocks.mean(2)))
    return _Motion(is_fast, bool(tells_recordings and wanders), levels)


def _has_a_level_for_each_class(means: Floats, by_class: list[Bools]) -> bool:
    """Whether several recordings of each class come back to a level that lies well apart."""
    if len(by_class) < 2 or min(some.sum() for some in by_class) < 2:
        return False
    gaps = np.diff(sorted(means[some].mean() for some in by_class))
    return bool(np.median(gaps) > _APART * np.mean([np.ptp(means[some]) for some in by_class]))


def _wanders(sequences: list[Floats]) -> bool:
    """Whether neighbours are much closer to each other than to the rest of their sequence."""
    sequences = [each for each in sequences if len(each) > 2 and np.ptp(each) > 0]
    if not sequences:
        return False
    ratio = np.mean([np.mean(np.diff(each) ** 2) / each.var(ddof=1) for each in sequences])
    variances = [4 * (len(each) - 2) / (len(each) ** 2 - 1) for each in sequences]
    return bool(ratio < min(_WANDERING, 2 - _ERRORS * np.sqrt(sum(variances)) / len(sequences)))
