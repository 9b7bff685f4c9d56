"""A sketch of the training rows. It tells what share of many rows trained a model, but not which.

Each row sets one bit of a Bloom filter, and then some bits are flipped, as in randomised response.
So no bit proves that a row was there, or that it was not. The label has no part in a row's hash.
"""

import hashlib
import math
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.arrays import Ints
from treegen.data.dataset import Dataset
from treegen.data.encode import value_keys
from treegen.data.table import Table
from treegen.data.time.samples import samples_for
from treegen.errors import InputError
from treegen.hashing import Hashes, hashed
from treegen.model.keys import MISSING
from treegen.model.model import Model, Sketch
from treegen.model.schema import Column

# The share of bits that are flipped. A bit then moves the odds on one row by 15 to 1 at most, and
# the share of 150 rows is still known to about 0.03.
_FLIPPED = 1 / 16
# The size is rounded up to a power of two, so rows that share a bit do so in every later build.
# Whoever averages the flips out of a git history still finds the bits of 6% of other rows set.
_BITS_A_ROW = 8
_MOST_BITS = 2**16  # a line of 11 kB in the model file
_FULLEST = 0.5  # rows for each bit; a fuller filter is noisier than one of a sample of the rows
_RUN = 16  # samples; single samples of a signal recur in any take, and runs of them rarely do
_CLASS_BITS = 10  # they hold limits.CLASSES, in place of the lowest bits of a hash
_BLOCK = 2**14  # rows that are hashed together, so that their cells stay in the processor's cache

# A column, the key of each of its distinct cells, and for each row the index of its cell.
type _Cells = tuple[Column, Ints, Ints]


class Unseen(NamedTuple):
    """An estimate of the share of some rows that equal no training row."""

    share: float  # it has no bias, so noise may take it below 0 or above 1
    error: float  # its standard error, if the true share is one half


def sketch_of(data: Dataset, is_windowed: bool) -> Sketch:
    """It depends neither on the order of the columns, nor on that of the rows or recordings."""
    hashes = hashes_of(data, data.schema.features, is_windowed)
    shift = np.uint64(_CLASS_BITS)
    ordered = np.sort(hashes << shift | data.labels.astype(np.uint64))
    inputs, labels = ordered >> shift, (ordered % 2**_CLASS_BITS).astype(np.intp)
    is_first = np.append(True, inputs[1:] != inputs[:-1])
    has_twin = ~(is_first & np.append(is_first[1:], True))
    classes = len(data.schema.classes)
    twins, rows = (np.bincount(some, minlength=classes) for some in (labels[has_twin], labels))
    repeats = tuple(round(share, 3) for share in (twins / np.maximum(rows, 1)).tolist())
    distinct = inputs[is_first]
    one_in = math.ceil(len(distinct) / (_FULLEST * _MOST_BITS))
    bits = _filter(_sampled(distinct, one_in), _secret(hashes))
    return Sketch(len(hashes), fingerprint(hashes), repeats, one_in, bits)


def hashes_of(data: Dataset, columns: Sequence[Column], is_windowed: bool) -> Hashes:
    """A hash of each row's cells in the columns of these names."""
    places = (data.schema.index[column.name] for column in columns)
    cells = [(data.schema.columns[at], *data.coded[at]) for at in places]
    return _hashes(cells, data.recordings if is_windowed else None)


def hashes_for(model: Model, table: Table) -> tuple[Hashes, Ints] | None:
    """The hashes of a table's rows as a model's sketch has them, and the row of each.

    The result is None if the table lacks a column that the model learned from, or cannot be read
    as the model's rows were.
    """
    columns = model.active_data_columns
    if any(column.name not in table.columns for column in columns):
        return None
    rows = np.arange(table.rows)
    try:
        if model.window:
            log, keys, _ = samples_for(model, table, columns)
            cells = [(c, own, np.arange(len(own))) for c, own in zip(columns, keys, strict=True)]
            return _hashes(cells, log.numbers), log.rows
        keys = [value_keys(table, column, model.options) for column in columns]
    except InputError:
        return None
    indices = (table.columns[column.name].index for column in columns)
    return _hashes(list(zip(columns, keys, indices, strict=True)), None), rows


def fingerprint(hashes: Hashes) -> str:
    """It tells the very rows that trained a model, however few or alike they are."""
    return hashlib.sha256(_secret(hashes)).hexdigest()[:16]


def unseen(sketch: Sketch, hashes: Hashes) -> Unseen:
    """Its error is infinite if the sketch's sample holds none of these rows."""
    if not len(sample := _sampled(hashes, sketch.one_in)):
        return Unseen(0.5, math.inf)
    bits = np.unpackbits(np.frombuffer(sketch.bits, np.uint8))
    # A training row's bit is set unless it was flipped. Any other row's is set as often as any bit.
    kept, full = 1 - _FLIPPED, min(float(bits.mean()), _FULLEST)
    hits = float(bits[sample % np.uint64(len(bits))].mean())
    noise = (full * (1 - full) + kept * _FLIPPED) / 2 / (kept - full) ** 2
    sampling = (1 - 1 / sketch.one_in) / 4
    weights = np.unique_counts(sample).counts / len(sample)  # equal rows share their luck
    error = math.sqrt((noise + sampling) * (weights @ weights))
    return Unseen((kept - hits) / (kept - full), error)


def _sampled(hashes: Hashes, one_in: int) -> Hashes:
    """A large table is sampled by hash, so that a row is in the sample of any table or of none."""
    return hashes[(hashes >> np.uint64(32)) % np.uint64(one_in) == 0]


def _secret(hashes: Hashes) -> bytes:
    """A number that only all the rows together give. It seeds the flips, and is never saved."""
    return b"%d" % hashes.sum()


def _filter(distinct: Hashes, secret: bytes) -> bytes:
    size = min(_BITS_A_ROW << (len(distinct) - 1).bit_length(), _MOST_BITS)
    bits = np.zeros(size, bool)
    bits[distinct % np.uint64(size)] = True
    dice = np.frombuffer(hashlib.shake_256(secret).digest(size), np.uint8)
    return np.packbits(bits ^ (dice < 256 * _FLIPPED)).tobytes()


def _hashes(cells: Sequence[_Cells], recordings: Ints | None) -> Hashes:
    """Columns and categories go by their generated names, which outlast --rename."""
    ordered = sorted(cells, key=lambda each: each[0].field)
    lookups = [(_lasting(column, keys), index) for column, keys, index in ordered]
    blocks = (
        hashed([keys.take(index[start : start + _BLOCK]) for keys, index in lookups])
        for start in range(0, len(lookups[0][1]), _BLOCK)
    )
    hashes = np.concatenate(list(blocks))
    return (hashes if recordings is None else _of_runs(hashes, recordings)) >> _CLASS_BITS


def _lasting(column: Column, keys: Ints) -> Ints:
    """Keys that stay when a whole number widens to a float, or a rename reorders a category."""
    if column.kind == "int":
        floats = np.sign(keys) * np.abs(keys).astype(np.float32).view(np.int32)
        return np.where(keys == MISSING, keys, floats)
    if column.kind != "category":
        return keys
    names = [MISSING, *(zlib.crc32(value.constant.encode()) for value in column.values), -1]
    return np.array(names)[keys.clip(-1, len(column.values)) + 1]


def _of_runs(hashes: Hashes, recordings: Ints) -> Hashes:
    """Hashes each sample with those before it in its recording. Each pass doubles the run."""
    length = 1
    while length < _RUN:
        earlier = np.zeros_like(hashes)
        is_same = recordings[length:] == recordings[:-length]
        np.copyto(earlier[length:], hashes[:-length], where=is_same)
        hashes = hashed([earlier, hashes])
        length *= 2
    return hashes
