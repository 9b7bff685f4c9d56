"""Finds the best validated tree whose compiled code fits --max-flash."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treegen.errors import CheckFailed
from treegen.learn.freeze import freeze
from treegen.learn.graph import Graph, Subtree
from treegen.learn.pruning import Fit
from treegen.learn.search import EFFORT, learn, within
from treegen.learn.validate import held_out_answers, plan
from treegen.model.model import Model
from treegen.model.tree import Node

_SIZES = 6  # validated, from a stump to the largest tree that fits
_LUCK = 1  # standard errors by which a smaller tree must lead to count as better


class Offer(NamedTuple):
    leaves: int
    flash: int
    accuracy: float | None  # on the folds that choose among the offers
    chosen: bool


class Budget:
    def __init__(
        self, graph: Graph, as_model: Callable[[Node], Model], compiler: str | None
    ) -> None:
        self.offers: list[Offer] = []
        self._graph, self._as_model, self._compiler = graph, as_model, compiler
        self._chip, self._bytes = graph.options.mcu or "", graph.options.max_flash or 0
        self._sizes: list[int] = []  # the counts of leaves on offer that fit

    def fits(self, subtree: Subtree) -> bool:
        return self._flash(subtree) <= self._bytes

    def choose(self) -> Subtree:
        graph = self._graph
        self._flash(Subtree(graph.root))  # a missing compiler stops the build before any training
        self.fit = fit = learn(graph)
        full = fit.tree
        largest = self._largest_that_fits(fit)
        smaller = {round(n) for n in np.geomspace(2, largest.leaves, _SIZES)} - {largest.leaves}
        trees = {n: within(graph, fit, n, effort=0) for n in sorted(smaller) if n < largest.leaves}
        trees = {tree.leaves: tree for tree in (*trees.values(), largest, full)}
        flash = {leaves: self._flash(tree) for leaves, tree in trees.items()}
        self._sizes = [leaves for leaves in trees if flash[leaves] <= self._bytes]
        results = _validated(graph, list(trees))
        chosen = _best(results, self._sizes)
        accuracy = {leaves: result.accuracy for leaves, result in results.items()}
        self.offers = [Offer(n, flash[n], accuracy.get(n), n == chosen) for n in trees]
        return trees[chosen]

    def learn_alike(self, graph: Graph, effort: int) -> Subtree:
        """The same choice of size, made from other rows, so that it can be judged fairly."""
        fit = learn(graph, effort)
        return within(graph, fit, _best(_validated(graph, self._sizes), self._sizes), effort)

    def _flash(self, subtree: Subtree) -> int:
        from treegen.mcu.size import measure

        return measure(
            self._as_model(freeze(self._graph, subtree)), self._chip, self._compiler
        ).flash

    def _largest_that_fits(self, fit: Fit) -> Subtree:
        full = fit.tree
        flash = self._flash(full)
        if flash <= self._bytes:
            return full
        best, too_many, leaves = Subtree(self._graph.root), full.leaves, full.leaves
        least, smallest = 1, flash
        while too_many - least > 1 + least // 100:
            guess = round(leaves * self._bytes / max(flash, 1))  # flash grows about as leaves do
            leaves = min(max(guess, least + 1 + least // 100), too_many - 1)
            tree = within(self._graph, fit, leaves, EFFORT)
            if (flash := self._flash(tree)) > self._bytes:
                too_many, smallest = leaves, min(smallest, flash)
            else:
                best, least = min(best, tree, key=lambda each: each.loss), leaves
        if not best.children:  # a constant fits anywhere, and classifies nothing
            raise CheckFailed(
                f"No classifier fits in {self._bytes:,} bytes on {self._chip}. The smallest that "
                f"tests anything takes {smallest:,} bytes."
            )
        return best


class _Result(NamedTuple):
    losses: np.typing.NDArray[np.float64]  # of each held-out row
    accuracy: float


def _validated(graph: Graph, sizes: list[int]) -> dict[int, _Result]:
    matrix, costs = graph.matrix, graph.objective.costs
    folds = plan(matrix, graph.options, graph.root.rows).folds
    answers: dict[int, list[np.typing.NDArray[np.integer]]] = {leaves: [] for leaves in sizes}
    for training, held_out in folds:
        fold = Graph(matrix, graph.options, training)
        fit = learn(fold, effort=0)
        for leaves in sizes:
            answers[leaves].append(
                held_out_answers(fold, within(fold, fit, leaves, effort=0), held_out)
            )
    if not folds:
        return {}
    truths = matrix.labels[np.concatenate([fold.held_out for fold in folds])]
    costs = np.column_stack([costs, costs.max(1)])  # NO_ANSWER, as an index, is the worst mistake
    given = {leaves: np.concatenate(parts) for leaves, parts in answers.items()}
    return {n: _Result(costs[truths, a], float((a == truths).mean())) for n, a in given.items()}


def _best(results: dict[int, _Result], sizes: list[int]) -> int:
    """The largest size, which is pruned already, unless another leads it by more than chance."""
    largest = max(sizes)
    if not results:
        return largest

    def lead(leaves: int) -> float:
        saved = results[largest].losses - results[leaves].losses
        return float(saved.sum() - _LUCK * np.sqrt((saved**2).sum()))

    return max(sorted(sizes, reverse=True), key=lead)
