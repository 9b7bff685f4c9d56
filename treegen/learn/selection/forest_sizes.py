"""Validates forests of rising sizes, up to what --max-flash holds or to where more stops paying."""

import math

import numpy as np

from treegen.learn.boosting.brier import ValidatedForest, best_forest, brier_score, is_worth_growing
from treegen.learn.boosting.ensemble import REGULARISED, STANDARD, Ensemble, Preset
from treegen.learn.calibration import for_leads
from treegen.learn.recount import recounted
from treegen.learn.selection.answers import answered, held_out_keys
from treegen.learn.selection.comparison import Losses
from treegen.learn.training_set import TrainingSet, Trees
from treegen.learn.validation.folds import Fold
from treegen.model.decide import points
from treegen.model.model import CalibrationStep, Model

# A forest's size is its count of tests.
_SMALLEST = 12  # one tree does as well as a smaller forest
_LARGEST = 1_000  # about 13 KB; only --max-flash allows more
_ALWAYS_TRIED = 100  # since some patterns show nothing in a smaller forest
_ROWS_PER_TEST = 3  # with fewer, more tests only repeat each other
_GROWTH = 3  # from one size to the next, so that all the smaller ones cost half of the largest
_LEAST_GROWTH = 1.5  # a limit that is nearer than this is not worth another size
_OVERSHOOT = 1.08  # of the size that should just fit, since pruning can only shrink a forest
_MANY_ROWS = 20_000  # from which the regularised preset gains too little for twice the time
_AMPLE_ROWS = 50_000  # a fold of so many learns as good a forest as all rows would


class SizeSearch:
    """`tried` holds the forests that were validated."""

    def __init__(self, training: TrainingSet, folds: list[Fold], losses: Losses) -> None:
        options = training.options
        self._training, self._folds, self._losses = training, folds, losses
        self._budget = options.max_flash
        self.calibration = for_leads(training.job.calibration) if options.confidence else ()
        self._rows = training.open_rows(training.matrix.rows)
        self._most = min(
            max(len(self._rows) / _ROWS_PER_TEST, _ALWAYS_TRIED),
            options.max_leaves or math.inf,
            _LARGEST if self._budget is None else math.inf,
        )
        fold_rows = (training.open_rows(fold.training) for fold in folds)
        self._fold_tables = [(training.selected(rows), rows) for rows in fold_rows]
        self.tried: list[ValidatedForest] = []
        self._search_standard()
        if self.tried and len(self._rows) < _MANY_ROWS:
            self._search_regularised()

    @property
    def best(self) -> ValidatedForest:
        return best_forest(self.tried, self._budget is not None)

    def nearest(self, trees: Trees) -> ValidatedForest:
        """The validated forest that is nearest in size to these trees. Of two, the better."""
        leaves = len(self._training.model(trees).leaves)

        def distance(forest: ValidatedForest) -> tuple[float, float]:
            own = len(self._training.model(forest.trees).leaves)
            return round(abs(math.log2(own / leaves)), 1), forest.brier

        return min(self.tried, key=distance)

    def on_all_rows(self, forest: ValidatedForest) -> tuple[Trees, int | None]:
        """A forest of that preset and size, and its flash under --max-flash."""
        if len(self._folds) == 1 and len(self._folds[0].training) >= _AMPLE_ROWS:
            ensemble = self.ensemble(forest.preset, forest.trees)
            ensemble.refit()
        else:
            size = forest.size * (_OVERSHOOT if self._fills_the_budget(forest) else 1)
            ensemble = self.ensemble(forest.preset).learn(size)
        return self.within_budget(ensemble, self.calibration)

    def ensemble(self, preset: Preset, trees: Trees = ()) -> Ensemble:
        """One that learns from all rows, and starts from these trees."""
        training = self._training
        matrix = training.selected(self._rows, training.model(trees).columns_read)
        return Ensemble(matrix, training.options, self._rows, preset, trees)

    def within_budget(
        self, ensemble: Ensemble, calibration: tuple[CalibrationStep, ...]
    ) -> tuple[Trees, int | None]:
        """Prunes it until its compiled code fits, or until it is no forest."""
        while len(trees := ensemble.roots()) > 1 and self._budget is not None:
            if (flash := self.flash(trees, calibration)) <= self._budget:
                return trees, flash
            # Some of the flash is not the tests', so this closes in from above.
            ensemble.prune(ensemble.size * min(self._budget / flash, 0.99))
        return trees, None

    def flash(self, trees: Trees, calibration: tuple[CalibrationStep, ...]) -> int:
        """The trees first get their counts of rows, by which the categories are numbered."""
        counted = [recounted(root, self._training.matrix, self._rows) for root in trees]
        return self._training.flash(counted, calibration)

    def _search_standard(self) -> None:
        size = float(_SMALLEST)
        while True:
            if self._validate(STANDARD, size):
                if self._is_largest(size) or (size >= _ALWAYS_TRIED and self._stopped_paying()):
                    return
            elif size >= min(_ALWAYS_TRIED, self._most):
                return
            size = self._next(size)

    def _search_regularised(self) -> None:
        """The regularised preset needs more splits, so it starts at the largest size tried."""
        size = self.tried[-1].size
        while self._validate(REGULARISED, size):
            if self._is_largest(size) or self.best is not self.tried[-1]:
                return
            size = self._next(size)

    def _stopped_paying(self) -> bool:
        if len(self.tried) < 2:
            return False
        return not is_worth_growing(self.tried[-2], self.tried[-1], self._budget is not None)

    def _is_largest(self, asked: float) -> bool:
        """Whether a limit, or a lack of useful tests, rules out a larger forest than the last."""
        last = self.tried[-1]
        is_near_limit = asked * _LEAST_GROWTH > self._most
        return is_near_limit or self._fills_the_budget(last) or last.size < asked / 2

    def _fills_the_budget(self, forest: ValidatedForest) -> bool:
        return self._budget is not None and (forest.flash or 0) * _OVERSHOOT > self._budget

    def _next(self, size: float) -> float:
        """Goes straight to the size that should fill --max-flash, once that is near."""
        if self._budget is None or not self.tried:
            return min(_GROWTH * size, self._most)
        preset = self.tried[-1].preset
        measured = [(each.size, each.flash or 0) for each in self.tried if each.preset == preset]
        (smaller, less), (larger, flash) = [(0.0, 0), *measured][-2:]
        per_test = max(flash - less, 1) / max(larger - smaller, 1)
        filling = _OVERSHOOT * max(larger + (self._budget - flash) / per_test, size)
        return min(filling if filling < (_GROWTH + 1) * size else _GROWTH * size, self._most)

    def _validate(self, preset: Preset, size: float) -> bool:
        """Adds to `tried`, unless the rows or --max-flash leave no forest of that size."""
        training = self._training
        ensembles = (
            Ensemble(matrix, training.options, rows, preset) for matrix, rows in self._fold_tables
        )
        first = next(ensembles).learn(size)
        trees, flash = self.within_budget(first, self.calibration)
        if len(trees) < 2:
            return False
        forests = [trees, *(each.learn(first.size).roots() for each in ensembles)]
        if min(map(len, forests)) < 2:
            return False
        models = list(map(training.model, forests))
        held_out = answered(models, training.matrix, self._folds)
        brier = self._brier(models)
        self.tried.append(ValidatedForest(preset, first.size, trees, flash, held_out, brier))
        return True

    def _brier(self, models: list[Model]) -> float:
        """Rows that the stated rules settle count for nothing."""
        matrix = self._training.matrix
        totals = [
            points(model, len(fold.held_out), held_out_keys(model, matrix, fold))[0]
            for model, fold in zip(models, self._folds, strict=True)
        ]
        rows = np.concatenate([fold.held_out for fold in self._folds])
        truths, weights = matrix.labels[rows], self._training.is_open[rows].astype(float)
        if self._losses.class_weights is not None:
            weights *= self._losses.class_weights[truths]
        return brier_score(np.hstack(totals), truths, weights)
