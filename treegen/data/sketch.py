"""A sketch of the training rows. It tells what share of many rows trained a model, but not which.

Each row sets one bit of a Bloom filter, and then some bits are flipped, as in randomised response.
So no bit proves that a row was there, or that it was not. The label has no part in a row's hash.
"""

import hashlib
import zlib
from collections.abc import Sequence

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.data.dataset import Dataset
from treegen.data.encode import value_keys
from treegen.data.table import Table
from treegen.data.time.recordings import recordings_for
from treegen.errors import InputError
from treegen.hashing import Hashes, hashed
from treegen.model.keys import MISSING
from treegen.model.model import Model, Sketch
from treegen.model.schema import Column

# The share of bits that are flipped. A bit then moves the odds on one row by 15 to 1 at most, and
# the share of 150 rows is still known to about 0.03.
_FLIPPED = 1 / 16
_BITS_A_ROW = 16  # with more, the flips alone would set the error
_MOST_BITS = 2**16  # a line of 11 kB in the model file
_MOST_ROWS = _MOST_BITS // 4  # a fuller filter would be noisier than a sample of the rows
_FEWEST_ROWS = 50  # fewer different rows get no bits, since they are too few to hide each other
_RUN = 16  # samples; single samples of a signal recur in any take, and runs of them rarely do
_CLASS_BITS = 10  # they hold limits.CLASSES, in place of the lowest bits of a hash
_BLOCK = 2**14  # rows that are hashed together, so that their cells stay in the processor's cache

# A column, the key of each of its distinct cells, and for each row the index of its cell.
type _Cells = tuple[Column, Ints, Ints]


def sketch_of(data: Dataset, is_windowed: bool) -> Sketch:
    """It depends neither on the order of the columns, nor on that of the rows or recordings."""
    cells = [(data.schema.columns[at], *coded) for at, coded in data.coded.items()]
    hashes = _hashes(cells, data.recordings if is_windowed else None)
    shift = np.uint64(_CLASS_BITS)
    ordered = np.sort(hashes << shift | data.labels.astype(np.uint64))
    inputs, labels = ordered >> shift, (ordered % 2**_CLASS_BITS).astype(np.intp)
    is_first = np.append(True, inputs[1:] != inputs[:-1])
    has_twin = ~(is_first & np.append(is_first[1:], True))
    classes = len(data.schema.classes)
    twins, rows = (np.bincount(some, minlength=classes) for some in (labels[has_twin], labels))
    repeats = tuple(round(share, 3) for share in (twins / np.maximum(rows, 1)).tolist())
    distinct = inputs[is_first]
    one_in = -(-len(distinct) // _MOST_ROWS)
    bits = _filter(distinct[is_sampled(distinct, one_in)], _secret(hashes))
    return Sketch(len(hashes), fingerprint(hashes), repeats, one_in, bits)


def hashes_for(model: Model, table: Table) -> tuple[Hashes, Ints] | None:
    """The hashes of a table's rows as a model's sketch has them, and the row of each.

    The result is None if the table lacks a column that the model learned from, or cannot be read
    as the model's rows were. Only the columns that the rules read need to be in order.
    """
    columns = model.active_data_columns
    if any(column.name not in table.columns for column in columns):
        return None
    try:
        keys = [value_keys(table, column, model.options) for column in columns]
        log = recordings_for(model, table) if model.window else None
    except InputError:
        return None
    rows = log.rows if log else np.arange(table.rows)
    indices = (table.columns[column.name].index[rows] for column in columns)
    return _hashes(list(zip(columns, keys, indices, strict=True)), log and log.numbers), rows


def fingerprint(hashes: Hashes) -> str:
    """It tells the very rows that trained a model, however few or alike they are."""
    return hashlib.sha256(_secret(hashes)).hexdigest()[:16]


def is_sampled(hashes: Hashes, one_in: int) -> Bools:
    """A large table is sampled by hash, so that a row is in the sample of any table or of none."""
    return np.asarray((hashes >> np.uint64(32)) % np.uint64(one_in) == 0)


def share_unseen(sketch: Sketch, hashes: Hashes) -> float:
    """Estimates the share of these sampled rows that equal no training row.

    The estimate has no bias, so noise may take it below 0 or above 1.
    """
    bits = _unpacked(sketch)
    hits = bits[hashes % np.uint64(len(bits))].mean()
    return float((1 - _FLIPPED - hits) / (1 - _FLIPPED - bits.mean()))


def variance_unseen(sketch: Sketch, hashes: Hashes, share: float) -> float:
    """The variance of `share_unseen`, if the true share is this one."""
    full = float(_unpacked(sketch).mean())
    noise = share * full * (1 - full) + (1 - share) * _FLIPPED * (1 - _FLIPPED)
    sampling = (1 - 1 / sketch.one_in) * share * (1 - share)
    weights = np.unique_counts(hashes).counts / len(hashes)  # equal rows share their luck
    return (noise / (1 - _FLIPPED - full) ** 2 + sampling) * float(weights @ weights)


def _unpacked(sketch: Sketch) -> Ints:
    return np.unpackbits(np.frombuffer(sketch.bits, np.uint8))


def _secret(hashes: Hashes) -> bytes:
    """A number that only all the rows together give. It seeds the flips, and is never saved."""
    return b"%d" % hashes.sum()


def _filter(distinct: Hashes, secret: bytes) -> bytes:
    if len(distinct) < _FEWEST_ROWS:
        return b""
    size = min(_BITS_A_ROW * len(distinct), _MOST_BITS)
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
    """A category's key is its place among the sorted values, which a rename may change."""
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
