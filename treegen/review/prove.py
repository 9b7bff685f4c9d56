"""Checks rules against every input of a model."""

from collections.abc import Sequence
from typing import NamedTuple

from treegen.model.keys import Keys
from treegen.model.markers import marked_keys
from treegen.model.model import Model
from treegen.model.rules.examples import Examples
from treegen.model.rules.parse import Parsed, parse
from treegen.model.schema import Cell
from treegen.model.tree import Region
from treegen.review.search.bounds import Bounds
from treegen.review.search.branch_and_bound import BranchAndBound, DecidedRegion
from treegen.review.search.logic import Answer, Logic, LogicBuilder
lazy from treegen.model.windows.conditions import computed_regions

_STEPS_FOR_A_BETTER_EXAMPLE = 3_000  # a fraction of a second, since the result is already known


class Proof(NamedTuple):
    rule: str
    holds: bool | None  # None where the search reached its limit, or where rounding decides
    example: dict[str, Cell] | None = None  # an input that breaks the rule, or may do so
    answer: Answer = None  # the answer that the example gets
    deciding: str = ""  # the cells of the example that decide its answer, in words


def prove(model: Model, texts: Sequence[str]) -> list[Proof]:
    rules = [parse(text, model.schema, "rule", model.options.missing) for text in texts]
    prover = _Prover(model)
    return [prover.proof(*pair) for pair in zip(texts, rules, strict=True)]


def _impossible(model: Model) -> Region:
    """By column, the keys that no input can have: --missing values, and unreachable features."""
    features, found = model.window.features if model.window else {}, {}
    for at, column in enumerate(model.schema.columns):
        if feature := features.get(column.name):
            step = feature.quantity.step
            found[at] = column.present - Keys([(step.low, step.high)])
        elif model.window:
            found[at] = column.domain - column.present
        elif keys := marked_keys(model.options.missing, column):
            found[at] = keys
    return found


class _Prover:
    def __init__(self, model: Model) -> None:
        self._model, self._logic = model, LogicBuilder(model.schema).logic(model)
        columns = list(enumerate(model.schema.columns))
        self._examples = Examples(model.schema, _impossible(model))
        self._valid = {at: each.present & each.in_range for at, each in columns}
        self._inputs = (
            model.columns_read if model.window else [at for at, c in columns if not c.retired]
        )

    def proof(self, text: str, rule: Parsed) -> Proof:
        logic, named = self._logic, self._model.schema.classes[rule.label]
        wrong = frozenset([named]) if rule.forbids else logic.answers - {named}
        if rule.region is None:
            found, complete = self._otherwise(wrong)
        else:
            found, complete = self._counterexample(logic, rule.region, wrong)
            if found and found.answers[0] in (None, logic.fallback):
                # A wrong class for a valid input is a better example than an unset field.
                valid = {at: self._valid[at] for at in self._model.columns_read} | rule.region
                better, _ = self._counterexample(
                    logic, valid, wrong - {None}, _STEPS_FOR_A_BETTER_EXAMPLE
                )
                found = better or found
        holds: bool | None = False
        if found is None and complete and rule.region and self._model.window:
            holds, (found, complete) = None, self._counterexample_on_samples(text, wrong)
        if found is None:
            return Proof(text, complete or None)
        region, (answer,) = found.region, found.answers
        cells = self._examples.cells(region, sorted({*self._inputs, *region}))
        return Proof(text, holds, cells, answer, self._examples.words(region))

    def _counterexample_on_samples(
        self, text: str, wrong: frozenset[Answer]
    ) -> tuple[DecidedRegion | None, bool]:
        """Searches the features that samples meeting the rule can get by rounding or clipping."""
        assert self._model.window is not None
        for region in computed_regions(text, self._model.schema, self._model.window):
            found, complete = self._counterexample(self._logic, region, wrong)
            if found or not complete:
                return found, complete
        return None, True

    def _otherwise(self, wrong: frozenset[Answer]) -> tuple[DecidedRegion | None, bool]:
        """Checks an `otherwise` rule, which covers the input that nothing else answers."""
        logic = self._logic
        if logic.fallback not in wrong:
            return None, True
        answering = tuple(clause for clause in logic.stated if not clause.forbids)
        unanswered = Logic(logic.trees, logic.classes, answering)
        found, complete = self._counterexample(unanswered, {}, frozenset([None]))
        return (
            self._counterexample(logic, found.region, logic.answers) if found else (None, complete)
        )

    def _counterexample(
        self, logic: Logic, within: Region, wrong: frozenset[Answer], steps: int | None = None
    ) -> tuple[DecidedRegion | None, bool]:
        """A region that gets a wrong answer, and whether the search was complete."""

        def priority(model_bounds: Sequence[Bounds]) -> float | None:
            (bounds,) = model_bounds
            if wrong.isdisjoint(bounds.answers):
                return None
            return max((lead for name, lead in bounds.leads.items() if name in wrong), default=0)

        search = BranchAndBound([logic], self._model.schema, within, priority)
        search.most_steps = steps or search.most_steps
        found = next((each for each in search if self._examples.exist_in(each.region)), None)
        return found, search.complete
