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
from treegen.model.windows.events import EventCounts
from treegen.review.score.predictions import Answered
from treegen.text import counted, percent, printable, quoted
from treegen.windows.events.matching import counts_of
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
    events: EventCounts | None = None  # with --background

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
            "events": self.events and self.events.as_json(),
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
    return scored(to_score(model, table))


def to_score(model: Model, table: Table) -> Answered:
    """The answers for a labelled table."""
    return Answered(model, table, true_classes(model, table)[0])


def scored(answered: Answered) -> Scores:
    model, table, given = answered.model, answered.table, answered.answers
    truths, unknown_classes = answered.truths, true_classes(model, table)[1]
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
        answered.matches and counts_of([answered.matches], answered.inputs.rate),
    )


def failed_gates(
    model: Model, scores: Scores, min_accuracy: float | None, min_f1: float | None, never: list[str]
) -> list[str]:
    """A message for each of --min-accuracy, --min-f1 and --never that the scores break."""
    if scores.events is None:
        if min_f1 is not None:
            raise InputError("--min-f1 is for a model of events. Use --min-accuracy.")
        name, option, figure, least = "accuracy", "--min-accuracy", scores.accuracy, min_accuracy
    else:
        if min_accuracy is not None:
            raise InputError(
                "--min-accuracy says nothing of events: a model that never answers one is right on "
                "nearly all windows. Use --min-f1."
            )
        name, option, figure, least = "F1", "--min-f1", scores.events.f1, min_f1
    failures = []
    if least is not None:
        if not 0 <= least <= 1:
            raise InputError(f"{option} takes a share from 0 to 1, such as 0.99.")
        if figure < least:
            failures.append(f"{name} is {percent(figure)}, below {option} {least}")
    for mistake in never:
        true, predicted = class_pair(model.schema.label, mistake, "--never")
        if rows := scores.confusion[true][predicted]:
            failures.append(
                f"--never {printable(mistake)} happened in {counted(rows, scores.unit)}"
            )
    return failures
