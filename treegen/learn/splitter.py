"""Ranks the questions that could be asked of many nodes, by information gain."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treegen.arrays import Ints
from treegen.learn.batch import Batch, NodeRows
from treegen.learn.entropy import TIE, first_best
from treegen.learn.matrix import Matrix
from treegen.learn.question import Candidate
from treegen.learn.scan import (
    BINS,
    CoarseCut,
    Scan,
    scan_each_value,
    scan_groups,
    scan_numbers,
    sharpen,
)

_SAMPLE = 1024  # rows of each class that are enough to choose a column; its cut is set on all
_CHUNK = 400_000  # cells in one NumPy call: enough to be worth the call, few enough for the cache


class _Block(NamedTuple):
    """Features that are scanned together."""

    scan: Callable[[Matrix, Ints, Batch, int], Scan]
    features: Ints
    width: int


class _Found(NamedTuple):
    rough: CoarseCut
    gain: float
    chance: float


class Splitter:
    def __init__(self, matrix: Matrix, *, classic: bool, min_rows: int) -> None:
        self.work = 0  # cells touched so far: a measure of effort that is the same everywhere
        self._matrix = matrix
        self._classic = classic
        self._min_rows = min_rows
        self._blocks = list(self._in_blocks(range(len(matrix.features))))

    def candidates(
        self, jobs: Sequence[NodeRows], most: int, exact: bool = False
    ) -> list[list[Candidate]]:
        """For each job, the best question on each of its `most` best features, best first.

        `exact` tries every row and every cut, whatever it costs.
        """
        samples = jobs if exact or self._classic else [job.thinned(_SAMPLE) for job in jobs]
        found = self._ranked(samples, self._blocks, most)
        for at, job in enumerate(jobs):
            if samples[at] is not job:
                features = [each.rough.question.feature for each in found[at]]
                blocks = list(self._in_blocks(features)) or self._blocks
                (found[at],) = self._ranked([job], blocks, most)
        self._sharpen(jobs, found, exact)
        return [_best_first(each) for each in found]

    def _in_blocks(self, numbers: Sequence[int]) -> Iterator[_Block]:
        alike = defaultdict(list)
        for number in sorted(numbers):
            _, column, keys = self._matrix.features[number]
            if column.is_number:
                alike[scan_numbers, (BINS + 1) * (1 + column.has_missing)].append(number)
            else:
                width = 4 ** ((len(keys) - 1).bit_length() + 1 >> 1)
                alike[scan_each_value if self._classic else scan_groups, width].append(number)
        for (scan, width), features in alike.items():
            rows = len(self._matrix.rows)
            if not self._classic:
                rows = min(rows, _SAMPLE * self._matrix.classes)
            step = max(4 * _CHUNK // max(rows, width * self._matrix.classes), 1)
            for start in range(0, len(features), step):
                yield _Block(scan, np.array(features[start : start + step]), width)

    def _chunks(self, jobs: Sequence[NodeRows], features: int, width: int) -> Iterator[list[int]]:
        """Jobs with like numbers of classes, so many at a time."""
        classes = np.count_nonzero([job.counts for job in jobs], axis=1).tolist()
        chunk: list[int] = []
        rows = 0
        for at in sorted(range(len(jobs)), key=classes.__getitem__):
            rows += len(jobs[at].rows)
            if chunk and rows * features + 4 * len(chunk) * classes[at] * width > _CHUNK:
                yield chunk
                chunk, rows = [], len(jobs[at].rows)
            chunk.append(at)
        yield chunk

    def _ranked(
        self, jobs: Sequence[NodeRows], blocks: list[_Block], most: int
    ) -> list[list[_Found]]:
        found: list[list[_Found]] = [[] for _ in jobs]
        features = np.concatenate([block.features for block in blocks])
        in_order = features.argsort()
        places = [(b, at) for b, block in enumerate(blocks) for at in range(len(block.features))]
        width = sum(block.width * len(block.features) for block in blocks)
        for chunk in self._chunks(jobs, len(features), width):
            batch = Batch([jobs[at] for at in chunk])
            self.work += len(batch.rows) * len(features) + 4 * batch.size * batch.classes * width
            self.work += 30_000 * len(blocks) + 8_000 * batch.size  # what the calls themselves cost
            scans = [b.scan(self._matrix, b.features, batch, self._min_rows) for b in blocks]
            scores = np.hstack([scan.gains - scan.chance for scan in scans])[:, in_order]
            each_job = np.arange(batch.size)
            for _ in range(min(most, len(features))):
                best = first_best(scores)
                usable = np.flatnonzero(scores[each_job, best] > -np.inf)
                for job, place in zip(
                    usable.tolist(), in_order[best[usable]].tolist(), strict=True
                ):
                    block, at = places[place]
                    gains, chance, question = scans[block]
                    found[chunk[job]].append(
                        _Found(question(job, at), gains.item(job, at), chance.item(job, at))
                    )
                scores[each_job, best] = -np.inf
        return found

    def _sharpen(self, jobs: Sequence[NodeRows], found: list[list[_Found]], exact: bool) -> None:
        vague = [
            (at, rank)
            for at, ranked in enumerate(found)
            for rank, each in enumerate(ranked)
            if each.rough.window
        ]
        if not vague:
            return
        for chunk in self._chunks([jobs[at] for at, _ in vague], features=2, width=BINS):
            places = [vague[at] for at in chunk]
            roughs = [found[at][rank].rough for at, rank in places]
            if exact:
                roughs = [CoarseCut(question, (1, 2**31 - 1)) for question, _ in roughs]
            batch = Batch([jobs[at] for at, _ in places])
            self.work += 3 * len(batch.rows) + 30_000
            cuts, gains = sharpen(self._matrix, roughs, batch, self._min_rows)
            for (at, rank), cut, gain in zip(places, cuts, gains, strict=True):
                rough, _, chance = found[at][rank]
                found[at][rank] = _Found(CoarseCut(rough.question._replace(cut=cut)), gain, chance)


def _best_first(found: list[_Found]) -> list[Candidate]:
    """Ties go to the earlier column."""
    left = [Candidate(rough.question, gain, gain - chance) for rough, gain, chance in found]
    ranked = []
    while left:
        best = max(each.score for each in left)
        ranked.append(min(each for each in left if each.score >= best - TIE * (abs(best) + 1)))
        left.remove(ranked[-1])
    return ranked
