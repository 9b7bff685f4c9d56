"""Learns one tree, and merges it with the tree before it."""

from treegen.learn.fitted import Fitted, Offer, Reason
from treegen.learn.recount import on_real_rows
from treegen.learn.training_set import TrainingSet
from treegen.learn.tree.freeze import freeze, with_confidences_kept
from treegen.learn.tree.gains import with_gains
from treegen.learn.tree.graph import Graph
from treegen.learn.tree.pruning import has_ample_rows
from treegen.learn.tree.search import search_tree
from treegen.model.tree import splits
lazy from treegen.learn.calibration import calibrated
lazy from treegen.learn.selection.budget import within_flash
lazy from treegen.learn.tree.rebuild import rebuild


class OneTree:
    """Constructing it grows and prunes a fresh tree."""

    def __init__(self, training: TrainingSet) -> None:
        self._training = training
        old = training.keepable_trees
        self._old = old[0] if len(old) == 1 else None
        read = {split.column for split in splits(self._old)} if self._old else set()
        rows = training.open_rows(training.matrix.rows)
        self._graph = self._real = Graph(training.selected(rows, read), training.options, rows)
        # Kept rules are judged by the real takes alone, so that copies change none of them.
        if self._old is None:
            copies = training.with_copies(self._real.matrix, rows, for_forest=False)
            if copies.matrix is not self._real.matrix and not _is_plainly_exact(self._real):
                self._graph = Graph(copies.matrix, training.options, copies.rows)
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
        if graph is not (real := self._real):  # copies count in nothing that is stated
            root = on_real_rows(root, real.matrix, real.root.rows, real.objective.costs)
        root = with_gains(real, root)
        if training.job.calibration:
            root = calibrated(root, training.job.calibration)
        if old is not None:
            root = with_confidences_kept(root, old)
        model = training.model([root], (), freshness)
        return Fitted(training, model, self._offers, reason=reason)


def _is_plainly_exact(graph: Graph) -> bool:
    """Whether a small tree gets every window right. Copies would only blur its sharp borders."""
    graph.grow([graph.root], alpha := graph.objective.alpha(0))
    tree = graph.prune(alpha)
    return tree.loss == 0 and has_ample_rows(graph.matrix, len(graph.root.rows), tree.leaves)
