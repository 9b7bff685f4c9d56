"""The training rows in an order of their own, so that the order in the file cannot matter."""

import copy
import hashlib
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from numpy.typing import NDArray

from treegen.arrays import Ints
from treegen.data.dataset import Dataset
from treegen.hashing import Hashes, hashed, scrambled
from treegen.model.schema import Column

_OFTEN = 10  # repeats; a row that comes so often was not pasted again by mistake


class MatrixColumn(NamedTuple):
    at: int  # the column's index in the schema
    column: Column
    keys: Ints  # by level; level 0 is missing


class Log(NamedTuple):
    """For each row of a log."""

    positions: Ints  # in order of time
    takes: Ints  # its recording, where copies of a recording count as one
    files: Ints


class Matrix:
    """Rows sort by class, then by a hash of their cells.

    So any ascending set of rows is grouped by class, and every n-th row of it is a fair sample.
    """

    def __init__(self, data: Dataset, by_name: bool = True) -> None:
        """Ties between features go to the first: `by_name`, or else as the schema has them."""
        self.schema = data.schema
        features = [
            MatrixColumn(at, data.schema.columns[at], c.keys) for at, c in data.coded.items()
        ]
        self._take(sorted(features, key=lambda each: each.column.field) if by_name else features)
        cells = [data.coded[feature.at].levels for feature in self.features]
        hashes = hashed(cells)
        order = np.argsort(data.labels.astype(np.uint64) << np.uint64(54) | hashes >> np.uint64(10))
        kind = np.result_type(*{levels.dtype for levels in cells})
        self.levels: Ints = np.empty((len(cells), len(order)), kind)
        for ordered, levels in zip(self.levels, cells, strict=True):
            ordered[:] = levels.take(order)
        self.hashes: Hashes = hashes[order]
        self.labels: Ints = data.labels[order]
        self.groups = None if data.groups is None else data.groups[order]
        self.order: Ints = order  # each row's place in the dataset
        self.log = None
        if data.takes is not None and data.files is not None:
            self.log = Log(order, data.takes[order], data.files[order])
        self.overlap = data.overlap
        self.classes = len(data.schema.label.values)
        self.class_starts = self.labels.searchsorted(np.arange(self.classes + 1)).astype(np.int32)
        self.rows: Ints = np.arange(len(order), dtype=np.int32)

    def _take(self, features: list[MatrixColumn]) -> None:
        self.features = features
        self.feature_of = {feature.at: number for number, feature in enumerate(features)}

    def only(self, columns: Collection[int]) -> Matrix:
        """The same rows, with just these columns of the schema."""
        numbers = sorted(self.feature_of[at] for at in columns)
        narrower = copy.copy(self)
        narrower._take([self.features[number] for number in numbers])
        narrower.levels = self.levels[numbers]
        return narrower

    @property
    def is_shuffleable(self) -> bool:
        return self.groups is None and self.log is None

    @cached_property
    def copies(self) -> Ints:
        """For each row, the first row of which it is an accidental copy; else the row itself.

        Duplicate rows go into the same fold, so that a row is never tested against its own copy.
        The exception is a row whose values are so common in its class that repeats are expected.
        """
        firsts, times = self.runs(self.rows)
        natural = np.zeros(len(firsts), bool)
        repeated = np.flatnonzero(times > 1)
        for some in np.split(repeated, np.flatnonzero(np.diff(self.labels[firsts[repeated]])) + 1):
            if len(some):
                expected, seen = self._expected(firsts[some]), times[some]
                natural[some] = expected >= np.where(seen < _OFTEN, seen / 2, 1)
        return np.where(natural.repeat(times), self.rows, firsts.repeat(times))

    def originals(self, rows: Ints) -> Ints:
        """Numbers these ascending rows from 0, with one number for a row and its copies."""
        copies = self.copies[rows]
        return np.append(0, copies[1:] != copies[:-1]).cumsum()

    def runs(self, rows: Ints) -> tuple[Ints, Ints]:
        """Where each run of equal rows starts among these ascending ones, and its length."""
        hashes, labels = self.hashes[rows], self.labels[rows]
        firsts = np.flatnonzero(
            np.append(True, (hashes[1:] != hashes[:-1]) | (np.diff(labels) > 0))
        )
        return firsts, np.diff(firsts, append=len(rows))

    def _expected(self, rows: Ints) -> NDArray[np.float64]:
        """How often each of one class's rows would come, were its columns independent."""
        start, end = self.class_starts[self.labels[rows[0]] :][:2]
        expected = np.full(len(rows), float(end - start))
        for levels in self.levels:
            expected *= np.bincount(levels[start:end])[levels[rows]] / (end - start)
        return expected

    def counts(self, rows: Ints) -> Ints:
        """How many of these ascending rows each class has."""
        starts = rows.searchsorted(self.class_starts)
        return starts[1:] - starts[:-1]

    def by_class(self, rows: Ints) -> list[Ints]:
        """For each class among these ascending rows, the places of its own."""
        places = np.split(np.arange(len(rows)), self.counts(rows).cumsum())
        return [some for some in places if len(some)]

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
        """It changes with any cell. It changes with the order of the rows only in a log."""
        digest = hashlib.sha256(self.hashes.astype("<u8").tobytes())
        digest.update(repr((self.schema.classes, self.class_starts.tolist())).encode())
        for _, column, keys in self.features:
            labels = [value.label for value in column.values]
            digest.update(ascii((column.name, column.kind, labels)).encode())
            digest.update(keys.astype("<i8").tobytes())
        for extra in (self.groups, *(self.log or ())):
            if extra is not None:
                digest.update(b"%d" % scrambled(self.hashes + extra.astype(np.uint64)).sum())
        return digest.hexdigest()[:32]
