"""Divides a model into cases: its stated rules give one class, or its trees answer.

Two models are compared one pair of cases at a time. The search then divides regions only by the
tests of trees, and the stated rules stay a constraint on each region that it finds.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from treegen.model.model import SURE
from treegen.model.schema import Label
from treegen.review.search.logic import Answer, Logic, LogicLeaf
from treegen.review.search.solver import Constraint, RuleBounds, RuleSet, RuleSolver
from treegen.text import printable


class Outcome(NamedTuple):
    """What a model returns for the inputs that meet a constraint."""

    answer: Answer
    confidence: int
    constraint: Constraint
    by_rule: str  # what a stated rule does, such as "gives hot"; empty if none decides


class Case(NamedTuple):
    logic: Logic  # without stated rules
    constraint: Constraint  # on the inputs of this case
    vetoes: dict[Label, RuleSet]  # the rules that forbid each class
    by_rule: str = ""

    def outcomes(self, answer: Answer, confidence: int) -> Iterator[Outcome]:
        """What can become of an answer of `logic`."""
        vetoes = 0 if answer is None else self.vetoes.get(answer, 0)
        yield Outcome(answer, confidence, self.constraint & Constraint((), vetoes), self.by_rule)
        if vetoes:
            constraint = self.constraint & Constraint((vetoes,))
            yield Outcome(self.logic.vetoed, 0, constraint, f"forbids {printable(str(answer))}")

    def vetoes_of(self, answers: frozenset[Answer]) -> RuleSet:
        return sum(rules for answer, rules in self.vetoes.items() if answer in answers)

    def after_vetoes(self, answers: frozenset[Answer], bounds: RuleBounds) -> frozenset[Answer]:
        """The answers that remain possible in a region, of those that `logic` can give there."""
        if not self.vetoes_of(answers) & bounds.possible:
            return answers
        forbidden = {label for label, rules in self.vetoes.items() if rules & bounds.certain}
        return (answers - forbidden) | {self.logic.vetoed}


def case_pairs(old: Logic, new: Logic, solver: RuleSolver) -> list[tuple[Case, Case]]:
    """Each pair of cases that may disagree. That of the two models' trees is the last."""
    # A model's rules never contradict each other, so both agree where a shared rule gives a class.
    shared = solver.set_of(old.stated) & solver.set_of(new.stated)
    return list(product(_cases(old, solver, shared), _cases(new, solver, shared)))


def _cases(logic: Logic, solver: RuleSolver, shared: RuleSet) -> Iterator[Case]:
    giving, vetoes = defaultdict[Label, RuleSet](int), defaultdict[Label, RuleSet](int)
    for clause in logic.stated:
        (vetoes if clause.forbids else giving)[clause.answer] |= solver.set_of([clause])
    for label, rules in giving.items():
        if own := rules & ~shared:
            leaf = LogicLeaf(label, confidence=SURE if logic.has_confidence else 0)
            yield Case(Logic((leaf,)), Constraint((own,)), {}, f"gives {printable(label)}")
    yield Case(replace(logic, stated=()), Constraint((), sum(giving.values())), dict(vetoes))
