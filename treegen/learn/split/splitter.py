"""Finds the best splits of many nodes at once, and ranks them by their gain."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from treegen.arrays import Ints
from treegen.learn.matrix import Matrix
from treegen.learn.split.batch import NodeRows
from treegen.learn.split.categories import MANY, pooled_levels
from treegen.learn.split.condition import Candidate
from treegen.learn.split.criterion import Criterion
from treegen.learn.split.entropy import TIE, InformationGain, first_best
from treegen.learn.split.scan import (
    BINS,
    CoarseCut,
    Scan,
    refine,
    scan_each_value,
    scan_groups,
    scan_numbers,
)

_SAMPLE = 1024  # rows of each class that are enough to choose a column; its cut is set on all
_CHUNK = 400_000  # cells in one NumPy call: enough to be worth the call, few enough for the cache
# Work is counted in units of the time that it takes to put one cell into a histogram.
_BIN_WORK = 4  # one class's count in one bin, through to its gain
_REFINE_WORK = 3  # a row, when a cut is refined
_NODE_WORK = 8_000  # the Python around one node
_CALL_WORK = 30_000  # the Python around one scan
_ALL_LEVELS = (1, 2**31 - 1)
type _Scanner = Callable[[Matrix, Ints, Criterion], Scan]


class _Block(NamedTuple):
    """Features that are scanned together."""

    scan: _Scanner
    features: Ints
    width: int


class _Found(NamedTuple):
    cut: CoarseCut
    gain: float
    bias: float


class Splitter:
    def __init__(
        self,
        matrix: Matrix,
        *,
        classic: bool,
        min_rows: int,
        memorise: bool = False,
        criterion: Callable[[Sequence[NodeRows], int], Criterion] = InformationGain,
    ) -> None:
        """`memorise` lets a category of many values be grouped on no more evidence than chance."""
        self.work = 0  # so far: a measure of effort that is the same on every machine
        self._matrix = matrix
        self._classic = classic
        self._min_rows = min_rows
        self._criterion = criterion
        pools = {
            number: bins
            for number, feature in enumerate(matrix.features)
            if len(feature.column.values) > MANY
            and (bins := pooled_levels(matrix, number)) is not None
        }
        self._few_values: _Scanner = (
            scan_each_value if classic else partial(scan_groups, pools=None)
        )
        self._many_values = (
            self._few_values if classic or memorise else partial(scan_groups, pools=pools)
        )
        self._blocks = list(self._in_blocks(range(len(matrix.features))))

    def candidates(
        self,
        nodes: Sequence[NodeRows],
        most: int,
        exact: bool = False,
    ) -> list[list[Candidate]]:
        """For each node, the best split on each of its `most` best features, best first.

        `exact` tries every row and every cut, whatever it costs.
        """
        samples = nodes if exact or self._classic else [node.thinned(_SAMPLE) for node in nodes]
        found = self._ranked(samples, self._blocks, most)
        for at, node in enumerate(nodes):
            if samples[at] is not node:
                best = [each.cut.condition.feature for each in found[at]]
                blocks = list(self._in_blocks(best)) or self._blocks
                (found[at],) = self._ranked([node], blocks, most)
        self._refine(nodes, found, exact)
        return [_best_first(each) for each in found]

    def _in_blocks(self, numbers: Sequence[int]) -> Iterator[_Block]:
        alike: dict[tuple[_Scanner, int], list[int]] = defaultdict(list)
        for number in sorted(numbers):
            _, column, keys = self._matrix.features[number]
            if column.is_number:
                alike[scan_numbers, (BINS + 1) * (1 + column.has_missing)].append(number)
            else:  # up to a power of 4, so that few blocks serve all widths with little padding
                width = 4 ** ((len(keys) - 1).bit_length() + 1 >> 1)
                scan = self._many_values if len(column.values) > MANY else self._few_values
                alike[scan, width].append(number)
        for (scan, width), features in alike.items():
            rows = len(self._matrix.rows)
            if not self._classic:
                rows = min(rows, _SAMPLE * self._matrix.classes)
            # A block may hold a few chunks at the root, as all other nodes are smaller.
            step = max(4 * _CHUNK // max(rows, width * self._matrix.classes), 1)
            for start in range(0, len(features), step):
                yield _Block(scan, np.array(features[start : start + step]), width)

    def _chunks(self, nodes: Sequence[NodeRows], features: int, width: int) -> Iterator[list[int]]:
        """Parts the nodes into chunks of bounded size, each with similar numbers of classes."""
        classes = np.count_nonzero([node.counts for node in nodes], axis=1).tolist()
        chunk: list[int] = []
        rows = 0
        for at in sorted(range(len(nodes)), key=classes.__getitem__):
            rows += len(nodes[at].rows)
            if chunk and rows * features + _BIN_WORK * len(chunk) * classes[at] * width > _CHUNK:
                yield chunk
                chunk, rows = [], len(nodes[at].rows)
            chunk.append(at)
        yield chunk

    def _ranked(
        self, nodes: Sequence[NodeRows], blocks: list[_Block], most: int
    ) -> list[list[_Found]]:
        found: list[list[_Found]] = [[] for _ in nodes]
        features = np.concatenate([block.features for block in blocks])
        in_order = features.argsort()
        places = [(b, at) for b, block in enumerate(blocks) for at in range(len(block.features))]
        width = sum(block.width * len(block.features) for block in blocks)
        for chunk in self._chunks(nodes, len(features), width):
            criterion = self._criterion([nodes[at] for at in chunk], self._min_rows)
            batch = criterion.batch
            self.work += len(batch.rows) * len(features) + _CALL_WORK * len(blocks)
            self.work += batch.size * (_BIN_WORK * batch.classes * width + _NODE_WORK)
            scans = [block.scan(self._matrix, block.features, criterion) for block in blocks]
            scores = np.hstack([scan.gains - scan.bias for scan in scans])[:, in_order]
            each_node = np.arange(batch.size)
            for _ in range(min(most, len(features))):
                best = first_best(scores)
                usable = np.flatnonzero(scores[each_node, best] > -np.inf)
                for node, place in zip(
                    usable.tolist(), in_order[best[usable]].tolist(), strict=True
                ):
                    block, at = places[place]
                    gains, bias, cut = scans[block]
                    found[chunk[node]].append(
                        _Found(cut(node, at), gains.item(node, at), bias.item(node, at))
                    )
                scores[each_node, best] = -np.inf
        return found

    def _refine(self, nodes: Sequence[NodeRows], found: list[list[_Found]], exact: bool) -> None:
        coarse = [
            (at, rank)
            for at, ranked in enumerate(found)
            for rank, each in enumerate(ranked)
            if each.cut.bracket
        ]
        if not coarse:
            return
        for chunk in self._chunks([nodes[at] for at, _ in coarse], features=2, width=BINS):
            places = [coarse[at] for at in chunk]
            cuts = [found[at][rank].cut for at, rank in places]
            if exact:
                cuts = [CoarseCut(condition, _ALL_LEVELS) for condition, _ in cuts]
            criterion = self._criterion([nodes[at] for at, _ in places], self._min_rows)
            self.work += _REFINE_WORK * len(criterion.batch.rows) + _CALL_WORK
            levels, gains = refine(self._matrix, cuts, criterion)
            for (at, rank), level, gain in zip(places, levels, gains, strict=True):
                cut, _, bias = found[at][rank]
                found[at][rank] = _Found(CoarseCut(cut.condition._replace(cut=level)), gain, bias)


def _best_first(found: list[_Found]) -> list[Candidate]:
    """Ties go to the earlier column."""
    left = [Candidate(cut.condition, gain, gain - bias) for cut, gain, bias in found]
    ranked = []
    while left:
        best = max(each.score for each in left)
        ranked.append(min(each for each in left if each.score >= best - TIE * (abs(best) + 1)))
        left.remove(ranked[-1])
    return ranked
