"""A model as flat rules, and what each of its tests is worth."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from treegen.model.model import Model
from treegen.model.rules.syntax import OTHERWISE
from treegen.model.rules.wording import conditions, outcome
from treegen.model.schema import Label
from treegen.model.tree import Leaf, Node, Region, Split, children, entropy, fold, regions, splits
lazy from treegen.review.search.branch_and_bound import BranchAndBound
lazy from treegen.review.search.logic import LogicBuilder

_STEPS_FOR_A_LEAF = 100  # for cutting the stated rules out of a leaf; nobody reads more pieces


class FlatRule(NamedTuple):
    when: str
    answer: Label
    rows: int | None  # None for a stated rule
    errors: int | None  # for a stated rule, the rows that it overrules
    stated: bool = False
    forbids: bool = False
    tree: int | None = None  # in a forest, the tree's number, from 1
    points: int | None = None


def rules(model: Model) -> Iterator[FlatRule]:
    """The stated rules, which come first, then one for each leaf."""
    schema = model.schema
    for rule, overruled in zip(model.stated, overruled_rows(model), strict=True):
        when, answer = conditions(rule.region, schema), schema.classes[rule.label]
        yield FlatRule(when, answer, None, overruled, True, rule.forbids)
    for tree, leaf, region in leaf_regions(model):
        rows, answer = sum(leaf.counts), schema.label.values[leaf.label].label
        flat = FlatRule(conditions(region, schema), answer, rows, rows - leaf.counts[leaf.label])
        yield flat._replace(tree=tree, points=leaf.points) if tree else flat


def overruled_rows(model: Model) -> list[int | None]:
    """For each stated rule, the training rows whose label it contradicts; None if not counted."""
    counts = model.training.overruled
    return list(counts) if len(counts) == len(model.stated) else [None] * len(model.stated)


def bare_rules(model: Model) -> Iterator[str]:
    """Lines that parse back as rules. For a single tree, each line is true on its own."""
    schema = model.schema
    yield from (f"{rule.text}  # stated" for rule in model.stated)
    logic = None
    for tree, leaf, region in leaf_regions(model):
        pieces, remark = [region], ""
        if tree:
            remark = f"  # +{leaf.points} in tree {tree}"
        elif model.stated:
            logic = logic or LogicBuilder(schema).logic(model)
            search = BranchAndBound([logic], schema, region)
            search.most_steps = _STEPS_FOR_A_LEAF
            pieces = [
                each.region for each in search if each.answers == (logic.classes[leaf.label],)
            ]
            if not search.complete:
                pieces, remark = [region], "  # unless a stated rule applies"
        for piece in pieces:
            yield f"{conditions(piece, schema)}: {outcome(schema, leaf.label)}{remark}"
    if model.fallback is not None:
        yield f"{OTHERWISE}: {outcome(schema, model.fallback)}"


def leaf_regions(model: Model) -> Iterator[tuple[int | None, Leaf, Region]]:
    for tree, root in model.numbered_trees:
        for node, region in regions(root, model.schema, {}):
            if isinstance(node, Leaf):
                yield tree, node, region


def is_by_cost(model: Model, leaf: Leaf) -> bool:
    """Whether a cost, and not the majority of its rows, gave a single tree's leaf its class."""
    return model.options.weighs_classes and leaf.counts[leaf.label] < max(leaf.counts)


def gain(split: Split) -> float:
    """The information gain in bits per row: the entropy minus the conditional entropy."""
    after = sum(sum(node.counts) * entropy(node.counts) for _, node in split.branches)
    return max(0.0, entropy(split.counts) - after / max(sum(split.counts), 1))


def candidate_gains(model: Model, split: Split) -> dict[str, float]:
    """The gain of each column, best first. Deep in a large tree only the chosen one is known."""
    columns = model.schema.columns
    found = {columns[at].name: each for at, each in split.gains}
    found.setdefault(columns[split.column].name, gain(split))
    return found


def gains(model: Model) -> list[dict[str, Any]]:
    """The entropy and the candidates' gains of each test, parents first."""
    return [
        {
            **({"tree": tree} if tree else {}),
            "where": conditions(region, model.schema),
            "column": model.schema.columns[node.column].name,
            "entropy": entropy(node.counts),
            "gains": candidate_gains(model, node),
        }
        for tree, root in model.numbered_trees
        for node, region in regions(root, model.schema, {})
        if isinstance(node, Split)
    ]


def importances(model: Model) -> dict[str, float]:
    """Each column's share of the worth of all tests, largest first.

    In a single tree, a test is worth the information that it gains. In a forest it is worth the
    variance of the points that it explains, since a later tree only corrects the earlier ones and
    gains little information by itself.
    """
    worth: dict[str, float] = defaultdict(float)
    for root in model.trees:
        for split, amount in _variances(root) if model.is_forest else _information(root):
            worth[model.schema.columns[split.column].name] += amount
    total = sum(worth.values()) or 1
    return {name: each / total for name, each in sorted(worth.items(), key=lambda p: -p[1])}


def _information(root: Node) -> Iterator[tuple[Split, float]]:
    return ((split, gain(split) * sum(split.counts)) for split in splits(root))


def _variances(root: Node) -> Iterator[tuple[Split, float]]:
    def given(node: Node, below: list[Counter[int]]) -> Counter[int]:
        if isinstance(node, Leaf):
            return Counter({node.label: node.points * sum(node.counts)})
        return sum(below, Counter())

    totals = fold(root, given)

    def squares(node: Node) -> float:
        return sum(total**2 for total in totals[node].values()) / max(sum(node.counts), 1)

    return ((s, max(0, sum(map(squares, children(s))) - squares(s))) for s in splits(root))
