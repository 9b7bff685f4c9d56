"""The rules that a user states with --rule, which hold whatever the trees answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from treegen.errors import InputError, caused_by
from treegen.model.keys import ONLY_MISSING
from treegen.model.markers import markers
from treegen.model.schema import Schema
from treegen.model.tree import Region, overlap
from treegen.text import quoted
lazy from treegen.model.rules.examples import Examples
lazy from treegen.model.rules.parse import parse
lazy from treegen.model.rules.wording import conditions, outcome


@dataclass(frozen=True, eq=False)
class Rule:
    """Every input in the region gets the class `label`, or never gets it if `forbids` is set."""

    text: str  # as it was written, on one line
    region: Region
    label: int
    forbids: bool = False
    computed: tuple[Region, ...] | None = None  # with a window: see `computed_regions`

    @property
    def regions(self) -> tuple[Region, ...]:
        """The inputs to which the generated code applies the rule."""
        return (self.region,) if self.computed is None else self.computed

    @property
    def columns(self) -> set[int]:
        return set(self.region).union(*self.regions)


def stated_rules(
    texts: Sequence[str], schema: Schema, missing: Sequence[str] = ()
) -> tuple[Rule, ...]:
    """Reads the rules and refuses two that contradict each other, so their order is irrelevant."""
    rules = [read_rule(text, schema, missing) for text in texts]
    for first, second in combinations(rules, 2):
        if clash(first, second) and (both := overlap(first.region, second.region)) is not None:
            raise InputError(
                f"The rules {quoted(first.text)} and {quoted(second.text)} contradict each other: "
                f"both apply to {Examples(schema).words(both)}. Narrow one of them.",
                "--rule",
            )
    return tuple(_by_elimination(rule, rules, schema) for rule in rules)


@caused_by("--rule")
def read_rule(text: str, schema: Schema, missing: Sequence[str] = ()) -> Rule:
    """Reads one value of --rule, without regard to the other rules."""
    region, label, forbids = parse(text, schema, "--rule", missing)
    if region is None:
        raise InputError(f"--rule {quoted(text)}: --unknown names the class for all other input.")
    has_window = any(column.step is not None for column in schema.columns)
    for at, keys in region.items():
        column = schema.columns[at]
        if has_window and not keys & column.present:
            raise InputError(
                f"--rule {quoted(text)}: a window that lacks a sample gets no answer from any "
                "rule. --unknown names a class for it."
            )
        if column.promised and keys == ONLY_MISSING and not markers(missing, column):
            promise = f"--type promises that {quoted(column.name)} is never missing"
            raise InputError(f"--rule {quoted(text)}: {promise}.")
    tested = {at: keys for at, keys in region.items() if keys != schema.columns[at].domain}
    rule = Rule(text.strip(), tested, label, forbids)
    return rule if rule.text.isprintable() else replace(rule, text=rule_text(rule, schema))


def rule_text(rule: Rule, schema: Schema) -> str:
    """Writes a rule with this schema's names. Its keys must be those the rule was read with."""
    return f"{conditions(rule.region, schema)}: {outcome(schema, rule.label, rule.forbids)}"


def clash(first: Rule, second: Rule) -> bool:
    """Whether no answer satisfies both rules, for an input that meets both."""
    if first.forbids != second.forbids:
        return first.label == second.label
    return not first.forbids and first.label != second.label


def _by_elimination(rule: Rule, rules: list[Rule], schema: Schema) -> Rule:
    """With two classes, turns "not a" into "b", unless another rule forbids b there."""
    others = [
        at for at, value in enumerate(schema.label.values) if at != rule.label and not value.retired
    ]
    if not rule.forbids or len(others) != 1:
        return rule
    answering = replace(rule, label=others[0], forbids=False)
    rivals = (each for each in rules if clash(answering, each))
    is_free = all(overlap(rule.region, each.region) is None for each in rivals)
    return answering if is_free else rule
