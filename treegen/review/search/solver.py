"""Finds the inputs of a region that meet some stated rules and avoid others.

Cutting n rules of two conditions out of a region can leave 2 ** n pieces. So a backtracking search
makes the pieces one at a time, and the first already proves that such an input exists.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from treegen import limits
from treegen.model.keys import Keys
from treegen.model.rules.examples import Examples
from treegen.model.tree import Region, possible_keys
from treegen.review.search.logic import Clause

type RuleSet = int  # a bit for each rule of a `RuleSolver`


class OutOfStepsError(Exception):
    """The solver met too many dead ends."""


class Constraint(NamedTuple):
    """An input must meet a rule of each set in `some_of`, and no rule in `none_of`."""

    some_of: tuple[RuleSet, ...] = ()
    none_of: RuleSet = 0

    def __and__(self, other: Constraint) -> Constraint:
        return Constraint(self.some_of + other.some_of, self.none_of | other.none_of)


class RuleBounds(NamedTuple):
    """The rules that the inputs of one region can meet."""

    possible: RuleSet  # some input meets these
    # At n, the rules with more than n conditions that some input fails. The last is empty.
    more_open_than: tuple[RuleSet, ...]

    @property
    def certain(self) -> RuleSet:
        """The rules that every input meets."""
        return self.possible & ~self.more_open_than[0]

    def after(self, failed: RuleSet, met: RuleSet) -> RuleBounds:
        """The bounds once these rules each have one more condition decided."""
        counts = self.more_open_than
        if met:
            counts = (*(mine & ~met | above for mine, above in pairwise(counts)), 0)
        return RuleBounds(self.possible & ~failed, counts)

    def allow(self, constraint: Constraint) -> bool:
        """False if it is plain that no input of the region meets the constraint."""
        some_of, none_of = constraint
        usable = self.possible & ~none_of
        return not none_of & self.certain and all(usable & each for each in some_of)

    def still_open(self, constraint: Constraint) -> Constraint:
        """The constraint without what holds throughout the region."""
        unmet = (each & self.possible for each in constraint.some_of if not each & self.certain)
        return Constraint(tuple(unmet), constraint.none_of & self.possible)


type _Part = tuple[Region, RuleBounds, Constraint]


class RuleSolver:
    """Numbers the rules of several models. A rule that they share gets one number."""

    def __init__(self, clauses: Iterable[Clause], examples: Examples) -> None:
        distinct = {_meaning(clause): clause for clause in clauses}
        self.regions: list[Region] = [dict(clause.conditions) for clause in distinct.values()]
        self._bits = {meaning: 1 << at for at, meaning in enumerate(distinct)}
        self._examples, self._schema = examples, examples.schema
        self._conditions: dict[int, dict[Keys, RuleSet]] = defaultdict(lambda: defaultdict(int))
        for at, region in enumerate(self.regions):
            for column, keys in region.items():
                self._conditions[column][keys] |= 1 << at
        sizes = list(map(len, self.regions))
        longer = (
            sum(1 << at for at, size in enumerate(sizes) if size > count)
            for count in range(max(sizes, default=0))
        )
        self._all_open = RuleBounds((1 << len(sizes)) - 1, (*longer, 0))
        self._checked: dict[tuple[int, Keys | None], tuple[RuleSet, RuleSet]] = {}
        self._conflicts: RuleSet = 0  # the rules that have caused a dead end so far
        self._spare_steps = limits.SEARCH_STEPS

    def set_of(self, clauses: Iterable[Clause]) -> RuleSet:
        return sum({self._bits[_meaning(clause)] for clause in clauses})

    def bounds(self, region: Region) -> RuleBounds:
        bounds = self._all_open
        for column in self._conditions:
            if any(checked := self._check(column, region.get(column))):
                bounds = bounds.after(*checked)
        return bounds

    def narrowed(self, region: Region, constraint: Constraint) -> Region:
        """The region cut down to each rule that is the only way to meet the constraint there."""
        for rules in constraint.some_of:
            usable = rules & self.bounds(region).possible & ~constraint.none_of
            if usable.bit_count() == 1:
                region = self._inside(region, usable)
        return region

    def pieces(self, region: Region, constraint: Constraint) -> Iterator[Region]:
        """Disjoint regions that together hold just the inputs that meet the constraint.

        Each call may take two steps for each rule, and beyond that draws on one reserve. So the
        work of all calls stays linear in the rules, though the problem is NP-complete.
        """
        own_steps = 2 * len(self.regions) + 1
        stack = [iter([(region, self.bounds(region), constraint)])]
        while stack:
            if (part := next(stack[-1], None)) is None:
                stack.pop()
                continue
            if own_steps:
                own_steps -= 1
            elif self._spare_steps:
                self._spare_steps -= 1
            else:
                raise OutOfStepsError
            region, bounds, constraint = part
            self._conflicts |= constraint.none_of & bounds.certain
            if not bounds.allow(constraint) or not self._examples.exist_in(region):
                continue
            unmet, avoided = bounds.still_open(constraint)
            if unmet:
                stack.append(self._by_rule(region, unmet, avoided))
            elif avoided:
                stack.append(self._by_condition(region, avoided, bounds))
            else:
                yield region

    def _by_rule(
        self, region: Region, unmet: tuple[RuleSet, ...], avoided: RuleSet
    ) -> Iterator[_Part]:
        """Divides a region by the first rule of one set that an input meets."""
        rules, *others = sorted(unmet, key=int.bit_count)
        while rule := _first(rules & ~avoided):
            inside = self._inside(region, rule)
            yield inside, self.bounds(inside), Constraint(tuple(others), avoided)
            avoided |= rule

    def _by_condition(
        self, region: Region, avoided: RuleSet, bounds: RuleBounds
    ) -> Iterator[_Part]:
        """Divides a region by one condition of a rule to avoid. The part outside it comes first.

        A rule with one open condition leaves no choice, so it is taken first. Next come those of
        past conflicts, or the same dead end would be found anew under each choice for the others.
        """
        units = avoided & ~bounds.more_open_than[1]
        rule = _first(units or avoided & self._conflicts or avoided)
        for column, wanted in self.regions[rule.bit_length() - 1].items():
            keys = possible_keys(region, column, self._schema)
            if outside := keys - wanted:
                _, met_before = self._check(column, region.get(column))
                for some in [outside] if units else [outside, keys & wanted]:
                    failed, met = self._check(column, some)
                    inner = bounds.after(failed, met & ~met_before)
                    yield region | {column: some}, inner, Constraint((), avoided)
                return

    def _inside(self, region: Region, rule: RuleSet) -> Region:
        wanted = self.regions[rule.bit_length() - 1].items()
        return region | {at: keys & possible_keys(region, at, self._schema) for at, keys in wanted}

    def _check(self, column: int, keys: Keys | None) -> tuple[RuleSet, RuleSet]:
        """The rules whose condition on a column none of the keys meet, and those that all meet."""
        if (found := self._checked.get((column, keys))) is None:
            held, failed, met = keys or self._schema.columns[column].domain, 0, 0
            for wanted, rules in self._conditions[column].items():
                if not (both := held & wanted):
                    failed |= rules
                elif both == held:
                    met |= rules
            found = self._checked[column, keys] = failed, met
        return found


def _meaning(clause: Clause) -> object:
    return frozenset(clause.conditions), clause.answer, clause.forbids


def _first(rules: RuleSet) -> RuleSet:
    return rules & -rules
