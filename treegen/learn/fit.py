"""The whole training on some rows, with every choice made from those rows alone.

Each fold of the validation runs it, and so does the training of the model that is written.
"""

from collections.abc import Sequence
from dataclasses import replace

from treegen.learn.fitted import Fitted
from treegen.learn.learner import fit_trees
from treegen.learn.training_set import TrainingSet
lazy from treegen.learn.selection.windowing import best_windowing


def fit(candidates: Sequence[TrainingSet]) -> Fitted:
    """`candidates` are the same rows, cut into windows in different ways."""
    if len(candidates) == 1:
        return fit_trees(candidates[0])
    training, lengths = best_windowing(candidates)
    return replace(fit_trees(training), lengths=lengths)
