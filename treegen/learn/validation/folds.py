"""Which rows are held out together, for every choice and figure that needs held-out rows.

A deployed model meets new people, new recordings or new rows. So each fold holds out the largest
units that the data has several of: its groups, else its files, else its recordings, else stretches
of time.
"""

import math
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.hashing import hashed
from treegen.learn.matrix import Log, Matrix, MatrixColumn

FOLDS = 5
_NEVER_HELD_OUT = -1  # as a fold's number
_ENOUGH_ROWS = 1_000  # held out, they tell candidates apart to about a point
# Held-out rows outside the commonest class, since it is those that a test can get right.
# docs/benchmarks.md says what so short a validation costs and saves.
_QUICK_ROWS = 200
_ENOUGH_UNITS = 100  # held-out groups or recordings, which differ more than rows do
_SMALL_LOG = 50_000  # rows; all its folds are cheap, and a log may change as time goes on
_GAP = 0.04  # of a class's rows, kept out of training beside a block: a fifth of the block
_LEAST_LEFT = 0.1  # of a class's rows: with fewer left, a fold could not learn the class
_LEAST_LEARNED = 1 / 3  # of the rows; a fold that learns from fewer says little about the whole


class Fold(NamedTuple):
    training: Ints
    held_out: Ints


class Assignment(NamedTuple):
    """For each of some rows: its fold, and its unit, whose rows are not independent."""

    folds: Ints
    units: Ints
    method: str
    is_by_time: bool = False
    is_by_group: bool = False
    cuts_a_recording: bool = False


def folds_for_choice(matrix: Matrix, rows: Ints) -> list[Fold]:
    """As many folds as it takes to choose among candidates."""
    assignment = assigned(matrix, rows)
    if matrix.is_shuffleable:
        needed = math.ceil(FOLDS * _ENOUGH_ROWS / len(rows))
    else:
        units = np.count_nonzero(np.bincount(assignment.units))
        needed = math.ceil(FOLDS * max(_ENOUGH_UNITS / units, _SMALL_LOG / len(rows) / 2))
    return folds_of(matrix, rows, assignment)[:needed]


def quick_folds(matrix: Matrix, rows: Ints) -> int:
    """How many folds a choice gets within a fold of the stated accuracy, where time counts more."""
    least = 1 if matrix.is_shuffleable else 2  # one block of a log may be unlike all the others
    rarer = max(len(rows) - int(matrix.counts(rows).max()), 1)
    return min(max(math.ceil(FOLDS * _QUICK_ROWS / rarer), least), FOLDS)


def folds_of(matrix: Matrix, rows: Ints, assignment: Assignment) -> list[Fold]:
    """A fold that would hold out most of the rows is left out, unless there is no other."""
    folds = []
    for number in range(FOLDS):
        held_out = rows[assignment.folds == number]
        training = rows[assignment.folds != number]
        if matrix.log is not None and assignment.is_by_time:
            training = training[~_too_near(matrix, matrix.log, training, held_out)]
        if len(training) and len(held_out):
            folds.append(Fold(training, held_out))
    return [fold for fold in folds if len(fold.training) >= _LEAST_LEARNED * len(rows)] or folds


def assigned(matrix: Matrix, rows: Ints, turn: int = 0) -> Assignment:
    """Each `turn` shuffles another way, where the rows may be shuffled."""
    labels = matrix.labels[rows]
    if matrix.groups is not None and _several(groups := matrix.groups[rows]):
        return Assignment(
            _dealt(groups, labels), groups, "{} folds of whole groups", is_by_group=True
        )
    if matrix.log is None:
        units = matrix.originals(rows)
        lap, place = np.divmod(units, FOLDS)
        return Assignment((place + turn * lap) % FOLDS, units, "{} shuffled folds")
    files = matrix.log.files[rows]
    by_class: list[Ints] = np.split(np.arange(len(rows)), np.flatnonzero(np.diff(labels)) + 1)
    if all(_can_spare(files[some], _LEAST_LEARNED) for some in by_class):
        return Assignment(_dealt(files, labels), files, "{} folds of whole files")
    return _in_time(matrix.log, rows, by_class)


def shuffled_by_value(matrix: Matrix, rows: Ints) -> Assignment:
    """Cuts each class of a table into fifths, in a random order that the rows' own values set.

    So one more row moves hardly any other to another fold, and the stated accuracy stays steady.
    Equal inputs are scattered too. Spread evenly, as `assigned` has them, each fold would hold out
    the very mix of labels that it learns from, and a tree that memorised noise would seem right.
    """
    assignment = assigned(matrix, rows)
    originals = rows[np.diff(assignment.units, prepend=-1) > 0]
    firsts, times = matrix.runs(originals)
    repeats, labels = np.arange(len(originals)) - firsts.repeat(times), matrix.labels[originals]
    varied = (number for number, each in enumerate(matrix.features) if len(each.keys) > 2)
    cells = [_values(matrix.features[n]).take(matrix.levels_of(n, originals)) for n in varied]
    ranks = np.empty(len(originals), int)
    ranks[np.lexsort((hashed([*cells, labels, repeats]), labels))] = np.arange(len(originals))
    sizes = np.bincount(labels)
    ranks -= (sizes.cumsum() - sizes)[labels]
    # Each class starts at another fold, or classes of a row or two would all meet in the first.
    folds = (ranks * FOLDS // sizes[labels] + labels) % FOLDS
    return assignment._replace(folds=folds[assignment.units])


def _values(feature: MatrixColumn) -> Ints:
    """A number for each level. A whole number has that of the equal float, so 3 is as 3.0."""
    if feature.column.kind != "int":
        return feature.keys
    numbers = feature.keys[1:]
    bits = np.abs(numbers).astype(np.float32).view(np.int32)
    return np.append(feature.keys[0], bits * np.sign(numbers))


def classes_with_one_take(matrix: Matrix, rows: Ints) -> set[int]:
    """The classes that have one recording among these ascending rows of a log."""
    if matrix.log is None:
        return set()
    by_class = np.split(matrix.log.takes[rows], matrix.counts(rows).cumsum()[:-1])
    return {label for label, takes in enumerate(by_class) if len(takes) and not _several(takes)}


def _several(units: Ints) -> bool:
    return bool(units.min() < units.max())


def _can_spare(units: Ints, least: float = _LEAST_LEFT) -> bool:
    """Whether enough of a class is left to learn from, whichever of its units is held out."""
    return bool(np.unique(units, return_counts=True)[1].max() <= (1 - least) * len(units))


def _dealt(units: Ints, labels: Ints) -> Ints:
    """Deals the units to the folds in turn, sorted by class, so that each fold has its share."""
    classes = int(labels.max()) + 1
    pairs, counts = np.unique(units.astype(np.int64) * classes + labels, return_counts=True)
    commonest_last = pairs[np.argsort(counts, kind="stable")]
    sizes = np.bincount(units)
    commonest = np.zeros(len(sizes), int)
    commonest[commonest_last // classes] = commonest_last % classes
    turns = np.lexsort((sizes, commonest, sizes == 0)).argsort()
    # With two recordings of each class, five folds would each learn some classes from one recording
    # and the others from two. So there are no more folds than a class has units.
    is_pure = len(pairs) == np.count_nonzero(sizes)
    folds = min(int(np.bincount(commonest[sizes > 0]).max()), FOLDS) if is_pure else FOLDS
    return np.asarray(turns[units] % (folds if folds > 1 else FOLDS))


def _in_time(log: Log, rows: Ints, by_class: list[Ints]) -> Assignment:
    """Holds out blocks of time, since recordings that follow each other share their conditions.

    Where a block of the whole log would hold nearly all of a class, each class has its own blocks.
    They part between its recordings if it has several.
    """
    takes = log.takes[rows]
    folds, units = _blocks(takes), takes + FOLDS * len(by_class)
    has_own_blocks, is_cut = not all(_can_spare(folds[some]) for some in by_class), False
    for number, some in enumerate(by_class):
        if not _can_spare(takes[some]):
            folds[some] = _blocks(log.positions[rows[some]])
            units[some] = FOLDS * number + folds[some]
            is_cut = True
            continue
        if has_own_blocks:
            folds[some] = _blocks(takes[some])
        if not _can_spare(takes[some], _LEAST_LEARNED):  # its class cannot do without it
            folds[some[takes[some] == np.bincount(takes[some]).argmax()]] = _NEVER_HELD_OUT
    kept = "stretches of time within each class" if is_cut else "whole recordings"
    return Assignment(
        folds, units, f"{{}} folds of {kept}", is_by_time=True, cuts_a_recording=is_cut
    )


def _blocks(units: Ints) -> Ints:
    """Parts the units, in order, into blocks of equal rows. Each goes where its middle falls."""
    _, ranks, sizes = np.unique(units, return_inverse=True, return_counts=True)
    return np.asarray(((sizes.cumsum() - sizes / 2) * FOLDS / len(units)).astype(int)[ranks])


def _too_near(matrix: Matrix, log: Log, training: Ints, held_out: Ints) -> Bools:
    """The rows just before and after held-out ones, and windows that share samples with them."""
    gaps = np.maximum(_GAP * matrix.counts(training), matrix.overlap).astype(int)
    times, gap = log.positions[training], gaps[matrix.labels[training]]
    taken = np.sort(log.positions[held_out])
    return np.asarray(taken.searchsorted(times - gap) < taken.searchsorted(times + gap + 1))
