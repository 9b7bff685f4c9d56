"""Learns the trees of one training set."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from treegen.errors import CheckFailed
from treegen.learn.fitted import Fitted
from treegen.learn.training_set import TrainingSet
from treegen.learn.tree.one_tree import OneTree
from treegen.model.model import Model
from treegen.model.tree import splits
from treegen.windows.windowing import Windowing
lazy from treegen.learn.boosting.forest import fit_forest
lazy from treegen.learn.selection.selector import estimated_flash
lazy from treegen.windows.gaps import unread_with_gaps

_SMALLER_TRIES = 3  # each try is a whole training, and by the third hardly any feature is left


def fit_trees(training: TrainingSet) -> Fitted:
    """Gives one tree or several.

    On a log, it trains again if windows were skipped for missing values in a column that the model
    turns out not to read.
    """
    tried = set()
    while training.windowing not in tried:
        tried.add(training.windowing)
        fitted = _trees_with_features_that_fit(training)
        training = as_read_by(fitted.model, training)
    return fitted


def as_read_by(model: Model, training: TrainingSet) -> TrainingSet:
    """The training set with every window that this model can answer."""
    if training.windowing is None:
        return training
    samples, length = training.samples, training.windowing.length
    read = [column.name for column in model.data_columns_read]
    windowing = Windowing(length, unread_with_gaps(samples, length, read))
    if windowing == training.windowing:
        return training
    return TrainingSet.of(samples, windowing, training.job)


def _trees_with_features_that_fit(training: TrainingSet) -> Fitted:
    """A feature's flash is only estimated. So where no tree fits, smaller features are tried."""
    try:
        return _trees(training)
    except CheckFailed:
        for smaller in _with_smaller_features(training):
            with contextlib.suppress(CheckFailed):
                if splits((fitted := _trees(smaller)).model.trees[0]):
                    return fitted
        raise


def _trees(training: TrainingSet) -> Fitted:
    if training.options.max_flash is not None:
        training.flash(training.blank.trees)  # a missing compiler stops the build at once
    return fit_forest(training) if training.options.trees > 1 else OneTree(training).fitted()


def _with_smaller_features(training: TrainingSet) -> Iterator[TrainingSet]:
    """Each may read only features that take less flash than the largest that the last one read."""
    if (window := training.data.window) is None:
        return
    flash = {
        at: estimated_flash(training.data, [at], training.options)
        for at, column, _ in training.matrix.features
        if column.name in window.features
    }
    for _ in range(_SMALLER_TRIES):
        selected = training.selected(training.matrix.rows)
        largest = max(flash.get(at, 0) for at in selected.feature_of)
        too_large = frozenset(at for at in flash if flash[at] >= largest)
        yield (training := replace(training, too_large=too_large))
