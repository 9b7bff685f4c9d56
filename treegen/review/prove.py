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
from treegen.review.search.bounds import Outlook
from treegen.review.search.branch_and_bound import Endings, Settled
from treegen.review.search.logic import Answer, Logic, Lowering
lazy from treegen.model.windows.conditions import computed_regions

_STEPS_FOR_A_BETTER_EXAMPLE = 3_000  # the verdict is in by then, so a fraction of a second


class Proof(NamedTuple):
    rule: str
    holds: bool | None  # None where the search reached its limit, or where rounding decides
    example: dict[str, Cell] | None = None  # an input that breaks the rule, or may do so
    answer: Answer = None  # that the example gets
    deciding: str = ""  # the example's cells that matter, in words


def prove(model: Model, texts: Sequence[str]) -> list[Proof]:
    rules = [parse(text, model.schema, "rule", model.options.missing) for text in texts]
    prover = _Prover(model)
    return [prover.proof(*pair) for pair in zip(texts, rules, strict=True)]


def _impossible(model: Model) -> Region:
    """The keys that --missing takes away, and those that no whole window can give."""
    features, found = model.window.features if model.window else {}, {}
    for at, column in enumerate(model.schema.columns):
        if feature := features.get(column.name):
            step = feature.reading.step
            found[at] = column.present - Keys([(step.low, step.high)])
        elif model.window:
            found[at] = column.domain - column.present
        elif keys := marked_keys(model.options.missing, column):
            found[at] = keys
    return found


class _Prover:
    def __init__(self, model: Model) -> None:
        self._model, self._logic = model, Lowering(model.schema).logic(model)
        columns = list(enumerate(model.schema.columns))
        self._examples = Examples(model.schema, _impossible(model))
        self._sound = {at: each.present & each.in_range for at, each in columns}
        self._inputs = (
            model.columns_read if model.window else [at for at, c in columns if not c.retired]
        )

    def proof(self, text: str, rule: Parsed) -> Proof:
        logic, named = self._logic, self._model.schema.classes[rule.label]
        wrong = frozenset([named]) if rule.forbids else logic.answers - {named}
        if rule.region is None:
            found, complete = self._otherwise(wrong)
        else:
            found, complete = self._breach(logic, rule.region, wrong)
            if found and found.answers[0] in (None, logic.fallback):
                # A wrong class for a sound input tells more than a field that was left unset.
                sound = {at: self._sound[at] for at in self._model.columns_read} | rule.region
                better, _ = self._breach(logic, sound, wrong - {None}, _STEPS_FOR_A_BETTER_EXAMPLE)
                found = better or found
        verdict: bool | None = False
        if found is None and complete and rule.region and self._model.window:
            verdict, (found, complete) = None, self._breach_on_samples(text, wrong)
        if found is None:
            return Proof(text, complete or None)
        region, (answer,), _ = found
        cells = self._examples.cells(region, sorted({*self._inputs, *region}))
        return Proof(text, verdict, cells, answer, self._examples.words(region))

    def _breach_on_samples(
        self, text: str, wrong: frozenset[Answer]
    ) -> tuple[Settled | None, bool]:
        """Among the features that rounding or clipping may give to samples which meet the rule."""
        assert self._model.window is not None
        for region in computed_regions(text, self._model.schema, self._model.window):
            found, complete = self._breach(self._logic, region, wrong)
            if found or not complete:
                return found, complete
        return None, True

    def _otherwise(self, wrong: frozenset[Answer]) -> tuple[Settled | None, bool]:
        """It speaks of the input that neither the trees nor a stated rule answers."""
        logic = self._logic
        if logic.fallback not in wrong:
            return None, True
        answering = tuple(clause for clause in logic.stated if not clause.forbids)
        unanswered = Logic(logic.trees, logic.classes, answering)
        found, complete = self._breach(unanswered, {}, frozenset([None]))
        return self._breach(logic, found.region, logic.answers) if found else (None, complete)

    def _breach(
        self, logic: Logic, within: Region, wrong: frozenset[Answer], steps: int | None = None
    ) -> tuple[Settled | None, bool]:
        """A region that gets a wrong answer, and whether the search was complete."""

        def promise(outlooks: Sequence[Outlook]) -> float | None:
            (outlook,) = outlooks
            if wrong.isdisjoint(outlook.answers):
                return None
            return max((lead for name, lead in outlook.leads.items() if name in wrong), default=0)

        endings = Endings([logic], self._model.schema, within, promise)
        endings.most_steps = steps or endings.most_steps
        found = next((each for each in endings if self._examples.exist_in(each.region)), None)
        return found, endings.complete
