"""Finds the best validated tree whose compiled code fits --max-flash."""

import numpy as np

from treegen.errors import CheckFailed
from treegen.learn.fitted import Offer
from treegen.learn.selection.answers import Answers, answered
from treegen.learn.selection.comparison import Losses, first_unbeaten
from treegen.learn.training_set import TrainingSet
from treegen.learn.tree.freeze import freeze
from treegen.learn.tree.graph import Graph, Subtree
from treegen.learn.tree.pruning import PrunedTree, Tuning
from treegen.learn.tree.search import learn, within
from treegen.model.model import Model

_SIZES = 6  # validated, from a stump to the largest tree that fits: enough to show the trade-off
_OFFER_EFFORT = 0.1  # of a whole search, for each fold; greedy trees would understate the offers


def best_within_flash(
    training: TrainingSet, graph: Graph, fit: PrunedTree
) -> tuple[PrunedTree, list[Offer]]:
    """The largest tree that fits is preferred, since it has been pruned already."""
    largest = _largest_that_fits(training, graph, fit)
    smaller = {round(n) for n in np.geomspace(2, largest.leaves, _SIZES)}
    pruned = [within(graph, fit, n, effort=0) for n in sorted(smaller) if n < largest.leaves]
    trees = {tree.leaves: tree for tree in (*pruned, largest, fit.tree)}
    flash = {leaves: training.flash([freeze(graph, tree)]) for leaves, tree in trees.items()}
    fitting = sorted((n for n in trees if flash[n] <= _budget(training)), reverse=True)
    chosen = fitting[0]
    answers = _validated(training, graph, fit.tuning, list(trees), chosen)
    if answers:
        losses = Losses(graph.matrix, training.options, graph.root.rows)
        chosen = fitting[first_unbeaten([losses.by_case(answers[n]) for n in fitting])]
    accuracy = {leaves: each.accuracy(training.matrix) for leaves, each in answers.items()}
    offers = [Offer(n, flash[n], accuracy.get(n), n == chosen) for n in trees]
    return fit._replace(tree=trees[chosen]), offers


def _budget(training: TrainingSet) -> int:
    assert training.options.max_flash is not None
    return training.options.max_flash


def _largest_that_fits(training: TrainingSet, graph: Graph, fit: PrunedTree) -> Subtree:
    """Closes in on the count of leaves, to within a hundredth."""
    budget, flash = _budget(training), training.flash([freeze(graph, fit.tree)])
    if flash <= budget:
        return fit.tree
    best, too_many, leaves = Subtree(graph.root), fit.tree.leaves, fit.tree.leaves
    fitting, smallest = 1, flash
    while too_many - fitting > 1 + fitting // 100:
        guess = round(leaves * budget / max(flash, 1))  # flash grows about as the leaves do
        leaves = min(max(guess, fitting + 1 + fitting // 100), too_many - 1)
        tree = within(graph, fit, leaves, training.effort)
        if (flash := training.flash([freeze(graph, tree)])) > budget:
            too_many, smallest = leaves, min(smallest, flash)
        else:
            best, fitting = min(best, tree, key=lambda each: each.loss), leaves
    if not best.children:  # a constant fits anywhere, and classifies nothing
        raise CheckFailed(
            f"No classifier fits in {budget:,} bytes on {training.options.mcu}. The smallest that "
            f"tests anything takes {smallest:,} bytes."
        )
    return best


def _validated(
    training: TrainingSet, graph: Graph, tuning: Tuning, sizes: list[int], largest: int
) -> dict[int, Answers]:
    """The held-out answers of each size. It is empty if the rows are too few for folds."""
    if not (folds := training.folds(graph.root.rows)):
        return {}
    models: dict[int, list[Model]] = {leaves: [] for leaves in sizes}
    for fold in folds:
        own = Graph(graph.matrix, graph.options, fold.training)
        fit = learn(own, 0, tuning)
        within(own, fit, largest, round(_OFFER_EFFORT * training.effort))  # serves every size
        for leaves in sizes:
            root = freeze(own, within(own, fit, leaves, effort=0))
            models[leaves].append(training.model([root]))
    return {leaves: answered(each, training.matrix, folds) for leaves, each in models.items()}
