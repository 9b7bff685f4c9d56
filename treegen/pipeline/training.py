"""From a table, and the model before it if any, to a model and its stated accuracy.

The stated accuracy has one definition. Each fold runs the whole training on its own rows, the code
behind `eval` answers the rows that it held out, and the figure is the share that is right.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from treegen import limits
from treegen.data.dataset import build_dataset
from treegen.data.table import Table
from treegen.learn.calibration import calibration
from treegen.learn.fit import (
    Examples,
    Fitted,
    Job,
    Length,
    as_read_by,
    candidates,
    finished,
    fit,
    fit_fold,
)
from treegen.learn.recount import recounted
from treegen.learn.selection.columns import lengths_to_try, require_windows
from treegen.learn.selection.folds import Fold
from treegen.learn.selection.held_out import decided
from treegen.learn.settled import overruled, require_clear_thresholds, rows_left_open
from treegen.learn.task import Learned, Offer
from treegen.messages import Level, texts
from treegen.model.file.save import seal_of
from treegen.model.model import Estimate, Model, Training
from treegen.model.naming import named
from treegen.model.options import Options
from treegen.model.ranges import with_ranges
from treegen.model.tree import splits
from treegen.parallel import mapped
from treegen.pipeline import attention as findings
from treegen.validate.held_out import HeldOut, answers, estimate, held_out
from treegen.validate.plan import Plan, plan_rows, plan_windows
from treegen.windows.lengths import hint
lazy from treegen.model.translate import translate

type Progress = Callable[[str], None]
STAGES = ("reading", "coding the columns", "learning", "writing")
_CHANCE = 2  # standard errors by which kept rules may trail the folds before they are replaced


class Rebuild(NamedTuple):
    """What became of the existing rules."""

    errors_before: int  # of the old rules, on the new rows
    reason: str  # why they changed, if they did


@dataclass(frozen=True)
class Trained:
    model: Model
    examples: Examples  # that it learned from
    held_out: HeldOut | None = None
    rebuild: Rebuild | None = None
    offers: Sequence[Offer] = ()
    lengths: Sequence[Length] = ()


class _Validation(NamedTuple):
    plan: Plan
    table: HeldOut
    estimate: Estimate
    first: Learned | None  # what the first fold learned


class Trainer:
    """A table, coded and ready. Whether it needs training at all is known without any."""

    def __init__(
        self,
        table: Table,
        name: str,
        options: Options,
        old: Model | None,
        compiler: str | None = None,
    ) -> None:
        data = build_dataset(table, options, old)
        self.data = replace(data, schema=with_ranges(named(data.schema, name), options, old))
        require_windows(self.data, options, old)
        # The schema holds the label, by name.
        self._job = Job(name, replace(options, label=None), old, compiler=compiler)
        self._choices = candidates(self.data, self._job)
        is_named = options.label or table.added_label
        self._is_label_guessed = old.training.label_guessed if old else not is_named
        self._positions = () if table.has_header else tuple(table.positions)

    def unchanged(self, respelled: bool = False) -> Trained | None:
        """The existing rules, if the same rows and options gave them.

        `respelled` vouches that the rows differ from the model's only by --rename.
        """
        old = self._job.old
        if old is None or self._job.options.effect_since(old.options):
            return None
        if old.training.seal != seal_of(old):
            return None
        examples = as_read_by(old, self._choices[0], self._job)
        now, window = self._facts(examples), examples.blank.window
        if window and old.window and window.scales != old.window.scales:
            return None
        if not (respelled or now.digest == old.training.digest):
            return None
        training = replace(
            old.training, digest=now.digest, left_out=now.left_out, positions=now.positions
        )
        model = replace(
            examples.blank, trees=old.trees, training=training, calibration=old.calibration
        )
        if respelled:  # a tie between trees goes by the order of the classes' names
            model = replace(model, training=replace(training, errors=_errors(model, examples)))
        return Trained(model, examples)

    def notes(self, trained: Trained) -> list[str]:
        data = trained.examples.data
        advice = None if trained.model.window else hint(data)
        return [
            *texts(data.messages, Level.NOTE),
            *filter(None, [advice]),
            *findings.notes(trained.model, data),
        ]

    def attention(self, trained: Trained) -> list[str]:
        """What the user must act on."""
        return list(findings.attention(trained.model, self.data))

    def validated_again(self, same: Trained) -> Trained:
        """An unchanged model with its held-out answers, and the figures counted from them."""
        validation = self._validate()
        training = replace(same.model.training, estimate=validation and validation.estimate)
        model = replace(same.model, training=training)
        return replace(same, model=model, held_out=validation and validation.table)

    def train(self, *, fresh: bool = False, validate: bool = True) -> Trained:
        _ = self._choices[0].blank.vetoed  # raises if a rule or --unknown names what the data lacks
        for each in self._choices:
            require_clear_thresholds(each.blank, each.matrix)
        job, validation = replace(self._job, fresh=fresh), self._validate() if validate else None
        if validation and job.options.confidence:
            table = validation.table
            job = replace(job, calibration=calibration(table.confidences, table.right))
        if validation and (learned := self._learned_already(validation)):
            fitted = Fitted(self._choices[0], learned)
        else:
            fitted = fit(self._choices, job)
        if validation and job.old and not fresh:
            fitted = self._unless_flattered(fitted, validation, job)
        model, rebuild = self._written(fitted, validation and validation.estimate), None
        if job.old is not None:
            before = tuple(translate(root, job.old.schema, model.schema) for root in job.old.trees)
            errors = _errors(replace(fitted.examples.blank, trees=before), fitted.examples)
            rebuild = Rebuild(errors, fitted.learned.reason)
        offers, table_or_none = fitted.learned.offers, validation and validation.table
        return Trained(model, fitted.examples, table_or_none, rebuild, offers, fitted.lengths)

    def _validate(self) -> _Validation | None:
        """The folds train afresh, since any existing rules have seen their held-out rows."""
        data, options = self.data, self._job.options
        lengths = lengths_to_try(data, options, None)
        plan = plan_windows(data, lengths) if lengths else plan_rows(self._choices[0].matrix)
        if not plan.folds:
            return None
        job = replace(self._job, old=None, quick=not plan.is_nearly_whole)

        def trained(fold: Fold) -> tuple[Model, Learned] | tuple[None, None]:
            fitted = fit_fold(data, fold, job)
            return (fitted.model, fitted.learned) if fitted else (None, None)

        compiles = options.max_flash is not None
        models, learned = zip(*mapped(trained, plan.folds, data.cells, compiles), strict=True)
        table = held_out(data, plan.folds, models, max(lengths, default=1))
        if not len(table.rows):
            return None
        return _Validation(plan, table, estimate(table, plan, len(data.schema.classes)), learned[0])

    def _learned_already(self, validation: _Validation) -> Learned | None:
        """A fold that learned from nearly all rows of a first build has done its work."""
        job, learned = self._job, validation.first
        if not validation.plan.is_nearly_whole or not learned or job.old or job.options.confidence:
            return None
        leaves = replace(self._choices[0].blank, trees=learned.trees).leaves
        is_exact = len(learned.trees) == 1 and all(
            sum(n.counts) == n.counts[n.label] for n in leaves
        )
        # A table without noise is a list of cases, and each of them must be learned.
        return None if is_exact and not validation.table.right.all() else learned

    def _unless_flattered(self, kept: Fitted, validation: _Validation, job: Job) -> Fitted:
        """The figure is that of fresh rules, so rules that fall short of it may not stay."""

        def accuracy(fitted: Fitted) -> float:
            parts = (answers(fitted.model, self.data, f.held_out) for f in validation.plan.folds)
            right = HeldOut.joined(parts).right
            return float(right.sum() / max(len(right), 1))

        stated, own = validation.estimate.accuracy, accuracy(kept)
        if stated - own <= _CHANCE * math.sqrt(stated * (1 - stated) / validation.estimate.rows):
            return kept
        if accuracy(fresh := fit(self._choices, replace(job, fresh=True))) <= own:
            return kept
        reason = "the kept rules would fall short of the stated accuracy"
        return fresh._replace(learned=fresh.learned._replace(reason=reason))

    def _facts(self, examples: Examples) -> Training:
        facts = Training(examples.matrix.digest(), self.data.left_out, self._positions)
        return replace(facts, label_guessed=self._is_label_guessed)

    def _written(self, fitted: Fitted, figures: Estimate | None) -> Model:
        """With its counts of the training rows."""
        model, matrix = fitted.model, fitted.examples.matrix
        nodes = len(model.leaves) + sum(len(splits(root)) for root in model.trees)
        limits.require(nodes, limits.NODES, "The nodes of the tree", "Limit it with --max-depth.")
        is_open = rows_left_open(model, matrix)
        rows = matrix.rows[is_open] if is_open.any() else matrix.rows
        model = replace(model, trees=tuple(recounted(root, matrix, rows) for root in model.trees))
        training = replace(
            self._facts(fitted.examples),
            estimate=figures,
            rows=len(matrix.rows),
            errors=_errors(model, fitted.examples),
            freshness=round(float(fitted.learned.freshness), 3),
            overruled=overruled(model, matrix),
        )
        model = finished(model, self._job.old)
        return replace(model, training=replace(training, seal=seal_of(model)))


def _errors(model: Model, examples: Examples) -> int:
    matrix = examples.matrix
    return int((decided(model, matrix, matrix.rows).answers != matrix.labels).sum())
