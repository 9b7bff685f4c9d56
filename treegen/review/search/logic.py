"""A model as plain tests, for reasoning about all of its inputs at once.

Ranges, and the guards before the trees, become tests like any other. Equal subtrees share one
object, so a comparison by identity shows that two models agree on them.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from treegen.model.keys import Keys
from treegen.model.model import CalibrationStep, Model
from treegen.model.schema import Label, Schema
from treegen.model.tree import Leaf, Node, Region, fold

type Answer = Label | None
# Translates a model's column index and keys into those of another schema.
type Restate = Callable[[int, Keys], tuple[int, Keys]]


class LogicLeaf(NamedTuple):
    """The end of a path. Its answer is None where the tree has no branch."""

    answer: Answer
    points: int = 0
    confidence: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class LogicSplit:
    """A test in which every key of the column has a branch."""

    column: int
    branches: tuple[tuple[Keys, LogicNode], ...]
    leaves: int  # the number of leaves below it

    @cached_property
    def _index(self) -> tuple[list[int], list[int]]:
        """The first key of each span, in order, and the index of the branch that owns it."""
        spans = sorted((low, at) for at, (k, _) in enumerate(self.branches) for low, _ in k.spans)
        return [low for low, _ in spans], [at for _, at in spans]

    def reached(self, keys: Keys) -> list[tuple[Keys, LogicNode]]:
        """The branches that any of these keys take, found by bisection since there may be many."""
        starts, owners = self._index
        found: set[int] = set()
        for low, high in keys.spans:
            found.update(owners[bisect_right(starts, low) - 1 : bisect_right(starts, high)])
        return [self.branches[at] for at in sorted(found)]


type LogicNode = LogicSplit | LogicLeaf


class Clause(NamedTuple):
    """A stated rule, without the conditions that are known to be met."""

    conditions: tuple[tuple[int, Keys], ...]
    answer: Label
    forbids: bool


@dataclass(frozen=True, eq=False)
class Logic:
    # In a forest, the first gives no points and only checks the columns.
    trees: tuple[LogicNode, ...]
    classes: tuple[Label, ...] = ()  # in the order that breaks a tie
    stated: tuple[Clause, ...] = ()
    fallback: Answer = None
    vetoed: Answer = None
    has_confidence: bool = False  # without it, every confidence counts as 0
    calibration: tuple[CalibrationStep, ...] = ()

    @property
    def is_forest(self) -> bool:
        return len(self.trees) > 1

    @cached_property
    def answers(self) -> frozenset[Answer]:
        return frozenset([*self.classes, None])


def leaves_below(node: LogicNode) -> int:
    return node.leaves if isinstance(node, LogicSplit) else 1


class LogicBuilder:
    """Builds the `Logic` of models in one schema, and shares their equal subtrees."""

    def __init__(self, schema: Schema, with_confidence: bool = False) -> None:
        self.schema, self._with_confidence = schema, with_confidence
        self._tests: dict[object, LogicSplit] = {}

    def logic(self, model: Model, restate: Restate | None = None) -> Logic:
        names = tuple(model.schema.classes)
        moved = restate or (lambda column, keys: (column, keys))
        by_leaf = self._with_confidence and not model.is_forest

        def lowered(node: Node, below: list[LogicNode]) -> LogicNode:
            if isinstance(node, Leaf):
                return LogicLeaf(names[node.label], node.points, node.confidence if by_leaf else 0)
            allowed = model.schema.columns[node.column].in_range
            sets = [moved(node.column, keys & allowed) for keys, _ in node.branches]
            return self._test(sets[0][0], zip((keys for _, keys in sets), below, strict=True))

        def clauses(region: Region) -> tuple[tuple[int, Keys], ...]:
            return tuple(moved(column, keys) for column, keys in region.items())

        roots = [fold(root, lowered)[root] for root in model.trees]
        guard = LogicLeaf(names[0]) if model.is_forest else roots.pop()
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
        return Logic(
            (guard, *roots),
            names,
            tuple(stated),
            fallback,
            vetoed,
            self._with_confidence,
            model.calibration if self._with_confidence else (),
        )

    def _test(self, column: int, branches: Iterable[tuple[Keys, LogicNode]]) -> LogicNode:
        """Branches with the same subtree are merged, and keys without a branch get no answer."""
        domain, by_node = self.schema.columns[column].domain, defaultdict(list)
        for keys, node in branches:
            by_node[node].append(keys)
        by_node[LogicLeaf(None)].append(
            domain - Keys.union(k for sets in by_node.values() for k in sets)
        )
        pairs = ((Keys.union(sets) & domain, node) for node, sets in by_node.items())
        joined = tuple((keys, node) for keys, node in pairs if keys)
        if len(joined) == 1:
            return joined[0][1]
        test = LogicSplit(column, joined, sum(leaves_below(node) for _, node in joined))
        return self._tests.setdefault((column, frozenset(joined)), test)
