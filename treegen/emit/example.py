"""The call that opens a generated file."""

from __future__ import annotations

from itertools import islice

from treegen.model.keys import PRESENT, Keys
from treegen.model.model import Model
from treegen.model.schema import Column
from treegen.model.tree import Leaf, regions


def example(model: Model) -> tuple[list[tuple[Column, int]], int]:
    """Keys that lead to an early leaf, and that leaf's class. It depends on the rules alone."""
    reached = regions(model.root, model.schema, {})
    leaves = ((node, region) for node, region in reached if isinstance(node, Leaf))
    leaf, region = min(
        islice(leaves, 8), key=lambda each: len(each[1]), default=(model.leaves[0], {})
    )
    columns = model.schema.columns
    return [(columns[at], _plain_key(columns[at], keys)) for at, keys in region.items()], leaf.label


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
