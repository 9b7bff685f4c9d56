"""A model as plain tests, for reasoning about all of its inputs at once.

Ranges, and the guards before the trees, become tests like any other. Equal subtrees are one
object, so that two models are seen at a glance to agree on them.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from treegen.model.keys import Keys
from treegen.model.model import Model
from treegen.model.schema import Label, Schema
from treegen.model.tree import Leaf, Node, Region, fold

type Answer = Label | None
# Gives a model's column and keys as another schema has them.
type Restate = Callable[[int, Keys], tuple[int, Keys]]


class Tip(NamedTuple):
    """Where a path ends: at a leaf, or with no answer."""

    answer: Answer
    points: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class Fork:
    """Every key of the column has a branch."""

    column: int
    branches: tuple[tuple[Keys, Vertex], ...]
    ends: int  # below it

    @cached_property
    def _index(self) -> tuple[list[int], list[int]]:
        """Where each span of keys starts, and its branch."""
        spans = sorted((low, at) for at, (k, _) in enumerate(self.branches) for low, _ in k.spans)
        return [low for low, _ in spans], [at for _, at in spans]

    def reached(self, keys: Keys) -> list[tuple[Keys, Vertex]]:
        """The branches that some of these keys take. A wide test is not gone through."""
        starts, owners = self._index
        found: set[int] = set()
        for low, high in keys.spans:
            found.update(owners[bisect_right(starts, low) - 1 : bisect_right(starts, high)])
        return [self.branches[at] for at in sorted(found)]


type Vertex = Fork | Tip


class Clause(NamedTuple):
    """A stated rule, less the conditions that are known to be met."""

    conditions: tuple[tuple[int, Keys], ...]
    answer: Label
    forbids: bool


@dataclass(frozen=True, eq=False)
class Logic:
    trees: tuple[Vertex, ...]  # of several, the first guards their columns and gives no points
    classes: tuple[Label, ...] = ()  # in the order that breaks a tie
    stated: tuple[Clause, ...] = ()
    fallback: Answer = None
    vetoed: Answer = None

    @property
    def is_forest(self) -> bool:
        return len(self.trees) > 1

    @cached_property
    def answers(self) -> frozenset[Answer]:
        return frozenset([*self.classes, None])


def ends_below(vertex: Vertex) -> int:
    return vertex.ends if isinstance(vertex, Fork) else 1


class Lowering:
    """Gives models of one schema, or restated in it, their logic."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._tests: dict[object, Fork] = {}

    def logic(self, model: Model, restate: Restate | None = None) -> Logic:
        names = tuple(model.schema.classes)
        moved = restate or (lambda column, keys: (column, keys))

        def lowered(node: Node, below: list[Vertex]) -> Vertex:
            if isinstance(node, Leaf):
                return Tip(names[node.label], node.points * model.is_forest)
            allowed = model.schema.columns[node.column].in_range
            sets = [moved(node.column, keys & allowed) for keys, _ in node.branches]
            return self._test(sets[0][0], zip((keys for _, keys in sets), below, strict=True))

        def clauses(region: Region) -> tuple[tuple[int, Keys], ...]:
            return tuple(moved(column, keys) for column, keys in region.items())

        roots = [fold(root, lowered)[root] for root in model.trees]
        guard = Tip(names[0]) if model.is_forest else roots.pop()
        for column, keys in reversed(clauses(model.admitted)):
            guard = self._test(column, [(keys, guard)])
        stated = (
            Clause(clauses(region), names[rule.label], rule.forbids)
            for rule in model.stated
            for region in rule.regions
        )
        fallback, vetoed = (
            None if at is None else names[at] for at in (model.fallback, model.vetoed)
        )
        return Logic((guard, *roots), names, tuple(stated), fallback, vetoed)

    def _test(self, column: int, branches: Iterable[tuple[Keys, Vertex]]) -> Vertex:
        """Branches that lead to the same are one, and the keys that have none get no answer."""
        domain, by_vertex = self.schema.columns[column].domain, defaultdict(list)
        for keys, vertex in branches:
            by_vertex[vertex].append(keys)
        by_vertex[Tip(None)].append(
            domain - Keys.union(k for sets in by_vertex.values() for k in sets)
        )
        pairs = ((Keys.union(sets) & domain, vertex) for vertex, sets in by_vertex.items())
        joined = tuple((keys, vertex) for keys, vertex in pairs if keys)
        if len(joined) == 1:
            return joined[0][1]
        test = Fork(column, joined, sum(ends_below(vertex) for _, vertex in joined))
        return self._tests.setdefault((column, frozenset(joined)), test)
