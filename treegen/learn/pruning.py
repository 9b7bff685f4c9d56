"""Sets the alpha of a test, and so how hard the tree is pruned, from the rows alone."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.graph import Graph, SearchNode, Subtree, best_tree
from treegen.learn.objective import TINY

_FACTORS = np.array([0.35, 0.5, 0.7, 1, 1.4, 2, 2.8, 4, 5.6, 8])  # on the first guess of the alpha
_FOLDS = 5
_ENOUGH = 3_000  # held-out rows
_MOST_ROUNDS = 3  # of all the folds, dealt out anew for a table too small to give enough in one
_MOST_WORK = 40_000_000  # of one tree, past which validating takes too long
_LARGE_FACTOR = 0.5  # for such a table, in which chance counts for less
_PLAIN = 50  # rows to a leaf, from which a tree without mistakes is no accident
_SIZE_SHARE = 0.005  # of a single leaf's mistakes: what a tree e times as large must save
_SIZE_LUCK = 0.5  # and so many standard errors more
_TRUST = 0.3  # in the first guess
_BLUR = 0.6  # standard errors within which two scores are both plausible


class Fit(NamedTuple):
    tree: Subtree
    alpha: float
    work: int  # of growing one tree


def pruned_tree(graph: Graph, thorough: bool) -> Fit:
    """Leaves the greedy tree grown and solved at the alpha that it returns."""
    alpha = _first_guess(graph)
    tree, rows = best_tree(graph.root), len(graph.root.rows)
    is_plain = tree.loss == 0 and rows >= _PLAIN * tree.leaves
    if is_plain or rows < TINY or not graph.objective.pruned:
        return Fit(tree, alpha, graph.work)
    if graph.work > _MOST_WORK:
        alpha *= _LARGE_FACTOR
    else:
        alpha *= _validated_factor(graph, alpha, _MOST_ROUNDS * _FOLDS if thorough else 2)
    graph.grow([graph.root], alpha)
    return Fit(graph.prune(alpha), alpha, graph.work)


def _first_guess(graph: Graph) -> float:
    """Lowers the alpha, which the tree's own mistakes set, until the two agree."""
    alpha = graph.objective.alpha(graph.root.loss)
    while True:
        graph.grow([graph.root], alpha)
        graph.prune(alpha)
        lower = graph.objective.alpha(best_tree(graph.root).loss)
        if lower > 0.95 * alpha:
            return alpha
        alpha = lower


def _validated_factor(graph: Graph, alpha: float, most_folds: int) -> float:
    """A mean of the factors, weighted by how each does on held-out rows.

    Taking just the best would let chance swing the size of the tree from one build to the next.
    """
    folds = min(math.ceil(_FOLDS * _ENOUGH / len(graph.root.rows)), most_folds)
    rounds = max(folds // _FOLDS, 1)
    folds = min(folds, _FOLDS)
    trials = [_trials(graph, alpha, folds, turn) for turn in range(rounds)]
    mistakes, log_sizes = np.mean(trials, axis=0)
    error = math.sqrt(mistakes.min() + 1)
    for_size = _SIZE_LUCK * error + _SIZE_SHARE * graph.root.loss * folds / _FOLDS
    if graph.options.max_flash is not None:  # the budget speaks for size
        for_size = 0
    scores = mistakes + for_size * log_sizes + _TRUST * error * np.log(_FACTORS) ** 2
    weights = np.exp((scores.min() - scores) / (_BLUR * error))
    return round(math.exp(np.average(np.log(_FACTORS), weights=weights)), 3)


def _trials(graph: Graph, alpha: float, folds: int, turn: int) -> tuple[Floats, Floats]:
    """At each factor: the mistakes on held-out rows, and the mean logarithm of the trees' sizes."""
    rows = graph.root.rows
    lap, node = np.divmod(np.arange(len(rows)), _FOLDS)
    fold_of = (node + turn * lap) % _FOLDS
    trial = Graph(graph.matrix, graph.options, rows)  # all folds grow side by side in one graph
    roots = [trial.new_root(rows[fold_of != at]) for at in range(folds)]
    trial.grow(roots, alpha * _FACTORS[0])
    losses = [_held_out_losses(trial, root, rows[fold_of == at]) for at, root in enumerate(roots)]
    mistakes, log_sizes = np.zeros((2, len(_FACTORS)))
    for at, factor in enumerate(_FACTORS.tolist()):
        trial.prune(alpha * factor)
        for root, loss_at in zip(roots, losses, strict=True):
            leaves = [subtree.node for subtree in best_tree(root).walk() if not subtree.children]
            mistakes[at] += sum(loss_at.get(leaf, 0) for leaf in leaves)
            log_sizes[at] += math.log(len(leaves) + 1) / folds
    return mistakes, log_sizes


def _held_out_losses(graph: Graph, root: SearchNode, held_out: Ints) -> dict[SearchNode, float]:
    """What each node of the best tree would cost as a leaf."""
    losses = {}
    stack = [(root, held_out)]
    while stack:
        node, rows = stack.pop()
        losses[node] = float(graph.matrix.counts(rows) @ graph.objective.costs[:, node.label])
        if node.best and len(rows):
            parts = node.best.question.partition(graph.matrix, rows)
            stack += zip(node.best.children, parts, strict=True)
    return losses
