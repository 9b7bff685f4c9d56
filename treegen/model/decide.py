"""A model's answers for many coded inputs at once, following the steps in `model.py`."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.model.keys import INVALID, MISSING
from treegen.model.model import SURE, Model
from treegen.model.route import contains, route
from treegen.model.rules.stated import Rule
from treegen.model.tree import Leaf, Node, Region

NO_ANSWER = -1
type KeysByColumn = Mapping[int, Ints]  # each input's key, by the column's index


class Decisions(NamedTuple):
    answers: Ints  # a class, or NO_ANSWER
    confidences: Ints
    rules: Ints  # the stated rule that gave or forbade the answer, or -1


def decide(model: Model, rows: int, keys: KeysByColumn) -> Decisions:
    """The answer of the trees and the stated rules for each of `rows` inputs."""
    answers, confidences = (_by_points if model.is_forest else _by_leaf)(model, rows, keys)
    answers[answers == NO_ANSWER] = answer_code(model.fallback)
    rules = np.full(rows, -1, np.int16)
    for at, rule in sorted(enumerate(model.stated), key=lambda each: each[1].forbids):
        met = applies(rule, rows, keys) & (rules < 0)
        if rule.forbids:
            met &= answers == rule.label
        answers[met] = answer_code(model.vetoed) if rule.forbids else rule.label
        confidences[met], rules[met] = 0 if rule.forbids else SURE, at
    return Decisions(answers, confidences, rules)


def applies(rule: Rule, rows: int, keys: KeysByColumn) -> Bools:
    """Which inputs meet the rule's conditions."""
    met = np.zeros(rows, bool)
    for region in rule.regions:
        met |= meets(region, rows, keys)
    return met


def meets(region: Region, rows: int, keys: KeysByColumn) -> Bools:
    """Which inputs lie in the region."""
    met = np.ones(rows, bool)
    for column, wanted in region.items():
        met &= contains(wanted, keys[column])
    return met


def ends(model: Model, root: Node, rows: int, keys: KeysByColumn) -> Iterator[tuple[Node, Ints]]:
    """Each node of one tree at which some inputs end, with those inputs.

    An input ends at a leaf, or at a test with no branch for it, as when it is outside a --range.
    """

    def cells(column: int, some: Ints) -> Ints:
        found, bounds = keys[column].take(some), model.schema.columns[column].bounds
        if bounds is not None:
            found[((found < bounds[0]) & (found != MISSING)) | (found > bounds[1])] = INVALID
        return found

    return route(root, np.arange(rows), cells)


def points(model: Model, rows: int, keys: KeysByColumn) -> tuple[Ints, Bools]:
    """The points by class and input, and the inputs for which every tree has a branch."""
    totals = np.zeros((len(model.schema.classes), rows), np.int32)
    answered = meets(model.admitted, rows, keys)
    for root in model.trees:
        for node, some in ends(model, root, rows, keys):
            if isinstance(node, Leaf):
                totals[node.label, some] += node.points
            else:
                answered[some] = False
    return totals, answered


def leads(totals: Ints) -> Ints:
    """For each input, by how many points the best class leads the next."""
    second, first = np.partition(totals, -2, axis=0)[-2:]
    return np.asarray(first - second)


def _by_leaf(model: Model, rows: int, keys: KeysByColumn) -> tuple[Ints, Ints]:
    """A single tree's answer and confidence are its leaf's, so there is nothing to add up."""
    answers, confidences = np.full(rows, NO_ANSWER, np.int16), np.zeros(rows, np.uint8)
    for node, some in ends(model, model.root, rows, keys):
        if isinstance(node, Leaf):
            answers[some], confidences[some] = node.label, node.confidence
    refused = ~meets(model.admitted, rows, keys)
    answers[refused], confidences[refused] = NO_ANSWER, 0
    return answers, confidences


def _by_points(model: Model, rows: int, keys: KeysByColumn) -> tuple[Ints, Ints]:
    totals, answered = points(model, rows, keys)
    confidences = np.zeros(rows, np.uint8)
    if model.calibration:
        least, percents = np.array(model.calibration).T
        confidences[:] = percents[least.searchsorted(leads(totals), side="right") - 1]
        confidences[~answered] = 0
    return np.where(answered, totals.argmax(0), NO_ANSWER).astype(np.int16), confidences


def answer_code(answer: int | None) -> int:
    return NO_ANSWER if answer is None else answer
