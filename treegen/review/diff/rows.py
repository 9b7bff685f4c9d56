"""The rows of data that changed, divided among regions and stated rules."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

lazy import numpy as np

from treegen.model.keys import Keys
from treegen.model.tree import Branch, Leaf, Region, Split
from treegen.review.search.solver import Constraint, RuleSolver
lazy from treegen.arrays import Bools, Ints
lazy from treegen.model.decide import meets
lazy from treegen.model.route import route


@dataclass(frozen=True)
class ChangedRows:
    """Some of the inputs whose answer, or whose confidence, changed."""

    at: Ints
    keys: dict[int, Ints]  # the keys of all inputs, in the shared schema

    def __len__(self) -> int:
        return len(self.at)

    def divided(self, column: int, parts: Sequence[Keys]) -> Sequence[ChangedRows]:
        split = Split(column, tuple(Branch(keys, Leaf(0, ())) for keys in parts), ())
        found = dict(route(split, self.at, lambda _, some: self.keys[column].take(some)))
        return [replace(self, at=found.get(node, self.at[:0])) for _, node in split.branches]

    def lie_in(self, region: Region) -> Bools:
        return meets(region, len(self), {at: self.keys[at].take(self.at) for at in region})

    def within(self, region: Region) -> ChangedRows:
        return replace(self, at=self.at[self.lie_in(region)])

    def plus(self, others: Iterable[ChangedRows | None]) -> ChangedRows:
        return replace(
            self, at=np.concatenate([each.at for each in (self, *others) if each is not None])
        )


class MetRules:
    """The `RuleSet` that each changed row meets."""

    def __init__(self, rows: ChangedRows, solver: RuleSolver) -> None:
        self._rows = rows.at  # in ascending order
        self._met = np.zeros(len(rows), object)
        for at, region in enumerate(solver.regions):
            self._met[rows.lie_in(region)] |= 1 << at

    def meeting(self, constraint: Constraint, rows: ChangedRows) -> ChangedRows:
        met = self._met[self._rows.searchsorted(rows.at)]
        kept = met & constraint.none_of == 0
        for rules in constraint.some_of:
            kept &= met & rules != 0
        return replace(rows, at=rows.at[kept])
