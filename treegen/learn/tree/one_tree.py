"""One tree: learned, and merged with the one before it."""

from treegen.arrays import Ints
from treegen.learn.selection.folds import Fold
from treegen.learn.selection.held_out import Answers, answered
from treegen.learn.task import Learned, Task
from treegen.learn.tree.freeze import freeze, with_confidences_kept
from treegen.learn.tree.gains import with_gains
from treegen.learn.tree.graph import Graph
from treegen.learn.tree.search import EFFORT, learn, within
from treegen.model.model import Model
from treegen.model.tree import Node, splits
from treegen.parallel import mapped
lazy from treegen.learn.calibration import calibrated
lazy from treegen.learn.selection.budget import Budget
lazy from treegen.learn.tree.rebuild import rebuild


class OneTree:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._old = task.old[0] if task.old and len(task.old) == 1 else None
        self._budget = None if task.options.max_flash is None else Budget(task)
        self._graph = graph = self._graph_of(task.matrix.rows, self._old)
        self._fit = learn(graph, task.effort)
        if self._budget:
            self._fit = self._budget.choose(graph, self._fit)

    def learned(self) -> Learned:
        task, graph, old, budget = self._task, self._graph, self._old, self._budget
        root, reason, freshness = freeze(graph, self._fit.tree), "", 1.0
        if old is not None and all(len(split.branches) == 2 for split in splits(old)):
            tree, reason, kept_freshness = rebuild(graph, old, task.freshness, self._fit)
            kept = freeze(graph, tree)
            if budget and not budget.fits(kept):
                reason = "the kept rules outgrew --max-flash"
            else:
                root, freshness = kept, kept_freshness
        root = with_gains(graph, root)
        if task.calibration:
            root = calibrated(root, task.calibration)
        if old is not None:
            root = with_confidences_kept(root, old)
        return Learned((root,), budget.offers if budget else [], (), reason, freshness)

    def answers_on(self, folds: list[Fold]) -> Answers:
        """Of trees like this one, so that forests can be compared with it on the same folds."""
        task, effort = self._task, min(self._task.effort, EFFORT // 2 // len(folds))
        # The best alpha for a few recordings depends on which they are, so each fold tunes its own.
        tuning = self._fit.tuning if task.matrix.is_shuffleable else None

        def without(fold: Fold) -> Model:
            graph = self._graph_of(fold.training)
            fit = learn(graph, effort, tuning)
            tree = within(graph, fit, self._budget.leaves, effort) if self._budget else fit.tree
            return task.model([freeze(graph, tree)])

        return answered(mapped(without, folds, task.matrix.levels.size), task.matrix, folds)

    def _graph_of(self, rows: Ints, kept: Node | None = None) -> Graph:
        task = self._task
        rows = task.open_rows(rows)
        read = {split.column for split in splits(kept)} if kept else set()
        return Graph(task.columns(rows, read), task.options, rows)
