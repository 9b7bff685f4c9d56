"""Finds the best validated tree whose compiled code fits --max-flash."""

from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.errors import CheckFailed
from treegen.learn.selection.folds import assigned
from treegen.learn.selection.held_out import answered
from treegen.learn.task import Offer, Task
from treegen.learn.tree.freeze import freeze
from treegen.learn.tree.graph import Graph, Subtree
from treegen.learn.tree.pruning import Fit, Tuning
from treegen.learn.tree.search import learn, within
from treegen.model.model import Model
from treegen.model.tree import Node

_SIZES = 6  # validated, from a stump to the largest tree that fits: enough to show the trade-off
_OFFER_EFFORT = 0.1  # of a whole search, for each fold; greedy trees would understate the offers


class _Result(NamedTuple):
    losses: Floats | Ints  # of each held-out row, group or recording
    accuracy: float


class Budget:
    def __init__(self, task: Task) -> None:
        self.offers: list[Offer] = []
        self._task, self._bytes = task, task.options.max_flash or 0
        self.leaves = 1  # of the tree that was chosen
        task.flash(task.blank.trees)  # a missing compiler stops the build before any training

    def fits(self, root: Node) -> bool:
        return self._task.flash([root]) <= self._bytes

    def choose(self, graph: Graph, fit: Fit) -> Fit:
        largest = self._largest_that_fits(graph, fit)
        smaller = {round(n) for n in np.geomspace(2, largest.leaves, _SIZES)} - {largest.leaves}
        trees = {n: within(graph, fit, n, effort=0) for n in sorted(smaller) if n < largest.leaves}
        trees = {tree.leaves: tree for tree in (*trees.values(), largest, fit.tree)}
        flash = {leaves: self._flash(graph, tree) for leaves, tree in trees.items()}
        fitting = [leaves for leaves in trees if flash[leaves] <= self._bytes]
        results = self._validated(graph, fit.tuning, list(trees), max(fitting))
        self.leaves = chosen = _best(results, fitting)
        accuracy = {leaves: result.accuracy for leaves, result in results.items()}
        self.offers = [Offer(n, flash[n], accuracy.get(n), n == chosen) for n in trees]
        return fit._replace(tree=trees[chosen])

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
            tree = within(graph, fit, leaves, self._task.effort)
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
        self, graph: Graph, tuning: Tuning, sizes: list[int], largest: int
    ) -> dict[int, _Result]:
        task, matrix, rows = self._task, graph.matrix, graph.root.rows
        if not (folds := task.folds(rows)):
            return {}
        models: dict[int, list[Model]] = {leaves: [] for leaves in sizes}
        for fold in folds:
            trial = Graph(matrix, graph.options, fold.training)
            fit = learn(trial, 0, tuning)
            within(trial, fit, largest, round(_OFFER_EFFORT * task.effort))  # it serves every size
            for leaves in sizes:
                root = freeze(trial, within(trial, fit, leaves, effort=0))
                models[leaves].append(task.model([root]))
        answers = {n: answered(each, task.matrix, folds).answers for n, each in models.items()}
        held_out = np.concatenate([fold.held_out for fold in folds])
        truths, costs = matrix.labels[held_out], graph.objective.costs
        units = assigned(matrix, rows).units[rows.searchsorted(held_out)]
        costs = np.column_stack([costs, costs.max(1)])  # NO_ANSWER, as an index, is the worst
        return {
            leaves: _Result(
                np.bincount(units, costs[truths, given]), float((given == truths).mean())
            )
            for leaves, given in answers.items()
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
