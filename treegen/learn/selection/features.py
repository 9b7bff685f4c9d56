"""Chooses the columns that are worth their price, before the tree is learned from them.

Each price is a share of the rows. A column with a surcharge is kept only if a quick tree without it
makes that many more mistakes. Of a window's features, one tree then gets just those that such a
tree finds worth their code on noisy copies of the windows. A forest gets more, by a discriminant.
"""

import copy
from collections.abc import Collection
from functools import cached_property

import numpy as np

from treegen.arrays import Bools, Floats, Ints
from treegen.data.dataset import Coded, Dataset
from treegen.learn.matrix import Matrix
from treegen.learn.selection.priced_tree import PricedTree
from treegen.learn.tree.objective import Objective
from treegen.model.options import Options
from treegen.windows.feature_costs import Prices
lazy from treegen.learn.copies import copies_of
lazy from treegen.learn.selection.discriminant import by_discriminant

_WINDOWS = 2_400  # are enough to choose features on
_ROWS = 50_000  # of a table without windows, which tell a column's worth to a tenth of a point
_FEWEST = 40  # rows of each class, however many classes there are
_DEPTH = 24  # of the quick tree; so far down, too few rows are left to pay for a column
_RARE = 0.25  # of an even share: a rarer class counts for that much, so that it can buy a feature
_DETAIL = 0.01  # of the rows; a feature that the noise hid must save that much more than its price
# The copies on which features are chosen, in equal shares of the classes. With 300, logs lost over
# a point. Where the features are many, the copies are fewer, so that they have so many cells.
_MOST_COPIES, _FEWEST_COPIES, _CELLS = 2_400, 400, 720_000
_MOST_FEATURES = 48  # of a forest; 68 gained under half a point, and each takes RAM and time


class FeatureChoice:
    """Chooses on some rows. `keep` holds columns that are read in any case, as by a stated rule."""

    def __init__(self, data: Dataset, matrix: Matrix, options: Options, rows: Ints) -> None:
        self._data, self._matrix, self._options = data, matrix, options
        self._objective = Objective(matrix, options, rows)
        counts, has_code = matrix.counts(rows), data.window is not None
        self._classes = classes = [rows[some] for some in matrix.by_class(rows)]
        most = max((_WINDOWS if has_code else _ROWS) // len(classes), _FEWEST)
        self._shares = counts / len(rows)
        if has_code:
            self._shares = np.maximum(self._shares, _RARE / len(classes) * (counts > 0))
        self._sample = _sample(matrix, [_evenly(some, min(most, len(some))) for some in classes])

    def for_one_tree(self, prices: Prices, keep: Collection[int]) -> Matrix:
        tree = self._priced(self._sample, prices)
        kept = tree.mask(keep)
        chosen = allowed = _worth_their_surcharges(tree, prices, kept)
        if prices.parts:
            chosen = (
                kept | self._priced(self._copies_for_one_tree, prices).grown(allowed, kept).read
            )
            narrow, wider = tree.grown(chosen, chosen), tree.grown(allowed, chosen)
            if wider.cost + wider.code < narrow.cost + narrow.code - _DETAIL:
                chosen = chosen | wider.read
        return self._only(chosen)

    def for_forest(self, prices: Prices, keep: Collection[int]) -> Matrix:
        tree = self._priced(self._sample, prices)
        kept = tree.mask(keep)
        allowed = _worth_their_surcharges(tree, prices, kept)
        copies = self._copies(has_outliers=False)
        # The discriminant sees only means. So a tree picks first, for classes of several clusters.
        kept |= self._priced(_spaced(copies), prices).grown(allowed, kept).read
        return self._only(by_discriminant(copies, tree.parts, allowed, kept, _MOST_FEATURES))

    @cached_property
    def _copies_for_one_tree(self) -> Matrix:
        """They are kept, since --max-flash chooses again at each price."""
        return _spaced(self._copies(has_outliers=True))

    def _copies(self, *, has_outliers: bool) -> Matrix:
        count = min(max(_CELLS // len(self._matrix.features), _FEWEST_COPIES), _MOST_COPIES)
        each = max(count // len(self._classes), _FEWEST)
        rows = np.concatenate([_evenly(some, each) for some in self._classes])
        return copies_of(self._data, self._matrix, rows, has_outliers=has_outliers)

    def _priced(self, sample: Matrix, prices: Prices) -> PricedTree:
        each: Floats = self._shares / np.maximum(sample.counts(sample.rows), 1)
        depth = _DEPTH if self._options.max_depth is None else min(self._options.max_depth, _DEPTH)
        return PricedTree(sample, each, self._objective, prices, depth)

    def _only(self, chosen: Bools) -> Matrix:
        matrix = self._matrix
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


def _sample(matrix: Matrix, classes: list[Ints]) -> Matrix:
    """A matrix of just these rows."""
    rows = np.concatenate(classes)
    levels = matrix.levels[:, rows]
    coded = {f.at: Coded(f.keys, own) for f, own in zip(matrix.features, levels, strict=True)}
    return Matrix(Dataset(matrix.schema, coded, matrix.labels[rows]), by_name=False)


def _spaced(copies: Matrix) -> Matrix:
    """The same rows, with levels that lie further apart where the values do.

    The quick tree cuts only between bins of levels. Without this it would seldom hit the gap
    between two classes, and would choose by luck among the features that part them.
    """
    spaced = copy.copy(copies)
    spaced.levels = copies.levels.astype(np.int32)
    for (_, column, keys), levels in zip(spaced.features, spaced.levels, strict=True):
        if column.is_number and keys[-1] > keys[1]:
            places = (keys[1:] - keys[1]) / (keys[-1] - keys[1])
            levels += (places * len(keys)).astype(np.int32).take(levels - 1)
    return spaced


def _without_information(matrix: Matrix) -> Matrix:
    blank = matrix.only([matrix.features[0].at])
    blank.levels[:] = blank.levels.max()
    return blank
