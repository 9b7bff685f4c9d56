"""The training rows that stated rules settle, and those whose label they overrule."""

import numpy as np

from treegen.arrays import Bools
from treegen.learn.matrix import Matrix
from treegen.model.decide import meets
from treegen.model.model import Model
from treegen.model.stated import Rule


def rows_left_open(model: Model, matrix: Matrix) -> Bools:
    """The rows from which the trees have something to learn."""
    is_open = np.ones(len(matrix.rows), bool)
    for rule in model.stated:
        is_open &= ~(_contradicted(rule, matrix) if rule.forbids else _met(rule, matrix))
    return is_open


def overruled(model: Model, matrix: Matrix) -> tuple[int, ...]:
    return tuple(int(_contradicted(rule, matrix).sum()) for rule in model.stated)


def _met(rule: Rule, matrix: Matrix) -> Bools:
    keys = {at: matrix.keys(at, matrix.rows) for at in rule.region}
    return meets(rule.region, len(matrix.rows), keys)


def _contradicted(rule: Rule, matrix: Matrix) -> Bools:
    return np.asarray(_met(rule, matrix) & ((matrix.labels == rule.label) == rule.forbids))
