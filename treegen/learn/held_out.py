"""What models answer for rows that they did not learn from, and the figures that follow."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.learn.folds import Fold
from treegen.learn.matrix import Matrix
from treegen.model.decide import Decisions, decide
from treegen.model.keys import INVALID
from treegen.model.model import Estimate, Model


class HeldOut(NamedTuple):
    rows: Ints
    answers: Ints
    scores: Ints  # how sure each answer looked beforehand; -1 where no tree gave it
    method: str

    @classmethod
    def joined(cls, parts: Iterable[tuple[Ints, Ints, Ints]], method: str) -> HeldOut:
        rows, answers, scores = map(np.concatenate, zip(*parts, strict=True))
        return cls(rows, answers, scores, method)

    def right(self, matrix: Matrix) -> Bools:
        return np.asarray(self.answers == matrix.labels[self.rows])


def decided(model: Model, matrix: Matrix, rows: Ints) -> Decisions:
    return decide(model, len(rows), {at: matrix.keys(at, rows) for at in model.columns_read})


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


def answered(model: Model, matrix: Matrix, fold: Fold) -> tuple[Ints, Ints, Ints]:
    """A part of `HeldOut`, whose scores are the confidences of the fold's own model."""
    keys = held_out_keys(model, matrix, fold)
    answers, confidences, _ = decide(model, len(fold.held_out), keys)
    by_tree = confidences > 0
    if model.stated:
        by_tree &= decide(model.without_stated, len(answers), keys).answers == answers
    return fold.held_out, answers, np.where(by_tree, confidences.astype(int), -1)


def estimate(matrix: Matrix, held_out: HeldOut, written: Ints, fresh: Ints) -> Estimate:
    """Of the model that is written, whose answers for all rows are `written`.

    The folds stand for a fresh model, which answers `fresh`. Where kept rules answer otherwise,
    their own answers count, unless that raises the figure: they learned from those rows. And no
    fold can be right with a class that the written model never gives.
    """
    truths, own = matrix.labels[held_out.rows], written[held_out.rows]
    answers, method = np.where(np.isin(held_out.answers, written), held_out.answers, own), ""
    kept = np.where(own == fresh[held_out.rows], answers, own)
    if (kept == truths).sum() < (answers == truths).sum():
        answers, method = kept, ", less what the kept rules get wrong"
    rows = np.bincount(truths, minlength=matrix.classes)
    right = np.bincount(truths[answers == truths], minlength=matrix.classes)
    baseline = int(rows[matrix.counts(matrix.rows).argmax()])
    by_class = tuple(zip(rows.tolist(), right.tolist(), strict=True))
    return Estimate(len(truths), int(right.sum()), baseline, held_out.method + method, by_class)
