"""--trees: several small trees, unless one does as well."""

from dataclasses import replace

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.errors import CheckFailed
from treegen.learn.boosting.sizing import ForestLearner
from treegen.learn.fitted import Fitted, Reason
from treegen.learn.selection.answers import Answers, answers_for
from treegen.learn.selection.comparison import Losses, first_unbeaten
from treegen.learn.training_set import TrainingSet
from treegen.learn.tree.freeze import freeze
from treegen.learn.tree.graph import Graph
from treegen.learn.tree.objective import TINY
from treegen.learn.tree.one_tree import OneTree
from treegen.learn.tree.pruning import has_ample_rows
from treegen.model.model import Model
lazy from treegen.learn.boosting.rebuild import ForestRebuild

# A rebuild keeps its kind of model until the other kind leads by so many standard errors. Every
# rebuild is another chance for a false lead, so one would be too few.
_TO_SWITCH = 2
_AFTER_SEARCH = 0.8  # of a greedy tree's mistakes; the whole search seldom leaves fewer
_DOUBTFUL = 0.6  # left unexplained; a forest that explains more of its rows has found a pattern
# The greedy tree learns from a sample of so many rows, or one row in so many. It fits those more
# closely than it would fit all, so it gets the benefit of the doubt.
_GREEDY_ROWS, _ONE_IN = 1_000, 10


def fit_forest(training: TrainingSet) -> Fitted:
    matrix, had_forest = training.matrix, len(training.keepable_trees) > 1
    classes = np.count_nonzero(matrix.counts(training.open_rows(matrix.rows)))
    if classes < 2 or training.options.max_depth == 0:
        return OneTree(training).fitted()
    learner = ForestLearner(training, matrix.rows)
    if len(trees := learner.learned()) < 2 or _fits_only_noise(training, learner):
        single: Fitted | None = OneTree(training).fitted()
    else:
        forest = Fitted(training, training.model(trees, learner.calibration))
        single = _TreeOrForest(training, forest.model).winning_tree(learner)
    if single is not None:
        return replace(single, reason=Reason.ONE_TREE) if had_forest else single
    if had_forest:
        return ForestRebuild(forest, learner).fitted()
    return replace(forest, reason=Reason.SEVERAL_TREES)


def _fits_only_noise(training: TrainingSet, learner: ForestLearner) -> bool:
    """Whether it does no better on held-out rows than the best constant answer would."""
    if learner.ensemble.unexplained < _DOUBTFUL or not (held_out := learner.held_out()):
        return False
    matrix, rows = training.matrix, held_out.rows
    losses = Losses(matrix, training.options, matrix.rows)
    constants = (losses.by_row(rows, np.full(len(rows), at)) for at in range(matrix.classes))
    return bool(losses.by_row(*held_out).sum() >= min(each.sum() for each in constants))


class _TreeOrForest:
    """Compares one tree with the forest, by their mistakes on the training rows.

    Held-out rows would cost several more trainings, and on a few hundred rows their choice is
    mostly chance.
    """

    def __init__(self, training: TrainingSet, forest: Model) -> None:
        self._training, self._forest = training, forest
        self._losses = Losses(training.matrix, training.options, training.matrix.rows)

    def winning_tree(self, learner: ForestLearner) -> Fitted | None:
        """The whole search for a tree takes longer than a forest, so a greedy one goes first."""
        training = self._training
        matrix = training.matrix.only(learner.examples.matrix.feature_of)
        rows = matrix.rows[:: min(len(matrix.rows) // _GREEDY_ROWS + 1, _ONE_IN)]
        graph = Graph(matrix, training.options, training.open_rows(rows))
        by_forest = self._mistakes(self._forest, rows)
        # A tree that can win makes about the forest's mistakes, and is pruned accordingly.
        graph.grow([graph.root], alpha := graph.objective.alpha(by_forest.sum()))
        greedy = training.model([freeze(graph, graph.prune(alpha))])
        if not self._wins(greedy, _AFTER_SEARCH * self._mistakes(greedy, rows), by_forest):
            return None
        try:
            single = OneTree(training).fitted()
        except CheckFailed:  # its own features do not fit --max-flash, but the forest's do
            return None
        by_tree, by_forest = (self._mistakes(m, matrix.rows) for m in (single.model, self._forest))
        return single if self._wins(single.model, by_tree, by_forest) else None

    def _wins(self, tree: Model, by_tree: Floats, by_forest: Floats) -> bool:
        matrix, old = self._training.matrix, self._training.keepable_trees
        if len(old) == 1:
            return first_unbeaten([by_tree, by_forest], _TO_SWITCH) == 0
        is_far_ahead = first_unbeaten([by_forest, by_tree], _TO_SWITCH) == 1
        if has_ample_rows(matrix, len(matrix.rows), len(tree.leaves)):
            # New recordings differ in ways that these do not show, which many features outlast
            # better than a few. So with a window, --max-flash is taken to ask for the forest.
            is_wanted = tree.window is not None and tree.options.max_flash is not None
            return is_far_ahead if old or is_wanted else bool(by_tree.sum() <= by_forest.sum())
        # With few rows to a leaf, a tree fits them better than it will fit others. So it wins only
        # on a list of cases, which it gets all right where the forest does not.
        if by_tree.any() or not by_forest.any():
            return False
        is_tiny_table = tree.window is None and len(matrix.rows) < TINY
        return is_far_ahead or (is_tiny_table and not old)

    def _mistakes(self, model: Model, rows: Ints) -> Floats:
        return self._losses.by_case(Answers(rows, answers_for(model, self._training.matrix, rows)))
