"""The training rows that stated rules settle, and those whose label they overrule."""

import numpy as np

from treegen.arrays import Bools
from treegen.errors import InputError
from treegen.learn.matrix import Matrix
from treegen.model.decide import applies, meets
from treegen.model.model import Model
from treegen.model.rules.stated import Rule
from treegen.text import quoted


def rows_left_open(model: Model, matrix: Matrix) -> Bools:
    """The rows that no rule answers or contradicts, from which the trees learn."""
    is_open = np.ones(len(matrix.rows), bool)
    for rule in model.stated:
        is_open &= ~(_contradicted(rule, matrix) if rule.forbids else _met(rule, matrix))
    return is_open


def overruled(model: Model, matrix: Matrix) -> tuple[int, ...]:
    return tuple(int(_contradicted(rule, matrix).sum()) for rule in model.stated)


def require_clear_thresholds(model: Model, matrix: Matrix) -> None:
    """Refuses a rule that, once rounded, would take most of a class that may not meet it.

    `greatest of amps > 0` does, where a machine that is off reads exactly 0.
    """
    rows = np.bincount(matrix.labels)
    for rule in model.stated:
        keys = {at: matrix.keys(at, matrix.rows) for at in rule.region}
        is_doubtful = _contradicted(rule, matrix) & ~meets(rule.region, len(matrix.rows), keys)
        doubtful = np.bincount(matrix.labels[is_doubtful], minlength=len(rows))
        for label in np.flatnonzero(2 * doubtful > rows):
            raise InputError(
                f"--rule {quoted(rule.text)} cannot be kept without overruling most windows of "
                f"{quoted(model.schema.classes[label])}, which lie within rounding of its "
                "threshold. Move the threshold away from them.",
                "--rule",
            )


def _met(rule: Rule, matrix: Matrix) -> Bools:
    keys = {at: matrix.keys(at, matrix.rows) for at in rule.columns}
    return applies(rule, len(matrix.rows), keys)


def _contradicted(rule: Rule, matrix: Matrix) -> Bools:
    return np.asarray(_met(rule, matrix) & ((matrix.labels == rule.label) == rule.forbids))
