"""What a build starts from: the request's options, joined with the existing model's."""

from dataclasses import dataclass, replace
from typing import Any

from treegen.data.columns.label import asked_label
from treegen.data.table import Table
from treegen.learn.job import Job
from treegen.messages import Message, note
from treegen.model.file.save import SUFFIX
from treegen.model.model import Model
from treegen.model.options import Options
from treegen.pipeline.config.request import Request
from treegen.pipeline.config.saved_options import errors_naming_saved_options, merge_options
from treegen.pipeline.rebuild.rename_model import Rename
from treegen.pipeline.write.ownership import FOREIGN, objection
from treegen.text import quoted
lazy from treegen.model.file.load import load
lazy from treegen.pipeline.rebuild.renaming import renamed


@dataclass(frozen=True)
class StartingPoint:
    job: Job  # its old model has --rename applied
    saved: Model | None  # the existing model as it was loaded, before --rename
    renames: list[Rename]
    remembered: dict[str, Any]  # the options that were taken from the existing model
    messages: list[Message]

    @property
    def inherited(self) -> dict[str, Any]:
        """All that --reset would forget of the options, which includes a label that was named."""
        return self.remembered if self.job.options.label else _label(self.job.old) | self.remembered


def _label(model: Model | None) -> dict[str, Any]:
    """A model keeps the --label that it was given in its schema, and not among its options."""
    if model is None or model.training.label_guessed:
        return {}
    is_column = not model.options.labels_by_path and model.options.label_spans is None
    return {"label": model.schema.label.name} if is_column else {}


def existing_model(request: Request) -> Model | None:
    path, settings = request.out / (request.name + SUFFIX), request.settings
    if not path.is_file() or settings.reset or (settings.force and objection(path) == FOREIGN):
        return None
    return load(path)


def starting_point(request: Request, saved: Model | None) -> StartingPoint:
    settings = request.settings
    with errors_naming_saved_options(_label(saved) | saved.options.given() if saved else {}):
        old, renames = renamed(saved, settings.rename) if saved else (None, [])
    earlier = old.options if old else Options()
    options, remembered, messages = merge_options(earlier, request.given, settings.unset)
    job = Job(request.name, options, old, settings.fresh, settings.compiler)
    return StartingPoint(job, saved, renames, remembered, [*messages, *map(_note_on, renames)])


def anew_if_label_corrected(start: StartingPoint, table: Table) -> StartingPoint:
    """A model of a guessed label is not worth keeping once the user names another in its table."""
    old = start.job.old
    if old is None or not old.training.label_guessed:
        return start
    guessed, asked = old.schema.label.name, asked_label(table, start.job.options)
    names = [guessed, *(column.name for column in old.data_columns_read)]
    if asked in (None, guessed) or not all(name in table.columns for name in names):
        return start
    message = note(
        f"the label was guessed to be {quoted(guessed)} and is now {quoted(asked)}, so the model "
        "starts anew. Recompile whatever uses its code"
    )
    job = replace(start.job, old=None)
    return replace(start, job=job, saved=None, messages=[*start.messages, message])


def _note_on(rename: Rename) -> Message:
    where = "" if rename.of is None else f" in {quoted(rename.of)}"
    return note(
        f"{quoted(rename.old)}{where} is now {quoted(rename.new)}, under its old name in the code"
    )
