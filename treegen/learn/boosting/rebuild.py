"""Rebuilds a forest on new rows: it is kept while it is accurate, then updated, then replaced."""

import math
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from treegen.arrays import Ints
from treegen.learn.boosting.ensemble import OVERGROWTH
from treegen.learn.boosting.sizing import ForestLearner
from treegen.learn.fitted import Fitted, Reason
from treegen.learn.selection.answers import answers_for
from treegen.learn.selection.comparison import Losses
from treegen.learn.training_set import TrainingSet, Trees
from treegen.model.decide import leads, points
from treegen.model.model import CalibrationStep
from treegen.model.schema import Schema
from treegen.model.tree import Leaf, Node, fold

# Shares of the rows that the trees did not learn from. A tenth more rows should change no tree.
_UPDATE_FROM, _REPLACE_FROM = 0.15, 0.5
_LEAST_GAIN = 1.0  # in the loss, for a kept leaf's points to change; chance gives half of that
_MOST_GROWTH = 1.25  # of the size, in one update
_STILL_NEW = 0.25  # of the new rows after an update, since the kept tests were chosen without them
_SLACK = 0.1  # equally good forests differ in how closely they fit, as if by so many new rows
_CHANCE = 2  # standard errors of a count of mistakes


class _Fault(Enum):
    """Why kept trees cannot stay as they are."""

    MISSED_CLASS = auto()
    MORE_MISTAKES = auto()
    OUTGREW_FLASH = auto()
    MANY_NEW_ROWS = auto()


def _share_learned(training: TrainingSet) -> float:
    """The most of today's rows that the old trees can have learned from, over all rebuilds."""
    counts = _class_counts(training)
    shared = np.minimum(training.old_trees[0].counts, counts).sum()
    return float(shared / counts.sum()) * (training.old_freshness or 1)


def _class_counts(training: TrainingSet) -> Ints:
    return training.matrix.counts(training.open_rows(training.matrix.rows))


class ForestRebuild:
    """Compares the existing trees with the fresh ones, which `learner` gave."""

    def __init__(self, fresh: Fitted, learner: ForestLearner) -> None:
        self._training = training = fresh.training
        self._fresh, self._learner = fresh, learner
        self._losses = Losses(training.matrix, training.options, training.matrix.rows)
        self._is_new_class = 2 * np.array(training.old_trees[0].counts) < _class_counts(training)
        self._fresh_found, self._fresh_mistakes = self._score(fresh.model.trees)

    def fitted(self) -> Fitted:
        training = self._training
        trees = tuple(_with_every_key(root, training.matrix.schema) for root in training.old_trees)
        freshness = _share_learned(training)
        fault = self._fault(trees, freshness, _SLACK)
        reason = Reason.OUTGREW_FLASH if fault == _Fault.OUTGREW_FLASH else None
        if fault:
            if 1 - freshness > _REPLACE_FROM:
                return replace(self._fresh, reason=reason)
            trees, freshness = self._updated(trees, freshness), 1 - (1 - freshness) * _STILL_NEW
            # Once the rows have shown the trees to be wrong, the updated ones get no slack.
            slack = 0 if fault == _Fault.MORE_MISTAKES else _SLACK
            if len(trees) < 2 or self._fault(trees, freshness, slack):
                return replace(self._fresh, reason=reason)
        model = training.model(trees, self._calibration(trees), freshness)
        return replace(self._fresh, model=model, reason=reason)

    def _updated(self, trees: Trees, freshness: float) -> Trees:
        """New trees take the place of the tests that earn least."""
        # Where --trees leaves no room, the last trees go, since their corrections are the finest.
        room = math.floor(self._training.options.trees * min(freshness, 1 - _UPDATE_FROM))
        learner = ForestLearner(self._training, self._training.matrix.rows, trees[:room])
        ensemble = learner.ensemble
        before = ensemble.size
        size = min(max(self._learner.ensemble.size, before), _MOST_GROWTH * before)
        ensemble.refit(_LEAST_GAIN)
        ensemble.grow(size + OVERGROWTH * before * max(1 - freshness, _UPDATE_FROM))
        ensemble.prune(size, _LEAST_GAIN)
        return learner.within_budget(self._calibration(ensemble.roots()))

    def _fault(self, trees: Trees, freshness: float, slack: float) -> _Fault | None:
        found, mistakes = self._score(trees)
        # A rare class hardly shows in the count of mistakes, so it is checked by itself.
        is_far_behind = 2 * found + 1 < self._fresh_found
        if ((found < self._fresh_found) & (self._is_new_class | is_far_behind)).any():
            return _Fault.MISSED_CLASS
        expected = self._expected_mistakes(1 - freshness + slack)
        if mistakes > expected + _CHANCE * math.sqrt(expected + 0.25):
            return _Fault.MORE_MISTAKES
        budget = self._training.options.max_flash
        if budget is not None and self._learner.flash(trees, self._calibration(trees)) > budget:
            return _Fault.OUTGREW_FLASH
        return _Fault.MANY_NEW_ROWS if 1 - freshness > _UPDATE_FROM else None

    def _expected_mistakes(self, unlearned: float) -> float:
        """The mistakes that fresh trees would make, had they not learned this share of the rows."""
        return self._fresh_mistakes + unlearned * max(self._on_new_rows - self._fresh_mistakes, 0)

    @cached_property
    def _on_new_rows(self) -> float:
        """The mistakes that fresh trees would make on as many rows that they have not seen."""
        if (held_out := self._learner.held_out()) is None:
            return self._fresh_mistakes
        return float(self._losses.by_row(*held_out).mean() * len(self._training.matrix.rows))

    def _score(self, trees: Trees) -> tuple[Ints, float]:
        """The rows of each class that these trees get right, and the cost of their mistakes."""
        matrix = self._training.matrix
        answers = answers_for(self._training.model(trees), matrix, matrix.rows)
        found = matrix.counts(np.flatnonzero(answers == matrix.labels))
        return found, float(self._losses.by_row(matrix.rows, answers).sum())

    def _calibration(self, trees: Trees) -> tuple[CalibrationStep, ...]:
        """The fresh trees were calibrated, and kept ones may give points on another scale."""
        fresh = self._fresh.model
        if not fresh.calibration:
            return ()
        factor = self._mean_lead(trees) / self._mean_lead(fresh.trees)
        by_lead = {round(lead * factor): percent for lead, percent in reversed(fresh.calibration)}
        return tuple(CalibrationStep(*each) for each in sorted(by_lead.items()))

    def _mean_lead(self, trees: Trees) -> float:
        model, matrix = self._training.model(trees), self._training.matrix
        keys = {at: matrix.keys(at, matrix.rows) for at in model.columns_read}
        return max(float(leads(points(model, len(matrix.rows), keys)[0]).mean()), 1)


def _with_every_key(root: Node, schema: Schema) -> Node:
    """A value that is new to a column takes the branch of most rows, until the next update."""

    def completed(node: Node, below: list[Node]) -> Node:
        if isinstance(node, Leaf):
            return node
        branches = list(node.with_nodes(below).branches)
        at = max(range(len(branches)), key=lambda at: sum(branches[at].node.counts))
        new = schema.columns[node.column].known - node.answered
        branches[at] = branches[at]._replace(keys=branches[at].keys | new)
        return replace(node, branches=tuple(branches))

    return fold(root, completed)[root]
