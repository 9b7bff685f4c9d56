"""A region of input for which a model returns something else now, and how such regions join."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from treegen.model.keys import Keys
from treegen.model.schema import Schema
from treegen.model.tree import Region
from treegen.review.diff.rows import ChangedRows
from treegen.review.search.logic import Answer
from treegen.review.search.solver import Constraint

_ANY_INPUT = Constraint()


@dataclass(eq=False)
class Change:
    old: Answer
    new: Answer
    region: Region
    confidences: tuple[int, int] | None = None  # the old and the new, if nothing else changed
    rows: ChangedRows | None = None
    constraint: Constraint = _ANY_INPUT  # only the inputs of the region that meet it change
    by_rule: tuple[str, str] = ("", "")  # what a stated rule does to them in each model
    witness: Region | None = None  # with a constraint, a part of the region that meets it


def merged(changes: Iterable[Change], schema: Schema) -> list[Change]:
    """Joins the regions that change in the same way, where their union is a region."""
    alike: dict[object, list[Change]] = defaultdict(list)
    for change in changes:
        kind = change.old, change.new, change.confidences, change.constraint, change.by_rule
        alike[kind].append(change)
    return [change for group in alike.values() for change in _merged(group, schema)]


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
    rows = None if first.rows is None else first.rows.plus(change.rows for change in changes[1:])
    return replace(first, region=region, rows=rows)
