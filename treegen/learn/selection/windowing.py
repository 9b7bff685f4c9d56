"""Chooses the length of a window, and whether to read columns that have gaps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.data.dataset import Dataset
from treegen.errors import InputError
from treegen.learn.fitted import Length
from treegen.learn.job import Job
from treegen.learn.learner import fit_trees
from treegen.learn.selection.comparison import first_unbeaten
from treegen.learn.training_set import QUICK_FOLDS, TrainingSet
from treegen.learn.validation.folds import Fold
from treegen.learn.validation.held_out import HeldOut, held_out
from treegen.learn.validation.plan import plan_windows, training_rows
from treegen.model.decide import NO_ANSWER
from treegen.model.model import Model
from treegen.parallel import mapped
from treegen.windows.windowing import Windowing


def best_windowing(candidates: Sequence[TrainingSet]) -> tuple[TrainingSet, list[Length]]:
    """Each candidate is scored with one quick tree. Also gives the lengths, for the summary."""
    samples, job = candidates[0].samples, candidates[0].job
    tried = [each.windowing for each in candidates if each.windowing]
    folds = plan_windows(samples, job.options, [each.length for each in tried]).folds
    if job.quick:
        folds = folds[:QUICK_FOLDS]
    if not folds:
        return candidates[0], []
    one_tree = Job(job.name, replace(job.options, trees=1, max_flash=None, hold=1), quick=True)
    tables = [_held_out(samples, windowing, folds, one_tree) for windowing in tried]
    longest = max(each.length for each in tried)
    background = candidates[0].blank.background
    chosen = first_unbeaten([_losses(samples, table, longest, background) for table in tables])
    by_length: dict[int, Length] = {}
    for at, ((length, _), table) in enumerate(zip(tried, tables, strict=True)):
        if length not in by_length or at == chosen:
            accuracy = float(table.right.sum() / max(len(table.rows), 1))
            figure = accuracy if background is None else _f1(table, background)
            by_length[length] = Length(length, figure, at == chosen)
    return candidates[chosen], sorted(by_length.values()) if len(by_length) > 1 else []


def _held_out(samples: Dataset, windowing: Windowing, folds: list[Fold], job: Job) -> HeldOut:
    def model_without(fold: Fold) -> Model | None:
        try:
            rows = training_rows(samples, fold, job.options)
            return fit_trees(TrainingSet.of(rows, windowing, job)).model
        except InputError:  # the fold has too few rows to fill a window
            return None

    models, length = mapped(model_without, folds, samples.cells), windowing.length
    return held_out(samples, folds, models, length, job.options.stride_for(length))


def _losses(samples: Dataset, table: HeldOut, longest: int, background: int | None) -> Floats:
    """The share of the windows that is wrong, by the stretch of the log in which they end.

    Windows of different lengths can be compared only stretch by stretch. A stretch is as long as
    the longest of them. For events it counts the misses and false alarms instead.
    """
    assert samples.recordings is not None
    starts = samples.recordings.searchsorted(samples.recordings)
    stretches = ((np.arange(len(starts)) - starts) % longest == 0).cumsum()
    if not len(table.rows):
        return np.full(stretches[-1] + 1, 1 / stretches[-1] if background is None else 1)
    if background is None:
        mistakes = ~table.right / len(table.rows)
    else:
        mistakes = ~table.right * _events_and_alarms(table, background)
    return np.asarray(np.bincount(stretches[table.rows], mistakes, stretches[-1] + 1), float)


def _events_and_alarms(table: HeldOut, background: int) -> Ints:
    """For each window, 1 if it stands for an event, and 1 more if it answers one."""
    is_alarm = ~np.isin(table.answers, [background, NO_ANSWER])
    return np.asarray((table.truths != background).astype(int) + is_alarm)


def _f1(table: HeldOut, background: int) -> float:
    counts = _events_and_alarms(table, background)
    return float(counts[table.right].sum() / max(int(counts.sum()), 1))
