"""The whole training on some rows, with every choice made from those rows alone.

It runs once for the model that is written, and once for each fold of the validation.
"""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from treegen.codegen.codes import arranged
from treegen.data.dataset import Dataset
from treegen.errors import CheckFailed, InputError
from treegen.learn.matrix import Matrix
from treegen.learn.selection.columns import Windowing, cheaper_choosers, column_chooser, windowings
from treegen.learn.selection.folds import Fold
from treegen.learn.settled import rows_left_open
from treegen.learn.task import QUICK_FOLDS, ColumnChooser, Learned, Task, Trees
from treegen.learn.tree.one_tree import OneTree
from treegen.model.model import CalibrationStep, Model, Training
from treegen.model.options import Effect, Options
from treegen.model.ranges import with_ranges
from treegen.model.tree import Leaf, splits
from treegen.parallel import mapped
from treegen.validate.held_out import held_out
from treegen.validate.plan import plan_windows
lazy from treegen.learn.boosting.forest import forest
lazy from treegen.model.translate import translate
lazy from treegen.windows.gaps import unread_with_gaps
lazy from treegen.windows.training import windowed


@dataclass(frozen=True)
class Job:
    """All that a training is told, but for its rows."""

    name: str
    options: Options
    old: Model | None = None  # the model being rebuilt
    fresh: bool = False  # keep none of its rules
    compiler: str | None = None
    calibration: tuple[CalibrationStep, ...] = ()  # for --confidence, from the held-out answers
    quick: bool = False  # search less, as the folds do


class Examples:
    """What the learner sees of some rows: the rows themselves, or their windows."""

    def __init__(self, samples: Dataset, windowing: Windowing | None, job: Job) -> None:
        options = job.options
        self.samples, self.windowing = samples, windowing
        self.data = samples
        if windowing is not None:
            self.data = windowed(samples, options, windowing.length, windowing.without, job.old)
        self.matrix = Matrix(self.data, by_name=not (options.classic or windowing))
        schema = self.data.schema
        stump = Leaf(0, (0,) * len(schema.classes))
        self.blank = Model(job.name, schema, (stump,), options, Training(), self.data.window)


class Length(NamedTuple):
    """A length that --window auto tried."""

    samples: int
    accuracy: float | None
    chosen: bool


class Fitted(NamedTuple):
    examples: Examples
    learned: Learned
    lengths: Sequence[Length] = ()

    @property
    def model(self) -> Model:
        trees, calibration = self.learned.trees, self.learned.calibration
        return replace(self.examples.blank, trees=trees, calibration=calibration)


def candidates(data: Dataset, job: Job) -> list[Examples]:
    """The rows, or their windows in each way that is to be tried."""
    if job.options.window is None:
        return [Examples(data, None, job)]
    return [Examples(data, each, job) for each in windowings(data, job.options, job.old)]


def fit(choices: Sequence[Examples], job: Job) -> Fitted:
    examples, lengths = _best(choices, job) if choices[1:] else (choices[0], [])
    tried = set()
    while examples.windowing not in tried:  # only gaps in a column ever lead to a second round
        tried.add(examples.windowing)
        fitted = Fitted(examples, _learned(examples, job), lengths)
        examples = as_read_by(fitted.model, examples, job)
    return fitted


def as_read_by(model: Model, examples: Examples, job: Job) -> Examples:
    """The same examples, unless gaps in a column that the model does not read have cost windows."""
    if examples.windowing is None:
        return examples
    samples, length = examples.samples, examples.windowing.length
    read = [column.name for column in model.data_columns_read]
    windowing = Windowing(length, unread_with_gaps(samples, length, read))
    return examples if windowing == examples.windowing else Examples(samples, windowing, job)


def _learned(examples: Examples, job: Job) -> Learned:
    """A feature's flash is only estimated. So where no tree fits, cheaper features get a turn."""
    columns = column_chooser(examples.data, examples.matrix, examples.blank)
    try:
        return _learned_from(columns, examples, job)
    except CheckFailed:
        for cheaper in cheaper_choosers(columns, examples.data, examples.matrix, examples.blank):
            with contextlib.suppress(CheckFailed):
                if splits((learned := _learned_from(cheaper, examples, job)).trees[0]):
                    return learned
        raise


def _learned_from(columns: ColumnChooser, examples: Examples, job: Job) -> Learned:
    matrix, blank, old = examples.matrix, examples.blank, job.old
    kept, reason = _keepable(blank, job)
    task = Task(
        matrix=matrix,
        blank=blank,
        is_open=rows_left_open(blank, matrix),
        columns=columns,
        finished=lambda model: finished(model, old),
        old=kept,
        freshness=old.training.freshness if old else None,
        compiler=job.compiler,
        calibration=job.calibration,
        quick=job.quick,
    )
    learned = forest(task) if job.options.trees > 1 else OneTree(task).learned()
    return learned._replace(reason=reason or learned.reason)


def fit_fold(data: Dataset, fold: Fold, job: Job, only: Windowing | None = None) -> Fitted | None:
    """None where the fold's rows are too few to train on, as when they fill no window.

    An error that is not the fold's own comes again from the training on all rows.
    """
    rows = data.take(fold.training)
    try:
        rows = replace(rows, schema=with_ranges(rows.schema, job.options, None))
        return fit([Examples(rows, only, job)] if only else candidates(rows, job), job)
    except InputError, CheckFailed:
        return None


def finished(model: Model, old: Model | None) -> Model:
    """A first model's categories are numbered so that its tests are short."""
    if old is None and model.window is None:
        return replace(model, schema=arranged(model.schema, *model.trees))
    return model


def _best(choices: Sequence[Examples], job: Job) -> tuple[Examples, list[Length]]:
    """The first that is within a standard error of the best, when each is given to one tree."""
    samples = choices[0].samples
    tried = [each.windowing for each in choices if each.windowing]
    folds = plan_windows(samples, [each.length for each in tried]).folds
    folds = folds[:QUICK_FOLDS] if job.quick else folds
    if not folds:
        return choices[0], []
    one_tree = Job(job.name, replace(job.options, trees=1, max_flash=None, hold=1), quick=True)

    def validated(windowing: Windowing) -> tuple[float, int]:
        def model(fold: Fold) -> Model | None:
            fitted = fit_fold(samples, fold, one_tree, windowing)
            return fitted and fitted.model

        models = mapped(model, folds, samples.cells)
        right = held_out(samples, folds, models, windowing.length).right
        return right.sum() / max(len(right), 1), len(right)

    scores = list(map(validated, tried))
    best, rows = max(scores)
    least = best - math.sqrt(best * (1 - best) / max(rows, 1))
    chosen = next(at for at, (accuracy, _) in enumerate(scores) if accuracy >= least)
    by_length: dict[int, Length] = {}
    for at, ((length, _), (accuracy, _)) in enumerate(zip(tried, scores, strict=True)):
        if length not in by_length or at == chosen:
            by_length[length] = Length(length, float(accuracy), at == chosen)
    return choices[chosen], list(by_length.values()) if len(by_length) > 1 else []


def _keepable(blank: Model, job: Job) -> tuple[Trees | None, str]:
    """The old trees if any of them may stay, and a reason for change that is known already."""
    old = job.old
    if old is None or job.fresh or blank.options.classic:
        return None, f"{'--fresh' if job.fresh else '--classic'} keeps nothing"
    if blank.options.effect_since(old.options) == Effect.RELEARN:
        return None, "the options that shape the tree changed"
    trees = tuple(translate(root, old.schema, blank.schema) for root in old.trees)
    is_whole = sum(len(splits(root)) for root in trees) == sum(map(len, map(splits, old.trees)))
    return trees, "" if is_whole else "a column that they read is gone, or has another type"
