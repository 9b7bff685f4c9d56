"""The exact difference of two models: every region of input whose answer changed."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from treegen import limits
from treegen.model.keys import PRESENT, Keys
from treegen.model.model import Model
from treegen.model.schema import Cell, Column, Label, Schema
from treegen.model.tree import Node, Region, endings
from treegen.model.wording import conditions
from treegen.review.common import on_common_ground
from treegen.review.interface import interface_changes


class Effect(NamedTuple):
    """On a table of rows."""

    rows_changed: int
    rows_fixed: int
    rows_broken: int


@dataclass(eq=False)
class Change:
    old: Label | None
    new: Label | None
    region: Region
    endings: list[tuple[Node, Node]]  # where its input ends in the old tree and in the new
    effect: Effect | None = None


@dataclass
class Difference:
    old: Model  # both under one schema
    new: Model
    interface: list[str]
    changes: list[Change] = field(default_factory=list)
    rows: int = 0
    effect: Effect | None = None

    def when(self, change: Change) -> str:
        return conditions(change.region, self.new.schema)

    def example(self, change: Change, whole: bool = True) -> dict[str, Cell]:
        """An input inside the region; if not `whole`, just the columns that decide."""
        columns = self.new.schema.columns
        return {
            columns[at].name: _typical(columns[at], change.region.get(at, columns[at].present))
            for at in (range(len(columns)) if whole else change.region)
        }

    def as_json(self) -> dict[str, Any]:
        def entry(change: Change) -> dict[str, Any]:
            described = {"when": self.when(change), "example": self.example(change)}
            return {"old": change.old, "new": change.new, **described, **_fields(change.effect)}

        return {
            "equivalent": not self.changes,
            "interface": self.interface,
            **_fields(self.effect),
            "changes": [entry(change) for change in self.changes],
        }


def _fields(effect: Effect | None) -> dict[str, int]:
    return {} if effect is None else effect._asdict()


def compare(old: Model, new: Model) -> Difference:
    interface = list(interface_changes(old, new))
    old, new = on_common_ground(old, new)
    pieces = defaultdict(list)
    visited = 0
    for outer, before in endings(old.root, old.schema, {}):
        was = old.label(before)
        for region, after in endings(new.root, new.schema, outer):
            visited += 1
            if (now := new.label(after)) != was:
                pieces[was, now].append(Change(was, now, region, [(before, after)]))
        limits.require(visited, limits.DIFF_REGIONS, "The regions that these two trees make")
    changes = [change for alike in pieces.values() for change in _merged(alike, new.schema)]
    # A class that turns into another matters more than an answer that comes or goes.
    changes.sort(key=lambda change: (change.old is None, change.new is None, len(change.region)))
    return Difference(old, new, interface, changes)


def _merged(changes: list[Change], schema: Schema) -> list[Change]:
    """Joins regions that differ in one column only, until none do. They stay disjoint."""
    # A column and a hash of all the others lead to the changes that may be joined along it.
    alike: dict[tuple[int, int], list[Change]] = defaultdict(list)
    kept = dict.fromkeys(changes)  # a set that keeps its order
    while changes:
        touched = {}
        for change in changes:
            # A region's hash is the sum of its parts', so leaving one part out is a subtraction.
            parts = {at: hash((at, keys.spans)) for at, keys in change.region.items()}
            whole = sum(parts.values())
            for at, part in parts.items():
                group = alike[at, whole - part]
                group.append(change)
                if len(group) > 1:
                    touched[at, whole - part] = group
        changes = []
        for (at, _), group in touched.items():
            # A whole group at once: one by one, thousands of values would take quadratic time.
            if len(same := _differing_only_at(at, [each for each in group if each in kept])) > 1:
                for each in same:
                    del kept[each]
                changes.append(_joined(same, at, schema))
        kept |= dict.fromkeys(changes)
    return list(kept)


def _differing_only_at(at: int, changes: list[Change]) -> list[Change]:
    """Those that are like the first in every other column, and not just by their hash."""
    return [c for c in changes if changes[0].region | {at: c.region[at]} == c.region]


def _joined(changes: list[Change], at: int, schema: Schema) -> Change:
    first = changes[0]
    region = first.region | {at: Keys.union(change.region[at] for change in changes)}
    if region[at] == schema.columns[at].domain:
        del region[at]
    return Change(first.old, first.new, region, [pair for c in changes for pair in c.endings])


def _typical(column: Column, keys: Keys) -> Cell:
    """A plain member: a real value before a missing one, and a number like those in training."""
    present = keys & PRESENT
    if not present or not column.is_number:
        return column.cell((present or keys).spans[0].low)
    low, high = (present & Keys([column.seen]) or present).spans[0]
    if low == column.present.spans[0].low:
        return column.cell(max(low, high - 65_535 * (column.kind == "float")) if high < 0 else 0)
    return column.cell(low)
