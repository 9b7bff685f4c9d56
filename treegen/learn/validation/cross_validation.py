"""Measures the stated accuracy, which has one definition.

Each fold runs the whole training on its own rows, the code behind `eval` answers the rows that it
held out, and the figure is the share of those answers that is right.
"""

from dataclasses import replace
from typing import NamedTuple

from treegen.data.dataset import Dataset
from treegen.errors import CheckFailed, InputError
from treegen.learn.fit import fit
from treegen.learn.fitted import Fitted
from treegen.learn.job import Job
from treegen.learn.training_set import TrainingSet, training_sets
from treegen.learn.validation.folds import Fold
from treegen.learn.validation.held_out import HeldOut, estimate, held_out
from treegen.learn.validation.plan import Plan, plan_rows, plan_windows, training_rows
from treegen.model.model import Estimate, Model
from treegen.model.windows.events import Trigger
from treegen.parallel import mapped
from treegen.windows.windowing import lengths_to_try
lazy from treegen.learn.validation.events import held_out_events


class Validation(NamedTuple):
    plan: Plan
    held_out: HeldOut
    estimate: Estimate
    nearly_whole: Fitted | None  # what the one fold of a huge table learned from nearly all rows
    trigger: Trigger | None  # the best on the held-out streams, with --background


def cross_validated(training: TrainingSet) -> Validation | None:
    """None if there are too few rows to hold any out."""
    data, options = training.samples, training.options
    lengths = lengths_to_try(data, options, None)
    plan = (
        plan_windows(data, options, lengths)
        if lengths
        else plan_rows(training.matrix, options.trees)
    )
    if not plan.folds:
        return None
    # The folds train afresh, since any existing rules have seen their held-out rows.
    job = replace(training.job, old=None, fresh=False, trigger=None, quick=not plan.is_nearly_whole)

    def model_without(fold: Fold) -> Model | None:
        fitted = _fit_without(data, fold, job)
        return fitted.model if fitted else None

    nearly_whole = None
    if plan.is_nearly_whole:
        nearly_whole = _fit_without(data, plan.folds[0], job)
        models = [nearly_whole.model if nearly_whole else None]
    else:
        models = mapped(model_without, plan.folds, data.cells, options.max_flash is not None)
    counts = trigger = None
    if options.background is None:
        length = max(lengths, default=1)
        table = held_out(data, plan.folds, models, length, options.stride_for(length))
    else:
        table, counts, trigger = held_out_events(training, plan.folds, models)
    if not len(table.rows):
        return None
    figures = estimate(table, plan, len(data.schema.classes))._replace(events=counts)
    return Validation(plan, table, figures, nearly_whole, trigger)


def _fit_without(data: Dataset, fold: Fold, job: Job) -> Fitted | None:
    """None where the fold's rows are too few to train on, as when they fill no window.

    An error that is not the fold's own comes again from the training on all rows.
    """
    try:
        return fit(training_sets(training_rows(data, fold, job.options), job))
    except InputError, CheckFailed:
        return None
