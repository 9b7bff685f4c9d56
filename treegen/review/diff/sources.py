"""Where a model's answer comes from: its trees, or its stated rules for one class.

Two models are compared one pair of sources at a time. The search then divides regions only by the
tests of trees, and the stated rules stay a demand on each region that it finds.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from treegen.model.model import SURE
from treegen.review.search.logic import Answer, Clause, Logic, LogicLeaf
from treegen.review.search.rule_index import Demand, RuleIndex, RuleSet, Standing


class Ruling(NamedTuple):
    """What a stated rule does to an input: it gives a class, or forbids the one of the trees."""

    verb: Literal["gives", "forbids"]
    label: Answer


class Outcome(NamedTuple):
    """What a model returns for the inputs that meet a demand."""

    answer: Answer
    confidence: int
    demand: Demand
    ruling: Ruling | None  # None where the trees have the last word


@dataclass(frozen=True)
class Source:
    logic: Logic  # without stated rules
    demand: Demand  # on the inputs that this source answers
    ruling: Ruling | None = None
    vetoes: dict[Answer, RuleSet] = field(default_factory=dict)  # by the class that they forbid

    def outcomes(self, answer: Answer, confidence: int) -> Iterator[Outcome]:
        """What can become of an answer of `logic`."""
        vetoes = self.vetoes.get(answer, 0)
        yield Outcome(answer, confidence, self.demand & Demand((), vetoes), self.ruling)
        if vetoes:
            demand = self.demand & Demand((vetoes,))
            yield Outcome(self.logic.vetoed, 0, demand, Ruling("forbids", answer))

    def vetoes_of(self, answers: frozenset[Answer]) -> RuleSet:
        return sum(rules for answer, rules in self.vetoes.items() if answer in answers)

    def after_vetoes(self, answers: frozenset[Answer], standing: Standing) -> frozenset[Answer]:
        """The answers that remain possible in a region, of those that `logic` can give there."""
        if not self.vetoes_of(answers) & standing.possible:
            return answers
        kept = (each for each in answers if not self.vetoes.get(each, 0) & standing.certain)
        return frozenset([*kept, self.logic.vetoed])


def source_pairs(old: Logic, new: Logic, index: RuleIndex) -> list[tuple[Source, Source]]:
    """Each pair of sources that may disagree. That of the two models' trees is the last."""
    # A model's rules never contradict each other, so both agree where a shared rule gives a class.
    shared = index.set_of(old.stated) & index.set_of(new.stated)
    before, after = (list(_sources(logic, index, shared)) for logic in (old, new))
    return [(a, b) for a in before for b in after if a.ruling is None or a.ruling != b.ruling]


def _sources(logic: Logic, index: RuleIndex, shared: RuleSet) -> Iterator[Source]:
    giving = _by_class((each for each in logic.stated if not each.forbids), index)
    for label, rules in giving.items():
        if own := rules & ~shared:
            leaf = LogicLeaf(label, confidence=SURE if logic.has_confidence else 0)
            constant = Logic((leaf,), has_confidence=logic.has_confidence)
            yield Source(constant, Demand((own,)), Ruling("gives", label))
    vetoes = _by_class((each for each in logic.stated if each.forbids), index)
    yield Source(replace(logic, stated=()), Demand((), sum(giving.values())), vetoes=vetoes)


def _by_class(clauses: Iterable[Clause], index: RuleIndex) -> dict[Answer, RuleSet]:
    found: dict[Answer, RuleSet] = defaultdict(int)
    for clause in clauses:
        found[clause.answer] |= index.set_of([clause])
    return dict(found)
