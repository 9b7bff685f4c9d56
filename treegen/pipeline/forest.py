"""--trees: several small trees, where they do better than one."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from treegen.arrays import Ints
from treegen.learn.boosting.choice import Judge
from treegen.learn.boosting.rebuild import HOPELESS, STALE, completed, is_sound, mend, share_learned
from treegen.learn.folds import Fold, plan
from treegen.learn.held_out import HeldOut, decided
from treegen.learn.objective import Objective
from treegen.pipeline.ladder import Ladder, Rung
from treegen.pipeline.task import Learned, Offer, Task, Trees
from treegen.pipeline.tree import one_tree

# Standard errors by which a forest must lead one tree, which is easier to read. A rebuild leans
# toward what it has, so that chance does not rewrite the code.
_MARGIN, _LEANING = 0.5, 1.0


def forest(task: Task) -> Learned:
    matrix, options = task.matrix, task.options
    single = one_tree(replace(task, validate=True))
    classes = np.count_nonzero(matrix.counts(task.open_rows(matrix.rows)))
    if single.held_out is None or classes < 2 or options.max_depth == 0:
        return single
    leaning = 0 if task.old is None else _LEANING if len(task.old) == 1 else -_LEANING
    judge = Judge(matrix, options, single.held_out, _MARGIN + leaning)
    ladder = Ladder(task, _folds(task, single.held_out), judge)
    if not (trials := ladder.trials()):
        return single
    best, chosen = judge.best_forest(trials), judge.choice(trials)
    rungs = list(ladder.rungs([trial for trial in trials if trial.style == best.style]))
    rungs = [rung for rung in rungs if len(rung.trees) > 1]
    rung = next((rung for rung in rungs if rung.trial is chosen), None)
    offers = _offers(task, single, rungs, rung)
    held_out = judge.of_choosing(trials)
    if rung is None:  # the figure is the lower of the tree's own, and that of choosing it
        held_out = max(single.held_out, held_out, key=lambda each: judge.losses(each).sum())
        reason = "one tree now does as well" if task.old and len(task.old) > 1 else single.reason
        return single._replace(held_out=held_out, offers=offers, reason=reason)
    held_out = max(rung.trial.held_out, held_out, key=lambda each: judge.losses(each).sum())
    held_out = held_out._replace(method=single.held_out.method)
    fresh = Learned(rung.trees, held_out, offers, rung.steps)
    if task.old is None or len(task.old) == 1:
        return fresh._replace(reason="several trees now do better than one")
    return _rebuilt(task, task.old, ladder, rungs, rung, fresh)


def _folds(task: Task, held_out: HeldOut) -> list[Fold]:
    """Those that judged the one tree, which a huge table spares from its own rows."""
    matrix = task.matrix
    folds = plan(matrix, matrix.rows).folds
    if folds and np.array_equal(np.concatenate([fold.held_out for fold in folds]), held_out.rows):
        return folds
    return [Fold(np.delete(matrix.rows, held_out.rows), held_out.rows)]


def _offers(task: Task, single: Learned, rungs: list[Rung], chosen: Rung | None) -> list[Offer]:
    def offer(trees: Trees, flash: int | None, held_out: HeldOut | None, is_chosen: bool) -> Offer:
        accuracy = float(held_out.right(task.matrix).mean()) if held_out else None
        return Offer(len(task.model(trees).leaves), flash, accuracy, is_chosen, len(trees))

    own = single.offers or [offer(single.trees, None, single.held_out, True)]
    return [
        *(each._replace(chosen=each.chosen and chosen is None) for each in own),
        *(offer(r.trees, r.flash, r.trial.held_out, r is chosen) for r in rungs),
    ]


def _rebuilt(
    task: Task, old: Trees, ladder: Ladder, rungs: list[Rung], rung: Rung, fresh: Learned
) -> Learned:
    matrix, budget = task.matrix, task.options.max_flash
    costs = Objective(matrix, task.options, matrix.rows).costs
    costs = np.column_stack([costs, costs.max(1)])  # NO_ANSWER, as an index, is the worst

    def answers(trees: Trees) -> Ints:
        return decided(task.model(trees), matrix, matrix.rows).answers

    trees = tuple(completed(root, matrix.schema) for root in old)
    counts = matrix.counts(task.open_rows(matrix.rows)).tolist()
    freshness = share_learned(old, counts) * (task.freshness or 1)
    # A larger forest fits its own rows better, so the old one is held to its like.
    leaves = len(task.model(old).leaves)
    like = min(rungs, key=lambda each: abs(np.log(len(task.model(each.trees).leaves) / leaves)))
    on_learned = costs[matrix.labels, answers(like.trees)].sum()
    held_out = rung.trial.held_out
    on_new = costs[matrix.labels[held_out.rows], held_out.answers].mean() * len(matrix.rows)
    classes = set(answers(rung.trees).tolist())

    def fault(trees: Trees, freshness: float) -> str:
        given = answers(trees)
        if classes - set(given.tolist()):
            return "fresh trees answer a class that they did not"
        if not is_sound(costs[matrix.labels, given].sum(), on_learned, on_new, freshness):
            return "they make more mistakes than fresh trees would"
        if budget is not None and ladder.flash(trees, rung.steps) > budget:
            return "the kept rules outgrew --max-flash"
        return "many rows are new to them" if 1 - freshness > STALE else ""

    if reason := fault(trees, freshness):
        if 1 - freshness > HOPELESS:
            return fresh._replace(reason=reason)
        ensemble = ladder.ensemble(rung.trial.style, trees)
        mend(ensemble, rung.trial.size, freshness)
        trees, freshness = ladder.fitted(ensemble, rung.steps)[0], 1 - (1 - freshness) / 4
        if len(trees) < 2 or fault(trees, freshness):
            return fresh._replace(reason=reason)
    return fresh._replace(trees=trees, fresh=rung.trees, reason=reason, freshness=freshness)
