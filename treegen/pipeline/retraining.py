"""From a request and the model before it, if any, to a model. It touches no file but the data."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from treegen.codegen.size import Size
from treegen.data.columns.label import asked_label
from treegen.errors import InputError
from treegen.messages import Level, note, texts
from treegen.model.file.save import seal_of
from treegen.model.model import Model
from treegen.model.options import READING, Options
from treegen.pipeline.config.inputs import Rows
from treegen.pipeline.config.request import Request
from treegen.pipeline.config.saved_options import recalled
from treegen.pipeline.rebuild import compatibility as meaning
from treegen.pipeline.training import STAGES, Progress, Trained, Trainer
from treegen.pipeline.write.held_out_file import PlacedAnswers, placed
from treegen.pipeline.write.outputs import Written
from treegen.review.score.scores import Scores, score
from treegen.text import quoted
lazy from treegen.pipeline.leaks import rows_trained_on
lazy from treegen.pipeline.rebuild.renaming import renamed
lazy from treegen.pipeline.rebuild.respelling import Rename, spelled_as_before
lazy from treegen.review.diff.interface import newly_read


@dataclass
class Built:
    trained: Trained
    old: Model | None  # in the new spellings
    remembered: dict[str, Any]  # options that came from the old model
    notes: list[str]
    attention: list[str]  # all that the user must act on
    replaced: list[str] = field(default_factory=list)
    test: Scores | None = None
    size: Size | None = None
    held_out: PlacedAnswers | None = None  # unless the build had nothing to validate
    written: Written = field(default_factory=Written)


def is_edited(model: Model) -> bool:
    return model.training.seal not in ("", seal_of(model))


class Retraining:
    """A request with its options settled. No row is read until it runs."""

    def __init__(self, request: Request, old: Model | None) -> None:
        settings = request.settings
        self._request = request
        self._renames: list[Rename] = []
        self._as_saved = old
        if old is not None:
            old, self._renames = renamed(old, settings.rename)
        self.old = old
        self._recalled = recalled(old.options if old else Options(), request.given, settings.unset)
        self.options = self._recalled.options

    def unchanged(self, progress: Progress) -> Model | None:
        """The existing rules, if the same rows and options gave them."""
        same = self._trainer(progress).unchanged()
        return same.model if same else None

    def run(self, progress: Progress) -> Built:
        trainer = self._trainer(progress)
        settings, old = self._request.settings, self.old
        _, remembered, said = self._recalled
        notes, attention = texts(said, Level.NOTE), texts(said, Level.ATTENTION)
        attention = [*attention, *self._accepted(trainer)]
        progress(STAGES[2])
        trained = self._trained(trainer)
        model = trained.model
        notes = [*notes, *map(_renaming, self._renames), *trainer.notes(trained)]
        attention += trainer.attention(trained)
        if old is not None:
            if is_edited(old) and not settings.fresh:
                notes.append("the model was edited by hand; its rules were refitted to the rows")
            attention += self._for_firmware(old, model)
            if trained.rebuild and not (settings.accept or is_edited(old)):
                attention += meaning.turned(old, trained.rebuild.errors_before, model)
        built = Built(trained, old, remembered, notes, attention)
        if trained.held_out is not None:
            built.held_out = placed(trained.held_out, trainer.data, self._table)
        progress(STAGES[3])
        if self._request.test is not None:
            self._test(built, self._request.test, trainer)
        return built

    def _trained(self, trainer: Trainer) -> Trained:
        settings = self._request.settings
        same = None if settings.fresh else trainer.unchanged(respelled=self._is_only_respelled())
        if same is None:
            return trainer.train(fresh=settings.fresh)
        # A figure with no interval comes from a release that did not count it as this one does.
        estimate = same.model.training.estimate
        if settings.held_out or (estimate and estimate.interval is None):
            return trainer.validated_again(same)
        return same

    def _for_firmware(self, old: Model, model: Model) -> Iterator[str]:
        if model.is_forest and self._as_saved and _order(self._as_saved) != _order(old):
            yield (
                "the classes now sort in another order, so inputs on which the trees' points tie "
                "may get another answer"
            )
        yield from meaning.likely_renames(old, model, self._table)
        for name in newly_read(old, model):
            yield f"now reads {quoted(name)}: the firmware must fill that field"

    def _test(self, built: Built, rows: Rows, trainer: Trainer) -> None:
        reading = {name: value for name, value in self.options.given().items() if name in READING}
        table = rows.for_model(built.trained.model, reading, labelled=True)
        built.test = score(built.trained.model, table)
        built.notes += table.notes
        if seen := rows_trained_on(trainer.data, table, built.trained.model):
            built.attention.append(
                f"{seen:,} of the {table.rows:,} --test rows were trained on, so the test flatters "
                "the model. Test on other rows"
            )

    def _trainer(self, progress: Progress) -> Trainer:
        self._table = self._request.data.for_training(self.options, self.old)
        meaning.require_renamed(self._table, self._renames)
        self._forget_a_wrong_guess()
        progress(STAGES[1])
        name, compiler = self._request.name, self._request.settings.compiler
        return Trainer(self._table, name, self.options, self.old, compiler)

    def _forget_a_wrong_guess(self) -> None:
        """A model of a guessed label has nothing worth keeping once another is named."""
        if self.old is None or not self.old.training.label_guessed:
            return
        guessed, asked = self.old.schema.label.name, asked_label(self._table, self.options)
        names = [guessed, *(column.name for column in self.old.data_columns_read)]
        is_same_table = all(name in self._table.columns for name in names)
        if is_same_table and asked not in (None, guessed):
            self.old = self._as_saved = None
            self._recalled.messages.append(
                note(
                    f"the label was guessed to be {quoted(guessed)} and is now {quoted(asked)}, so the "
                    "model starts anew. Recompile whatever uses its code"
                )
            )

    def _is_only_respelled(self) -> bool:
        """Whether the rows, in their old spellings, are those that the model learned from."""
        if not (old := self._as_saved) or not self.old or not self._renames:
            return False
        if replace(self.options, label=None, lang=self.old.options.lang) != self.old.options:
            return False
        try:
            table = spelled_as_before(self._table, self._renames)
            return Trainer(table, old.name, old.options, old).unchanged() is not None
        except InputError:  # the old options do not fit these rows, so the rows are others
            return False

    def _accepted(self, trainer: Trainer) -> list[str]:
        found = meaning.stops(self.old, trainer.data, self._table, self.options) if self.old else []
        if found and not self._request.settings.accept:
            raise InputError(
                f"This rebuild changes what existing firmware means: {'; '.join(found)}. If that "
                "is intended, build with --accept and update the firmware."
            )
        return found


def _order(model: Model) -> list[int]:
    return [value.code for value in model.schema.label.values]


def _renaming(rename: Rename) -> str:
    where = "" if rename.of is None else f" in {quoted(rename.of)}"
    return (
        f"{quoted(rename.old)}{where} is now {quoted(rename.new)}, under its old name in the code"
    )
