"""Which rows are held out together, for every choice and figure that needs held-out rows.

The field brings new people, new recordings or new rows. So the folds keep whole what the table
has most of a kind of: its groups, else its files, else its recordings, else stretches of time.
"""

import math
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.learn.matrix import Log, Matrix

FOLDS = 5
_ENOUGH_ROWS = 1_000  # held out, they give an accuracy to about a point
_ENOUGH_UNITS = 100  # held-out groups or recordings, which differ more than rows do
_SMALL_LOG = 50_000  # rows; all its folds are cheap, and a log may change as time goes on
_GAP = 0.04  # of a class's rows, kept out of training beside a block: a fifth of the block
_LEAST_LEFT = 0.1  # of a class's rows: a class is not learned from the scraps of one recording


class Fold(NamedTuple):
    training: Ints
    held_out: Ints


class Plan(NamedTuple):
    folds: list[Fold]
    method: str


class Assignment(NamedTuple):
    """For each of some rows: its fold, and its unit, whose rows are not independent."""

    folds: Ints
    units: Ints
    method: str
    is_by_time: bool = False


def plan(matrix: Matrix, rows: Ints) -> Plan:
    """As many folds as a steady figure takes."""
    assignment = assigned(matrix, rows)
    folds, method = folds_of(matrix, rows, assignment), assignment.method
    if matrix.is_shuffleable:
        needed = math.ceil(FOLDS * _ENOUGH_ROWS / len(rows))
    else:
        units = np.count_nonzero(np.bincount(assignment.units))
        needed = math.ceil(FOLDS * max(_ENOUGH_UNITS / units, _SMALL_LOG / len(rows) / 2))
    count = f"{needed} of {len(folds)}" if needed < len(folds) else str(len(folds))
    return Plan(folds[:needed], method.format(count))


def folds_of(matrix: Matrix, rows: Ints, assignment: Assignment) -> list[Fold]:
    folds = []
    for number in range(FOLDS):
        held_out = rows[assignment.folds == number]
        training = rows[assignment.folds != number]
        if matrix.log is not None and assignment.is_by_time:
            training = training[~_too_near(matrix, matrix.log, training, held_out)]
        if len(training) and len(held_out):
            folds.append(Fold(training, held_out))
    return folds


def assigned(matrix: Matrix, rows: Ints, turn: int = 0) -> Assignment:
    """Each `turn` shuffles another way, where the rows may be shuffled."""
    labels = matrix.labels[rows]
    if matrix.groups is not None and _several(groups := matrix.groups[rows]):
        return Assignment(_dealt(groups, labels), groups, "{} folds of whole groups")
    if matrix.log is None:
        units = matrix.originals(rows)
        lap, place = np.divmod(units, FOLDS)
        return Assignment((place + turn * lap) % FOLDS, units, "{} shuffled folds")
    files = matrix.log.files[rows]
    by_class: list[Ints] = np.split(np.arange(len(rows)), np.flatnonzero(np.diff(labels)) + 1)
    if all(_can_spare(files[some]) for some in by_class):
        return Assignment(_dealt(files, labels), files, "{} folds of whole files")
    return _in_time(matrix.log, rows, by_class)


def _several(units: Ints) -> bool:
    return bool(units.min() < units.max())


def _can_spare(units: Ints) -> bool:
    """Whether enough of a class is left to learn from, whichever of its units is held out."""
    return bool(np.unique(units, return_counts=True)[1].max() <= (1 - _LEAST_LEFT) * len(units))


def _dealt(units: Ints, labels: Ints) -> Ints:
    """Units take turns, in the order of their commonest class, so that each fold has its share."""
    classes = int(labels.max()) + 1
    pairs, counts = np.unique(units.astype(np.int64) * classes + labels, return_counts=True)
    commonest_last = pairs[np.argsort(counts, kind="stable")]
    sizes = np.bincount(units)
    commonest = np.zeros(len(sizes), int)
    commonest[commonest_last // classes] = commonest_last % classes
    turns = np.lexsort((sizes, commonest, sizes == 0)).argsort()
    # With two takes of each class, five folds would each lack half of just some classes.
    is_pure = len(pairs) == np.count_nonzero(sizes)
    folds = min(int(np.bincount(commonest[sizes > 0]).max()), FOLDS) if is_pure else FOLDS
    return np.asarray(turns[units] % (folds if folds > 1 else FOLDS))


def _in_time(log: Log, rows: Ints, by_class: list[Ints]) -> Assignment:
    """Blocks of time, since recordings that follow each other share the weather and the wear.

    Where a block of the whole log would hold nearly all of a class, each class has its own blocks.
    They part between its recordings if it has several.
    """
    recordings = log.recordings[rows]
    folds, units = _blocks(recordings), recordings + FOLDS * len(by_class)
    if all(_can_spare(folds[some]) for some in by_class):
        return Assignment(folds, units, "{} folds of whole recordings", is_by_time=True)
    kept = "whole recordings"
    for number, some in enumerate(by_class):
        if _can_spare(recordings[some]):
            folds[some] = _blocks(recordings[some])
        else:
            folds[some] = _blocks(log.positions[rows[some]])
            units[some] = FOLDS * number + folds[some]
            kept = "stretches of time within each class"
    return Assignment(folds, units, f"{{}} folds of {kept}", is_by_time=True)


def _blocks(units: Ints) -> Ints:
    """Units in their order, in blocks of about as many rows. A unit goes where its middle falls."""
    _, ranks, sizes = np.unique(units, return_inverse=True, return_counts=True)
    return np.asarray(((sizes.cumsum() - sizes / 2) * FOLDS / len(units)).astype(int)[ranks])


def _too_near(matrix: Matrix, log: Log, training: Ints, held_out: Ints) -> Bools:
    """The rows just before and after held-out ones, and windows that share samples with them."""
    gaps = np.maximum(_GAP * matrix.counts(training), matrix.overlap).astype(int)
    times, gap = log.positions[training], gaps[matrix.labels[training]]
    taken = np.sort(log.positions[held_out])
    return np.asarray(taken.searchsorted(times - gap) < taken.searchsorted(times + gap + 1))
