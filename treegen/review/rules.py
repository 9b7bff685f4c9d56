"""A tree as flat rules, and what each of its tests is worth."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from treegen.model.keys import INVALID, MISSING
from treegen.model.model import Model
from treegen.model.schema import Label
from treegen.model.tree import Leaf, Region, Split, entropy, regions, splits
from treegen.model.wording import conditions
from treegen.text import printable, quoted


class Rule(NamedTuple):
    when: str
    answer: Label
    rows: int
    errors: int


def rules(model: Model) -> Iterator[Rule]:
    for node, region in regions(model.root, model.schema, {}):
        if isinstance(node, Leaf):
            rows = sum(node.counts)
            answer = model.schema.classes[node.label]
            yield Rule(
                conditions(region, model.schema), answer, rows, rows - node.counts[node.label]
            )


def refusal(model: Model, split: Split, region: Region, key: int, text: str) -> str:
    """Why a cell with this key and text found no branch."""
    name = printable(model.schema.columns[split.column].name)
    if key == MISSING:
        reason = f"{name} is missing"
    elif key == INVALID:
        reason = f"{name} is {quoted(text)}, which training never saw"
    else:
        where = conditions(region, model.schema)
        reason = f"{name} is {quoted(text)}, which training never saw where {where}"
    return f"{'no answer' if model.fallback is None else 'fail-safe'}: {reason}"


def gain(split: Split) -> float:
    """Bits for each row: the entropy, less the conditional entropy given the branch."""
    after = sum(sum(node.counts) * entropy(node.counts) for _, node in split.branches)
    return max(0.0, entropy(split.counts) - after / max(sum(split.counts), 1))


def candidate_gains(model: Model, split: Split) -> dict[str, float]:
    """Best first. Far down a large tree, the model keeps only the chosen test's."""
    columns = model.schema.columns
    gains = {columns[at].name: each for at, each in split.gains}
    gains.setdefault(columns[split.column].name, gain(split))
    return gains


def importances(model: Model) -> dict[str, float]:
    """Each column's share of all the information that the tests gain, largest first."""
    bits: dict[str, float] = defaultdict(float)
    for split in splits(model.root):
        bits[model.schema.columns[split.column].name] += gain(split) * sum(split.counts)
    total = sum(bits.values()) or 1
    return {name: each / total for name, each in sorted(bits.items(), key=lambda p: -p[1])}
