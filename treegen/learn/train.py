"""From coded rows to a model with its stated accuracy, and with the figures of its training."""

import math
from collections.abc import Sequence
from dataclasses import replace

from treegen import limits
from treegen.learn.calibration import calibration
from treegen.learn.fit import fit
from treegen.learn.fitted import Fitted, Reason
from treegen.learn.learner import as_read_by
from treegen.learn.recount import recounted
from treegen.learn.selection.answers import errors
from treegen.learn.stated_rules import overruled, require_clear_thresholds
from treegen.learn.training_set import TrainingSet
from treegen.learn.validation.cross_validation import Validation, cross_validated
from treegen.learn.validation.held_out import HeldOut, answers
from treegen.model.file.save import seal_of
from treegen.model.model import Estimate, Model
from treegen.model.tree import splits
from treegen.parallel import mapped

_CHANCE = 2  # standard errors by which kept rules may trail the folds before they are replaced


def validate_and_fit(candidates: Sequence[TrainingSet], *, validate: bool = True) -> Fitted:
    """`candidates` are the same rows, cut into windows in different ways."""
    first = candidates[0]
    first.blank.require_valid_options()
    for training in candidates:
        require_clear_thresholds(training.blank, training.matrix)
    validation = cross_validated(first) if validate else None
    if validation is None:
        return _with_statistics(fit(candidates), None)
    job = replace(first.job, trigger=validation.trigger)
    if first.options.confidence:
        steps = calibration(validation.held_out.confidences, validation.held_out.right)
        job = replace(job, calibration=steps)
    candidates = [replace(each, job=job) for each in candidates]
    fitted = _from_the_fold(validation, first) or fit(candidates)
    if first.job.old and not first.job.fresh:
        fitted = _as_accurate_as_stated(fitted, candidates, validation)
    return replace(_with_statistics(fitted, validation.estimate), held_out=validation.held_out)


def _from_the_fold(validation: Validation, training: TrainingSet) -> Fitted | None:
    """A fold that learned from nearly all rows of a first build has done that build's work."""
    fitted = validation.nearly_whole
    if fitted is None or training.job.old or training.options.confidence:
        return None
    trees, leaves = fitted.model.trees, fitted.model.leaves
    is_exact = len(trees) == 1 and all(sum(n.counts) == n.counts[n.label] for n in leaves)
    if is_exact and not validation.held_out.right.all():
        return None  # the tree fits its own rows exactly, so it must learn the held-out ones too
    return Fitted(training, training.model(trees), fitted.offers)


def _as_accurate_as_stated(
    kept: Fitted, candidates: Sequence[TrainingSet], validation: Validation
) -> Fitted:
    """The stated accuracy is that of fresh rules, so kept rules that fall short of it must go."""

    def accuracy(model: Model) -> float:
        parts = (answers(model, kept.training.samples, f.held_out) for f in validation.plan.folds)
        right = HeldOut.joined(parts).right
        return float(right.sum() / max(len(right), 1))

    stated, own = validation.estimate.accuracy, accuracy(kept.model)
    if stated - own <= _CHANCE * math.sqrt(stated * (1 - stated) / validation.estimate.rows):
        return kept
    fresh = fit([replace(each, job=replace(each.job, fresh=True)) for each in candidates])
    if accuracy(fresh.model) <= own:
        return kept
    return replace(fresh, training=replace(fresh.training, job=kept.training.job), reason=None)


def _with_statistics(fitted: Fitted, estimate: Estimate | None) -> Fitted:
    """Counts the model's rows and errors."""
    model, training = fitted.model, fitted.training
    nodes = len(model.leaves) + sum(len(splits(root)) for root in model.trees)
    limits.require(nodes, limits.NODES, "The nodes of the tree", "Limit it with --max-depth.")
    if training.job.old is not None:
        fitted = replace(fitted, reason=_known_reason(training) or fitted.reason)
        training = _as_the_next_build_sees_it(training, model)
    matrix = training.matrix
    rows = training.open_rows(matrix.rows)
    trees = tuple(
        mapped(lambda root: recounted(root, matrix, rows), model.trees, matrix.levels.size)
    )
    model = training.with_final_codes(replace(model, schema=training.blank.schema, trees=trees))
    figures = replace(
        model.training,
        digest=training.digest,
        estimate=estimate,
        rows=len(matrix.rows),
        errors=errors(model, matrix),
        overruled=overruled(model, matrix),
        seal=seal_of(model),
    )
    return replace(fitted, model=replace(model, training=figures))


def _as_the_next_build_sees_it(training: TrainingSet, model: Model) -> TrainingSet:
    """Cuts the windows again if the old rules read features that the new ones do not.

    Those features were computed too, and the next build, which will lack them, must find the same
    digest.
    """
    old = training.job.old
    if not (model.window and old) or set(old.names_read) <= set(model.names_read):
        return training
    job = replace(training.job, old=model)
    return as_read_by(model, TrainingSet.of(training.samples, training.windowing, job))


def _known_reason(training: TrainingSet) -> Reason | None:
    """A reason to change the rules that was known before the training."""
    old = training.job.old
    assert old is not None
    if training.job.fresh:
        return Reason.FRESH
    if training.options.classic:
        return Reason.CLASSIC
    if not training.keepable_trees:
        return Reason.OPTIONS
    before, now = (sum(map(len, map(splits, trees))) for trees in (old.trees, training.old_trees))
    return Reason.COLUMN_GONE if now != before else None
