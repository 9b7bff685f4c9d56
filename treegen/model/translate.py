"""Restates a tree for another schema, whose keys, columns and classes are numbered differently."""

from __future__ import annotations

import math
from collections import defaultdict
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
    """The same decisions under `new`, which has every class of `old`.

    A test becomes a leaf if its column is gone, or has turned from a category into a number.
    """
    classes = [new.label.key(label) for label in old.classes]

    def counts(node: Node) -> tuple[int, ...]:
        moved = [0] * len(new.label.values)
        for at, rows in zip(classes, node.counts, strict=True):
            moved[at] += rows
        return tuple(moved)

    @cache
    def new_keys_by_old(at: int) -> dict[int, list[int]]:
        before = old.columns[at]
        after, found = new.columns[new.index[before.name]], defaultdict(list)
        for key in after.present:
            found[_key_if_any(before, after, key)].append(key)
        return found

    def restated(node: Node, below: list[Node]) -> Node:
        if isinstance(node, Leaf):
            return Leaf(classes[node.label], counts(node), node.confidence, node.points)
        before = old.columns[node.column]
        at = new.index.get(before.name)
        if at is None or new.columns[at].retired or new.columns[at].is_number > before.is_number:
            moved = counts(node)
            return new_leaf(moved.index(max(moved)), moved)
        after, branches = new.columns[at], []
        for (keys, _), child in zip(node.branches, below, strict=True):
            if after.is_number:
                present = _numbers(keys & PRESENT, before, after)
            else:
                table = new_keys_by_old(node.column)
                olds = [key for key in table if key in keys] if before.is_number else keys
                present = Keys.of(key for old_key in olds for key in table.get(old_key, ()))
            branches.append(Branch(present | (keys & ONLY_MISSING), child))
        return new_split(at, branches)

    return fold(root, restated)[root]


def _key_if_any(before: Column, after: Column, key: int) -> int:
    try:
        found = before.key(after.cell(key))
    except (ValueError, OverflowError):  # a word, where there were numbers
        return INVALID
    return INVALID if found == MISSING else found


def _numbers(keys: Keys, before: Column, after: Column) -> Keys:
    def start(key: int) -> int:
        if before.kind == after.kind or not LOWEST < key <= HIGHEST:
            return key
        return float_key(key) if after.kind == "float" else after.key(math.ceil(float_value(key)))

    return Keys((start(low), start(high + 1) - 1) for low, high in keys.spans)
