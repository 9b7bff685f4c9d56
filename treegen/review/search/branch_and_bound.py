"""Divides the input into regions, in each of which every model has a single answer.

A region is divided by one test after another until its answers are known. A forest has far too many
regions to list, so the search drops a region when its bounds show that it holds nothing of
interest, and takes the regions of highest priority first.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

from treegen import limits
from treegen.model.keys import Keys
from treegen.model.schema import Schema
from treegen.model.tree import Region, possible_keys
from treegen.review.search.bounds import Bounds
from treegen.review.search.logic import Answer, Logic, LogicSplit

# From each model's bounds to a region's priority, or to None if the region can be dropped.
type Priority = Callable[[Sequence[Bounds]], float | None]


class RowSubset(Protocol):
    """The rows of data that fall in a region. Regions with more rows are searched first."""

    def __len__(self) -> int: ...
    def divided(self, column: int, parts: Sequence[Keys]) -> Sequence[RowSubset]: ...


class DecidedRegion(NamedTuple):
    region: Region
    answers: tuple[Answer, ...]  # one for each model
    confidences: tuple[int, ...]  # those of the trees
    rows: RowSubset | None


class _Part(NamedTuple):
    rank: tuple[int, float, int]  # the lowest is searched first
    region: Region
    model_bounds: list[Bounds]
    rows: RowSubset | None


def step_limit(logics: Sequence[Logic]) -> int:
    has_forest = any(logic.is_forest for logic in logics)
    return limits.SEARCH_STEPS if has_forest else limits.DIFF_REGIONS


class BranchAndBound:
    """Iterate over it once. `complete` then says whether it finished within `most_steps`."""

    def __init__(
        self,
        logics: Sequence[Logic],
        schema: Schema,
        within: Region,
        priority: Priority = lambda _: 0,
        rows: RowSubset | None = None,
    ) -> None:
        self.most_steps = step_limit(logics)
        self.guards_first = False  # whether to decide a guard that forests share before their trees
        self.steps, self.complete = 0, False
        self._schema, self._priority = schema, priority
        model_bounds = [Bounds.of(logic, schema, within) for logic in logics]
        self._first = self._part(within, model_bounds, rows)

    def __iter__(self) -> Iterator[DecidedRegion]:
        waiting: list[_Part] = []
        parts = self._first
        while True:
            undecided = []
            for part in parts:
                if all(bounds.is_decided for bounds in part.model_bounds):
                    answers = tuple(answer for each in part.model_bounds for answer in each.answers)
                    confidences = tuple(each.confidence or 0 for each in part.model_bounds)
                    yield DecidedRegion(part.region, answers, confidences, part.rows)
                else:
                    undecided.append(part)
            if not undecided and not waiting:
                self.complete = True
                return
            if self.steps >= self.most_steps:
                return
            # Follow each descent to its end, or the search would only widen and never decide a
            # region.
            best, *rest = sorted(undecided) or [heapq.heappop(waiting)]
            for part in rest:
                heapq.heappush(waiting, part)
            parts = self._divided(best)

    def _part(
        self, region: Region, model_bounds: list[Bounds], rows: RowSubset | None
    ) -> list[_Part]:
        self.steps += 1
        if (priority := self._priority(model_bounds)) is None:
            return []
        return [_Part((-len(rows or ()), -priority, -self.steps), region, model_bounds, rows)]

    def _divided(self, whole: _Part) -> list[_Part]:
        column, sets = self._next_split(whole)
        shares = whole.rows.divided(column, sets) if whole.rows else [None] * len(sets)
        parts = []
        for keys, rows in reversed(list(zip(sets, shares, strict=True))):
            region = whole.region | {column: keys}
            parts += self._part(
                region, [o.within(region, {column}) for o in whole.model_bounds], rows
            )
        return parts[::-1]

    def _next_split(self, part: _Part) -> tuple[int, list[Keys]]:
        """The column by which to divide a region, and the keys of each part.

        A test that only one model has comes first, since two models agree wherever they have the
        same tests.
        """
        tests = [pair for bounds in part.model_bounds for pair in bounds.open_tests()]
        if tests:
            models_with_test = Counter(test for _, test in tests)
            for bounds in part.model_bounds if self.guards_first else ():
                if bounds.logic.is_forest and isinstance(guard := bounds.nodes[0], LogicSplit):
                    models_with_test[guard] = 1
            _, test = max(tests, key=lambda pair: (models_with_test[pair[1]] == 1, pair[0]))
            possible = possible_keys(part.region, test.column, self._schema)
            return test.column, [keys & possible for keys, _ in test.reached(possible)]
        column, keys = next(filter(None, (each.open_condition() for each in part.model_bounds)))
        possible = possible_keys(part.region, column, self._schema)
        return column, [possible & keys, possible - keys]
