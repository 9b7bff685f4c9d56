"""Finds the best validated tree whose compiled code fits --max-flash."""

from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.errors import CheckFailed
from treegen.learn.folds import assigned, plan
from treegen.learn.freeze import freeze
from treegen.learn.graph import Graph, Subtree
from treegen.learn.held_out import answered
from treegen.learn.pruning import Fit, Tuning
from treegen.learn.search import EFFORT, learn, within
from treegen.model.tree import Node
from treegen.pipeline.task import Offer, Task

_SIZES = 6  # validated, from a stump to the largest tree that fits: enough to show the trade-off
_OFFER_EFFORT = EFFORT // 10  # for each fold; greedy trees alone would understate the offers


class _Result(NamedTuple):
    losses: Floats | Ints  # of each held-out row, group or recording
    accuracy: float


class Budget:
    def __init__(self, task: Task) -> None:
        self.offers: list[Offer] = []
        self._task, self._bytes = task, task.options.max_flash or 0
        self._sizes: list[int] = []  # the counts of leaves on offer that fit
        task.flash(task.blank.trees)  # a missing compiler stops the build before any training

    def fits(self, root: Node) -> bool:
        return self._task.flash([root]) <= self._bytes

    def choose(self, graph: Graph) -> Fit:
        fit = learn(graph)
        largest = self._largest_that_fits(graph, fit)
        smaller = {round(n) for n in np.geomspace(2, largest.leaves, _SIZES)} - {largest.leaves}
        trees = {n: within(graph, fit, n, effort=0) for n in sorted(smaller) if n < largest.leaves}
        trees = {tree.leaves: tree for tree in (*trees.values(), largest, fit.tree)}
        flash = {leaves: self._flash(graph, tree) for leaves, tree in trees.items()}
        self._sizes = [leaves for leaves in trees if flash[leaves] <= self._bytes]
        results = self._validated(graph, fit.tuning, list(trees), _OFFER_EFFORT)
        chosen = _best(results, self._sizes)
        accuracy = {leaves: result.accuracy for leaves, result in results.items()}
        self.offers = [Offer(n, flash[n], accuracy.get(n), n == chosen) for n in trees]
        return fit._replace(tree=trees[chosen])

    def choose_alike(self, graph: Graph, fit: Fit, effort: int) -> Subtree:
        """The same choice of size, made from other rows, so that it can be judged fairly."""
        results = self._validated(graph, fit.tuning, self._sizes, 0)
        return within(graph, fit, _best(results, self._sizes), effort)

    def _flash(self, graph: Graph, tree: Subtree) -> int:
        return self._task.flash([freeze(graph, tree)])

    def _largest_that_fits(self, graph: Graph, fit: Fit) -> Subtree:
        flash = self._flash(graph, fit.tree)
        if flash <= self._bytes:
            return fit.tree
        best, too_many, leaves = Subtree(graph.root), fit.tree.leaves, fit.tree.leaves
        least, smallest = 1, flash
        while too_many - least > 1 + least // 100:
            guess = round(leaves * self._bytes / max(flash, 1))  # flash grows about as leaves do
            leaves = min(max(guess, least + 1 + least // 100), too_many - 1)
            tree = within(graph, fit, leaves, EFFORT)
            if (flash := self._flash(graph, tree)) > self._bytes:
                too_many, smallest = leaves, min(smallest, flash)
            else:
                best, least = min(best, tree, key=lambda each: each.loss), leaves
        if not best.children:  # a constant fits anywhere, and classifies nothing
            raise CheckFailed(
                f"No classifier fits in {self._bytes:,} bytes on {self._task.options.mcu}. The "
                f"smallest that tests anything takes {smallest:,} bytes."
            )
        return best

    def _validated(
        self, graph: Graph, tuning: Tuning, sizes: list[int], effort: int
    ) -> dict[int, _Result]:
        matrix, rows = graph.matrix, graph.root.rows
        if not (folds := plan(matrix, rows).folds):
            return {}
        answers: dict[int, list[Ints]] = {leaves: [] for leaves in sizes}
        for fold in folds:
            trial = Graph(matrix, graph.options, fold.training)
            fit = learn(trial, 0, tuning)
            within(trial, fit, max(self._sizes), effort)  # what this finds serves every size
            for leaves in sizes:
                root = freeze(trial, within(trial, fit, leaves, effort=0))
                answers[leaves].append(
                    answered(self._task.model([root]), self._task.matrix, fold)[1]
                )
        held_out = np.concatenate([fold.held_out for fold in folds])
        truths, costs = matrix.labels[held_out], graph.objective.costs
        units = assigned(matrix, rows).units[rows.searchsorted(held_out)]
        costs = np.column_stack([costs, costs.max(1)])  # NO_ANSWER, as an index, is the worst
        return {
            leaves: _Result(
                np.bincount(units, costs[truths, given]), float((given == truths).mean())
            )
            for leaves, given in ((n, np.concatenate(parts)) for n, parts in answers.items())
        }


def _best(results: dict[int, _Result], sizes: list[int]) -> int:
    """The largest size, which is pruned already, unless another leads by a standard error."""
    largest = max(sizes)
    if not results:
        return largest

    def lead(leaves: int) -> float:
        saved = results[largest].losses - results[leaves].losses
        return float(saved.sum() - np.sqrt((saved**2).sum()))

    return max(sorted(sizes, reverse=True), key=lead)
