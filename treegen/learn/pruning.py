"""Sets the price of a test, and so how hard the tree is pruned, from the rows alone."""

from __future__ import annotations

import math

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.graph import Graph, SearchNode, best_tree
from treegen.learn.objective import TINY

_FACTORS = np.array([0.35, 0.5, 0.7, 1, 1.4, 2, 2.8, 4, 5.6, 8])  # on the first guess of the price
_FOLDS = 5
_ENOUGH = 3_000  # held-out rows
_MOST_ROUNDS = 3  # of all the folds, dealt out anew for a table too small to give enough in one
_MOST_WORK = 40_000_000  # of one tree, past which validating takes too long
_LARGE_FACTOR = 0.5  # for such a table, in which luck counts for less
_PLAIN = 50  # rows to a leaf, from which a tree without mistakes is no accident
_SIZE_SHARE = 0.005  # of a single leaf's mistakes: what a tree e times as large must save
_SIZE_LUCK = 0.5  # and so many standard errors more
_TRUST = 0.3  # in the first guess
_BLUR = 0.6  # standard errors within which two scores are both plausible


def grow_and_price(graph: Graph, thorough: bool) -> float:
    """Leaves the greedy tree grown and solved at the price that it returns."""
    price = _first_guess(graph)
    graph.cost_of_one_tree = graph.splitter.work
    tree, rows = best_tree(graph.root), len(graph.root.rows)
    is_plain = tree.loss == 0 and rows >= _PLAIN * tree.leaves
    if is_plain or rows < TINY or not graph.objective.pruned:
        return price
    if graph.cost_of_one_tree > _MOST_WORK:
        price *= _LARGE_FACTOR
    else:
        price *= _validated_factor(graph, price, _MOST_ROUNDS * _FOLDS if thorough else 2)
    graph.grow([graph.root], price)
    graph.solve(price)
    graph.cost_of_one_tree = graph.splitter.work
    return price


def _first_guess(graph: Graph) -> float:
    """Lowers the price, which the tree's own mistakes set, until the two agree."""
    price = graph.objective.price(graph.root.loss)
    while True:
        graph.grow([graph.root], price)
        graph.solve(price)
        lower = graph.objective.price(best_tree(graph.root).loss)
        if lower > 0.95 * price:
            return price
        price = lower


def _validated_factor(graph: Graph, price: float, most_folds: int) -> float:
    """A mean of the factors, weighted by how each does on held-out rows.

    Taking just the best would let luck swing the size of the tree from one build to the next.
    """
    folds = min(math.ceil(_FOLDS * _ENOUGH / len(graph.root.rows)), most_folds)
    rounds = max(folds // _FOLDS, 1)
    folds = min(folds, _FOLDS)
    trials = [_trials(graph, price, folds, turn) for turn in range(rounds)]
    mistakes, log_sizes = np.mean(trials, axis=0)
    error = math.sqrt(mistakes.min() + 1)
    for_size = _SIZE_LUCK * error + _SIZE_SHARE * graph.root.loss * folds / _FOLDS
    if graph.options.max_flash is not None:  # the budget speaks for size
        for_size = 0
    scores = mistakes + for_size * log_sizes + _TRUST * error * np.log(_FACTORS) ** 2
    weights = np.exp((scores.min() - scores) / (_BLUR * error))
    return round(math.exp(np.average(np.log(_FACTORS), weights=weights)), 3)


def _trials(graph: Graph, price: float, folds: int, turn: int) -> tuple[Floats, Floats]:
    """At each factor: the mistakes on held-out rows, and the mean logarithm of the trees' sizes."""
    rows = graph.root.rows
    lap, place = np.divmod(np.arange(len(rows)), _FOLDS)
    fold_of = (place + turn * lap) % _FOLDS
    trial = Graph(graph.matrix, graph.options, rows)  # all folds grow side by side in one graph
    roots = [trial.new_root(rows[fold_of != at]) for at in range(folds)]
    trial.grow(roots, price * _FACTORS[0])
    losses = [_held_out_losses(trial, root, rows[fold_of == at]) for at, root in enumerate(roots)]
    mistakes, log_sizes = np.zeros((2, len(_FACTORS)))
    for at, factor in enumerate(_FACTORS.tolist()):
        trial.solve(price * factor)
        for root, loss_at in zip(roots, losses, strict=True):
            leaves = [draft.place for draft in best_tree(root).nodes() if not draft.parts]
            mistakes[at] += sum(loss_at.get(leaf, 0) for leaf in leaves)
            log_sizes[at] += math.log(len(leaves) + 1) / folds
    return mistakes, log_sizes


def _held_out_losses(graph: Graph, root: SearchNode, held_out: Ints) -> dict[SearchNode, float]:
    """What each node of the best tree would cost as a leaf."""
    losses = {}
    stack = [(root, held_out)]
    while stack:
        place, rows = stack.pop()
        losses[place] = float(graph.matrix.counts(rows) @ graph.objective.costs[:, place.label])
        if place.best and len(rows):
            parts = place.best.question.partition(graph.matrix, rows)
            stack += zip(place.best.parts, parts, strict=True)
    return losses
