"""Chooses the columns that are worth their price, before the tree is learned from them.

Each price is a share of the rows. A column with a surcharge is kept only if a quick tree without it
makes that many more mistakes. Of a window's features, the learner then gets just those that such a
tree finds worth their code.
"""

from collections.abc import Collection

import numpy as np

from treegen.arrays import Bools, Floats, Ints
from treegen.data.dataset import Coded, Dataset
from treegen.learn.matrix import Matrix
from treegen.learn.selection.priced_tree import PricedTree
from treegen.learn.tree.objective import Objective
from treegen.model.options import Options
from treegen.windows.feature_costs import Prices
lazy from treegen.learn.selection.boosted_features import by_boosting

_WINDOWS = 2_400  # are enough to choose features on
_ROWS = 50_000  # of a table without windows, which tell a column's worth to a tenth of a point
_FEWEST = 40  # rows of each class, however many classes there are
_DEPTH = 24  # of the quick tree; so far down, too few rows are left to pay for a column
_RARE = 0.25  # of an even share: a rarer class counts for that much, so that it can buy a feature
_BLUR = 0.5  # times the difference between two rows of a class; more hides real detail
_DETAIL = 0.01  # of the rows; a feature that the blur hid must save that much more than its price
# Several trees make use of second-best features too. Further quick trees each see a part of the
# features, and so have to pick substitutes.
_FURTHER_TREES, _PART = 12, 0.15


def is_by_boosting(options: Options) -> bool:
    """Whether the features are those of a forest for events, whose RAM is limited."""
    return options.background is not None and options.trees > 1


def worth_reading(
    matrix: Matrix, options: Options, rows: Ints, prices: Prices, keep: Collection[int] = ()
) -> Matrix:
    """`keep` holds columns that are read in any case, as by a stated rule."""
    has_code, objective = bool(prices.parts), Objective(matrix, options, rows)
    counts = matrix.counts(rows)
    classes = [some for some in np.split(rows, counts.cumsum()[:-1]) if len(some)]
    most = max((_WINDOWS if has_code else _ROWS) // len(classes), _FEWEST)
    shares = counts / len(rows)
    if has_code:
        shares = np.maximum(shares, _RARE / len(classes) * (counts > 0))
    depth = _DEPTH if options.max_depth is None else min(options.max_depth, _DEPTH)

    def priced(sample: Matrix) -> PricedTree:
        each: Floats = shares / np.maximum(sample.counts(sample.rows), 1)
        return PricedTree(sample, each, objective, prices, depth)

    sample = _sample(matrix, [_evenly(some, min(most, len(some))) for some in classes])
    tree = priced(sample)
    kept = tree.mask(keep)
    chosen = allowed = _worth_their_surcharges(tree, prices, kept)
    if is_by_boosting(options):
        chosen = by_boosting(sample, options, tree.parts, allowed, kept)
    elif has_code:
        blurred = priced(_blurred(matrix, classes, most))
        chosen = kept | blurred.grown(allowed, kept).read
        narrow, wider = tree.grown(chosen, chosen), tree.grown(allowed, chosen)
        if wider.cost + wider.code < narrow.cost + narrow.code - _DETAIL:
            chosen = chosen | wider.read
        for turn in range(_FURTHER_TREES if options.trees > 1 else 0):
            part = np.random.default_rng(turn).random(len(kept)) < _PART
            chosen |= blurred.grown(allowed & part, chosen).read
    if not chosen.any():  # nothing pays, so the learner must find nothing to test
        return _without_information(matrix)
    return matrix.only([matrix.features[number].at for number in np.flatnonzero(chosen)])


def _worth_their_surcharges(tree: PricedTree, prices: Prices, kept: Bools) -> Bools:
    """Drops each set of costly columns that the tree is as good without, the costliest first."""
    allowed = np.ones(len(kept), bool)
    best = tree.grown(allowed, kept)
    masks = (tree.mask(t.columns) for t in sorted(prices.surcharges, key=lambda t: -t.price))
    optional = [dear for dear in masks if not (dear & kept).any()]
    # Then all at once, in case each only seemed to pay because another would take its place.
    for dear in (*optional, np.any([~allowed, *optional], axis=0)):
        other = tree.grown(allowed & ~dear, kept) if (dear & best.read).any() else best
        if other.cost <= best.cost:
            allowed, best = allowed & ~dear, other
    return allowed


def _evenly(rows: Ints, count: int) -> Ints:
    return rows[np.arange(count) * len(rows) // count]


def _sample(matrix: Matrix, classes: list[Ints], levels: Ints | None = None) -> Matrix:
    """A matrix of just these rows, with other `levels` in place of their own if given."""
    rows = np.concatenate(classes)
    levels = matrix.levels[:, rows] if levels is None else levels
    coded = {f.at: Coded(f.keys, own) for f, own in zip(matrix.features, levels, strict=True)}
    data = Dataset(matrix.schema, coded, matrix.labels[rows])
    return Matrix(data, by_name=False)


def _blurred(matrix: Matrix, classes: list[Ints], count: int) -> Matrix:
    """So many rows of each class, each moved by some of the difference between two others.

    Information gain sees only the order of values, so among hundreds of features many part a few
    recordings perfectly. Those that still do when blurred have a margin, and hold on new ones.
    """
    random, chosen = np.random.default_rng(0), [_evenly(some, count) for some in classes]
    others = np.concatenate([random.choice(some, (2, count)) for some in classes], axis=1)
    rows = np.vstack([np.concatenate(chosen), others])
    levels = np.empty((len(matrix.features), rows.shape[1]), np.uint16)
    for own, given, (_, column, keys) in zip(levels, matrix.levels, matrix.features, strict=True):
        if column.is_number:
            key, one, other = keys.take(given.take(rows))
            values = key + _BLUR * (one - other)
            own[:] = np.unique(values, return_inverse=True)[1] + 1
        else:
            own[:] = given.take(rows[0])
    return _sample(matrix, chosen, levels)


def _without_information(matrix: Matrix) -> Matrix:
    blank = matrix.only([matrix.features[0].at])
    blank.levels[:] = blank.levels.max()
    return blank
