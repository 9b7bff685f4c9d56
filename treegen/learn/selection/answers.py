"""What candidates answer on the folds that choose among them. No stated figure comes from here."""

from typing import NamedTuple

import numpy as np

from treegen.arrays import Ints
from treegen.learn.matrix import Matrix
from treegen.learn.validation.folds import Fold
from treegen.model.decide import decide
from treegen.model.keys import INVALID
from treegen.model.model import Model


class Answers(NamedTuple):
    rows: Ints
    answers: Ints

    def accuracy(self, matrix: Matrix) -> float:
        return float((self.answers == matrix.labels[self.rows]).mean())


def answers_for(model: Model, matrix: Matrix, rows: Ints) -> Ints:
    keys = {at: matrix.keys(at, rows) for at in model.columns_read}
    return decide(model, len(rows), keys).answers


def errors(model: Model, matrix: Matrix) -> int:
    return int((answers_for(model, matrix, matrix.rows) != matrix.labels).sum())


def held_out_keys(model: Model, matrix: Matrix, fold: Fold) -> dict[int, Ints]:
    """A category that only the held-out rows have is one that the fold's model never saw."""
    found = {}
    for at in model.columns_read:
        number = matrix.feature_of[at]
        _, column, keys = matrix.features[number]
        if not column.is_number:
            seen = np.bincount(matrix.levels_of(number, fold.training), minlength=len(keys))
            keys = np.where(seen > 0, keys, INVALID)
        found[at] = keys.take(matrix.levels_of(number, fold.held_out))
    return found


def answered(models: list[Model], matrix: Matrix, folds: list[Fold]) -> Answers:
    """Each fold's held-out rows, by the model that was learned without them."""
    answers = [
        decide(model, len(fold.held_out), held_out_keys(model, matrix, fold)).answers
        for model, fold in zip(models, folds, strict=True)
    ]
    return Answers(np.concatenate([fold.held_out for fold in folds]), np.concatenate(answers))
