"""Divides input into regions, in each of which a model, or each of two, gives one answer.

A region is divided by one test after another until the answers are known. Several trees make far
too many regions to list, so the search drops those in which bounds on the points leave nothing
that is wanted, and takes the most promising first.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

from treegen import limits
from treegen.model.keys import Keys
from treegen.model.schema import Schema
from treegen.model.tree import Region, possible_keys
from treegen.review.search.bounds import Outlook
from treegen.review.search.logic import Answer, Logic

type Promise = Callable[[Sequence[Outlook]], float | None]  # None where nothing is wanted


class Guide(Protocol):
    """Inputs whose regions are to be found first."""

    def __len__(self) -> int: ...
    def divided(self, column: int, parts: Sequence[Keys]) -> Sequence[Guide]: ...


class Settled(NamedTuple):
    region: Region
    answers: tuple[Answer, ...]  # of each model
    rows: Guide | None


class _Part(NamedTuple):
    rank: tuple[int, float, int]  # the least comes first
    region: Region
    outlooks: list[Outlook]
    rows: Guide | None


class Endings:
    """Iterate once. `complete` then says whether the search ended within `most_steps`."""

    def __init__(
        self,
        logics: Sequence[Logic],
        schema: Schema,
        within: Region,
        promise: Promise = lambda _: 0,
        rows: Guide | None = None,
    ) -> None:
        has_forest = any(logic.is_forest for logic in logics)
        self.most_steps = limits.SEARCH_STEPS if has_forest else limits.DIFF_REGIONS
        self.steps, self.complete = 0, False
        self._schema, self._promise = schema, promise
        outlooks = [Outlook.of(logic, schema, within) for logic in logics]
        self._first = self._part(within, outlooks, rows)

    def __iter__(self) -> Iterator[Settled]:
        waiting: list[_Part] = []
        parts = self._first
        while True:
            undecided = []
            for part in parts:
                if all(len(outlook.answers) == 1 for outlook in part.outlooks):
                    answers = tuple(answer for each in part.outlooks for answer in each.answers)
                    yield Settled(part.region, answers, part.rows)
                else:
                    undecided.append(part)
            if not undecided and not waiting:
                self.complete = True
                return
            if self.steps >= self.most_steps:
                return
            # Each descent goes on to its end, or the search would widen and never reach one.
            best, *rest = sorted(undecided) or [heapq.heappop(waiting)]
            for part in rest:
                heapq.heappush(waiting, part)
            parts = self._divided(best)

    def _part(self, region: Region, outlooks: list[Outlook], rows: Guide | None) -> list[_Part]:
        self.steps += 1
        if (promise := self._promise(outlooks)) is None:
            return []
        return [_Part((-len(rows or ()), -promise, -self.steps), region, outlooks, rows)]

    def _divided(self, whole: _Part) -> list[_Part]:
        column, sets = self._question(whole)
        shares = whole.rows.divided(column, sets) if whole.rows else [None] * len(sets)
        parts = []
        for keys, rows in reversed(list(zip(sets, shares, strict=True))):
            region = whole.region | {column: keys}
            parts += self._part(region, [o.within(region, {column}) for o in whole.outlooks], rows)
        return parts[::-1]

    def _question(self, part: _Part) -> tuple[int, list[Keys]]:
        """A test that only one model has comes first: without those, two models agree."""
        tests = [pair for outlook in part.outlooks for pair in outlook.open_tests()]
        if tests:
            askers = Counter(test for _, test in tests)
            _, test = max(tests, key=lambda pair: (askers[pair[1]] == 1, pair[0]))
            possible = possible_keys(part.region, test.column, self._schema)
            return test.column, [keys & possible for keys, _ in test.reached(possible)]
        column, keys = next(filter(None, (each.open_condition() for each in part.outlooks)))
        possible = possible_keys(part.region, column, self._schema)
        return column, [possible & keys, possible - keys]
