"""The rows of data that changed, divided among regions and stated rules."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

lazy import numpy as np

from treegen.model.keys import Keys
from treegen.model.tree import Branch, Leaf, Region, Split
from treegen.review.search.rule_index import Demand, RuleIndex, RuleSet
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
    """Which stated rules each changed row meets, as the bytes of a `RuleSet`."""

    def __init__(self, rows: ChangedRows, index: RuleIndex) -> None:
        self._rows = rows.at  # in ascending order
        self._met = np.zeros((len(rows), len(index.regions) // 8 + 1), np.uint8)
        for at, region in enumerate(index.regions):
            self._met[rows.lie_in(region), at // 8] |= 1 << at % 8

    def meeting(self, demand: Demand, rows: ChangedRows) -> ChangedRows:
        met = self._met[self._rows.searchsorted(rows.at)]

        def meet_any(rules: RuleSet) -> Bools:
            wanted = np.frombuffer(rules.to_bytes(met.shape[1], "little"), np.uint8)
            return np.asarray((met & wanted).any(1))

        kept = np.all([~meet_any(demand.none_of), *map(meet_any, demand.some_of)], axis=0)
        return replace(rows, at=rows.at[kept])
