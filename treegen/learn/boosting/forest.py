"""--trees: several small trees, where they do better than one."""

import math

import numpy as np

from treegen.arrays import Ints
from treegen.learn.boosting import rebuild
from treegen.learn.selection.choice import Judge, Trial
from treegen.learn.selection.folds import Fold
from treegen.learn.selection.forest_sizes import Ladder
from treegen.learn.selection.held_out import Answers, decided
from treegen.learn.task import Learned, Offer, Task, Trees
from treegen.learn.tree.one_tree import OneTree
from treegen.model.decide import leads, points
from treegen.model.model import CalibrationStep

# Standard errors by which a forest must lead one tree, which is easier to read.
_MARGIN = 0.25
# A rebuild leans toward the kind that it has, so that chance does not rewrite the code: by one
# standard error when a quarter of the rows are new, and by more for fewer, down to this share.
_QUARTER, _FEWEST = 0.25, 0.02
_MISTAKES = "they make more mistakes than fresh trees would"


def forest(task: Task) -> Learned:
    matrix, options = task.matrix, task.options
    tree = OneTree(task)
    single, folds = tree.learned(), task.folds(matrix.rows)
    if not folds or np.count_nonzero(_open_counts(task)) < 2 or options.max_depth == 0:
        return single
    by_tree = tree.answers_on(folds)
    if by_tree.right(matrix).all() and len(task.old or ()) < 2:  # nothing can do better
        return single
    judge = Judge(matrix, options, by_tree, _margin(task))
    ladder = Ladder(task, folds, judge)
    if not (trials := ladder.trials):
        return single
    chosen = judge.choice(trials)
    trees, flash = ladder.final(chosen) if chosen else ((), None)
    if chosen is None or len(trees) < 2:
        return single._replace(
            offers=_offers(task, single, by_tree, trials, None),
            reason="one tree now does as well" if len(task.old or ()) > 1 else single.reason,
        )
    final = chosen._replace(trees=trees, flash=flash)
    tried = [final if each is chosen else each for each in trials]
    fresh = Learned(trees, _offers(task, single, by_tree, tried, final), ladder.steps)
    if task.old is None or len(task.old) == 1:
        return fresh._replace(reason="several trees now do better than one")
    return _Rebuild(task, ladder, judge, folds[0], chosen, fresh).learned()


def _open_counts(task: Task) -> Ints:
    return task.matrix.counts(task.open_rows(task.matrix.rows))


def _margin(task: Task) -> float:
    margin = _MARGIN if task.options.max_flash is None else 0  # a budget asks for the best
    if task.old is None:
        return margin
    leaning = math.sqrt(_QUARTER / max(1 - _freshness(task, task.old), _FEWEST))
    return margin + (leaning if len(task.old) == 1 else -leaning)


def _freshness(task: Task, old: Trees) -> float:
    """The share of today's rows that the old trees learned from, over all rebuilds, at the most."""
    counts = _open_counts(task)
    return float(np.minimum(old[0].counts, counts).sum() / counts.sum()) * (task.freshness or 1)


def _offers(
    task: Task, single: Learned, by_tree: Answers, trials: list[Trial], chosen: Trial | None
) -> list[Offer]:
    def offer(trees: Trees, flash: int | None, held_out: Answers, is_chosen: bool) -> Offer:
        accuracy = float(held_out.right(task.matrix).mean())
        return Offer(len(task.model(trees).leaves), flash, accuracy, is_chosen, len(trees))

    own = single.offers or [offer(single.trees, None, by_tree, True)]
    forests = [offer(each.trees, each.flash, each.held_out, each is chosen) for each in trials]
    # Of two styles that came to one size, the chosen or else the better is shown.
    forests.sort(key=lambda each: (each.chosen, each.accuracy or 0))
    by_size = {(each.leaves, each.trees): each for each in forests}
    return [
        *(each._replace(chosen=each.chosen and chosen is None) for each in own),
        *(by_size[size] for size in sorted(by_size)),
    ]


class _Rebuild:
    """Holds the existing trees to what the fresh ones reach."""

    def __init__(
        self, task: Task, ladder: Ladder, judge: Judge, fold: Fold, trial: Trial, fresh: Learned
    ) -> None:
        assert task.old is not None
        self._old = task.old
        self._is_new = 2 * np.array(task.old[0].counts) < _open_counts(task)
        self._task, self._ladder, self._judge = task, ladder, judge
        self._fold, self._trial, self._fresh = fold, trial, fresh
        answers = self._answers(fresh.trees, task.matrix.rows)
        self._found = task.matrix.counts(np.flatnonzero(answers == task.matrix.labels))
        self._mistakes = judge.losses(task.matrix.rows, answers).sum()

    def learned(self) -> Learned:
        task, ladder, fresh, old = self._task, self._ladder, self._fresh, self._old
        trees = tuple(rebuild.completed(root, task.matrix.schema) for root in old)
        freshness = _freshness(task, old)
        if reason := self._fault(trees, freshness, rebuild.CLOSENESS):
            if 1 - freshness > rebuild.HOPELESS:
                return fresh._replace(reason=reason)
            kept = rebuild.with_room(trees, task.options.trees, freshness)
            ensemble = ladder.ensemble(self._trial.style, kept)
            freshness = rebuild.mend(ensemble, self._trial.size, freshness)
            trees, _ = ladder.fitted(ensemble, self._steps(ensemble.roots()))
            # Once the rows have proved the trees wrong, the mended ones get no benefit of doubt.
            slack = 0 if reason == _MISTAKES else rebuild.CLOSENESS
            if len(trees) < 2 or self._fault(trees, freshness, slack):
                return fresh._replace(reason=reason)
        steps = self._steps(trees)
        return Learned(trees, fresh.offers, steps, reason, freshness)

    def _fault(self, trees: Trees, freshness: float, slack: float) -> str:
        task, judge, rows = self._task, self._judge, self._task.matrix.rows
        answers = self._answers(trees, rows)
        found = task.matrix.counts(np.flatnonzero(answers == task.matrix.labels))
        if rebuild.lacks_a_class(found, self._found, self._is_new):
            return "fresh trees find a class that they miss"
        # A larger forest fits its own rows better, so these trees are held to their like at most.
        leaves, learned = len(task.model(trees).leaves), self._fold.training
        like = min(
            (trial.trees for trial in self._ladder.trials),
            key=lambda each: abs(np.log(len(task.model(each).leaves) / leaves)),
        )
        on_learned = judge.losses(learned, self._answers(like, learned)).mean() * len(rows)
        on_learned = max(on_learned, self._mistakes)
        on_new = judge.losses(*self._trial.held_out).mean() * len(rows)
        mistakes = judge.losses(rows, answers).sum()
        if not rebuild.is_sound(mistakes, on_learned, on_new, 1 - freshness + slack):
            return _MISTAKES
        budget = task.options.max_flash
        if budget is not None and self._ladder.flash(trees, self._steps(trees)) > budget:
            return "the kept rules outgrew --max-flash"
        return "many rows are new to them" if 1 - freshness > rebuild.STALE else ""

    def _steps(self, trees: Trees) -> tuple[CalibrationStep, ...]:
        """Fresh trees were calibrated, and kept ones may give points on another scale."""
        matrix, fresh = self._task.matrix, self._fresh

        def mean_lead(trees: Trees) -> float:
            model = self._task.model(trees)
            keys = {at: matrix.keys(at, matrix.rows) for at in model.columns_read}
            return max(float(leads(points(model, len(matrix.rows), keys)[0]).mean()), 1)

        if not fresh.calibration:
            return ()
        return rebuild.rescaled(fresh.calibration, mean_lead(trees) / mean_lead(fresh.trees))

    def _answers(self, trees: Trees, rows: Ints) -> Ints:
        return decided(self._task.model(trees), self._task.matrix, rows).answers
