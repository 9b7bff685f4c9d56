"""Forests of doubling sizes, up to what --max-flash holds or to where more stops paying."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treegen.arrays import Ints
from treegen.learn.boosting.choice import Judge, Trial
from treegen.learn.boosting.ensemble import STYLES, Ensemble
from treegen.learn.calibration import calibration
from treegen.learn.folds import Fold
from treegen.learn.held_out import HeldOut, answered, held_out_keys
from treegen.learn.matrix import Matrix
from treegen.learn.recount import recounted
from treegen.model.decide import leads, points
from treegen.model.model import Step
from treegen.pipeline.task import Task, Trees

_SMALLEST = 8  # tests; fewer are one tree's work
_LARGEST = 1024  # tests, about 16 KB, unless --max-flash allows more
_PATIENCE = 2  # doublings that do no better, before the ladder ends
_LAST_STEP = 2.6  # a budget within this factor is the next size, so that no step is tiny
_OVERSHOOT = 1.05  # of the size that should just fit, since pruning can only shrink a forest
_MANY_ROWS = 20_000  # from which the styles differ too little to be worth twice the time
_AMPLE_ROWS = 50_000  # a fold of so many learns as good a forest as all rows would


class Rung(NamedTuple):
    trial: Trial
    trees: Trees
    steps: tuple[Step, ...]
    flash: int | None


class Ladder:
    def __init__(self, task: Task, folds: Sequence[Fold], judge: Judge) -> None:
        self._task, self._folds, self._judge = task, folds, judge
        self._budget = task.options.max_flash
        self._rows = task.open_rows(task.matrix.rows)
        self._fold_is_ample = len(folds) == 1 and len(folds[0].training) >= _AMPLE_ROWS
        self._of_fold: dict[float, Trees] = {}  # by size, where those serve as the final ones

    def trials(self) -> list[Trial]:
        """The first style finds the sizes, and the others try the same."""
        task = self._task
        training = [task.open_rows(fold.training) for fold in self._folds]
        tables = [(task.columns(rows, ()), rows) for rows in training]
        trials = list(self._climbed(0, tables, None))
        sizes = [trial.size for trial in trials]
        for style in range(1, len(STYLES) if len(self._rows) < _MANY_ROWS else 1):
            trials += self._climbed(style, tables, sizes)
        return trials

    def rungs(self, trials: Sequence[Trial]) -> Iterator[Rung]:
        """Those trials, which are of one style, learned from all rows."""
        ensemble = None if self._fold_is_ample else self.ensemble(trials[0].style)
        for trial in trials:
            steps = self.steps(trial)
            if ensemble is None:
                trees = self._of_fold[trial.size]
                if self._budget is None:
                    yield Rung(trial, trees, steps, None)
                else:
                    yield Rung(trial, *self.fitted(self.ensemble(trial.style, trees), steps))
                continue
            is_top = self._budget is not None and trial is trials[-1]
            ensemble.enlarge(trial.size * (_OVERSHOOT if is_top else 1))
            yield Rung(trial, *self.fitted(ensemble, steps))

    def ensemble(self, style: int, trees: Trees = ()) -> Ensemble:
        read: Collection[int] = self._task.model(trees).columns_read if trees else ()
        matrix = self._task.columns(self._rows, read)
        return Ensemble(matrix, self._task.options, self._rows, STYLES[style], trees)

    def steps(self, trial: Trial) -> tuple[Step, ...]:
        return calibration(trial.held_out.scores, trial.held_out.right(self._task.matrix))

    def fitted(
        self, ensemble: Ensemble, steps: tuple[Step, ...]
    ) -> tuple[Trees, tuple[Step, ...], int | None]:
        """Pruned until its compiled code fits. Fewer than two trees are no forest."""
        while len(trees := ensemble.roots()) > 1 and self._budget is not None:
            if (flash := self.flash(trees, steps)) <= self._budget:
                return trees, steps, flash
            # Some flash is not the tests', so this closes in from above.
            ensemble.prune(ensemble.size * min(self._budget / flash, 0.99))
            if not ensemble.size:
                return (), steps, None
        return trees, steps, None

    def flash(self, trees: Trees, steps: tuple[Step, ...]) -> int:
        """With their counts of rows, by which the categories are numbered."""
        matrix = self._task.matrix
        return self._task.flash([recounted(root, matrix, self._rows) for root in trees], steps)

    def _climbed(
        self, style: int, tables: list[tuple[Matrix, Ints]], sizes: list[float] | None
    ) -> Iterator[Trial]:
        options = self._task.options
        ensembles = [Ensemble(matrix, options, rows, STYLES[style]) for matrix, rows in tables]
        first, trials = ensembles[0], list[Trial]()
        for size in self._sizes(first, trials) if sizes is None else sizes:
            for ensemble in ensembles[sizes is None :]:
                ensemble.enlarge(size)
            forests = [ensemble.roots() for ensemble in ensembles]
            if all(len(trees) > 1 for trees in forests):
                trials.append(self._trial(style, size, forests))
                self._of_fold[size] = forests[0]
                yield trials[-1]
                best = self._judge.best_forest(trials)
                if size >= best.size * 2**_PATIENCE:
                    return

    def _sizes(self, ensemble: Ensemble, trials: list[Trial]) -> Iterator[float]:
        """Takes the ensemble to each size in turn. `trials` are those of the sizes before."""
        size, before, flash_before = float(_SMALLEST), 0.0, 0
        while True:
            ensemble.enlarge(size)
            if self._budget is None:
                yield size
                if size >= _LARGEST or ensemble.size <= before:
                    return
                size, before = 2 * size, ensemble.size
                continue
            reached = ensemble.size
            steps = self.steps(trials[-1]) if trials else (Step(0, 50),)
            flash = self.fitted(ensemble, steps)[2] or flash_before
            if ensemble.size < reached:
                yield max(ensemble.size, 1)
                return
            yield size
            if size > 2 * _SMALLEST and reached <= before or flash * _OVERSHOOT > self._budget:
                return
            each = max(flash - flash_before, 1) / max(reached - before, 1)
            fits = _OVERSHOOT * (size + (self._budget - flash) / each)
            size = max(fits, 1.2 * size) if fits < _LAST_STEP * size else 2 * size
            before, flash_before = reached, flash

    def _trial(self, style: int, size: float, forests: list[Trees]) -> Trial:
        task, parts, totals = self._task, [], []
        for fold, trees in zip(self._folds, forests, strict=True):
            model = task.model(trees, (Step(0, 50),))
            rows, answers, scores = answered(model, task.matrix, fold)
            totals.append(points(model, len(rows), held_out_keys(model, task.matrix, fold))[0])
            parts.append((rows, answers, np.where(scores < 0, -1, leads(totals[-1]))))
        held_out = HeldOut.joined(parts, "")
        brier = self._judge.brier(np.hstack(totals), task.is_open[held_out.rows])
        return Trial(style, size, held_out, brier)
