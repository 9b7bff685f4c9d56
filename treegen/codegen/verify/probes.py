"""Inputs that reach every leaf, both sides of every threshold, and every case of no answer."""

import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treegen.codegen.c.backend import C
from treegen.model.decide import decide
from treegen.model.keys import ONLY_MISSING, PRESENT, Keys
from treegen.model.model import Model
from treegen.model.schema import Column
from treegen.model.tree import Region, endings

_MOST_VALUES = 64  # a category with more values in a region is probed at the ends of its ranges
# In all probes together, which takes some seconds; beyond it they are sampled.
_MOST_CELLS = 2_000_000
_RANDOM_INPUTS = 2_000  # random inputs, added where an answer depends on more than one path

type Input = dict[int, int]  # a key for each column that is read


class Probe(NamedTuple):
    keys: Input
    answer: int | None  # a class or NO_ANSWER; None for a sample that ends no window
    confidence: int = 0


def probes(model: Model) -> list[Probe]:
    inputs = list({tuple(keys.values()): keys for keys in _Inputs(model).all()}.values())
    table = {at: np.array([keys[at] for keys in inputs]) for at in model.columns_read}
    answers, confidences, _ = decide(model, len(inputs), table)
    return list(map(Probe, inputs, answers.tolist(), confidences.tolist(), strict=False))


def holdable(model: Model, column: Column) -> Keys:
    """The keys that the column's C field can stand for."""
    field = C(model).field(column)
    return field.values | ONLY_MISSING if field.missing_forms else field.values


class _Inputs:
    def __init__(self, model: Model) -> None:
        self._model, self._columns = model, model.schema.columns
        self._random = random.Random(0)
        self._held = {at: field.values for at, field in enumerate(C(model).fields)}
        self._regions = [region for rule in model.stated for region in rule.regions]
        self._regions += [r for root in model.trees for r, _ in endings(root, model.schema, {})]
        self._has_several_paths = model.is_forest or bool(model.stated)
        self._readings = {at: self._readings_of(at) for at in model.columns_read}

    def all(self) -> Iterator[Input]:
        most = _MOST_CELLS // max(len(self._readings), 1)
        regions = self._regions + [{at: self._columns[at].domain} for at in self._readings]
        regions += [{at: self._columns[at].in_range} for at in self._readings]
        regions = self._sample(regions, most // 2)
        bases = [self._inside(region) for region in regions]
        yield from bases
        changes = [
            (base, at, key)
            for base, region in zip(bases, regions, strict=True)
            for at, keys in region.items()
            for key in self._edges(at, keys)
        ]
        yield from (base | {at: key} for base, at, key in self._sample(changes, most // 2))
        if self._has_several_paths:
            yield from (self._inside({}) for _ in range(min(_RANDOM_INPUTS, most)))

    def _sample[T](self, items: list[T], most: int) -> list[T]:
        return items if len(items) <= most else self._random.sample(items, most)

    def _readings_of(self, at: int) -> list[int]:
        """Valid keys to choose from, for a column that a region does not restrict."""
        column = self._columns[at]
        valid = column.known & column.in_range
        usual = self._key_inside(at, valid)
        if not self._has_several_paths:
            return [usual]
        tested = {region[at] for region in self._regions if at in region}
        edges = {key for keys in tested for key in self._edges(at, keys)}
        return sorted({usual, *(key for key in edges if key in valid & self._held[at])})

    def _inside(self, region: Region) -> Input:
        keys = {at: self._random.choice(readings) for at, readings in self._readings.items()}
        return keys | {at: self._key_inside(at, wanted) for at, wanted in region.items()}

    def _key_inside(self, at: int, keys: Keys) -> int:
        column, held = self._columns[at], keys & self._held[at]
        usual = Keys([column.seen]) if column.is_number else PRESENT
        return (held & usual or held or keys - PRESENT or keys).spans[-1].high

    def _edges(self, at: int, keys: Keys) -> Iterator[int]:
        column = self._columns[at]
        if not column.is_number and keys.size <= _MOST_VALUES:
            yield from keys
            return
        yield from keys - PRESENT
        near = [0] if column.is_number and 0 in keys else []
        for low, high in (keys & PRESENT & self._held[at]).spans:
            near += [low - 1, low, high, high + 1]
        yield from (key for key in near if key in column.present and key in self._held[at])
