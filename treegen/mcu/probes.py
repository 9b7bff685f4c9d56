"""Inputs that reach every leaf, both sides of every threshold, and every way to no answer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treegen.model.decide import ends
from treegen.model.keys import ONLY_INVALID, PRESENT, Keys
from treegen.model.model import Model
from treegen.model.schema import INTEGER_TYPES, Column
from treegen.model.tree import Node, endings

_MOST_VALUES = 64  # of one category in one region; beyond that, the ends of its runs


class Probe(NamedTuple):
    keys: dict[int, int]  # for each column that the tree reads
    ending: Node


def probes(model: Model) -> list[Probe]:
    inputs = list({tuple(keys.values()): keys for keys in _inputs(model)}.values())
    table = {at: np.array([keys[at] for keys in inputs]) for at in model.columns_read}
    ended = {
        at: node
        for node, some in ends(model, model.root, len(inputs), table)
        for at in some.tolist()
    }
    return [Probe(keys, ended[at]) for at, keys in enumerate(inputs)]


def _inputs(model: Model) -> Iterator[dict[int, int]]:
    columns = model.schema.columns
    usual = {at: _inside(columns[at], columns[at].present) for at in model.columns_read}
    for region, _ in endings(model.root, model.schema, {}):
        yield (base := usual | {at: _inside(columns[at], keys) for at, keys in region.items()})
        for at, keys in region.items():
            yield from (base | {at: key} for key in _edges(columns[at], keys))


def holdable(column: Column) -> Keys:
    """The keys that the column's C field can stand for."""
    if column.kind == "int":
        least, most = INTEGER_TYPES[column.type]
        return (column.known - PRESENT) | (PRESENT & Keys([(least, most - column.has_missing)]))
    if column.kind == "float":
        return column.domain
    return column.known if column.type == "bool" else column.known | ONLY_INVALID


def _inside(column: Column, keys: Keys) -> int:
    usual = Keys([column.seen]) if column.is_number else PRESENT
    return (keys & usual or keys & holdable(column) or keys).spans[-1].high


def _edges(column: Column, keys: Keys) -> Iterator[int]:
    if not column.is_number and keys.size <= _MOST_VALUES:
        yield from keys
        return
    yield from keys - PRESENT
    for low, high in (keys & PRESENT & holdable(column)).spans:
        yield from (key for key in (low - 1, low, high, high + 1) if key in column.present)
    if column.is_number and 0 in keys:
        yield 0
