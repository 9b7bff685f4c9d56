"""From a request to a model. It reads the data, and touches no other file."""

import logging
from dataclasses import dataclass, field, replace
from typing import Any

from treegen.codegen.size import Size, measure
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.fitted import Fitted
from treegen.learn.job import Job
from treegen.learn.train import validate_and_fit
from treegen.learn.training_set import TrainingSet, training_sets
from treegen.messages import Message, attention
from treegen.model.model import Model
from treegen.pipeline import findings
from treegen.pipeline.coding import coded, with_table_facts
from treegen.pipeline.config.request import Request
from treegen.pipeline.config.saved_options import with_options_to_repeat
from treegen.pipeline.config.settings import Settings
from treegen.pipeline.rebuild import compatibility
from treegen.pipeline.rebuild_outcome import Outcome, outcome
from treegen.pipeline.starting_point import StartingPoint, anew_if_label_corrected
from treegen.pipeline.up_to_date import is_only_renamed, unchanged, validated_again
from treegen.pipeline.write.held_out_file import PlacedAnswers, placed
from treegen.pipeline.write.outputs import Written
from treegen.review.score.scores import Scores
lazy from treegen.pipeline.test_rows import tested

STAGES = _READING, _CODING, _LEARNING, _WRITING = (
    "reading",
    "coding the columns",
    "learning",
    "writing",
)
_log = logging.getLogger(__name__)  # each stage is logged as it starts, for a progress bar


@dataclass
class Built:
    fitted: Fitted
    old: Model | None  # the model before it, with --rename applied
    remembered: dict[str, Any]  # the options that came from that model
    messages: list[Message]
    outcome: Outcome | None = None  # of a rebuild that trained
    held_out: PlacedAnswers | None = None  # unless the build had nothing to validate
    test: Scores | None = None
    size: Size | None = None
    written: Written = field(default_factory=Written)

    @property
    def model(self) -> Model:
        return self.fitted.model


def build_model(request: Request, start: StartingPoint) -> Built:
    table, start = _read(request, start)
    job, settings = start.job, request.settings
    data = coded(table, job)
    candidates = training_sets(data, job)  # one for a table, or one for each way to cut windows
    accepted = _accepted_changes(candidates[0], table, settings)
    _log.debug(_LEARNING)
    kept = _kept(candidates[0], table, start, settings)
    fitted = kept or validate_and_fit(candidates)
    fitted = replace(fitted, model=with_table_facts(fitted.model, table, data, job))
    _log.debug(_WRITING)
    messages = [*start.messages, *accepted]
    for each in findings.on_the_model(fitted):
        messages.append(each._replace(text=with_options_to_repeat(each.text, start.inherited)))
    built = Built(fitted, job.old, start.remembered, messages)
    if job.old is not None and kept is None:
        built.outcome = outcome(job.old, fitted.model, table, fitted.reason)
    built.messages += findings.on_the_rebuild(
        built.model, built.outcome, start, table, settings.accept
    )
    if fitted.held_out is not None:
        built.held_out = placed(fitted.held_out, data, table)
    if request.test is not None:
        built.test, on_the_test = tested(built.model, request.test, data)
        built.messages += on_the_test
    return built


def without_validation(table: Table, job: Job) -> Fitted:
    """A first model with no stated accuracy, for callers that validate by themselves."""
    data = coded(table, job)
    fitted = validate_and_fit(training_sets(data, job), validate=False)
    return replace(fitted, model=with_table_facts(fitted.model, table, data, job))


def up_to_date_model(request: Request, start: StartingPoint) -> Model | None:
    """The existing model, if a build would keep it."""
    table, start = _read(request, start)
    data = coded(table, start.job)
    same = unchanged(training_sets(data, start.job)[0])
    return with_table_facts(same.model, table, data, start.job) if same else None


def measured_size(built: Built) -> Size | None:
    """The code's size on the chip of --mcu, unless the last build has reported it already."""
    chip, old = built.model.options.mcu, built.old
    if chip is None or (old and built.outcome is None and old.options.mcu == chip):
        return None
    return measure(built.model, chip, built.fitted.training.job.compiler)


def _read(request: Request, start: StartingPoint) -> tuple[Table, StartingPoint]:
    _log.debug(_READING)
    table = request.data.for_training(start.job.options, start.job.old)
    compatibility.require_renamed(table, start.renames)
    _log.debug(_CODING)
    return table, anew_if_label_corrected(start, table)


def _accepted_changes(training: TrainingSet, table: Table, settings: Settings) -> list[Message]:
    """Changes that leave existing firmware compiling and wrong stop the build, without --accept."""
    if (old := training.job.old) is None:
        return []
    changes = compatibility.breaking_changes(old, training.samples, table, training.job.options)
    if changes and not settings.accept:
        raise InputError(
            f"This rebuild changes what existing firmware means: {'; '.join(changes)}. If that "
            "is intended, build with --accept and update the firmware."
        )
    changes += compatibility.units_mixed_in_unread_columns(old, training.samples)
    return list(map(attention, changes))


def _kept(
    training: TrainingSet, table: Table, start: StartingPoint, settings: Settings
) -> Fitted | None:
    """The existing model, if it needs no training."""
    if settings.fresh:
        return None
    if (same := unchanged(training, is_renamed=is_only_renamed(table, start))) is None:
        return None
    # Older releases measured the accuracy another way and saved no interval, so measure it again.
    estimate = same.model.training.estimate
    if settings.held_out or (estimate and estimate.interval is None):
        return validated_again(same)
    return same
