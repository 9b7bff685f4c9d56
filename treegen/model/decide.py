"""A model's answers for many coded inputs at once, by the steps that `model.py` gives."""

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
type Cells = Mapping[int, Ints]  # by column, each input's key


class Decisions(NamedTuple):
    answers: Ints  # a class, or NO_ANSWER
    confidences: Ints
    rules: Ints  # the stated rule that gave or forbade the answer, or -1


def decide(model: Model, rows: int, keys: Cells) -> Decisions:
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


def applies(rule: Rule, rows: int, keys: Cells) -> Bools:
    met = np.zeros(rows, bool)
    for region in rule.regions:
        met |= meets(region, rows, keys)
    return met


def meets(region: Region, rows: int, keys: Cells) -> Bools:
    met = np.ones(rows, bool)
    for column, wanted in region.items():
        met &= contains(wanted, keys[column])
    return met


def ends(model: Model, root: Node, rows: int, keys: Cells) -> Iterator[tuple[Node, Ints]]:
    """Each node of one tree at which some inputs end. One outside a --range finds no branch."""

    def cells(column: int, some: Ints) -> Ints:
        found, bounds = keys[column].take(some), model.schema.columns[column].bounds
        if bounds is not None:
            found[((found < bounds[0]) & (found != MISSING)) | (found > bounds[1])] = INVALID
        return found

    return route(root, np.arange(rows), cells)


def points(model: Model, rows: int, keys: Cells) -> tuple[Ints, Bools]:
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
    """Of the class with most points over the next."""
    second, first = np.partition(totals, -2, axis=0)[-2:]
    return np.asarray(first - second)


def _by_leaf(model: Model, rows: int, keys: Cells) -> tuple[Ints, Ints]:
    answers, confidences = np.full(rows, NO_ANSWER, np.int16), np.zeros(rows, np.uint8)
    for node, some in ends(model, model.root, rows, keys):
        if isinstance(node, Leaf):
            answers[some], confidences[some] = node.label, node.confidence
    refused = ~meets(model.admitted, rows, keys)
    answers[refused], confidences[refused] = NO_ANSWER, 0
    return answers, confidences


def _by_points(model: Model, rows: int, keys: Cells) -> tuple[Ints, Ints]:
    totals, answered = points(model, rows, keys)
    confidences = np.zeros(rows, np.uint8)
    if model.calibration:
        least, percents = np.array(model.calibration).T
        confidences[:] = percents[least.searchsorted(leads(totals), side="right") - 1] * answered
    return np.where(answered, totals.argmax(0), NO_ANSWER).astype(np.int16), confidences


def answer_code(answer: int | None) -> int:
    return NO_ANSWER if answer is None else answer
