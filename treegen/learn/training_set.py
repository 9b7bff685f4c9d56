"""The rows that one training learns from, with all that a learner needs to know about them."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from treegen.arrays import Bools, Ints
from treegen.codegen.codes import arranged
from treegen.data.dataset import Dataset
from treegen.learn.job import Job
from treegen.learn.matrix import Matrix
from treegen.learn.stated_rules import rows_left_open
from treegen.learn.tree.search import EFFORT
from treegen.learn.triggers import triggers_for
from treegen.learn.validation.folds import Fold, folds_for_choice, quick_folds
from treegen.model.flags import Effect
from treegen.model.model import CalibrationStep, Model, Training
from treegen.model.options import Options
from treegen.model.tree import Leaf, Node
from treegen.windows.windowing import Windowing, windowings
lazy from treegen.codegen.size import measure
lazy from treegen.learn.copies import copies_of
lazy from treegen.learn.selection.selector import FeatureSelector, estimated_flash
lazy from treegen.model.translate import translate
lazy from treegen.windows.training import windowed

type Trees = tuple[Node, ...]
# A quick training looks ahead with this effort, and tries a slow candidate on this many folds.
# docs/benchmarks.md says what that saves, and how little it moves the stated accuracy.
_QUICK_EFFORT, QUICK_FOLDS = EFFORT // 10, 2
_EXAMPLES = 1_500  # copies of all windows together; twice as many gain a fifth of a point
_MOST_COPIES = 60  # of one window
# Windows. From copies of more, one tree only grows larger, and a forest gains too little.
_MOST_COPIED_FOR_TREE, _MOST_COPIED_FOR_FOREST = 750, 25_000


class Examples(NamedTuple):
    """What a learner is given: the rows of a table, or windows or their copies."""

    matrix: Matrix
    rows: Ints
    flash: float = 0  # an estimate for the code of their features


@dataclass(frozen=True)
class TrainingSet:
    job: Job
    samples: Dataset  # the rows as they were read
    windowing: Windowing | None
    data: Dataset  # those rows, or the windows that were cut from them
    matrix: Matrix
    blank: Model  # all of the model but its trees
    too_large: frozenset[int] = frozenset()  # features whose code left no room within --max-flash

    @classmethod
    def of(cls, samples: Dataset, windowing: Windowing | None, job: Job) -> TrainingSet:
        data = samples
        if windowing is not None:
            data = windowed(samples, job.options, windowing, job.old)
        options = job.options
        # The schema holds the label's name. Only in a series must its place be known too.
        if not (options.series_per_row and (options.label or "").isdecimal()):
            options = replace(options, label=None)
        matrix = Matrix(data, by_name=not (options.classic or windowing))
        leaf = Leaf(0, (0,) * len(data.schema.classes))
        blank = Model(job.name, data.schema, (leaf,), options, Training(), data.window)
        if options.background is not None:
            blank = replace(blank, trigger=triggers_for(blank)[0])
        return cls(job, samples, windowing, data, matrix, blank)

    @property
    def options(self) -> Options:
        return self.blank.options

    @property
    def effort(self) -> int:
        return _QUICK_EFFORT if self.job.quick else EFFORT

    @property
    def digest(self) -> str:
        """Features of shape are left out, so that it stays the same when a release adds some.

        The others see any change of a sample, unless --features has taken some of them away.
        """
        data, coded = self.data, self.data.coded
        if data.window is not None and not self.options.features:
            features, columns = data.window.features, data.schema.columns
            shapes = {name for name, feature in features.items() if feature.is_of_shape}
            coded = {at: each for at, each in coded.items() if columns[at].name not in shapes}
        if len(coded) == len(data.coded):
            return self.matrix.digest()
        return Matrix(replace(data, coded=coded), by_name=False).digest()

    @cached_property
    def old_trees(self) -> Trees:
        """The trees of the model being rebuilt, under today's schema."""
        if (old := self.job.old) is None:
            return ()
        return tuple(translate(root, old.schema, self.blank.schema) for root in old.trees)

    @property
    def keepable_trees(self) -> Trees:
        """The old trees, unless the options ask for rules that are learned anew."""
        old = self.job.old
        if old is None or self.job.fresh or self.options.classic:
            return ()
        return () if self.options.effect_since(old.options) == Effect.RELEARN else self.old_trees

    @property
    def old_freshness(self) -> float | None:
        return self.job.old.training.freshness if self.job.old else None

    @cached_property
    def is_open(self) -> Bools:
        """For each row, whether the stated rules leave it to the trees."""
        return rows_left_open(self.blank, self.matrix)

    def open_rows(self, rows: Ints) -> Ints:
        """The rows that the stated rules leave to the trees, or all of them if they leave none."""
        left = rows[self.is_open[rows]]
        return left if len(left) else rows

    def folds(self, rows: Ints) -> list[Fold]:
        """The folds on which candidates are compared."""
        folds = folds_for_choice(self.matrix, rows)
        if self.job.quick:
            return folds[: min(quick_folds(self.matrix, rows), QUICK_FOLDS)]
        return folds

    def selected(self, rows: Ints, kept: Collection[int] = ()) -> Matrix:
        """The columns that are worth reading on these rows, with those that kept rules read."""
        if self.windowing is None and not self.options.column_cost:
            return self.matrix
        return self._selector.selected(rows, kept)

    def forest_examples(self, rows: Ints, kept: Collection[int]) -> Examples:
        if self.windowing is None:
            return Examples(self.selected(rows, kept), rows)
        matrix = self._selector.for_forest(rows, kept)
        flash = estimated_flash(self.data, matrix.feature_of, self.options)
        return self.with_copies(matrix, rows, for_forest=True)._replace(flash=flash)

    def with_copies(self, matrix: Matrix, rows: Ints, *, for_forest: bool) -> Examples:
        """Copies take the place of windows, unless an option speaks of the windows themselves."""
        options, window = self.options, self.data.window
        if window is None or options.classic or options.no_prune or options.min_rows > 1:
            return Examples(matrix, rows)
        if len(rows) > (_MOST_COPIED_FOR_FOREST if for_forest else _MOST_COPIED_FOR_TREE):
            return Examples(matrix, rows)
        if not (for_forest or window.holds_a_take):  # overlapping windows are copies enough
            return Examples(matrix, rows)
        count = min(math.ceil(_EXAMPLES / len(rows)), _MOST_COPIES)
        copies = copies_of(self.data, matrix, rows.repeat(count))
        return Examples(copies, copies.rows)

    @cached_property
    def _selector(self) -> FeatureSelector:
        return FeatureSelector(self.data, self.matrix, self.blank, self.too_large)

    def model(
        self,
        trees: Sequence[Node],
        calibration: tuple[CalibrationStep, ...] = (),
        freshness: float = 1,
    ) -> Model:
        training = Training(freshness=round(float(freshness), 3), stride=self.data.stride)
        return replace(
            self.blank,
            trees=tuple(trees),
            calibration=calibration,
            training=training,
            trigger=self.job.trigger or self.blank.trigger,
        )

    def with_final_codes(self, model: Model) -> Model:
        """A first model's categories are numbered so that its tests take little flash."""
        if self.job.old is None and model.window is None:
            return replace(model, schema=arranged(model.schema, *model.trees))
        return model

    def flash(self, trees: Sequence[Node], calibration: tuple[CalibrationStep, ...] = ()) -> int:
        """The bytes that these trees take on the chip of --mcu."""
        model = self.with_final_codes(self.model(trees, calibration))
        return measure(model, self.options.mcu or "", self.job.compiler).flash


def training_sets(data: Dataset, job: Job) -> list[TrainingSet]:
    """The rows themselves, or their windows in each way that is to be tried."""
    if job.options.window is None:
        return [TrainingSet.of(data, None, job)]
    return [TrainingSet.of(data, each, job) for each in windowings(data, job.options, job.old)]
