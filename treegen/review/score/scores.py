"""How well a model does on labelled rows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treegen import limits
from treegen.arrays import Ints
from treegen.data.encode import value_keys
from treegen.data.table import Table
from treegen.errors import InputError, not_found
from treegen.model.decide import NO_ANSWER
from treegen.model.keys import INVALID, MISSING
from treegen.model.model import Model
from treegen.model.option_values import class_pair
from treegen.model.schema import Label
from treegen.review.score.predictions import Answered
from treegen.text import counted, percent, printable, quoted
lazy from treegen.model.rules.wording import NO_ANSWER_WORD


class ClassScore(NamedTuple):
    label: Label
    rows: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Scores:
    truths: list[Label]  # the model's classes, then any that only the data has
    answers: list[Label]  # the model's classes, then no answer
    confusion: list[list[int]]  # by truth, then by answer
    unlabelled: int
    outside_range: int  # rows beyond the training range of a column that the rules read
    unit: str  # what `rows` counts: rows, or windows

    @property
    def rows(self) -> int:
        return sum(map(sum, self.confusion))

    @property
    def errors(self) -> int:
        """No answer counts as wrong."""
        return self.rows - sum(self.confusion[at][at] for at in range(len(self.answers) - 1))

    @property
    def accuracy(self) -> float:
        return (self.rows - self.errors) / self.rows

    @property
    def baseline(self) -> float:
        return max(map(sum, self.confusion)) / self.rows

    @property
    def unanswered(self) -> int:
        return sum(row[-1] for row in self.confusion)

    def by_class(self) -> list[ClassScore]:
        scores = []
        for at, (label, row) in enumerate(zip(self.truths, self.confusion, strict=True)):
            is_known = at < len(self.answers) - 1
            right = row[at] if is_known else 0
            given = sum(other[at] for other in self.confusion) if is_known else 0
            precision, recall = (right / n if n else None for n in (given, sum(row)))
            scores.append(ClassScore(label, sum(row), precision, recall))
        return scores

    def as_json(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "accuracy": self.accuracy,
            "unanswered": self.unanswered,
            "unlabelled": self.unlabelled,
            "outside_range": self.outside_range,
            "baseline": self.baseline,
            "classes": [score._asdict() for score in self.by_class()],
            "confusion": {
                "true": self.truths,
                "predicted": [*self.answers[:-1], None],
                "rows": self.confusion,
            },
        }


def true_classes(model: Model, table: Table) -> tuple[Ints, list[str]]:
    """Each row's class or MISSING, and the names of any classes that the model lacks.

    Those classes are numbered after the model's own.
    """
    label = model.schema.label
    if label.name not in table.columns:
        raise not_found(f"{table.origin} lacks the label column", label.name, table.columns)
    cells, keys = table.columns[label.name], value_keys(table, label, model.options)
    new = np.flatnonzero(keys == INVALID)
    limits.require(len(new), limits.CLASSES, f"{table.origin}: the classes in {quoted(label.name)}")
    names = [str(cells.texts[at].as_py()) for at in new.tolist()]
    keys[new] = len(label.values) + np.argsort(np.argsort(names))
    return keys[cells.index], sorted(names)


def score(model: Model, table: Table) -> Scores:
    return scored(Answered(model, table))


def scored(answered: Answered) -> Scores:
    model, table, given = answered.model, answered.table, answered.answers
    truths, unknown_classes = true_classes(model, table)
    truths = truths[answered.inputs.rows]
    labelled = truths != MISSING
    if not labelled.any():
        raise InputError(
            f"{table.origin}: no row has a label in {quoted(model.schema.label.name)}."
        )
    classes = model.schema.classes
    height, width = len(classes) + len(unknown_classes), len(classes) + 1
    cells = truths[labelled] * width + np.where(given == NO_ANSWER, width - 1, given)[labelled]
    confusion = np.bincount(cells, minlength=height * width).reshape(height, width)
    return Scores(
        [*classes, *unknown_classes],
        [*classes, NO_ANSWER_WORD],
        confusion.tolist(),
        int((~labelled).sum()),
        answered.outside_range,
        answered.unit,
    )


def failed_gates(
    model: Model, scores: Scores, min_accuracy: float | None, never: list[str]
) -> list[str]:
    """A message for each of --min-accuracy and --never that the scores break."""
    failures = []
    if min_accuracy is not None:
        if not 0 <= min_accuracy <= 1:
            raise InputError("--min-accuracy takes a share from 0 to 1, such as 0.99.")
        if scores.accuracy < min_accuracy:
            failures.append(
                f"accuracy is {percent(scores.accuracy)}, below --min-accuracy {min_accuracy}"
            )
    for mistake in never:
        true, predicted = class_pair(model.schema.label, mistake, "--never")
        if rows := scores.confusion[true][predicted]:
            failures.append(
                f"--never {printable(mistake)} happened in {counted(rows, scores.unit)}"
            )
    return failures
