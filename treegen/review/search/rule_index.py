"""Finds the inputs of a region that meet some stated rules and avoid others.

Subtracting n rules of two conditions from a region can leave 2 ** n pieces. So the pieces are made
one at a time, and the first already proves that such an input exists.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from treegen.model.keys import Keys
from treegen.model.rules.examples import Examples
from treegen.model.tree import Region, possible_keys
from treegen.review.search.logic import Clause

type RuleSet = int  # a bit for each rule of a `RuleIndex`


class OutOfStepsError(Exception):
    """The rules leave too many pieces to try."""


class Demand(NamedTuple):
    """An input must meet a rule of each set in `some_of`, and no rule in `none_of`."""

    some_of: tuple[RuleSet, ...] = ()
    none_of: RuleSet = 0

    def __and__(self, other: Demand) -> Demand:
        return Demand(self.some_of + other.some_of, self.none_of | other.none_of)


class Standing(NamedTuple):
    """How the rules lie to one region."""

    possible: RuleSet  # some input of the region meets these
    certain: RuleSet  # every input does
    nearly: RuleSet  # only one of their conditions is still open

    def allows(self, demand: Demand) -> bool:
        """False if it is plain that no input of the region meets the demand."""
        usable = self.possible & ~demand.none_of
        return not demand.none_of & self.certain and all(usable & each for each in demand.some_of)


class RuleIndex:
    """Numbers the rules of several models. A rule that they share gets one number."""

    def __init__(self, clauses: Iterable[Clause], examples: Examples) -> None:
        distinct = {_meaning(clause): clause for clause in clauses}
        self.regions: list[Region] = [dict(clause.conditions) for clause in distinct.values()]
        self.steps = 0
        self._bits = {meaning: 1 << at for at, meaning in enumerate(distinct)}
        self._examples, self._schema = examples, examples.schema
        self._wanting: dict[int, dict[Keys, RuleSet]] = defaultdict(lambda: defaultdict(int))
        for at, region in enumerate(self.regions):
            for column, keys in region.items():
                self._wanting[column][keys] |= 1 << at
        self._judged: dict[tuple[int, Keys | None], tuple[RuleSet, RuleSet]] = {}
        self._obstacles: RuleSet = 0  # the rules that have covered a piece so far

    def set_of(self, clauses: Iterable[Clause]) -> RuleSet:
        return sum({self._bits[_meaning(clause)] for clause in clauses})

    def standing(self, region: Region) -> Standing:
        missed = open_once = open_twice = 0
        for column in self._wanting:
            failed, undecided = self._judge(column, region.get(column))
            missed |= failed
            open_twice |= open_once & undecided
            open_once |= undecided
        possible = (1 << len(self.regions)) - 1 & ~missed
        return Standing(possible, possible & ~open_once, possible & open_once & ~open_twice)

    def narrowed(self, region: Region, demand: Demand) -> Region:
        """The region cut down to each rule that is the only way to meet the demand there."""
        for rules in demand.some_of:
            if (
                usable := rules & self.standing(region).possible & ~demand.none_of
            ).bit_count() == 1:
                region = self._inside(region, usable)
        return region

    def pieces(self, region: Region, demand: Demand, most_steps: int) -> Iterator[Region]:
        """Disjoint regions that together hold just the inputs that meet the demand."""
        last_step = self.steps + most_steps
        stack = [iter([(region, demand)])]
        while stack:
            if (part := next(stack[-1], None)) is None:
                stack.pop()
                continue
            self.steps += 1
            if self.steps > last_step:
                raise OutOfStepsError
            region, demand = part
            standing = self.standing(region)
            self._obstacles |= demand.none_of & standing.certain
            if not standing.allows(demand) or not self._examples.exist_in(region):
                continue
            avoided = demand.none_of & standing.possible
            unmet = [each & standing.possible for each in demand.some_of]
            if unmet := [each for each in unmet if not each & standing.certain]:
                stack.append(self._by_rule(region, unmet, avoided))
            elif avoided:
                stack.append(self._by_condition(region, avoided, standing))
            else:
                yield region

    def _by_rule(
        self, region: Region, unmet: list[RuleSet], avoided: RuleSet
    ) -> Iterator[tuple[Region, Demand]]:
        """Divides a region by the first rule of one set that an input meets."""
        rules, *others = sorted(unmet, key=int.bit_count)
        while rule := _first(rules & ~avoided):
            yield self._inside(region, rule), Demand(tuple(others), avoided)
            avoided |= rule

    def _by_condition(
        self, region: Region, avoided: RuleSet, standing: Standing
    ) -> Iterator[tuple[Region, Demand]]:
        """Divides a region by one condition of a rule to avoid. The part outside it comes first.

        A rule with one open condition leaves no choice, so it is taken first. Next come past
        obstacles, or the same dead end would be found anew under each choice for the other rules.
        """
        rule = _first(avoided & standing.nearly or avoided & self._obstacles or avoided)
        for column, wanted in self.regions[rule.bit_length() - 1].items():
            keys = possible_keys(region, column, self._schema)
            if outside := keys - wanted:
                yield region | {column: outside}, Demand((), avoided)
                yield region | {column: keys & wanted}, Demand((), avoided)
                return

    def _inside(self, region: Region, rule: RuleSet) -> Region:
        wanted = self.regions[rule.bit_length() - 1].items()
        return region | {at: keys & possible_keys(region, at, self._schema) for at, keys in wanted}

    def _judge(self, column: int, keys: Keys | None) -> tuple[RuleSet, RuleSet]:
        """The rules whose condition on a column none of the keys meet, and those that some fail."""
        if (found := self._judged.get((column, keys))) is None:
            held, failed, undecided = keys or self._schema.columns[column].domain, 0, 0
            for wanted, rules in self._wanting[column].items():
                if not (met := held & wanted):
                    failed |= rules
                elif met != held:
                    undecided |= rules
            found = self._judged[column, keys] = failed, undecided
        return found


def _meaning(clause: Clause) -> object:
    return frozenset(clause.conditions), clause.answer, clause.forbids


def _first(rules: RuleSet) -> RuleSet:
    return rules & -rules
