"""--trees: several small trees, where they do better than one."""

from dataclasses import replace

import numpy as np

from treegen.learn.boosting.brier import ValidatedForest
from treegen.learn.boosting.rebuild import ForestRebuild
from treegen.learn.fitted import Fitted, Offer, Reason
from treegen.learn.selection.answers import Answers
from treegen.learn.selection.comparison import Losses, first_unbeaten
from treegen.learn.selection.forest_sizes import SizeSearch
from treegen.learn.training_set import TrainingSet, Trees
from treegen.learn.tree.one_tree import OneTree

_MARGIN = 0.25  # standard errors by which a forest must beat one tree, which is easier to read
# A rebuild keeps its kind of model until the other kind leads by so many standard errors. Every
# rebuild is another chance for a false lead, so one would be too few.
_TO_SWITCH = 2


def fit_forest(training: TrainingSet) -> Fitted:
    """Gives one tree if no forest does better."""
    matrix, options = training.matrix, training.options
    had_forest = len(training.keepable_trees) > 1
    tree = OneTree(training)
    single, folds = tree.fitted(), training.folds(matrix.rows)
    classes = np.count_nonzero(matrix.counts(training.open_rows(matrix.rows)))
    if not folds or classes < 2 or options.max_depth == 0:
        return single
    by_tree = tree.answers_on(folds)
    if by_tree.accuracy(matrix) == 1 and not had_forest:  # nothing can do better
        return single
    losses = Losses(matrix, options, matrix.rows)
    search = SizeSearch(training, folds, losses)
    if not search.tried:
        return single
    best = search.best
    if had_forest and options.max_flash is None:  # its size stays unless another does better
        sizes = [search.nearest(training.keepable_trees), best]
        best = sizes[first_unbeaten([losses.by_case(each.held_out) for each in sizes])]
    is_better = _prefers_forest(training, losses, by_tree, best.held_out)
    trees, flash = search.on_all_rows(best) if is_better else ((), None)
    if len(trees) < 2:
        offers = _offers(single, by_tree, search.tried, None)
        reason = Reason.ONE_TREE if had_forest and not is_better else single.reason
        return replace(single, offers=offers, reason=reason)
    final = best._replace(trees=trees, flash=flash)
    tried = [final if each is best else each for each in search.tried]
    model = training.model(trees, search.calibration)
    fresh = Fitted(training, model, _offers(single, by_tree, tried, final))
    if not had_forest:
        return replace(fresh, reason=Reason.SEVERAL_TREES)
    return ForestRebuild(fresh, best, search, losses, folds[0]).fitted()


def _prefers_forest(
    training: TrainingSet, losses: Losses, by_tree: Answers, by_forest: Answers
) -> bool:
    tree, forest = losses.by_case(by_tree), losses.by_case(by_forest)
    if len(old := training.keepable_trees) > 1:
        return first_unbeaten([forest, tree], _TO_SWITCH) == 0
    margin = _MARGIN if training.options.max_flash is None else 0  # a budget asks for the best
    return first_unbeaten([tree, forest], _TO_SWITCH if old else margin) == 1


def _offers(
    single: Fitted, by_tree: Answers, tried: list[ValidatedForest], chosen: ValidatedForest | None
) -> list[Offer]:
    """The offers of one tree, then those of the forests by size."""
    training = single.training

    def offer(trees: Trees, flash: int | None, held_out: Answers, is_chosen: bool) -> Offer:
        leaves = len(training.model(trees).leaves)
        return Offer(leaves, flash, held_out.accuracy(training.matrix), is_chosen, len(trees))

    own = single.offers or [offer(single.model.trees, None, by_tree, True)]
    forests = [offer(each.trees, each.flash, each.held_out, each is chosen) for each in tried]
    # Of two presets that came to one size, the chosen or else the better is shown.
    forests.sort(key=lambda each: (each.chosen, each.accuracy or 0))
    by_size = {(each.leaves, each.trees): each for each in forests}
    return [
        *(each._replace(chosen=each.chosen and chosen is None) for each in own),
        *(by_size[size] for size in sorted(by_size)),
    ]
