"""Validates forests of rising sizes, up to what --max-flash holds or to where more stops paying."""

import math

import numpy as np

from treegen.arrays import Floats
from treegen.learn.boosting.ensemble import BOLD, CAUTIOUS, Ensemble, Style
from treegen.learn.calibration import for_leads
from treegen.learn.recount import recounted
from treegen.learn.selection.choice import Judge, Trial
from treegen.learn.selection.folds import Fold
from treegen.learn.selection.held_out import Answers, answered, held_out_keys
from treegen.learn.task import Task, Trees
from treegen.model.decide import points
from treegen.model.model import CalibrationStep

_SMALLEST = 12  # tests; fewer are one tree's work
_LARGEST = 1_000  # tests, about 13 KB: past this, only --max-flash leads on
_STEP = 3  # from one size to the next, so that all the smaller ones cost half of the largest
_SMALL_STEP = 1.5  # a limit nearer than this is not worth another size
_ROWS_PER_TEST = 3  # with fewer, more tests only repeat each other
_ALWAYS = 100  # tests that are tried in any case, as some patterns show nothing in fewer
_OVERSHOOT = 1.08  # of the size that should just fit, since pruning can only shrink a forest
_MANY_ROWS = 20_000  # from which caution gains too little to be worth twice the time
_AMPLE_ROWS = 50_000  # a fold of so many learns as good a forest as all rows would


class Ladder:
    def __init__(self, task: Task, folds: list[Fold], judge: Judge) -> None:
        self._task, self._folds, self._judge = task, folds, judge
        self._budget = task.options.max_flash
        self.steps = for_leads(task.calibration) if task.options.confidence else ()
        self._rows = task.open_rows(task.matrix.rows)
        self._most = min(
            max(len(self._rows) / _ROWS_PER_TEST, _ALWAYS),
            task.options.max_leaves or math.inf,
            _LARGEST if self._budget is None else math.inf,
        )
        training = (task.open_rows(fold.training) for fold in folds)
        self._tables = [(task.columns(rows, ()), rows) for rows in training]
        self.trials: list[Trial] = []
        self._climb()
        if self.trials and len(self._rows) < _MANY_ROWS:
            self._climb_with_caution()

    def final(self, trial: Trial) -> tuple[Trees, int | None]:
        """The trial's forest as all rows give it, and its flash under --max-flash."""
        if len(self._folds) == 1 and len(self._folds[0].training) >= _AMPLE_ROWS:
            ensemble = self.ensemble(trial.style, trial.trees)
            ensemble.refit()
        else:
            size = trial.size * (_OVERSHOOT if self._is_full(trial) else 1)
            ensemble = self.ensemble(trial.style).learn(size)
        return self.fitted(ensemble, self.steps)

    def ensemble(self, style: Style, trees: Trees = ()) -> Ensemble:
        task = self._task
        matrix = task.columns(self._rows, task.model(trees).columns_read)
        return Ensemble(matrix, task.options, self._rows, style, trees)

    def fitted(
        self, ensemble: Ensemble, steps: tuple[CalibrationStep, ...]
    ) -> tuple[Trees, int | None]:
        """Pruned until its compiled code fits, or until it is no forest."""
        while len(trees := ensemble.roots()) > 1 and self._budget is not None:
            if (flash := self.flash(trees, steps)) <= self._budget:
                return trees, flash
            # Some of the flash is not the tests', so this closes in from above.
            ensemble.prune(ensemble.size * min(self._budget / flash, 0.99))
        return trees, None

    def flash(self, trees: Trees, steps: tuple[CalibrationStep, ...]) -> int:
        """With their counts of rows, by which the categories are numbered."""
        matrix = self._task.matrix
        return self._task.flash([recounted(root, matrix, self._rows) for root in trees], steps)

    def _climb(self) -> None:
        size, trials = float(_SMALLEST), self.trials
        while True:
            if not self._try(BOLD, size):
                if size >= min(_ALWAYS, self._most):
                    return
            elif self._is_top(trials[-1], size) or (
                size >= _ALWAYS and trials[1:] and not self._judge.is_worth_more(*trials[-2:])
            ):
                return
            size = self._next(size)

    def _climb_with_caution(self) -> None:
        """Caution spreads a pattern over more tests, so it starts where boldness ended."""
        size = self.trials[-1].size
        while self._try(CAUTIOUS, size):
            last = self.trials[-1]
            if self._is_top(last, size) or self._judge.best_forest(self.trials) is not last:
                return
            size = self._next(size)

    def _is_top(self, trial: Trial, asked: float) -> bool:
        """Whether a limit, or a lack of useful tests, rules out a larger forest."""
        return asked * _SMALL_STEP > self._most or self._is_full(trial) or trial.size < asked / 2

    def _is_full(self, trial: Trial) -> bool:
        return self._budget is not None and (trial.flash or 0) * _OVERSHOOT > self._budget

    def _next(self, size: float) -> float:
        """Goes straight to the size that should fill --max-flash, once that is near."""
        if self._budget is None or not self.trials:
            return min(_STEP * size, self._most)
        style = self.trials[-1].style
        marks = [
            (0.0, 0),
            *((trial.size, trial.flash or 0) for trial in self.trials if trial.style == style),
        ]
        (smaller, less), (larger, flash) = marks[-2:]
        each = max(flash - less, 1) / max(larger - smaller, 1)
        filling = _OVERSHOOT * max(larger + (self._budget - flash) / each, size)
        return min(filling if filling < (_STEP + 1) * size else _STEP * size, self._most)

    def _try(self, style: Style, size: float) -> bool:
        """Adds a trial, unless the rows or --max-flash leave no forest of that size."""
        options = self._task.options
        learners = (Ensemble(matrix, options, rows, style) for matrix, rows in self._tables)
        first = next(learners).learn(size)
        trees, flash = self.fitted(first, self.steps)
        if len(trees) < 2:
            return False
        size = first.size
        forests = [trees, *(each.learn(size).roots() for each in learners)]
        if min(map(len, forests)) < 2:
            return False
        self.trials.append(Trial(style, size, trees, flash, *self._validated(forests)))
        return True

    def _validated(self, forests: list[Trees]) -> tuple[Answers, Floats]:
        task, models = self._task, [self._task.model(trees) for trees in forests]
        totals = [
            points(model, len(fold.held_out), held_out_keys(model, task.matrix, fold))[0]
            for model, fold in zip(models, self._folds, strict=True)
        ]
        held_out = answered(models, task.matrix, self._folds)
        return held_out, self._judge.brier(np.hstack(totals), task.is_open[held_out.rows])
