"""Grows the tests of one small tree, best first."""

from dataclasses import dataclass

import numpy as np

from treegen.arrays import Floats, Ints
from treegen.learn.boosting.bins import binned
from treegen.learn.boosting.cuts import category_test, exact_cut, number_test
from treegen.learn.boosting.histograms import BinCut, Histograms
from treegen.learn.boosting.newton import Entries, NewtonGain
from treegen.learn.boosting.softmax import Softmax
from treegen.learn.matrix import Matrix
from treegen.model.keys import Keys
from treegen.model.options import Options
from treegen.model.tree import Branch, Leaf, Node, Split

# The sample for one tree. It grows with the rows, since a fixed size cost a large table two points.
_ENTRIES, _ONE_IN = 3_000, 4
# Bits. A split that gains less most likely fits noise. Without this, a table whose columns say
# nothing of its label got 14 points less than its commonest class. It falls as the fit improves.
_LEAST_GAIN = 2
_AT_ONCE = 3  # one leaf in so many is split in each round, since a call costs more than its rows


@dataclass(eq=False, slots=True)
class _OpenLeaf:
    """A leaf that may yet be split."""

    places: Ints  # of its rows in the softmax
    entries: Ints  # places in the tree's sample
    depth: int
    histogram: Floats | None = None
    column: int = 0
    branches: tuple[tuple[Keys, _OpenLeaf], ...] = ()


class Grower:
    def __init__(self, matrix: Matrix, options: Options, softmax: Softmax) -> None:
        self._matrix, self._softmax, self._max_depth = matrix, softmax, options.max_depth
        self._criterion = NewtonGain(matrix.classes, options.min_rows)
        columns = binned(matrix, softmax.rows)
        self._histograms = Histograms(columns, self._criterion) if columns else None
        self._dice = np.random.default_rng(0)

    def tree(self, residuals: Floats, leaves: int) -> tuple[Node, list[Ints]]:
        """Grows one tree, whose leaves give no points yet. Also gives each leaf's rows."""
        softmax, places = self._softmax, np.arange(len(self._softmax.rows))
        if (histograms := self._histograms) is None:
            return Leaf(0, ()), [places]
        most = max(_ENTRIES, len(places) // _ONE_IN)
        sample = self._criterion.entries(residuals, softmax.weights, most, self._dice.random())
        least = _LEAST_GAIN * softmax.unexplained(residuals)
        cells = histograms.cells(sample)
        root = _OpenLeaf(
            places, np.arange(len(cells)), 0, histograms.counted(cells, sample.amounts)
        )
        waiting, count = _with_cuts([root], histograms, least), 1
        while waiting and count < leaves:
            waiting.sort(key=lambda each: -each[1].gain)
            at_once = min(count // _AT_ONCE + 1, leaves - count)
            chosen, waiting = waiting[:at_once], waiting[at_once:]
            new: list[_OpenLeaf] = []
            count += len(chosen)
            for leaf, cut in chosen:
                smaller, larger = self._split(leaf, cut, sample)
                if count < leaves and smaller.depth != self._max_depth:
                    assert leaf.histogram is not None
                    # Only the smaller side is counted. The larger has the rest.
                    amounts = sample.amounts.take(smaller.entries)
                    counts = histograms.counted(cells.take(smaller.entries, axis=0), amounts)
                    smaller.histogram, larger.histogram = counts, leaf.histogram - counts
                    new += (smaller, larger)
            waiting += _with_cuts(new, histograms, least)
        parts: list[Ints] = []
        return _node(root, parts), parts

    def _split(self, leaf: _OpenLeaf, cut: BinCut, sample: Entries) -> list[_OpenLeaf]:
        """Gives the two children, the one with fewer entries first."""
        feature = self._matrix.features[cut.column.feature]
        ranks = cut.column.ranks.take(sample.places.take(leaf.entries))
        if cut.column.is_number:
            groups, amounts = sample.groups.take(leaf.entries), sample.amounts.take(leaf.entries)
            last = exact_cut(cut, ranks, groups, amounts, self._criterion)
            test = number_test(feature, ranks, last)
        else:
            test = category_test(feature, ranks, cut)
        rows, entries = test.goes_right(cut.column.ranks.take(leaf.places)), test.goes_right(ranks)
        children = [
            _OpenLeaf(leaf.places.compress(~rows), leaf.entries.compress(~entries), leaf.depth + 1),
            _OpenLeaf(leaf.places.compress(rows), leaf.entries.compress(entries), leaf.depth + 1),
        ]
        leaf.column, leaf.branches = feature.at, tuple(zip(test.keys, children, strict=True))
        return sorted(children, key=lambda child: len(child.entries))


def _with_cuts(
    leaves: list[_OpenLeaf], histograms: Histograms, least: float
) -> list[tuple[_OpenLeaf, BinCut]]:
    """The leaves that are worth splitting, each with its best cut."""
    counts = [leaf.histogram for leaf in leaves if leaf.histogram is not None]
    cuts = histograms.best_cuts(counts, least) if counts else []
    return [(leaf, cut) for leaf, cut in zip(leaves, cuts, strict=True) if cut]


def _node(leaf: _OpenLeaf, parts: list[Ints]) -> Node:
    """Also adds each leaf's rows to `parts`."""
    if not leaf.branches:
        parts.append(leaf.places)
        return Leaf(0, ())
    branches = tuple(Branch(keys, _node(child, parts)) for keys, child in leaf.branches)
    return Split(leaf.column, branches, ())
