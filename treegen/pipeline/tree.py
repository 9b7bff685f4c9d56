"""One tree: learned, validated, and merged with the one before it."""

from treegen.arrays import Ints
from treegen.learn.folds import Fold, Plan, plan
from treegen.learn.freeze import freeze, with_confidences_kept
from treegen.learn.gains import with_gains
from treegen.learn.graph import Graph
from treegen.learn.held_out import HeldOut, answered
from treegen.learn.pruning import Fit
from treegen.learn.search import EFFORT, learn
from treegen.model.tree import Node, splits
from treegen.parallel import mapped
from treegen.pipeline.task import Learned, Task
lazy from treegen.learn.calibration import calibrated, calibration
lazy from treegen.learn.rebuild import rebuild
lazy from treegen.pipeline.budget import Budget

# Past this many rows, learning again would double the time, and a smaller tree would understate
# the accuracy. So the tree itself does without one row in so many, which costs it next to nothing.
_HUGE, _ONE_IN = 200_000, 50
_KEPT_NEIGHBOURS = 20  # of the rows that are worth one, when a long log's folds are thinned
_FOLDS_EFFORT = EFFORT // 2  # for all of them: what lookahead finds, it mostly finds early


def one_tree(task: Task) -> Learned:
    matrix = task.matrix
    is_huge = task.validate and matrix.is_shuffleable and len(matrix.rows) > _HUGE
    if is_huge and len((spared := _spared(task)).held_out):  # a few rows, copied, spare none
        learned = _learned(task, spared.training, None)
        model = task.model(learned.fresh or learned.trees)
        held_out = HeldOut(*answered(model, matrix, spared), f"1 row in {_ONE_IN}")
        is_exact = not any(sum(n.counts) > n.counts[n.label] for n in model.leaves)
        if is_exact and not held_out.right(matrix).all():  # a table of cases: each one counts
            learned = _learned(task, matrix.rows, None)
        learned = learned._replace(held_out=held_out)
    else:
        learned = _learned(task, matrix.rows, plan(matrix, matrix.rows) if task.validate else None)
    (root,) = learned.trees
    if task.options.confidence and learned.held_out:
        steps = calibration(learned.held_out.scores, learned.held_out.right(matrix))
        root = calibrated(root, steps)
    if task.old and len(task.old) == 1:
        root = with_confidences_kept(root, task.old[0])
    return learned._replace(trees=(root,))


def _spared(task: Task) -> Fold:
    """Counted within each class, so that a rare one loses no row."""
    matrix = task.matrix
    units = matrix.originals(matrix.rows)
    is_spared = (units - units[matrix.class_starts[matrix.labels]]) % _ONE_IN == _ONE_IN - 1
    return Fold(matrix.rows[~is_spared], matrix.rows[is_spared])


def _graph(task: Task, rows: Ints, kept: Node | None = None) -> Graph:
    rows = task.open_rows(rows)
    read = {split.column for split in splits(kept)} if kept else set()
    return Graph(task.columns(rows, read), task.options, rows)


def _learned(task: Task, rows: Ints, validation: Plan | None) -> Learned:
    old = task.old[0] if task.old and len(task.old) == 1 else None
    budget = None if task.options.max_flash is None else Budget(task)
    graph = _graph(task, rows, old)
    fit = budget.choose(graph) if budget else learn(graph)
    held_out = _validated(task, validation, fit, budget) if validation else None
    fresh, offers = freeze(graph, fit.tree), budget.offers if budget else []
    if old is None or any(len(split.branches) != 2 for split in splits(old)):
        return Learned((with_gains(graph, fresh),), held_out, offers)
    tree, reason, freshness = rebuild(graph, old, task.freshness, fit)
    root = freeze(graph, tree)
    if budget and not budget.fits(root):
        root, reason, freshness = fresh, "the kept rules outgrew --max-flash", 1
    return Learned((with_gains(graph, root),), held_out, offers, (), (fresh,), reason, freshness)


def _validated(task: Task, validation: Plan, whole: Fit, budget: Budget | None) -> HeldOut | None:
    folds, method = validation
    # One number cannot fit itself to a thousand rows, but it can to a few recordings.
    tuning = whole.tuning if task.matrix.is_shuffleable else None
    redundant = int(whole.tuning.design_effect / _KEPT_NEIGHBOURS)
    if (step := min(sum(len(fold.training) for fold in folds) // _HUGE, redundant)) > 1:
        folds = [Fold(fold.training[::step].copy(), fold.held_out) for fold in folds]
        method += f", learning from 1 in {step} of the other rows"

    def without(fold: Fold) -> tuple[Ints, Ints, Ints]:
        graph, effort = _graph(task, fold.training), _FOLDS_EFFORT // len(folds)
        fit = learn(graph, effort, tuning)
        tree = budget.choose_alike(graph, fit, effort) if budget else fit.tree
        return answered(task.model([freeze(graph, tree)]), task.matrix, fold)

    return (
        HeldOut.joined(mapped(without, folds, task.matrix.levels.size), method) if folds else None
    )
