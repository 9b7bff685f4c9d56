"""From a table, and the model before it if any, to a model. The CLI and the library share it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from treegen.data.dataset import build_dataset
from treegen.data.table import Table
from treegen.emit.codes import arranged
from treegen.learn.freeze import freeze
from treegen.learn.gains import with_gains
from treegen.learn.graph import Graph, Subtree
from treegen.learn.matrix import Matrix
from treegen.learn.pruning import Fit
from treegen.learn.search import EFFORT, learn
from treegen.learn.validate import estimate
from treegen.model.model import Estimate, Model, Training
from treegen.model.naming import named
from treegen.model.options import Effect, Options, class_index
from treegen.model.route import route
from treegen.model.translate import translate
from treegen.model.tree import Leaf, Node, Split, splits
from treegen.parallel import mapped
from treegen.pipeline.budget import Budget, Offer

Progress = Callable[[str], None]
STAGES = ("reading", "coding the columns", "learning", "writing")


class Rebuild(NamedTuple):
    """What became of the existing rules."""

    tests_kept: int
    tests_before: int
    errors_before: int  # of the old rules, on the new rows
    reason: str


@dataclass(frozen=True)
class Trained:
    model: Model
    rebuild: Rebuild | None = None
    offers: list[Offer] = field(default_factory=list)


class Trainer:
    """A table, coded and ready. Whether it needs training at all is known without any."""

    def __init__(self, table: Table, name: str, options: Options, old: Model | None) -> None:
        data = build_dataset(table, options, old)
        self.data, self.notes = data, data.notes
        self._matrix, self._old = Matrix(data), old
        if options.unknown is not None:
            class_index(data.schema.label, options.unknown, "--unknown")
        added = data.schema.label.name if options.labels_by_path else None
        positions = () if table.has_header else tuple(n for n in table.columns if n != added)
        self._name, self._schema = name, named(data.schema, name)
        self._options = replace(options, label=None)  # the schema holds it, by name
        self._training = Training(self._matrix.digest(), data.left_out, positions)

    def unchanged(self) -> Model | None:
        """The existing rules, if the same rows and options gave them."""
        old, options = self._old, self._options
        if old is None or old.training.digest != self._training.digest:
            return None
        if options.effect_since(old.options) != Effect.NONE:
            return None
        training = replace(self._training, estimate=old.training.estimate)
        return Model(self._name, self._schema, old.trees, options, training)

    def train(
        self, *, fresh: bool = False, compiler: str | None = None, validate: bool = True
    ) -> Trained:
        matrix, options = self._matrix, self._options
        graph = Graph(matrix, options, matrix.rows)
        budget = None if options.max_flash is None else Budget(graph, self._model, compiler)

        def estimated() -> Estimate | None:
            if not validate:
                return None
            learner = (
                budget.learn_alike if budget else lambda fold, effort: learn(fold, effort).tree
            )
            return estimate(
                matrix, options, lambda fold, folds: learner(fold, EFFORT // folds // 2)
            )

        if budget:
            subtree, figures = budget.choose(), estimated()
            fit = budget.fit._replace(tree=subtree)
        else:
            steps: list[Callable[[], Any]] = [lambda: learn(graph), estimated]
            fit, figures = mapped(lambda step: step(), steps, matrix.levels.size)
            subtree = fit.tree
        rebuild = None
        if self._old is not None:
            subtree, rebuild = self._rebuilt(graph, self._old, fit, fresh, budget)
        model = self._model(with_gains(graph, freeze(graph, subtree)))
        model = replace(model, training=replace(self._training, estimate=figures))
        return Trained(model, rebuild, budget.offers if budget else [])

    def _model(self, root: Node) -> Model:
        schema = self._schema if self._old else arranged(self._schema, root)
        return Model(self._name, schema, (root,), self._options, self._training)

    def _rebuilt(
        self, graph: Graph, old: Model, fit: Fit, fresh: bool, budget: Budget | None
    ) -> tuple[Subtree, Rebuild]:
        from treegen.learn.rebuild import rebuild

        matrix, options = self._matrix, self._options
        root = translate(old.root, old.schema, matrix.schema)
        is_two_way = all(len(split.branches) == 2 for split in splits(root))
        subtree = anew = fit.tree
        if fresh or options.classic:
            reason = f"{'--fresh' if fresh else '--classic'} keeps nothing"
        elif options.effect_since(old.options) == Effect.RELEARN or not is_two_way:
            reason = "the options that shape the tree changed"
        else:
            subtree, for_exactness = rebuild(graph, root, fit)
            reason = "the rows show that the change pays"
            if for_exactness:
                reason = "a fresh tree fits every row"
            if len(splits(root)) < len(splits(old.root)):
                reason = "a column that they read is gone, or has another type"
            if budget and not budget.fits(subtree):
                subtree, reason = anew, "the kept rules outgrew --max-flash"
        ends = route(root, matrix.rows, matrix.keys)
        right = sum(int(matrix.counts(rows)[n.label]) for n, rows in ends if isinstance(n, Leaf))
        kept = sum(isinstance(each.old, Split) for each in subtree.walk())
        return subtree, Rebuild(kept, len(splits(old.root)), len(matrix.rows) - right, reason)
