"""Finds the largest tree whose compiled code fits --max-flash."""

import numpy as np

from treegen.errors import CheckFailed
from treegen.learn.fitted import Offer
from treegen.learn.selection.answers import answered
from treegen.learn.training_set import TrainingSet
from treegen.learn.tree.freeze import freeze
from treegen.learn.tree.graph import Graph, Subtree
from treegen.learn.tree.pruning import PrunedTree, Tuning
from treegen.learn.tree.search import search_tree, within
from treegen.model.model import Model

_SIZES = 6  # validated, from a stump to the largest tree that fits: enough to show the trade-off
_OFFER_EFFORT = 0.1  # of a whole search, for each fold; greedy trees would understate the offers


def within_flash(
    training: TrainingSet, graph: Graph, fit: PrunedTree
) -> tuple[PrunedTree, list[Offer]]:
    """The tree has been pruned already, so no smaller one than fits is worth choosing.

    The offers only show the user what other budgets would give. A fold has no use for them.
    """
    largest = _largest_that_fits(training, graph, fit)
    offers = [] if training.job.quick else _offers(training, graph, fit, largest)
    return fit._replace(tree=largest), offers


def _offers(training: TrainingSet, graph: Graph, fit: PrunedTree, chosen: Subtree) -> list[Offer]:
    sizes = sorted({round(n) for n in np.geomspace(2, chosen.leaves, _SIZES)})
    smaller = [within(graph, fit, n, effort=0) for n in sizes if n < chosen.leaves]
    trees = {tree.leaves: tree for tree in (*smaller, chosen, fit.tree)}
    accuracy = _accuracies(training, graph, fit.tuning, list(trees), chosen.leaves)
    return [
        Offer(n, training.flash([freeze(graph, tree)]), accuracy.get(n), n == chosen.leaves)
        for n, tree in trees.items()
    ]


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


def _accuracies(
    training: TrainingSet, graph: Graph, tuning: Tuning, sizes: list[int], largest: int
) -> dict[int, float]:
    """The held-out accuracy of each size. It is empty if the rows are too few for folds."""
    rows = training.open_rows(training.matrix.rows)
    if not (folds := training.folds(rows)):
        return {}
    models: dict[int, list[Model]] = {leaves: [] for leaves in sizes}
    matrix = training.matrix.only(graph.matrix.feature_of)
    for fold in folds:
        examples = training.with_copies(matrix, fold.training, for_forest=False)
        own = Graph(examples.matrix, graph.options, examples.rows)
        fit = search_tree(own, 0, tuning)
        within(own, fit, largest, round(_OFFER_EFFORT * training.effort))  # serves every size
        for leaves in sizes:
            root = freeze(own, within(own, fit, leaves, effort=0))
            models[leaves].append(training.model([root]))
    return {n: answered(each, matrix, folds).accuracy(matrix) for n, each in models.items()}
