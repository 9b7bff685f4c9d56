"""Which rows of the data each fold holds out. A log is divided before it is cut into windows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.arrays import Ints
from treegen.data.dataset import Dataset
from treegen.hashing import hashed
from treegen.learn.matrix import Matrix
from treegen.learn.validation.folds import (
    Assignment,
    Fold,
    assigned,
    classes_with_one_take,
    folds_of,
    shuffled_by_value,
)
from treegen.model.model import background_of
from treegen.model.options import Options
from treegen.model.ranges import with_ranges
from treegen.windows.takes import fewest_samples, holds_a_take
lazy from treegen.windows.events.episodes import classes_of, episodes_of, units_of

# No further fold is run once so many rows of every class are held out, which gives each recall to
# within three points. Groups and recordings differ more than rows do, so they are counted too.
_ENOUGH_ROWS, _ENOUGH_UNITS = 1_000, 100
# Past this many rows, one fold that holds out one row in so many is enough. Its model has learned
# from nearly everything, so it can be the one that is written, which halves the time of a build.
_HUGE, _ONE_IN = 200_000, 50
# A forest learns from a sample of 50,000 rows in any case, so for --trees that begins sooner.
_HUGE_FOR_TREES, _ONE_IN_FOR_TREES = 60_000, 10


class Plan(NamedTuple):
    folds: list[Fold]  # of the dataset's rows, in ascending order
    method: str
    cases: Ints  # for each row; rows that are not independent of each other share a number
    upper_bound: bool  # some recording is partly learned from and partly held out
    is_nearly_whole: bool = False  # its one fold learns from all but a few rows


def plan_rows(matrix: Matrix, trees: int = 1) -> Plan:
    """Plans the folds for a model that answers each row alone."""
    assignment = assigned(matrix, matrix.rows)
    if matrix.is_shuffleable:
        one_in = _ONE_IN if len(matrix.rows) > _HUGE else _ONE_IN_FOR_TREES
        is_huge = len(matrix.rows) > (_HUGE_FOR_TREES if trees > 1 else _HUGE)
        if is_huge and (fold := _one_in_many(matrix, assignment.units, one_in)):
            cases = _in_data_order(matrix, assignment.units)
            return Plan([_data_rows(matrix, fold)], f"1 row in {one_in}", cases, False, True)
        assignment = shuffled_by_value(matrix, matrix.rows)
    folds = folds_of(matrix, matrix.rows, assignment)
    needed = _needed(matrix, assignment, folds)
    count = f"{needed} of {len(folds)}" if needed < len(folds) else str(needed)
    is_by_recording = matrix.log is not None and not assignment.is_by_group
    return Plan(
        [_data_rows(matrix, fold) for fold in folds[:needed]],
        assignment.method.format(count),
        _in_data_order(
            matrix, matrix.log.takes if matrix.log and is_by_recording else assignment.units
        ),
        assignment.cuts_a_recording or bool(classes_with_one_take(matrix, matrix.rows)),
    )


def plan_windows(data: Dataset, options: Options, lengths: Sequence[int]) -> Plan:
    """Plans the folds for a model with a window of one of these lengths."""
    background = background_of(data.schema, options)
    if background is None:
        return _plan_states(data, lengths)
    return _plan_events(data, background, max(lengths))


def _plan_states(data: Dataset, lengths: Sequence[int]) -> Plan:
    """A recording is only ever cut between two of the windows that lie back to back in it.

    The samples after its last whole window go with that window.
    """
    assert data.recordings is not None
    sizes, length = np.bincount(data.recordings), max(lengths)
    fewest = min(fewest_samples(each, holds_a_take(data, each)) for each in lengths)
    counts = np.where(sizes >= fewest, np.maximum(sizes // length, 1), 0)
    samples = np.flatnonzero(counts[data.recordings])
    if not len(samples):
        return Plan([], "", data.recordings, False)
    recordings = data.recordings[samples]
    within = (samples - (sizes.cumsum() - sizes)[recordings]) // length
    windows = (counts.cumsum() - counts)[recordings] + np.minimum(within, counts[recordings] - 1)
    firsts = samples[np.diff(windows, prepend=-1) > 0]
    lasts = firsts + np.minimum(sizes[data.recordings[firsts]], length) - 1
    return _for_samples(plan_rows(Matrix(data.take(lasts))), data, samples, windows)


def _plan_events(data: Dataset, background: int, length: int) -> Plan:
    """A recording is only ever cut between two episodes, so each event keeps its background."""
    assert data.takes is not None
    episodes = episodes_of(data, background, length)
    firsts = np.flatnonzero(np.diff(episodes, prepend=-1))
    by_episode = replace(
        data.take(firsts),
        labels=classes_of(data, episodes, background),
        takes=units_of(data, episodes)[firsts],
    )
    plan = _for_samples(plan_rows(Matrix(by_episode)), data, np.arange(len(episodes)), episodes)
    takes, groups = data.takes, data.groups
    is_cut = any(np.isin(takes[fold.held_out], takes[fold.training]).any() for fold in plan.folds)
    takes_by_class = np.bincount(
        np.unique(data.labels.astype(int) * len(takes) + takes) // len(takes)
    )
    return plan._replace(
        method=f"{len(plan.folds)} folds of stretches of time" if is_cut else plan.method,
        cases=groups if groups is not None and np.ptp(groups) else takes,
        upper_bound=is_cut or bool((takes_by_class == 1).any()),
    )


def _for_samples(plan: Plan, data: Dataset, samples: Ints, parts: Ints) -> Plan:
    """From a plan whose rows are parts of a log. `parts` has the part of each of `samples`."""

    def samples_of(some: Ints) -> Ints:
        return samples[np.bincount(some, minlength=len(plan.cases))[parts] > 0]

    cases = np.zeros(len(data.labels), plan.cases.dtype)
    cases[samples] = plan.cases[parts]
    return plan._replace(folds=[Fold(*map(samples_of, fold)) for fold in plan.folds], cases=cases)


def training_rows(data: Dataset, fold: Fold, options: Options) -> Dataset:
    """The rows that a fold learns from. --range auto is set from them alone."""
    rows = data.take(fold.training)
    return replace(rows, schema=with_ranges(rows.schema, options, None))


def _one_in_many(matrix: Matrix, units: Ints, one_in: int) -> Fold | None:
    """A small class loses no row. Gives None if the table is a few rows, copied many times."""
    sizes = np.bincount(matrix.labels[np.diff(units, prepend=-1) > 0], minlength=matrix.classes)
    is_held_out = (hashed([units + 1]) % one_in == 0) & (sizes >= one_in)[matrix.labels]
    if len(np.unique(units[is_held_out])) < len(units) // one_in // 2:
        return None
    return Fold(matrix.rows[~is_held_out], matrix.rows[is_held_out])


def _needed(matrix: Matrix, assignment: Assignment, folds: list[Fold]) -> int:
    """How many folds must run. Blocks of time all do, since a log may change as time goes on."""
    rows, units = np.zeros(matrix.classes, int), 0
    is_present = matrix.counts(matrix.rows) > 0
    for count, fold in enumerate([] if assignment.is_by_time else folds, 1):
        rows += matrix.counts(fold.held_out)
        units += int(np.count_nonzero(np.bincount(assignment.units[fold.held_out])))
        if rows[is_present].min() >= _ENOUGH_ROWS and units >= _ENOUGH_UNITS:
            return count
    return len(folds)


def _in_data_order(matrix: Matrix, values: Ints) -> Ints:
    ordered = np.empty_like(values)
    ordered[matrix.order] = values
    return ordered


def _data_rows(matrix: Matrix, fold: Fold) -> Fold:
    def rows(some: Ints) -> Ints:
        is_among = np.zeros(len(matrix.rows), bool)
        is_among[matrix.order[some]] = True
        return np.flatnonzero(is_among)

    return Fold(*map(rows, fold))
