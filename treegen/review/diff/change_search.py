"""Searches two models for the regions whose answer changed, or whose confidence alone did."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from heapq import nlargest
from itertools import islice, product

from treegen.model.tree import Region
from treegen.review.diff.cases import Case, Outcome, case_pairs
from treegen.review.diff.changes import Change, merged
from treegen.review.diff.rows import ChangedRows, MetRules
from treegen.review.diff.shared_schema import SharedSchema
from treegen.review.search.bounds import Bounds
from treegen.review.search.branch_and_bound import BranchAndBound, DecidedRegion, step_limit
from treegen.review.search.logic import Answer, Logic, LogicBuilder, LogicLeaf
from treegen.review.search.solver import Constraint, OutOfStepsError, RuleSolver

# Once forests are known to differ, more regions are only examples. This takes about two seconds.
_STEPS_FOR_MORE_ANSWERS = 8_000
# This search comes second and only adds examples to those, so it gets a quarter of the time.
_STEPS_FOR_MORE_CONFIDENCES = 2_000
_MOST_RULES_CUT_OUT = 3  # of one region; more leave too many pieces, or too many conditions to read
_MOST_PIECES = 2**_MOST_RULES_CUT_OUT  # what so many rules of two conditions can leave


class ChangeSearch:
    """With `of_confidence`, it finds where the answer stayed and the confidence did not."""

    def __init__(
        self, shared: SharedSchema, rows: ChangedRows | None, *, is_first: bool, of_confidence: bool
    ) -> None:
        self._schema, self._examples = shared.schema, shared.examples
        self._of_confidence = of_confidence
        builder = LogicBuilder(shared.schema, of_confidence)
        old, new = (builder.logic(side.model, shared.restater(side)) for side in shared.sides)
        if is_first:
            old = Logic((LogicLeaf(None),))
        self._solver = RuleSolver([*old.stated, *new.stated], shared.examples)
        self._pairs = case_pairs(old, new, self._solver)
        self._rows = rows
        self._met = MetRules(rows, self._solver) if rows and self._solver.regions else None
        self._steps, self._most_steps = 0, step_limit([old, new])
        more = _STEPS_FOR_MORE_CONFIDENCES if of_confidence else _STEPS_FOR_MORE_ANSWERS
        self._steps_for_more = more if old.is_forest or new.is_forest else self._most_steps
        self.complete = True  # whether `changes` gave every region

    def changes(self, known_to_differ: bool = False) -> list[Change]:
        """Call it once. The regions with most rows come first."""
        if known_to_differ:
            self._most_steps = min(self._most_steps, self._steps_for_more)
        found: list[Change] = []
        for at, (old, new) in enumerate(self._pairs):
            found += self._between(old, new, len(self._pairs) - at)
        found = merged(found, self._schema)
        if self._solver.regions:
            found = merged((part for each in found for part in self._cut(each)), self._schema)
        # A class that turns into another matters more than an answer that comes or goes.
        found.sort(key=lambda c: (-len(c.rows or ()), c.old is None, c.new is None, len(c.region)))
        return found

    def _between(self, old: Case, new: Case, pairs_left: int) -> Iterator[Change]:
        """The changes from one case to another, found with an equal share of the steps left."""
        constraint = old.constraint & new.constraint
        within = self._solver.narrowed({}, constraint)
        priority, rows = partial(self._priority, old, new), self._meeting(constraint, self._rows)
        search = BranchAndBound([old.logic, new.logic], self._schema, within, priority, rows)
        search.most_steps = (self._most_steps - self._steps) // pairs_left
        # Each column of a rule lengthens the guard, which would be walked anew in every region.
        search.guards_first = bool(self._solver.regions)
        for decided in search:
            for change in self._in_region(old, new, decided):
                yield change
                last_step = self._steps + search.steps + self._steps_for_more
                self._most_steps = min(self._most_steps, last_step)
                search.most_steps = (self._most_steps - self._steps) // pairs_left
        self._steps += search.steps
        self.complete &= search.complete

    def _in_region(self, old: Case, new: Case, decided: DecidedRegion) -> Iterator[Change]:
        """The changes in a region in which each case has one answer before any veto."""
        region, answers, confidences, rows = decided
        assert rows is None or isinstance(rows, ChangedRows)
        if not self._solver.regions:  # then `_priority` has dropped all that stays the same
            both = (confidences[0], confidences[1]) if self._of_confidence else None
            if self._examples.exist_in(region):
                yield Change(answers[0], answers[1], region, both, rows)
            return
        outcomes = map(Case.outcomes, (old, new), answers, confidences, strict=True)
        for was, now in filter(self._differ, product(*outcomes)):
            constraint = was.constraint & now.constraint
            if (witness := self._witness(region, constraint)) is not None:
                yield Change(
                    was.answer,
                    now.answer,
                    self._solver.narrowed(region, constraint),
                    (was.confidence, now.confidence) if self._of_confidence else None,
                    self._meeting(constraint, rows),
                    constraint,
                    (was.by_rule, now.by_rule),
                    witness,
                )

    def _differ(self, outcomes: tuple[Outcome, ...]) -> bool:
        was, now = outcomes
        if self._of_confidence:
            return was.answer == now.answer and was.confidence != now.confidence
        return was.answer != now.answer

    def _witness(self, region: Region, constraint: Constraint) -> Region | None:
        try:
            return next(self._solver.pieces(region, constraint), None)
        except OutOfStepsError:
            self.complete = False
            return None

    def _cut(self, change: Change) -> list[Change]:
        """The change as regions without a constraint, if a few of them will do."""

        def part(piece: Region) -> Change:
            rows = change.rows and change.rows.within(piece)
            return Change(change.old, change.new, piece, change.confidences, rows)

        unmet, avoided = self._solver.bounds(change.region).still_open(change.constraint)
        if sum(map(int.bit_count, {*unmet, avoided})) <= _MOST_RULES_CUT_OUT:
            found = self._solver.pieces(change.region, change.constraint)
            with suppress(OutOfStepsError):
                if len(pieces := list(islice(found, _MOST_PIECES + 1))) <= _MOST_PIECES:
                    return list(map(part, pieces))
        return [change]

    def _meeting(self, constraint: Constraint, rows: ChangedRows | None) -> ChangedRows | None:
        return self._met.meeting(constraint, rows) if self._met and rows else rows

    def _priority(self, old: Case, new: Case, model_bounds: Sequence[Bounds]) -> float | None:
        """High where the old model leans to one class and the new model to another."""
        before, after = model_bounds
        was, now, same_vetoes = before.answers, after.answers, True
        if self._solver.regions:
            rules = self._solver.bounds(before.region)
            if not rules.allow(old.constraint & new.constraint):
                return None
            mine, theirs = (each.vetoes_of(was & now) & rules.possible for each in (old, new))
            same_vetoes = mine == theirs and (not mine or old.logic.vetoed == new.logic.vetoed)
            was, now = old.after_vetoes(was, rules), new.after_vetoes(now, rules)
        if same_vetoes and before.agrees_with(after):
            return None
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
