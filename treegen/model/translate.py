"""Converts a tree to another schema, whose keys, columns and classes are numbered differently."""

import math
from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from functools import cache

from treegen.model.keys import (
    HIGHEST,
    INVALID,
    LOWEST,
    MISSING,
    ONLY_MISSING,
    PRESENT,
    Keys,
    float_key,
    float_value,
)
from treegen.model.schema import Column, Schema
from treegen.model.tree import Branch, Leaf, Node, fold, new_leaf, new_split


def translate(root: Node, old: Schema, new: Schema) -> Node:
    """A tree that makes the same decisions under `new`, which must have every class of `old`.

    A test becomes a leaf if its column is gone, or has turned from a category into a number.
    """
    classes = [new.label.key(label) for label in old.classes]

    def counts(node: Node) -> tuple[int, ...]:
        moved = [0] * len(new.label.values)
        for at, rows in zip(classes, node.counts, strict=True):
            moved[at] += rows
        return tuple(moved)

    @cache
    def translation(before: int, after: int) -> Callable[[Keys], Keys]:
        return key_translation(old.columns[before], new.columns[after])

    def converted(node: Node, below: list[Node]) -> Node:
        if isinstance(node, Leaf):
            return Leaf(classes[node.label], counts(node), node.confidence, node.points)
        before = old.columns[node.column]
        at = new.index.get(before.name)
        if at is None or not _can_be_tested(before, new.columns[at]):
            moved = counts(node)
            return new_leaf(moved.index(max(moved)), moved)
        sets = (translation(node.column, at)(keys) for keys, _ in node.branches)
        return new_split(at, [Branch(*pair) for pair in zip(sets, below, strict=True)])

    return fold(root, converted)[root]


def _can_be_tested(before: Column, after: Column) -> bool:
    return not after.retired and (before.is_number or not after.is_number)


def key_translation(before: Column, after: Column) -> Callable[[Keys], Keys]:
    """A function from a set of keys of `before` to the keys of the same cells in `after`."""
    if before.is_number and after.is_number:
        return lambda keys: _numbers(keys & PRESENT, before, after) | (keys & ONLY_MISSING)
    table = defaultdict(list)  # the new keys for each old one
    if after.is_number:
        for key in before.present:
            table[key].append(key_if_any(after, before, key))
    else:
        for key in after.domain - ONLY_MISSING:
            table[key_if_any(before, after, key)].append(key)
    unmatched = after.domain - Keys.of([MISSING, *(key for keys in table.values() for key in keys)])

    def translated(keys: Keys) -> Keys:
        olds = [key for key in table if key in keys] if before.is_number else keys
        found = Keys.of(key for old in olds for key in table.get(old, ())) | (keys & ONLY_MISSING)
        return found | unmatched if INVALID in keys else found

    return translated


def key_if_any(column: Column, other: Column, key: int) -> int:
    """Converts a key of `other` to this column's key for the same cell, or else to INVALID."""
    try:
        found = INVALID if key == INVALID else column.key(other.cell(key))
    except ValueError, OverflowError:  # the cell is a word, and this column holds numbers
        return INVALID
    return INVALID if found == MISSING else found


def _numbers(keys: Keys, before: Column, after: Column) -> Keys:
    if (before.kind, before.step) == (after.kind, after.step):
        return keys
    lowest, highest = before.present.spans[0]

    def start(key: int) -> int:
        """The new key at which an interval starts, if it started at this old key."""
        if not lowest < key <= highest:
            return LOWEST if key <= lowest else HIGHEST + 1
        number = Fraction(float_value(key)) if before.kind == "float" else key * (before.step or 1)
        if after.kind == "float":
            return float_key(float(number))
        return min(max(math.ceil(number / Fraction(after.step or 1)), LOWEST), HIGHEST)

    return Keys((start(low), start(high + 1) - 1) for low, high in keys.spans)
