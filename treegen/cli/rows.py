"""`treegen predict` and `treegen eval`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from treegen.cli import options as shared
from treegen.cli.events import event_lines
from treegen.cli.options import given, taking
from treegen.cli.terminal import note, progress, say, say_json, table
from treegen.errors import CheckFailed
from treegen.model.options import READING_AND_RATE
from treegen.text import counted, listed, percent, printable, shortened
lazy from treegen.data.matching import read_for
lazy from treegen.model.file.load import load
lazy from treegen.pipeline.write.outputs import write_confusion
lazy from treegen.review.score.alarms import alarms_of
lazy from treegen.review.score.export import alarms_as_csv, as_csv
lazy from treegen.review.score.predictions import Answered
lazy from treegen.review.score.scores import Scores, failed_gates, scored, to_score

_STAGES = ("reading", "predicting")
_MOST_IN_MATRIX = 25  # classes


@taking(READING_AND_RATE)
def predict(
    model_file: shared.ModelFile,
    data: shared.DataFiles,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the rule that fired, or why none did.")
    ] = False,
    json: shared.Json = False,
    **reading: Any,
) -> None:
    """Print the rows as CSV, with a last column `prediction`, which is empty for no answer.

    For a model of events, print each event with its file and time.
    """
    model = load(model_file)
    with progress(_STAGES) as report:
        rows = read_for(model, data, given(**reading), False)
        report("predicting")
        answered = Answered(model, rows)
        reasons = answered.explanations() if explain else None
    if json:
        labels = [*model.schema.classes, None]
        document = {
            "predictions": [labels[answer] for answer in answered.answers.tolist()],
            "outside_range": answered.outside_range,
        }
        if model.background is not None:
            document["events"] = [alarm._asdict() for alarm in alarms_of(answered)]
        say_json(document | ({} if reasons is None else {"rules": reasons.tolist()}))
    else:
        lines = as_csv if model.background is None else alarms_as_csv
        sys.stdout.buffer.writelines(lines(answered, reasons))
        sys.stdout.buffer.flush()
    for text in answered.notes():
        note(text)
    if unanswered := int((answered.answers < 0).sum()):
        advice = "" if explain or model.background is not None else "; --explain says why"
        note(f"{counted(unanswered, answered.unit)} got no answer{advice}")


@taking(READING_AND_RATE)
def evaluate(
    model_file: shared.ModelFile,
    data: shared.DataFiles,
    min_accuracy: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Exit 1 below this, from 0 to 1.")
    ] = None,
    min_f1: Annotated[
        float | None,
        typer.Option("--min-f1", metavar="SHARE", help="For events: exit 1 below this F1."),
    ] = None,
    never: Annotated[
        list[str] | None,
        typer.Option(metavar="TRUE:PREDICTED", help="Exit 1 on this mistake. Repeatable."),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the confusion matrix: .png, .svg or .pdf."),
    ] = None,
    force: shared.Force = False,
    json: shared.Json = False,
    **reading: Any,
) -> None:
    """Score a model on labelled rows: accuracy, confusion matrix, precision and recall."""
    model = load(model_file)
    with progress(_STAGES) as report:
        rows = read_for(model, data, given(**reading), True)
        report("predicting")
        answered = to_score(model, rows)
        scores = scored(answered)
    failures = failed_gates(model, scores, min_accuracy, min_f1, never or [])
    notes = list(answered.notes())
    if plot is not None:
        notes += write_confusion(scores, plot, force)
    for text in notes:
        note(text)
    if scores.unlabelled:
        note(f"skipped {counted(scores.unlabelled, scores.unit)} with no label")
    if unknown_classes := scores.truths[len(model.schema.classes) :]:
        note(f"the model has no class {listed(unknown_classes)}, so those rows count as wrong")
    if json:
        say_json(scores.as_json() | {"failed": failures})
    else:
        say(_score_lines(scores, answered))
    if failures:
        raise CheckFailed("; ".join(failures) + ".")


def _score_lines(scores: Scores, answered: Answered) -> Iterator[str]:
    def name(label: object) -> str:
        return shortened(printable(label), 30)

    if scores.events is None:
        yield (
            f"accuracy {percent(scores.accuracy)} on {counted(scores.rows, scores.unit)}, "
            f"{scores.unanswered:,} with no answer; majority-class baseline "
            f"{percent(scores.baseline)}"
        )
    else:
        yield from event_lines(scores.events, answered.inputs.rate)
    by_class = [
        [name(label), f"{rows:,}", *("-" if share is None else percent(share) for share in shares)]
        for at, (label, rows, *shares) in enumerate(scores.by_class())
        if at != answered.model.background
    ]
    unit = "events" if scores.events else f"{scores.unit}s"
    yield from ("", *table([["class", unit, "precision", "recall"], *by_class]), "")
    if len(scores.answers) > _MOST_IN_MATRIX:
        yield "The confusion matrix is too wide to print; --json and --plot have it."
        return
    pairs = zip(scores.truths, scores.confusion, strict=True)
    matrix = [[name(truth), *(f"{count:,}" for count in row)] for truth, row in pairs]
    yield from table([["true \\ predicted", *map(name, scores.answers)], *matrix])
