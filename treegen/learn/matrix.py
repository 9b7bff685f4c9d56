"""The training rows in an order of their own, so that the order in the file cannot matter."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treegen.arrays import Ints
from treegen.data.dataset import Dataset
from treegen.model.schema import Column

Hashes = NDArray[np.uint64]
_ODD = np.uint64(0x9E37_79B9_7F4A_7C15)


class Feature(NamedTuple):
    at: int  # the column's index in the schema
    column: Column
    keys: Ints  # by level; level 0 is missing


class Matrix:
    """Rows sort by class, then by a hash of their cells.

    So any ascending set of rows is grouped by class, and every n-th row of it is a fair sample.
    """

    def __init__(self, data: Dataset) -> None:
        self.schema = data.schema
        self.features = [
            Feature(at, data.schema.columns[at], c.keys) for at, c in data.coded.items()
        ]
        self.feature_of = {feature.at: number for number, feature in enumerate(self.features)}
        hashes = np.zeros(len(data.labels), np.uint64)
        for coded in data.coded.values():
            hashes += coded.levels
            hashes *= _ODD
        hashes = scrambled(hashes)
        order = np.argsort(data.labels.astype(np.uint64) << np.uint64(54) | hashes >> np.uint64(10))
        kind = np.result_type(*{coded.levels.dtype for coded in data.coded.values()})
        self.levels: Ints = np.empty((len(self.features), len(order)), kind)
        for levels, coded in zip(self.levels, data.coded.values(), strict=True):
            levels[:] = coded.levels.take(order)
        self.hashes: Hashes = hashes[order]
        self.labels: Ints = data.labels[order]
        self.groups = None if data.groups is None else data.groups[order]
        self.times = None if data.times is None else data.times[order]
        self.classes = len(data.schema.label.values)
        self.class_starts = self.labels.searchsorted(np.arange(self.classes + 1)).astype(np.int32)
        self.rows: Ints = np.arange(len(order), dtype=np.int32)

    def counts(self, rows: Ints) -> Ints:
        """How many of these ascending rows each class has."""
        starts = rows.searchsorted(self.class_starts)
        return starts[1:] - starts[:-1]

    def levels_of(self, feature: int, rows: Ints) -> Ints:
        levels: Ints = self.levels[feature].take(rows)
        return levels

    def levels_of_each(self, features: Ints, rows: Ints) -> Ints:
        found = np.empty((len(features), len(rows)), self.levels.dtype)
        for out, number in zip(found, features.tolist(), strict=True):
            self.levels[number].take(rows, out=out, mode="clip")  # "raise" would copy twice
        return found

    def keys(self, column: int, rows: Ints) -> Ints:
        number = self.feature_of[column]
        return self.features[number].keys.take(self.levels_of(number, rows))

    def digest(self) -> str:
        """Changes with any cell, and not with the order of rows."""
        digest = hashlib.sha256(self.hashes.astype("<u8").tobytes())
        digest.update(repr((self.schema.classes, self.class_starts.tolist())).encode())
        for _, column, keys in self.features:
            labels = [value.label for value in column.values]
            digest.update(ascii((column.name, column.kind, labels)).encode())
            digest.update(keys.astype("<i8").tobytes())
        for extra in (self.groups, self.times):
            if extra is not None:
                digest.update(b"%d" % scrambled(self.hashes + extra.astype(np.uint64)).sum())
        return digest.hexdigest()[:32]


def scrambled(numbers: Hashes) -> Hashes:
    for shift in (32, 29):
        numbers = (numbers ^ numbers >> np.uint64(shift)) * _ODD
    return numbers ^ numbers >> np.uint64(32)
