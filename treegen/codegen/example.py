"""Chooses the example call for the comment at the top of a generated file."""

from itertools import islice

from treegen.model.keys import PRESENT, Keys
from treegen.model.model import Model
from treegen.model.schema import Column
from treegen.model.tree import Leaf, regions


def example(model: Model) -> tuple[list[tuple[Column, int | None]], int | None]:
    """The keys of an input that needs few columns, and its class. They depend only on the rules.

    If no single rule decides an answer, it gives the columns that are read, without keys or class.
    """
    columns = model.schema.columns
    settled = [(rule.region, rule.label) for rule in model.stated if not rule.forbids]
    if not (model.stated or model.is_forest):
        reached = regions(model.root, model.schema, {})
        leaves = ((region, node.label) for node, region in reached if isinstance(node, Leaf))
        settled = list(islice(leaves, 8))
    if not settled:
        return [(columns[at], None) for at in model.columns_read], None
    region, label = min(settled, key=lambda each: len(each[0]))
    return [(columns[at], _plain_key(columns[at], keys)) for at, keys in region.items()], label


def _plain_key(column: Column, keys: Keys) -> int:
    if not (present := keys & PRESENT):
        return keys.spans[0].low
    low, high = present.spans[0]
    if not column.is_number or low > column.present.spans[0].low:
        return low
    if high >= 0:
        return 0
    if column.kind == "int":
        return high
    return max(column.key(2 * float(column.cell(high + 1) or -1)), low)
