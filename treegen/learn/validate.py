"""Estimates accuracy by learning again without some rows, and answering those."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from treegen.arrays import Ints
from treegen.learn.freeze import freeze
from treegen.learn.graph import Graph, Subtree
from treegen.learn.matrix import Matrix
from treegen.model.decide import NO_ANSWER
from treegen.model.keys import INVALID
from treegen.model.model import Estimate, Model
from treegen.model.options import Options
from treegen.model.route import route

FOLDS = 5
_ENOUGH = 1_000  # held-out rows, after which further shuffled folds are not worth their time
_MOST_TRAINING = 200_000  # rows, over all folds


class Fold(NamedTuple):
    training: Ints
    held_out: Ints


class Plan(NamedTuple):
    folds: list[Fold]
    method: str


def plan(matrix: Matrix, options: Options, rows: Ints) -> Plan:
    fold_of, method = _assigned(matrix, options, rows)
    folds = [Fold(rows[fold_of != at], rows[fold_of == at]) for at in range(FOLDS)]
    folds = [fold for fold in folds if len(fold.training) and len(fold.held_out)]
    if matrix.groups is None and matrix.times is None:
        needed = math.ceil(FOLDS * _ENOUGH / len(rows))
        if needed < len(folds):
            folds, method = folds[:needed], f"{needed} of {FOLDS} shuffled folds"
    largest = max((len(fold.training) for fold in folds), default=0)
    if (step := math.ceil(largest * len(folds) / _MOST_TRAINING)) > 1:
        folds = [Fold(fold.training[::step].copy(), fold.held_out) for fold in folds]
        method += f", learning from 1 in {step} of the other rows"
    return Plan(folds, method)


def _assigned(matrix: Matrix, options: Options, rows: Ints) -> tuple[Ints, str]:
    if matrix.groups is not None:
        groups = matrix.groups[rows]
        sizes = np.bincount(groups)
        # Dealt out in the order of their commonest class, so that each fold gets some of each.
        pairs, counts = np.unique(groups * matrix.classes + matrix.labels[rows], return_counts=True)
        classes = np.zeros(len(sizes), int)
        commonest_last = pairs[np.argsort(counts, kind="stable")]
        classes[commonest_last // matrix.classes] = commonest_last % matrix.classes
        turn = np.lexsort((sizes, classes, sizes == 0)).argsort()
        return turn[groups] % FOLDS, "folds that keep each group together"
    if matrix.times is not None:
        times, blocks = matrix.times[rows], np.zeros(len(rows), int)
        # With one capture to a class, a block of the whole would hold out entire classes.
        series = matrix.labels[rows] if options.label_from_filename else blocks.copy()
        for each in np.flatnonzero(np.bincount(series)):
            own = times[series == each]
            blocks[series == each] = np.sort(own).searchsorted(own) * FOLDS // len(own)
        if blocks.any():
            return blocks, f"{FOLDS} blocks of time"
    hashes = matrix.hashes[rows]
    is_first = np.append(True, hashes[1:] != hashes[:-1])
    # Copies of a row stay together, or they would flatter. But where the table has most of the
    # possible inputs several times over, copies are what the field will bring too.
    inputs = math.prod(len(f.keys) - (not f.column.has_missing) for f in matrix.features)
    if inputs <= 2 * int(is_first.sum()) <= len(rows):
        is_first[:] = True
    return is_first.cumsum() % FOLDS, f"{FOLDS} shuffled folds"


def held_out_answers(graph: Graph, subtree: Subtree, rows: Ints) -> Ints:
    """What a model built from this subtree would answer."""
    matrix = graph.matrix
    model = Model("fold", matrix.schema, (freeze(graph, subtree),), graph.options)

    @cache
    def keys_by_level(column: int) -> Ints:
        number = matrix.feature_of[column]
        _, described, keys = matrix.features[number]
        if described.is_number:
            return keys
        seen = np.bincount(matrix.levels_of(number, graph.root.rows), minlength=len(keys))
        return np.where(seen > 0, keys, INVALID)

    def keys(column: int, some: Ints) -> Ints:
        return keys_by_level(column).take(matrix.levels_of(matrix.feature_of[column], rows[some]))

    answers = np.empty(len(rows), int)
    for node, some in route(model.root, np.arange(len(rows)), keys):
        answer = model.answer(node)
        answers[some] = NO_ANSWER if answer is None else answer
    return answers


def estimate(
    matrix: Matrix, options: Options, learner: Callable[[Graph, int], Subtree]
) -> Estimate | None:
    """`learner` also gets the number of folds, among which it shares its effort."""
    folds, method = plan(matrix, options, matrix.rows)

    def tallies() -> Iterator[tuple[int, int, int]]:
        for training, held_out in folds:
            graph = Graph(matrix, options, training)
            labels = matrix.labels[held_out]
            answers = held_out_answers(graph, learner(graph, len(folds)), held_out)
            majority = matrix.counts(matrix.rows).argmax()
            yield len(labels), int((answers == labels).sum()), int((labels == majority).sum())

    if not folds:
        return None
    rows, right, baseline = map(sum, zip(*tallies(), strict=True))
    return Estimate(rows, right, baseline, method)
