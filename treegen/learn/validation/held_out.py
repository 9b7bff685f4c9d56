"""The table of held-out answers. They come from the code behind `eval`, and are only counted."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.data.dataset import Dataset
from treegen.learn.calibration import BY_LEAD
from treegen.learn.validation.folds import Fold
from treegen.learn.validation.plan import Plan
from treegen.model.decide import NO_ANSWER
from treegen.model.keys import INVALID
from treegen.model.model import Estimate, Model
from treegen.windows.cutting import window_starts
from treegen.windows.inputs import Inputs, decided, windows_to_score


class HeldOut(NamedTuple):
    """One entry for each held-out row or window."""

    rows: Ints  # in the dataset; a window's last sample
    truths: Ints
    answers: Ints  # a class, or NO_ANSWER
    confidences: Ints  # before calibration; 0 where the answer is not the trees' own

    @classmethod
    def joined(cls, parts: Iterable[HeldOut]) -> HeldOut:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def right(self) -> Bools:
        return np.asarray(self.answers == self.truths)


def held_out(
    data: Dataset, folds: Sequence[Fold], models: Sequence[Model | None], length: int, stride: int
) -> HeldOut:
    """Each fold's rows, answered by the model that was trained without them.

    A fold that could not be trained has no model. Its rows, or windows of `length`, get no answer.
    """
    return HeldOut.joined(
        answers(model, data, fold.held_out, fold.training)
        if model
        else _unanswered(data, fold, length, stride)
        for fold, model in zip(folds, models, strict=True)
    )


def answers(
    model: Model, data: Dataset, rows: Ints, learned: Ints | slice = slice(None)
) -> HeldOut:
    """What a model that has learned from some rows answers for others."""
    return table_of(model, data, inputs_for(model, data, rows, learned))


def inputs_for(model: Model, data: Dataset, rows: Ints, learned: Ints | slice) -> Inputs:
    keys = {}
    for column in model.data_columns_read:
        at = data.schema.index[column.name]
        by_level, levels = data.coded[at]
        # The schema lists the values of all rows, but this model has only met some of them.
        is_known = np.bincount(levels[learned], minlength=len(by_level)) > 0
        is_known[1:] |= column.is_number
        keys[at] = np.where(is_known, by_level, INVALID).take(levels[rows])
    if model.window is None:
        return Inputs(rows, keys)
    inputs = windows_to_score(model, keys, data.recordings_of(rows), data.labels[rows])
    return inputs._replace(rows=rows[inputs.rows])


def table_of(model: Model, data: Dataset, inputs: Inputs) -> HeldOut:
    if model.is_forest:
        model = replace(model, calibration=BY_LEAD)
    given, confidences, rules = decided(model, inputs)
    timeline = inputs.timeline
    truths = timeline.matches(given).truths if timeline else data.labels[inputs.rows]
    return HeldOut(inputs.rows, truths, given, confidences * (rules < 0))


def _unanswered(data: Dataset, fold: Fold, length: int, stride: int) -> HeldOut:
    rows = fold.held_out
    if length > 1:
        rows = rows[window_starts(data.recordings_of(rows), length, stride) + length - 1]
    return HeldOut(rows, data.labels[rows], np.full(len(rows), NO_ANSWER), np.zeros(len(rows), int))


def estimate(table: HeldOut, plan: Plan, classes: int) -> Estimate:
    rows = np.bincount(table.truths, minlength=classes)
    right = np.bincount(table.truths[table.right], minlength=classes)
    # Kish's effective sample size: cases of unequal size count for fewer than their number.
    sizes = np.bincount(plan.cases[table.rows]).astype(float)
    return Estimate(
        rows=int(rows.sum()),
        right=int(right.sum()),
        baseline=int(rows.max()),
        method=plan.method,
        by_class=tuple(zip(rows.tolist(), right.tolist(), strict=True)),
        cases=round(sizes.sum() ** 2 / (sizes**2).sum()),
        upper_bound=plan.upper_bound,
    )
