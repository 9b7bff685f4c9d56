"""Finds recordings that share a stretch of samples, as a take and its trimmed copy do.

Each short run of samples is hashed. Two recordings share a stretch where runs that chance would not
repeat have equal hashes, at one offset, over a good part of the shorter recording.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.hashing import Hashes, hashed
from treegen.model.float_keys import float_values
from treegen.model.keys import MISSING
from treegen.model.schema import Column

_MOST_COLUMNS = 3  # with more columns compared, a run seldom survives being rounded a second time
# A run must carry this much information. Chance then repeats about one run in a million samples.
_LEAST_BITS = 40
_RUN_LENGTHS = (4, 8, 16, 32, 64)  # lengths to try; a coarser sensor needs a longer run
# Copies share this much of the shorter recording, which a fixed start-up sequence does not reach.
_LEAST_SHARE = 0.2
_PRECISIONS = 3  # how many ways of rounding are tried, the commonest first
_HEAD = 64  # the first rows of a recording show how many decimals it was written with
_BUCKETS = 2**18  # the size of the hash table that counts how common each step is


def values_of(column: Column, keys: Ints) -> Floats:
    """The number that each key stands for, or NaN for a missing value."""
    values = float_values(keys) if column.kind == "float" else keys.astype(np.float64)
    return np.where(keys == MISSING, np.nan, values)


class Series(NamedTuple):
    """A column of a log, as its distinct values and each row's place among them."""

    values: Floats  # NaN for missing
    levels: Ints

    @classmethod
    def of(cls, column: Column, keys: Ints, index: Ints) -> Series:
        return cls(values_of(column, keys), index)

    def followed_by(self, other: Series) -> Series:
        index = np.append(self.levels, other.levels.astype(np.int64) + len(self.values))
        return Series(np.append(self.values, other.values), index)


def takes_of(series: Sequence[Series], recordings: Ints, files: Ints, resumed: Ints) -> Ints:
    """For each recording, the first one that it shares samples with, directly or through others.

    `resumed` are the recordings that continue the one before after a short dropout.
    """
    count = int(recordings[-1]) + 1
    if count == 1:
        return np.zeros(1, int)
    copies = sharing_a_stretch(series, recordings), _same_files(series, recordings, files)
    return components(count, np.hstack([*copies, np.stack([resumed - 1, resumed])]))


def merged(units: Ints, recordings: Ints, takes: Ints) -> Ints:
    """Each row's file or group, where those that hold copies of one take count as one."""
    if (takes == np.arange(len(takes))).all():
        return units
    of_recording = units[np.diff(recordings, prepend=-1) > 0]
    pairs = np.stack([of_recording, of_recording[takes]])
    return np.asarray(components(int(units.max()) + 1, pairs)[units])


def components(count: int, pairs: Ints) -> Ints:
    """Connected components: for each of `count` nodes, the least node that the pairs link it to."""
    least = np.arange(count)
    while (least[pairs[0]] != least[pairs[1]]).any():
        roots = least[pairs]
        np.minimum.at(least, roots.max(0), roots.min(0))
        while (least != least[least]).any():
            least = least[least]
    return least


def sharing_a_stretch(series: Sequence[Series], recordings: Ints) -> Ints:
    """The pairs of recordings that share samples, as an array of shape (2, pairs)."""
    finest = sorted(series, key=lambda each: -len(each.values))[:_MOST_COLUMNS]
    found = [
        _matches(_rounded(finest, decimals), recordings)
        for decimals in _precisions(finest, recordings)
    ]
    return np.hstack(found)


def _precisions(series: Sequence[Series], recordings: Ints) -> Ints:
    """The decimals of each column, in the commonest ways in which the recordings were written."""
    starts = np.flatnonzero(np.diff(recordings, prepend=-1))
    starts = starts[:: len(starts) // 2_000 + 1]  # a sample finds the common ways
    ends = recordings.searchsorted(recordings[starts], side="right")
    heads = np.minimum(starts[:, None] + np.arange(_HEAD), ends[:, None] - 1)
    by_recording = np.column_stack([_decimals(each.values[each.levels[heads]]) for each in series])
    ways, counts = np.unique(by_recording, axis=0, return_counts=True)
    return np.asarray(ways[np.argsort(-counts, kind="stable")[:_PRECISIONS]])


def _decimals(heads: Floats) -> Ints:
    """The decimals of each recording. Digits far finer than a usual step are ignored."""
    heads = np.nan_to_num(heads)
    steps = np.abs(np.diff(heads))
    most = 1 - int(np.floor(np.log10(np.median(steps[steps > 0])))) if steps.any() else 0
    decimals = np.zeros(len(heads), int)
    for fewer in range(min(most, 12)):
        decimals += ~np.isclose(heads.round(fewer), heads, rtol=2e-7, atol=0).all(1)
    return decimals


def _rounded(series: Sequence[Series], decimals: Ints) -> Iterator[Ints]:
    for (values, index), places in zip(series, decimals.tolist(), strict=True):
        scaled = np.nan_to_num(values * 10.0**places).clip(-(2.0**61), 2.0**61)
        yield np.rint(scaled).astype(np.int64).take(index)


def _matches(columns: Iterator[Ints], recordings: Ints) -> Ints:
    runs, firsts, length = _runs(list(columns))
    ascending = np.sort(runs)
    if not (ascending[1:] == ascending[:-1]).any():
        return np.zeros((2, 0), int)
    order = np.argsort(runs, kind="stable")
    repeats = np.flatnonzero(ascending[1:] == ascending[:-1])
    earlier, later = firsts[order[repeats]], firsts[order[repeats + 1]]
    # Matches between the same two recordings at the same offset belong to one stretch.
    stretches, stretch_of = np.unique(
        [recordings[earlier], recordings[later], later - earlier], axis=1, return_inverse=True
    )
    begins, ends = np.full(stretches.shape[1], len(recordings)), np.zeros(stretches.shape[1], int)
    np.minimum.at(begins, stretch_of, earlier)
    np.maximum.at(ends, stretch_of, earlier + length)
    pairs = stretches[:2]
    is_long = ends - begins >= _LEAST_SHARE * np.bincount(recordings)[pairs].min(0)
    return np.asarray(pairs[:, is_long & (pairs[0] != pairs[1])])


def _runs(columns: list[Ints]) -> tuple[Hashes, Ints, int]:
    """The hashes, first rows and length of the runs too unusual to repeat by chance."""
    steps = [np.diff(column) for column in columns]
    buckets = (hashed(steps) % np.uint64(_BUCKETS)).astype(np.intp)
    bits = np.log2(len(buckets) / np.maximum(np.bincount(buckets), 1)).take(buckets)
    length = next(
        (n for n in _RUN_LENGTHS if (n - 1) * bits.mean() >= 1.2 * _LEAST_BITS), _RUN_LENGTHS[-1]
    )
    if len(buckets) < length:
        return np.zeros(0, np.uint64), np.zeros(0, int), length
    runs, covered = hashed(columns), 1
    while covered < length:
        runs, covered = hashed([runs[:-covered], runs[covered:]]), 2 * covered
    total = np.append(0, bits.cumsum())
    firsts = np.flatnonzero(total[length - 1 :] - total[: 1 - length] >= _LEAST_BITS)
    return runs[firsts], firsts, length


def _same_files(series: Sequence[Series], recordings: Ints, files: Ints) -> Ints:
    """Pairs of first recordings of identical files, which may be too short or flat for runs."""
    starts = np.flatnonzero(np.diff(files, prepend=-1))
    if len(starts) == 1:
        return np.zeros((2, 0), int)
    places = np.arange(len(files)) - starts.repeat(np.diff(starts, append=len(files)))
    contents = np.add.reduceat(hashed([places, *(each.levels for each in series)]), starts)
    _, firsts, alike = np.unique(contents, return_index=True, return_inverse=True)
    return np.asarray(recordings[np.stack([starts, starts[firsts[alike]]])])
