"""Searches two models for the regions whose answer changed, or whose confidence alone did."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from heapq import nlargest
from itertools import islice, product

from treegen import limits
from treegen.model.tree import Region
from treegen.review.diff.changes import Change, Proviso, merged
from treegen.review.diff.rows import ChangedRows, MetRules
from treegen.review.diff.shared_schema import SharedSchema
from treegen.review.diff.sources import Source, source_pairs
from treegen.review.search.bounds import Bounds
from treegen.review.search.branch_and_bound import BranchAndBound, DecidedRegion, step_limit
from treegen.review.search.logic import Answer, Logic, LogicBuilder, LogicLeaf
from treegen.review.search.rule_index import Demand, OutOfStepsError, RuleIndex

# Once forests are known to differ, more regions are only examples. This takes about two seconds.
_STEPS_FOR_MORE_ANSWERS = 8_000
# A forest's confidence differs nearly everywhere or nearly nowhere, so a shorter look does.
_STEPS_FOR_MORE_CONFIDENCES = 2_000
_MOST_PIECES = 8  # what three rules of two conditions leave of a region; more are hard to read
_STEPS_FOR_PIECES = 200  # few pieces take few steps, and the region can be told without them


class ChangeFinder:
    """With `of_confidence`, it finds where the answer stayed and the confidence did not."""

    def __init__(
        self, shared: SharedSchema, rows: ChangedRows | None, *, is_first: bool, of_confidence: bool
    ) -> None:
        self._schema, self._of_confidence = shared.schema, of_confidence
        builder = LogicBuilder(shared.schema, of_confidence)
        old, new = (builder.logic(side.model, shared.restater(side)) for side in shared.sides)
        if is_first:
            old = Logic((LogicLeaf(None),))
        self._index = RuleIndex([*old.stated, *new.stated], shared.examples)
        self._pairs = source_pairs(old, new, self._index)
        self._rows = rows
        self._met = None if rows is None else MetRules(rows, self._index)
        self._has_forest = old.is_forest or new.is_forest
        self._steps, self._most_steps = 0, step_limit([old, new])
        self.complete = True  # whether `changes` gave every region

    def hurry(self) -> None:
        """Shortens a search through forests, since it can no longer prove them equivalent."""
        if self._has_forest:
            more = _STEPS_FOR_MORE_CONFIDENCES if self._of_confidence else _STEPS_FOR_MORE_ANSWERS
            self._most_steps = min(self._most_steps, self._steps + more)

    def changes(self) -> list[Change]:
        """Call it once. The regions with most rows come first."""
        found: list[Change] = []
        try:
            for at, (old, new) in enumerate(self._pairs):
                for change in self._between(old, new, len(self._pairs) - at):
                    found.append(change)
        except OutOfStepsError:
            self.complete = False
        plain = (each for change in merged(found, self._schema) for each in self._plain(change))
        # A class that turns into another matters more than an answer that comes or goes.
        return sorted(
            merged(plain, self._schema),
            key=lambda c: (-len(c.rows or ()), c.old is None, c.new is None, len(c.region)),
        )

    def _between(self, old: Source, new: Source, pairs_left: int) -> Iterator[Change]:
        """The changes from one source to another, found with a fair share of the steps left."""
        demand = old.demand & new.demand
        within = self._index.narrowed({}, demand)
        priority, rows = partial(self._priority, old, new), self._meeting(demand, self._rows)
        search = BranchAndBound([old.logic, new.logic], self._schema, within, priority, rows)
        start = self._steps
        search.most_steps = (self._most_steps - start) // pairs_left
        for decided in search:
            self._steps = start + search.steps
            for change in self._in_region(old, new, decided):
                yield change
                self.hurry()
                search.most_steps = (self._most_steps - start) // pairs_left
        self._steps = start + search.steps
        self.complete &= search.complete

    def _in_region(self, old: Source, new: Source, decided: DecidedRegion) -> Iterator[Change]:
        """The changes in a region in which each source has one answer before any veto."""
        outcomes = map(Source.outcomes, (old, new), decided.answers, decided.confidences)
        for was, now in product(*outcomes):
            if self._of_confidence:
                if was.answer != now.answer or was.confidence == now.confidence:
                    continue
            elif was.answer == now.answer:
                continue
            demand = was.demand & now.demand
            pieces = self._index.pieces(decided.region, demand, limits.SEARCH_STEPS)
            if (witness := next(pieces, None)) is not None:
                assert decided.rows is None or isinstance(decided.rows, ChangedRows)
                yield Change(
                    was.answer,
                    now.answer,
                    self._index.narrowed(decided.region, demand),
                    (was.confidence, now.confidence) if self._of_confidence else None,
                    Proviso(was.ruling, now.ruling, demand) if self._index.regions else None,
                    witness if self._index.regions else None,
                    self._meeting(demand, decided.rows),
                )

    def _plain(self, change: Change) -> list[Change]:
        """The change as regions that need no proviso, if a few of them will do."""
        if change.proviso is None:
            return [change]
        found = self._index.pieces(change.region, change.proviso.demand, _STEPS_FOR_PIECES)
        try:
            pieces = list(islice(found, _MOST_PIECES + 1))
        except OutOfStepsError:
            return [change]

        def part(piece: Region) -> Change:
            rows = change.rows and change.rows.within(piece)
            return replace(change, region=piece, proviso=None, witness=None, rows=rows)

        return [change] if len(pieces) > _MOST_PIECES else list(map(part, pieces))

    def _meeting(self, demand: Demand, rows: ChangedRows | None) -> ChangedRows | None:
        return self._met.meeting(demand, rows) if self._met and rows else rows

    def _priority(self, old: Source, new: Source, model_bounds: Sequence[Bounds]) -> float | None:
        """High where the old model leans to one class and the new model to another."""
        before, after = model_bounds
        standing = self._index.standing(before.region)
        if not standing.allows(old.demand & new.demand):
            return None
        if before.agrees_with(after):
            answers = before.answers & after.answers
            mine, theirs = (each.vetoes_of(answers) & standing.possible for each in (old, new))
            if mine == theirs and (not mine or old.logic.vetoed == new.logic.vetoed):
                return None
        was = old.after_vetoes(before.answers, standing)
        now = new.after_vetoes(after.answers, standing)
        if self._of_confidence:
            return None if was.isdisjoint(now) else 0
        if len(was) == 1 and was == now:
            return None
        pairs = product(_leaders(before), _leaders(after))
        return max((min(a, b) for (one, a), (other, b) in pairs if one != other), default=0)


def _leaders(bounds: Bounds) -> Sequence[tuple[Answer, float]]:
    if bounds.leads:
        return nlargest(2, bounds.leads.items(), key=lambda pair: pair[1])
    return [(answer, 0) for answer in bounds.answers] if len(bounds.answers) == 1 else []
