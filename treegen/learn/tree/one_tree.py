"""Learns one tree, and merges it with the tree before it."""

from treegen.arrays import Ints
from treegen.learn.fitted import Fitted, Offer, Reason
from treegen.learn.selection.answers import Answers, answered
from treegen.learn.training_set import TrainingSet
from treegen.learn.tree.freeze import freeze, with_confidences_kept
from treegen.learn.tree.gains import with_gains
from treegen.learn.tree.graph import Graph
from treegen.learn.tree.search import EFFORT, search_tree, within
from treegen.learn.validation.folds import Fold
from treegen.model.model import Model
from treegen.model.tree import Node, splits
from treegen.parallel import mapped
lazy from treegen.learn.calibration import calibrated
lazy from treegen.learn.selection.budget import within_flash
lazy from treegen.learn.tree.rebuild import rebuild


class OneTree:
    """Constructing it grows and prunes a fresh tree."""

    def __init__(self, training: TrainingSet) -> None:
        self._training = training
        old = training.keepable_trees
        self._old = old[0] if len(old) == 1 else None
        if training.options.max_flash is not None:
            training.flash(training.blank.trees)  # a missing compiler stops the build at once
        self._graph = self._graph_of(training.matrix.rows, self._old)
        self._fit = search_tree(self._graph, training.effort)
        self._offers: list[Offer] = []
        if training.options.max_flash is not None:
            self._fit, self._offers = within_flash(training, self._graph, self._fit)

    def fitted(self) -> Fitted:
        training, graph, old = self._training, self._graph, self._old
        root, reason, freshness = freeze(graph, self._fit.tree), None, 1.0
        if old is not None and all(len(split.branches) == 2 for split in splits(old)):
            rebuilt = rebuild(graph, old, training.old_freshness, self._fit)
            kept, budget = freeze(graph, rebuilt.tree), training.options.max_flash
            if budget is not None and training.flash([kept]) > budget:
                reason = Reason.OUTGREW_FLASH
            else:
                root, freshness = kept, rebuilt.freshness
        root = with_gains(graph, root)
        if training.job.calibration:
            root = calibrated(root, training.job.calibration)
        if old is not None:
            root = with_confidences_kept(root, old)
        model = training.model([root], (), freshness)
        return Fitted(training, model, self._offers, reason=reason)

    def answers_on(self, folds: list[Fold]) -> Answers:
        """The held-out answers of trees like this one, with which forests are compared."""
        training, matrix = self._training, self._training.matrix
        effort = min(training.effort, EFFORT // 2 // len(folds))
        # With few recordings, reusing the final alpha would leak into the folds, so each fold of a
        # log tunes its own.
        tuning = self._fit.tuning if matrix.is_shuffleable else None

        def model_without(fold: Fold) -> Model:
            graph = self._graph_of(fold.training)
            fit = search_tree(graph, effort, tuning)
            tree = fit.tree
            if training.options.max_flash is not None:
                tree = within(graph, fit, self._fit.tree.leaves, effort)
            return training.model([freeze(graph, tree)])

        return answered(mapped(model_without, folds, matrix.levels.size), matrix, folds)

    def _graph_of(self, rows: Ints, kept: Node | None = None) -> Graph:
        training = self._training
        rows = training.open_rows(rows)
        read = {split.column for split in splits(kept)} if kept else set()
        return Graph(training.selected(rows, read), training.options, rows)
