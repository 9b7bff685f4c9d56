"""Numbers a new model's categories and lays out its fields so that its tests are cheap."""

from collections import defaultdict
from dataclasses import replace

from treegen.model.keys import MISSING, Keys
from treegen.model.schema import INTEGER_TYPES, Column, Schema
from treegen.model.tree import Node, Split, splits

_NEAR = 32  # a Cortex-M0 loads a byte this near to a struct's start in one instruction
_MOST_TESTS = 100  # of one column, busiest first; the limit bounds the time for a huge tree


def arranged(schema: Schema, *roots: Node) -> Schema:
    """The schema with its codes and fields in the cheapest order.

    This is for a first build only, since afterwards firmware relies on the codes and the order.
    """
    tests = defaultdict(list)
    found = (split for root in roots for split in splits(root))
    for split in sorted(found, key=lambda split: -sum(split.counts)):
        tests[split.column].append(split)
    columns = [_renumbered(column, tests.get(at, [])) for at, column in enumerate(schema.columns)]
    if sum(map(_bytes, columns)) > _NEAR:
        order = sorted(
            range(len(columns)), key=lambda at: (0, _bytes(columns[at])) if at in tests else (1, 0)
        )
        for slot, at in enumerate(order):
            columns[at] = replace(columns[at], slot=slot)
    return replace(schema, columns=tuple(columns))


def _bytes(column: Column) -> int:
    if column.type in INTEGER_TYPES:
        return int(column.type.rpartition("t")[2]) // 8
    return 4 if column.type == "float" else 1


def _renumbered(column: Column, tests: list[Split]) -> Column:
    """Values that share a branch get neighbouring codes, which compile to one range check."""
    if column.kind != "category" or column.has_own_codes or not tests:
        return column
    blocks = [sorted(column.known, key=lambda key: (key == MISSING, key))]
    for test in tests[:_MOST_TESTS]:
        if len(test.branches) == 2:
            blocks = _refined(
                blocks, min((keys for keys, _ in test.branches), key=lambda k: k.size)
            )
    codes = {key: code for code, key in enumerate((key for block in blocks for key in block), 1)}
    values = tuple(value._replace(code=codes[key]) for key, value in enumerate(column.values))
    return replace(column, values=values, missing_code=codes.get(MISSING))


def _refined(blocks: list[list[int]], named: Keys) -> list[list[int]]:
    """Splits each block in two, so that the named values are as close together as possible."""
    members = set(named)
    touched = [at for at, block in enumerate(blocks) if not members.isdisjoint(block)]
    refined = []
    for at, block in enumerate(blocks):
        parts = [[k for k in block if k in members], [k for k in block if k not in members]]
        if len(touched) > 1 and at == touched[0]:
            parts.reverse()
        refined += [part for part in parts if part]
    return refined
