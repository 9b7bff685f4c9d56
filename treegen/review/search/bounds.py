"""Bounds on what a model can answer within a region, following the steps in `model.py`."""

from collections import Counter
from collections.abc import Iterator

from treegen.model.keys import Keys
from treegen.model.model import CalibrationStep
from treegen.model.schema import Label, Schema
from treegen.model.tree import Region, possible_keys
from treegen.review.search.logic import Answer, Clause, Logic, LogicLeaf, LogicNode, LogicSplit
lazy from treegen.review.search.points import PointBounds

_NO_ANSWER = LogicLeaf(None)
_FIRST_TREE_WEIGHT = 1e6  # more than the points of any other tree can swing


class Bounds:
    """The answers that remain possible in a region.

    Each tree is followed down to the first test that the region does not decide.
    """

    region: Region
    nodes: tuple[LogicNode, ...]  # for each tree, how far down it has been followed
    stated: tuple[Clause, ...]  # the stated rules that some input in the region meets
    by_trees: frozenset[Answer]  # the possible answers before the stated rules apply
    answers: frozenset[Answer]  # may hold too many, but is exact once it holds only one
    is_decided: bool  # whether one answer and one confidence remain
    confidence: int | None  # that of the trees, or None while it may vary
    _calibration: tuple[CalibrationStep, ...]  # a forest's, cut to the leads that remain possible
    _excluded: int  # a forest's unreachable leaves, as `PointBounds` numbers them
    leads: dict[Label, float]  # a forest's estimated leads, which only order the search

    def __init__(self, logic: Logic, schema: Schema, points: PointBounds | None) -> None:
        self.logic, self._schema, self._points = logic, schema, points

    @classmethod
    def of(cls, logic: Logic, schema: Schema, region: Region) -> Bounds:
        whole = cls(logic, schema, PointBounds(logic) if logic.is_forest else None)
        whole.nodes = tuple(_followed(tree, region) for tree in logic.trees)
        whole.stated, whole._excluded = logic.stated, 0
        conditioned = (column for clause in logic.stated for column, _ in clause.conditions)
        return whole.within(region, {*region, *conditioned})

    def within(self, region: Region, narrowed: set[int]) -> Bounds:
        """The bounds for a part of this region, which is narrower in the given columns."""
        inner, schema = Bounds(self.logic, self._schema, self._points), self._schema
        inner.nodes = tuple(
            _followed(node, region)
            if isinstance(node, LogicSplit) and node.column in narrowed
            else node
            for node in self.nodes
        )
        inner.region, inner.stated, inner._excluded = region, self.stated, self._excluded
        for column in narrowed:
            keys = possible_keys(region, column, schema)
            inner.stated = tuple(_remaining(inner.stated, column, keys))
            if self._points:
                inner._excluded |= self._points.excluded(column, keys)
        inner._find_answers()
        return inner

    def _find_answers(self) -> None:
        logic, first = self.logic, self.nodes[0]
        self.leads, self._swings, self._calibration, self.confidence = {}, [0.0], (), 0
        if _NO_ANSWER in self.nodes:
            found: frozenset[Answer] = frozenset([None])
        elif self._points:
            found, self.leads, self._swings, leads = self._points.possible_winners(self._excluded)
            if logic.calibration:
                self._calibration = steps = _cut(logic.calibration, *leads)
                is_known = len(steps) == 1 and None not in found
                self.confidence = steps[0].confidence if is_known else None
        elif isinstance(first, LogicLeaf):
            found, self.confidence = frozenset([first.answer]), first.confidence
        else:
            found, self.confidence = logic.answers, None if logic.has_confidence else 0
        if logic.fallback is not None and None in found:
            found = (found - {None}) | {logic.fallback}
        self.by_trees = found
        self.answers = _overruled(self.by_trees, self.stated, logic.vetoed)
        self.is_decided = len(self.answers) == 1 and self.confidence is not None

    def open_tests(self) -> Iterator[tuple[float, LogicSplit]]:
        """The undecided tests on which the answer or confidence may depend, each with a weight."""
        if self.is_decided or (len(self.by_trees) == 1 and self.confidence is not None):
            return
        for at, node in enumerate(self.nodes):
            if isinstance(node, LogicSplit):
                # The first tree is a single tree or a forest's guard, and is decided first.
                yield (self._swings[at] if at else _FIRST_TREE_WEIGHT + node.leaves), node

    def open_condition(self) -> tuple[int, Keys] | None:
        """A stated rule's condition that can still change the trees' answer."""
        for conditions, answer, forbids in self.stated if len(self.answers) > 1 else ():
            if conditions and (answer in self.by_trees) == forbids:
                return conditions[0]
        return None

    def agrees_with(self, other: Bounds) -> bool:
        """Whether the two models' trees are certain to agree on every input in the region."""
        if len(self.by_trees) == 1 and self.confidence is not None:
            return self.by_trees == other.by_trees and self.confidence == other.confidence
        mine, theirs = self.logic, other.logic
        if mine.fallback != theirs.fallback:
            return False
        if self._points and other._points:
            is_alike = mine.classes == theirs.classes and self._calibration == other._calibration
            return is_alike and self._sum_so_far() == other._sum_so_far()
        return self.nodes == other.nodes

    def _sum_so_far(self) -> Counter[Answer | LogicSplit]:
        """Each class's certain points, and the undecided tests that will add to them."""
        terms = Counter[Answer | LogicSplit]()
        for node in self.nodes:
            if isinstance(node, LogicSplit):
                terms[node] += 1
            else:
                terms[node.answer] += node.points if node.answer is not None else 1
        return terms


def _followed(node: LogicNode, region: Region) -> LogicNode:
    while isinstance(node, LogicSplit) and node.column in region:
        if len(reached := node.reached(region[node.column])) > 1:
            break
        node = reached[0][1]
    return node


def _cut(steps: tuple[CalibrationStep, ...], least: int, most: int) -> tuple[CalibrationStep, ...]:
    """A calibration for the leads from `least` to `most`, with no step that changes nothing."""
    kept: list[CalibrationStep] = []
    for step in steps:
        if step.lead <= least:
            kept = [CalibrationStep(least, step.confidence)]
        elif step.lead <= most and step.confidence != kept[-1].confidence:
            kept.append(step)
    return tuple(kept)


def _remaining(stated: tuple[Clause, ...], column: int, keys: Keys) -> Iterator[Clause]:
    for clause in stated:
        if (wanted := dict(clause.conditions).get(column)) is None:
            yield clause
        elif keys <= wanted:
            yield clause._replace(conditions=tuple(c for c in clause.conditions if c[0] != column))
        elif keys & wanted:
            yield clause


def _overruled(
    by_trees: frozenset[Answer], stated: tuple[Clause, ...], vetoed: Answer
) -> frozenset[Answer]:
    """The possible answers once the stated rules have been applied to those of the trees."""
    if not stated:
        return by_trees
    answering = [clause for clause in stated if not clause.forbids]
    if met := [clause.answer for clause in answering if not clause.conditions]:
        return frozenset(met[:1])
    vetoes = [clause for clause in stated if clause.forbids and clause.answer in by_trees]
    left = by_trees - {clause.answer for clause in vetoes if not clause.conditions}
    if vetoes:
        left |= {vetoed}
    return left.union(clause.answer for clause in answering)
