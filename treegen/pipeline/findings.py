"""What a build found that the user should know, or must act on."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from treegen.data.dataset import Dataset
from treegen.data.span_files import logs_in
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.fitted import Fitted
from treegen.messages import Message, attention, note
from treegen.model.file.save import is_edited
from treegen.model.flags import shell_word
from treegen.model.model import Estimate, Model
from treegen.model.options import Options
from treegen.model.roles import Role
from treegen.pipeline.config.inputs import Files
from treegen.pipeline.config.recipe import find_recipe
from treegen.pipeline.config.request import Request
from treegen.pipeline.event_findings import USEFUL_F1, on_events
from treegen.pipeline.rebuild import compatibility
from treegen.pipeline.rebuild_outcome import Outcome
from treegen.pipeline.starting_point import StartingPoint
from treegen.review.score.scores import Scores
from treegen.text import counted, listed, percent, printable, quoted
from treegen.windows.lengths import hint
lazy from treegen.review.diff.interface import newly_read

# An interval that reaches this far above the baseline leaves room for a useful model.
_USEFUL_LEAD = 0.1
# Rules that were this accurate are not wrong on half of the rows by chance.
_TRUSTED_ACCURACY = 0.75
_FEW_CASES = 30  # a fold lacks so large a part of so few cases that a right model may seem useless


def on_the_model(fitted: Fitted) -> Iterator[Message]:
    model, data = fitted.model, fitted.training.data
    read = {column.name for column in model.data_columns_read}
    yield from (each for each in data.messages if not each.if_read or each.column in read)
    if model.window is None and not model.options.classic and (advice := hint(data)):
        yield note(advice)
    estimate = model.training.estimate
    if estimate and estimate.events is None and not _beats_the_baseline(model, estimate):
        yield _on_the_baseline(model, estimate, data)
    yield from on_events(model, fitted.training.samples)


def on_the_rebuild(
    model: Model, outcome: Outcome | None, start: StartingPoint, table: Table, is_accepted: bool
) -> Iterator[Message]:
    old = start.job.old
    if old is None or start.saved is None:
        return
    if is_edited(old) and not start.job.fresh:
        yield note("the model was edited by hand; its rules were refitted to the rows")
    if model.is_forest and _class_codes(start.saved) != _class_codes(old):
        yield attention(
            "the classes now sort in another order, so inputs on which the trees' points tie may "
            "get another answer"
        )
    yield from map(attention, compatibility.likely_renames(old, model, table))
    for name in newly_read(old, model):
        yield attention(f"now reads {quoted(name)}: the firmware must fill that field")
    if model.window and old.window and model.rows < old.rows and model.background is None:
        yield note(
            f"trained on {counted(model.rows, 'window')}, where the existing model had {old.rows:,}"
        )
    if outcome and outcome.before and not (is_accepted or is_edited(old)):
        yield from _on_a_collapse(old, outcome.before)


def _on_a_collapse(old: Model, now: Scores) -> Iterator[Message]:
    """Warns if the old rules were mostly right, and are mostly wrong on today's rows."""
    before = old.training.estimate
    if before and before.events and now.events:
        if before.events.f1 > _TRUSTED_ACCURACY and now.events.f1 < USEFUL_F1:
            yield attention(
                f"the old rules have an F1 of {percent(now.events.f1)} on these recordings. If a "
                "unit changed or classes were swapped, the firmware must follow"
            )
    elif before and before.accuracy > _TRUSTED_ACCURACY and now.accuracy < 0.5:
        yield attention(
            f"the old rules are wrong on {now.errors:,} of {counted(now.rows, now.unit)}. If a "
            "unit changed or classes were swapped, the firmware must follow"
        )


def difference_from_recipe(request: Request, options: Options) -> str | None:
    """Says so if a build with plain options differs from the recipe that the same model has."""
    paths = request.data.paths
    if request.recipe or not (
        recipe := find_recipe(request.out, request.name, next(iter(paths), None))
    ):
        return None
    try:
        listed_there = _tables(Files(recipe.data, recipe.path.parent).paths, options)
    except InputError, OSError:
        listed_there = set()
    differences = []
    if listed_there != _tables(paths, options):
        differences.append("data")
    if replace(Options.of(recipe.given), label=options.label) != options:
        differences.append("options")
    if not differences:
        return None
    where = os.path.normpath(recipe.path)
    return (
        f"{printable(where)} is this model's recipe, and names other {' and '.join(differences)}. "
        f"Put the change there, and run `treegen build {shell_word(where)}`"
    )


def _tables(paths: Sequence[Path], options: Options) -> set[Path]:
    return {path.resolve() for path in logs_in(paths, options.label_spans).logs}


def _class_codes(model: Model) -> list[int]:
    return [value.code for value in model.schema.label.values]


def _on_the_baseline(model: Model, estimate: Estimate, data: Dataset) -> Message:
    """For a model that did no better than one fixed answer."""
    if not _is_too_few(estimate):
        advice = "Check the label, or add columns that tell the classes apart"
    elif _unit(data) == "row":
        rows = counted(estimate.rows, "row")
        if estimate.cases < estimate.rows:
            rows = counted(estimate.cases, "different row")
        return note(f"{rows} are too few to tell whether the model does better than the baseline")
    else:
        advice = f"There are too few {_unit(data)}s to tell why. Record more of them"
    guessed = [name for name, role in data.left_out.items() if role in (Role.DRIFT, Role.ID)]
    if guessed:
        advice += f". If the class shows in {listed(map(quoted, guessed), 3)}, keep it with --type"
    if model.options.cost or model.options.balanced:
        return attention(
            f"the model finds the classes no better than one fixed answer would. {advice}"
        )
    figure, baseline = percent(estimate.accuracy), percent(_baseline(estimate))
    return attention(
        f"the model is no better than the baseline: {figure} on held-out rows, where always "
        f"answering the commonest class gets {baseline}. {advice}"
    )


def _unit(data: Dataset) -> str:
    """What the data has independent cases of."""
    return "group" if data.groups is not None else "row" if data.takes is None else "recording"


def _baseline(estimate: Estimate) -> float:
    return estimate.baseline / estimate.rows


def _is_too_few(estimate: Estimate) -> bool:
    """For a rare class, a useful model is one that halves the baseline's mistakes."""
    baseline = _baseline(estimate)
    useful = baseline + min(_USEFUL_LEAD, (1 - baseline) / 2)
    if estimate.interval is None:
        return False
    return estimate.cases < _FEW_CASES or estimate.interval[1] > useful


def _beats_the_baseline(model: Model, estimate: Estimate) -> bool:
    """Also where there is nothing to beat, as with one class."""
    recalls = [right / rows for rows, right in estimate.by_class if rows]
    if len(recalls) < 2:
        return True
    if model.options.cost or model.options.balanced:  # these give up accuracy for recall
        return sum(recalls) > 1
    # A lead within one standard error is what a model of pure noise shows every other time.
    wrong = estimate.rows - estimate.right
    return not wrong or estimate.right - estimate.baseline > (wrong * _baseline(estimate)) ** 0.5
