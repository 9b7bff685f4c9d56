"""Finds out whether the existing model is still that of the rows, so that it can be kept."""

from dataclasses import replace

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.fitted import Fitted
from treegen.learn.job import Job
from treegen.learn.learner import as_read_by
from treegen.learn.selection.answers import errors
from treegen.learn.training_set import TrainingSet, training_sets
from treegen.learn.validation.cross_validation import cross_validated
from treegen.model.file.save import seal_of
from treegen.model.model import Model
from treegen.pipeline.coding import coded
from treegen.pipeline.starting_point import StartingPoint
lazy from treegen.pipeline.rebuild.rename_model import with_old_names


def unchanged(training: TrainingSet, *, is_renamed: bool = False) -> Fitted | None:
    """The existing rules, if the same rows and options gave them.

    `is_renamed` says that the rows are known to differ from the model's only by --rename.
    """
    old = training.job.old
    if old is None or training.options.effect_since(old.options):
        return None
    if old.training.seal != seal_of(old):
        return None
    training = as_read_by(old, training)
    window, digest = training.blank.window, training.digest
    if window and old.window and window.scales != old.window.scales:
        return None
    if digest != old.training.digest and not is_renamed:
        return None
    model = replace(training.model(old.trees, old.calibration), trigger=old.trigger)
    figures = replace(old.training, digest=digest)
    if is_renamed:  # a tie between trees goes by the order of the classes' names
        figures = replace(figures, errors=errors(model, training.matrix))
    return Fitted(training, replace(model, training=figures))


def is_only_renamed(table: Table, start: StartingPoint) -> bool:
    """Whether the rows, in their old spellings, are those that the model learned from."""
    saved, old = start.saved, start.job.old
    if not saved or not old or not start.renames:
        return False
    if replace(start.job.options, label=None, lang=old.options.lang) != old.options:
        return False
    job = Job(saved.name, saved.options, saved)
    try:
        data = coded(with_old_names(table, start.renames), job)
        return unchanged(training_sets(data, job)[0]) is not None
    except InputError:  # the old options do not fit these rows, so the rows are others
        return False


def is_whole_training(model: Model, table: Table) -> bool:
    """Whether these are the very rows that trained the model, judged by their digest."""
    job = Job(model.name, model.options, model)
    try:
        return unchanged(training_sets(coded(table, job), job)[0]) is not None
    except InputError:  # they could not train it at all
        return False


def validated_again(same: Fitted) -> Fitted:
    """An unchanged model with its held-out answers, and the accuracy counted from them."""
    validation = cross_validated(same.training)
    figures = replace(same.model.training, estimate=validation and validation.estimate)
    model = replace(same.model, training=figures)
    return replace(same, model=model, held_out=validation and validation.held_out)
