"""Chooses the alpha of cost-complexity pruning: a guess from the noise, then cross-validation."""

import math
from typing import NamedTuple

import numpy as np

from treegen.arrays import Bools, Floats, Ints
from treegen.learn.matrix import Matrix
from treegen.learn.tree.graph import Graph, SearchNode, Subtree, best_tree
from treegen.learn.tree.objective import TINY
from treegen.learn.validation.folds import (
    FOLDS,
    Assignment,
    Fold,
    assigned,
    classes_with_one_take,
    folds_of,
    quick_folds,
    shuffled_by_value,
)

# Alphas to try, as factors on the guess. A small table can afford the deeper trees of lower ones,
# and a log may need any higher one.
_FACTORS = np.array([0.35, 0.5, 0.7, 1, 1.4, 2, 2.8, 4, 5.6, 8])
_SMALL_FACTORS = np.append([0.18, 0.25], _FACTORS)
_LOG_FACTORS = np.append(_FACTORS, 8 * 2 ** np.arange(0.5, 10, 0.5))
_ENOUGH = 3_000  # held-out rows; with fewer, alpha swings from one build to the next
_MOST_ROUNDS = 3  # of all the folds, shuffled anew for a table too small to give enough in one
_MOST_WORK = 40_000_000  # of one tree; past it, validation would take longer than the search
_LARGE_FACTOR = 0.5  # what validation tends to choose for the largest tables that get it
_ROWS_PER_LEAF = 50  # with so many, a tree that makes no mistake is no accident
_CLEAN = 0.95  # of a leaf's rows and of its class's, so that a stray row or two make no difference
# What a tree e times as large must save: the one-standard-error rule, made gradual.
_SIZE_ERRORS = 0.5  # standard errors
_SIZE_SHARE = 0.005  # of a single leaf's mistakes, so that flash counts on a large table too
_PRIOR = 0.3  # standard errors that a factor of e away from the guess must save
_TEMPERATURE = 0.6  # standard errors by which a score may trail and keep 1/e of its weight


class Tuning(NamedTuple):
    """What cross-validation found about alpha."""

    factor: float = 1  # on the first guess of alpha
    design_effect: float = 1  # how many rows of a log are worth one independent row


class PrunedTree(NamedTuple):
    tree: Subtree
    alpha: float
    tuning: Tuning
    work: int  # of growing one tree


class _FoldScores(NamedTuple):
    """The folds' results at each factor on alpha."""

    mistakes: Floats  # on held-out rows
    log_sizes: Floats
    design_effect: float


def has_ample_rows(matrix: Matrix, rows: int, leaves: int) -> bool:
    """Whether a tree's fit to its rows is no accident. Windows that overlap count as one."""
    takes = 0 if matrix.log is None else len(np.unique(matrix.log.takes))
    return max(rows / (matrix.overlap + 1), min(takes, rows)) >= _ROWS_PER_LEAF * leaves


def pruned_tree(graph: Graph, tuning: Tuning | None, quick: bool) -> PrunedTree:
    """The greedy tree, pruned. A `tuning` spares the validation, and `quick` shortens it."""
    guess = _guess(graph)
    tuning = tuning or _tuning(graph, guess, quick)
    graph.grow([graph.root], alpha := tuning.factor * guess)
    return PrunedTree(graph.prune(alpha), alpha, tuning, graph.work)


def _tuning(graph: Graph, guess: float, quick: bool) -> Tuning:
    tree, rows, is_sample = best_tree(graph.root), len(graph.root.rows), graph.matrix.is_shuffleable
    is_exact = is_sample and tree.loss == 0 and not TINY <= rows < _ROWS_PER_LEAF * tree.leaves
    if is_exact or rows < TINY / 2 or not graph.objective.pruned:
        return Tuning()
    is_large = graph.work > _MOST_WORK
    tuning = Tuning() if is_large and is_sample else _validated(graph, guess, quick)
    if tuning.factor > 1:
        tuning = tuning._replace(factor=_keeping_clean_leaves(graph, guess, tuning.factor))
    # Trials on a thinned log say too little where its rows turn out to be nearly independent.
    return Tuning(_LARGE_FACTOR) if is_large and tuning.design_effect < 2 else tuning


def _keeping_clean_leaves(graph: Graph, guess: float, factor: float) -> float:
    """The factor, lowered until a class with one recording keeps any leaf that parts it cleanly.

    Such a class has no held-out recording to show that its leaf is right.
    """
    totals, lone = graph.root.counts, classes_with_one_take(graph.matrix, graph.root.rows)

    def clean_leaves(factor: float) -> set[SearchNode]:
        graph.prune(factor * guess)
        return {
            leaf
            for leaf in _leaves(graph.root)
            if leaf.label in lone
            and leaf.counts[leaf.label] >= _CLEAN * max(len(leaf.rows), totals[leaf.label])
        }

    wanted = clean_leaves(1) if lone else set()
    while wanted and factor > 1 and not wanted <= clean_leaves(factor):
        factor = max(factor / 2, 1)
    return factor


def _guess(graph: Graph) -> float:
    """Alpha follows from a tree's mistakes, and the tree from alpha. Iterates until they agree.

    It starts from the mistakes that a lookup table would make. Otherwise a table of many small,
    clean classes would be taken for noise.
    """
    alpha = graph.objective.alpha(min(graph.root.loss, _unexplained(graph)))
    while True:
        graph.grow([graph.root], alpha)
        if (lower := graph.objective.alpha(graph.prune(alpha).loss)) > 0.95 * alpha:
            return alpha
        alpha = lower


def _unexplained(graph: Graph) -> int:
    """Counts the rows that a lookup table of the naturally repeated inputs would get wrong."""
    matrix, rows = graph.matrix, graph.root.rows
    originals = rows[matrix.copies[rows] == rows]
    firsts, times = matrix.runs(originals)
    firsts, times = firsts[times > 1], times[times > 1]
    _, input_of = np.unique(matrix.hashes[originals[firsts]], return_inverse=True)
    commonest = np.zeros(len(firsts), int)
    np.maximum.at(commonest, input_of, times)
    return len(rows) - int(commonest.sum())


def _validated(graph: Graph, alpha: float, quick: bool) -> Tuning:
    """A mean of the factors, weighted by how each does on held-out rows.

    Taking just the best would let chance swing the size of the tree from one build to the next.
    """
    rows, factors, rounds, folds = graph.root.rows, _LOG_FACTORS, 1, FOLDS
    if graph.matrix.is_shuffleable:
        wanted = min(math.ceil(FOLDS * _ENOUGH / len(rows)), _MOST_ROUNDS * FOLDS)
        rounds, folds = max(wanted // FOLDS, 1), min(wanted, FOLDS)
        factors = _SMALL_FACTORS if rounds > 1 else _FACTORS
    assignments = [assigned(graph.matrix, rows, turn) for turn in range(1 if quick else rounds)]
    if quick:
        folds = quick_folds(graph.matrix, rows)
        if graph.matrix.is_shuffleable:
            assignments = [shuffled_by_value(graph.matrix, rows)]
    factors = factors[(factors <= 1) | (alpha * factors < 2 * graph.root.loss)]
    trials = [t for each in assignments if (t := _fold_scores(graph, alpha * factors, folds, each))]
    if not trials:
        return Tuning()
    mistakes, log_sizes, effect = (np.mean(each, axis=0) for each in zip(*trials, strict=True))
    error = math.sqrt(effect * (mistakes.min() + 1))
    for_size = _SIZE_ERRORS * error + _SIZE_SHARE * graph.root.loss * folds / FOLDS
    if graph.options.max_flash is not None or not mistakes.min():  # no need to favour small trees
        for_size = 0
    surprise = np.log(factors / math.sqrt(effect)) ** 2  # alpha grows as the standard error does
    scores = mistakes + for_size * log_sizes + _PRIOR * error * surprise
    weights = np.exp((scores.min() - scores) / (_TEMPERATURE * error))
    return Tuning(round(math.exp(np.average(np.log(factors), weights=weights)), 3), float(effect))


def _fold_scores(
    graph: Graph, alphas: Floats, most_folds: int, assignment: Assignment
) -> _FoldScores | None:
    matrix, rows = graph.matrix, graph.root.rows
    if not (folds := folds_of(matrix, rows, assignment)[:most_folds]):
        return None
    # Neighbours in a log are near copies, so a large one loses little to thinning.
    step = 1 if matrix.is_shuffleable else 1 + len(folds) * graph.work // (2 * _MOST_WORK)
    trial = Graph(matrix, graph.options, rows)  # all folds grow side by side in one graph
    roots = [trial.new_root(fold.training[::step].copy()) for fold in folds]
    trial.grow(roots, alphas[0] / step)
    reaching = [_held_out_rows(trial, root, fold) for root, fold in zip(roots, folds, strict=True)]
    effect = 1.0
    if not matrix.is_shuffleable:  # the unpruned trees show best how mistakes come together
        wrong = np.zeros(len(matrix.rows), bool)
        for root, each in zip(roots, reaching, strict=True):
            for leaf in each.keys() & _leaves(root):
                wrong[each[leaf]] = matrix.labels[each[leaf]] != leaf.label
        effect = _design_effect(wrong[rows], assignment.units, matrix.labels[rows])
    costs = trial.objective.costs
    losses = [
        {node: float(matrix.counts(some) @ costs[:, node.label]) for node, some in each.items()}
        for each in reaching
    ]
    mistakes, log_sizes = np.zeros((2, len(alphas)))
    for at, alpha in enumerate(alphas.tolist()):
        trial.prune(alpha / step)
        for root, loss_at in zip(roots, losses, strict=True):
            leaves = _leaves(root)
            mistakes[at] += sum(loss_at.get(leaf, 0) for leaf in leaves)
            log_sizes[at] += math.log(len(leaves) + 1) / len(folds)
    return _FoldScores(mistakes, log_sizes, effect)


def _leaves(root: SearchNode) -> list[SearchNode]:
    return [tree.node for tree in best_tree(root).walk() if not tree.children]


def _held_out_rows(graph: Graph, root: SearchNode, fold: Fold) -> dict[SearchNode, Ints]:
    """The held-out rows that reach each node of the best tree."""
    reaching = {}
    stack = [(root, fold.held_out)]
    while stack:
        node, rows = stack.pop()
        reaching[node] = rows
        if node.best and len(rows):
            parts = node.best.condition.partition(graph.matrix, rows)
            stack += zip(node.best.children, parts, strict=True)
    return reaching


def _design_effect(wrong: Bools, units: Ints, labels: Ints) -> float:
    """Kish's design effect: how much more the mistakes vary by unit than independent rows' do."""
    classes = int(labels.max()) + 1
    cells, cell_of = np.unique(units.astype(np.int64) * classes + labels, return_inverse=True)
    rates = (np.bincount(labels, wrong) / np.maximum(np.bincount(labels), 1))[cells % classes]
    expected = np.bincount(cell_of) * rates
    varied = ((np.bincount(cell_of, wrong) - expected) ** 2).sum()
    return max(float(varied / max((expected * (1 - rates)).sum(), 1)), 1)
