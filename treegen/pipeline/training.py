"""From a table, and the model before it if any, to a model. The CLI and the library share it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from treegen import limits
from treegen.data.dataset import Dataset, build_dataset
from treegen.data.table import Table
from treegen.emit.codes import arranged
from treegen.learn.held_out import decided, estimate
from treegen.learn.matrix import Matrix
from treegen.learn.recount import recounted
from treegen.model.model import Estimate, Model, Training
from treegen.model.naming import named
from treegen.model.options import Effect, Options
from treegen.model.ranges import with_ranges
from treegen.model.save import seal_of
from treegen.model.tree import Leaf, splits
from treegen.pipeline.attention import attention
from treegen.pipeline.settled import overruled, rows_left_open
from treegen.pipeline.task import Learned, Offer, Task, Trees
from treegen.pipeline.tree import one_tree
from treegen.pipeline.windows import column_chooser, datasets
lazy from treegen.model.translate import translate
lazy from treegen.pipeline.forest import forest
lazy from treegen.signals.stage import with_gaps

type Progress = Callable[[str], None]
STAGES = ("reading", "coding the columns", "learning", "writing")


class Rebuild(NamedTuple):
    """What became of the existing rules."""

    errors_before: int  # of the old rules, on the new rows
    reason: str  # why they changed, if they did


class Length(NamedTuple):
    """A length that --window auto tried."""

    samples: int
    accuracy: float | None
    chosen: bool


@dataclass(frozen=True)
class Trained:
    model: Model
    rebuild: Rebuild | None = None
    offers: Sequence[Offer] = ()
    lengths: Sequence[Length] = ()


class Trainer:
    """A table, coded and ready. Whether it needs training at all is known without any."""

    def __init__(self, table: Table, name: str, options: Options, old: Model | None) -> None:
        data = build_dataset(table, options, old)
        self.data = replace(data, schema=with_ranges(named(data.schema, name), options, old))
        positions = () if table.has_header else tuple(table.positions)
        options = replace(options, label=None)  # the schema holds it, by name
        self._ways = [
            _Way(data, name, options, positions, old) for data in datasets(self.data, options, old)
        ]
        self.notes = list(self._ways[0].data.notes)

    def unchanged(self, respelled: bool = False) -> Model | None:
        """The existing rules, if the same rows and options gave them.

        `respelled` vouches that the rows differ from the model's only by --rename.
        """
        return next(filter(None, (way.unchanged(respelled) for way in self._ways)), None)

    def attention(self, model: Model) -> list[str]:
        """What the user must act on, for a model of these rows."""
        return list(attention(model, self._way_of(model).data))

    def _way_of(self, model: Model) -> _Way:
        return next(w for w in self._ways if w.blank.training.digest == model.training.digest)

    def train(
        self, *, fresh: bool = False, compiler: str | None = None, validate: bool = True
    ) -> Trained:
        several = len(self._ways) > 1
        tried = [way.train(fresh, compiler, validate or several) for way in self._ways]
        best = _best_length(tried)
        self.notes[:] = self._way_of(best.model).data.notes
        lengths = [
            Length(model.window.length, figures and figures.accuracy, model is best.model)
            for model, figures in ((each.model, each.model.training.estimate) for each in tried)
            if several and model.window
        ]
        return replace(best, lengths=lengths)


def _best_length(tried: list[Trained]) -> Trained:
    """The first, and so the quickest to answer, that is within a standard error of the best."""
    scored = [(each, figures) for each in tried if (figures := each.model.training.estimate)]
    if not scored:
        return tried[0]
    best = max((figures for _, figures in scored), key=lambda figures: figures.accuracy)
    error = (best.accuracy * (1 - best.accuracy) / best.rows) ** 0.5
    return next(each for each, figures in scored if figures.accuracy >= best.accuracy - error)


class _Way:
    """One way to see the table: as its rows, or as windows of one length."""

    def __init__(
        self,
        data: Dataset,
        name: str,
        options: Options,
        positions: tuple[str, ...],
        old: Model | None,
    ) -> None:
        self.data, self._old, schema = data, old, data.schema
        self.matrix = Matrix(data, by_name=not (options.classic or data.window))
        training = Training(self.matrix.digest(), data.left_out, positions)
        stump = Leaf(0, (0,) * len(schema.classes))
        self.blank = Model(name, schema, (stump,), options, training, data.window)

    def unchanged(self, respelled: bool) -> Model | None:
        old, blank = self._old, self.blank
        if old is None or not (respelled or old.training.digest == blank.training.digest):
            return None
        if blank.options.effect_since(old.options) or old.training.seal != seal_of(old):
            return None
        now = blank.training
        training = replace(
            old.training, digest=now.digest, left_out=now.left_out, positions=now.positions
        )
        model = replace(blank, trees=old.trees, training=training, calibration=old.calibration)
        if respelled:  # a tie between trees goes by the order of the classes' names
            return replace(model, training=replace(training, errors=self._errors(model)))
        return model

    def _errors(self, model: Model) -> int:
        answers = decided(model, self.matrix, self.matrix.rows).answers
        return int((answers != self.matrix.labels).sum())

    def train(self, fresh: bool, compiler: str | None, validate: bool) -> Trained:
        matrix, blank, old = self.matrix, self.blank, self._old
        _ = blank.vetoed  # raises if a rule or the fallback names what the data lacks
        kept, reason = self._keepable(fresh)
        columns = column_chooser(self.data, matrix, blank.options)
        is_open = rows_left_open(blank, matrix)
        freshness = old.training.freshness if old else None
        task = Task(
            matrix, blank, is_open, columns, self._finished, kept, freshness, compiler, validate
        )
        learned = forest(task) if blank.options.trees > 1 else one_tree(task)
        model = self._with_figures(task, learned)
        if old is None:
            return Trained(model, None, learned.offers)
        before = task.model([translate(root, old.schema, blank.schema) for root in old.trees])
        rebuild = Rebuild(self._errors(before), reason or learned.reason)
        return Trained(model, rebuild, learned.offers)

    def _keepable(self, fresh: bool) -> tuple[Trees | None, str]:
        """The old trees if any of them may stay, and a reason for change that is known already."""
        old, blank = self._old, self.blank
        if old is None or fresh or blank.options.classic:
            return None, f"{'--fresh' if fresh else '--classic'} keeps nothing"
        if blank.options.effect_since(old.options) == Effect.RELEARN:
            return None, "the options that shape the tree changed"
        trees = tuple(translate(root, old.schema, blank.schema) for root in old.trees)
        is_whole = sum(len(splits(root)) for root in trees) == sum(map(len, map(splits, old.trees)))
        return trees, "" if is_whole else "a column that they read is gone, or has another type"

    def _finished(self, model: Model) -> Model:
        if self._old is None and model.window is None:
            model = replace(model, schema=arranged(model.schema, *model.trees))
        return model

    def _with_figures(self, task: Task, learned: Learned) -> Model:
        """Every figure is counted here, on the model that is written."""
        matrix, rows = self.matrix, task.open_rows(self.matrix.rows)
        model = task.model(learned.trees, learned.calibration)
        nodes = len(model.leaves) + sum(len(splits(root)) for root in model.trees)
        limits.require(nodes, limits.NODES, "The nodes of the tree", "Limit it with --max-depth.")
        model = replace(model, trees=tuple(recounted(root, matrix, rows) for root in model.trees))
        answers = decided(model, matrix, matrix.rows).answers
        figures: Estimate | None = None
        if learned.held_out:
            fresh = task.model(learned.fresh) if learned.fresh else None
            anew = decided(fresh, matrix, matrix.rows).answers if fresh else answers
            figures = with_gaps(estimate(matrix, learned.held_out, answers, anew), model, self.data)
        training = replace(
            model.training,
            estimate=figures,
            rows=len(answers),
            errors=int((answers != matrix.labels).sum()),
            freshness=round(float(learned.freshness), 3),
            overruled=overruled(model, matrix),
        )
        model = self._finished(model)
        return replace(model, training=replace(training, seal=seal_of(model)))
