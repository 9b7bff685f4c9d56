"""The difference of two models: the regions of input whose answer changed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import product
from typing import Any

from treegen.model.keys import Keys
from treegen.model.model import Model
from treegen.model.rules.wording import conditions
from treegen.model.schema import Cell, Schema
from treegen.model.tree import Region
from treegen.review.diff.edits import Edits
from treegen.review.diff.effect import Impact, Replay
from treegen.review.diff.interface import interface_changes, renumbered
from treegen.review.diff.renaming import respelled
from treegen.review.diff.shared_schema import SharedSchema
from treegen.review.search.bounds import Bounds
from treegen.review.search.branch_and_bound import BranchAndBound
from treegen.review.search.logic import Answer, Logic, LogicBuilder, LogicLeaf
lazy from treegen.data.table import Table

# Once forests are known to differ, more regions are only examples. This takes about two seconds.
_STEPS_AFTER_THE_FIRST = 8_000


@dataclass(eq=False)
class Change:
    old: Answer
    new: Answer
    region: Region
    effect: Impact | None = None


@dataclass
class Difference:
    old: Model | None  # None before a first model
    new: Model
    shared: SharedSchema
    edits: Edits
    replay: Replay | None
    changes: list[Change] = field(default_factory=list)
    flash: tuple[int | None, int | None] = (None, None)  # of the old and the new model, on `chip`
    chip: str | None = None
    why_incomplete: str | None = None  # why there may be changes that are not listed

    @property
    def equivalent(self) -> bool | None:
        if self.changes or (self.replay and self.replay.changed):
            return False
        return None if self.why_incomplete else True

    @property
    def renumbered(self) -> list[str]:
        return list(renumbered(self.old, self.new)) if self.old else []

    @property
    def interface(self) -> list[str]:
        return list(interface_changes(self.old, self.new))

    def when(self, change: Change, most: int | None = None) -> str:
        return conditions(change.region, self.shared.schema, most)

    def example(self, change: Change) -> dict[str, Cell]:
        """An input inside the region. A renamed column is there under both its names."""
        cells = self.shared.cells(change.region)
        before = (self.old or self.new).schema.columns
        pairs = zip(before, self.shared.sides[0].model.schema.columns, strict=True)
        return {old.name: cells[new.name] for old, new in pairs if new.name in cells} | cells

    def as_json(self) -> dict[str, Any]:
        def entry(change: Change) -> dict[str, Any]:
            described = {"when": self.when(change), "example": self.example(change)}
            effect = change.effect._asdict() if change.effect else {}
            return {"old": change.old, "new": change.new, **described, **effect}

        return {
            "equivalent": self.equivalent,
            "complete": self.why_incomplete is None,
            "first": self.old is None,
            "tests": self.edits.tally._asdict(),
            "edits": list(self.edits.words()),
            "interface": self.interface,
            **(self.replay.as_json() if self.replay else {}),
            "old": self.figures(0),
            "new": self.figures(1),
            "changes": [entry(change) for change in self.changes],
        }

    def figures(self, side: int) -> dict[str, Any] | None:
        if (model := (self.old, self.new)[side]) is None:
            return None
        figures = {"rows": model.rows, "trees": len(model.trees), "leaves": len(model.leaves)}
        scores = self.replay and self.replay.scores[side]
        return figures | {
            "flash": self.flash[side],
            "accuracy": scores and scores.accuracy,
            "recall": scores
            and {each.label: each.recall for each in scores.by_class() if each.rows},
        }


def compare(old: Model | None, new: Model, table: Table | None = None) -> Difference:
    """Without an old model, every answer is a change. With a table, large changes come first."""
    shared = SharedSchema(respelled(old, new) if old else new, new)
    replay = None
    if table is not None:
        replay = Replay(shared, table, is_first=old is None)
    difference = Difference(old, new, shared, Edits(shared, is_first=old is None), replay)
    if old and (old.window and old.window.length) != (new.window and new.window.length):
        difference.why_incomplete = "the two models do not answer the same windows"
    else:
        _search(difference)
    return difference


def _search(difference: Difference) -> None:
    shared, replay = difference.shared, difference.replay
    builder = LogicBuilder(shared.schema)
    old, new = (builder.logic(side.model, shared.restater(side)) for side in shared.sides)
    if difference.old is None:
        old = Logic((LogicLeaf(None),))
    search = BranchAndBound(
        [old, new], shared.schema, {}, _priority, replay.changed if replay else None
    )
    pieces: dict[tuple[Answer, Answer], list[Change]] = defaultdict(list)
    for region, (was, now), rows in search:
        if not shared.examples.exist_in(region):
            continue
        if not pieces and (old.is_forest or new.is_forest):
            search.most_steps = min(search.most_steps, search.steps + _STEPS_AFTER_THE_FIRST)
        effect = replay.effect_on(rows) if replay else None
        pieces[was, now].append(Change(was, now, region, effect))
    changes = [change for alike in pieces.values() for change in _merged(alike, shared.schema)]
    # A class that turns into another matters more than an answer that comes or goes.
    changes.sort(key=lambda c: (-(c.effect or [0])[0], c.old is None, c.new is None, len(c.region)))
    difference.changes = changes
    difference.why_incomplete = (
        shared.why_incomplete() if search.complete else "the search reached its limit"
    )


def _priority(model_bounds: Sequence[Bounds]) -> float | None:
    """High where the old model leans to one class and the new model to another."""
    old, new = model_bounds
    if old.agrees_with(new):
        return None
    pairs = product(_leaders(old), _leaders(new))
    return max((min(a, b) for (was, a), (now, b) in pairs if was != now), default=0)


def _leaders(bounds: Bounds) -> Sequence[tuple[Answer, float]]:
    if bounds.leads:
        return nlargest(2, bounds.leads.items(), key=lambda pair: pair[1])
    return [(answer, 0) for answer in bounds.answers] if len(bounds.answers) == 1 else []


def _merged(changes: list[Change], schema: Schema) -> list[Change]:
    """Joins regions that differ in one column only, until none do. They stay disjoint."""
    # Changes that can be joined along a column, by that column and a hash of all the others.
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
            # Join a whole group at once. One by one, thousands of values would take quadratic time.
            if len(same := _differing_only_at(at, [each for each in group if each in kept])) > 1:
                for each in same:
                    del kept[each]
                changes.append(_joined(same, at, schema))
        kept |= dict.fromkeys(changes)
    return list(kept)


def _differing_only_at(at: int, changes: list[Change]) -> list[Change]:
    """The changes that equal the first in every other column, which rules out hash collisions."""
    return [c for c in changes if changes[0].region | {at: c.region[at]} == c.region]


def _joined(changes: list[Change], at: int, schema: Schema) -> Change:
    first = changes[0]
    region = first.region | {at: Keys.union(change.region[at] for change in changes)}
    if region[at] == schema.columns[at].domain:
        del region[at]
    effect = first.effect and first.effect.plus(change.effect for change in changes[1:])
    return Change(first.old, first.new, region, effect)
