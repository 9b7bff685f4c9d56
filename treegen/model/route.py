"""Sends many coded rows down a tree at once."""

from collections.abc import Callable, Iterator

import numpy as np

from treegen.arrays import Bools, Ints
from treegen.model.keys import Keys
from treegen.model.tree import Leaf, Node, Split


def contains(keys: Keys, cells: Ints) -> Bools:
    """Which of the cells are in the set of keys."""
    if len(keys.spans) > 3:  # bisect, rather than make one pass over the cells for each span
        lows, highs = np.array(keys.spans).T
        at = np.searchsorted(lows, cells, side="right") - 1
        return np.asarray((at >= 0) & (cells <= highs[at]))
    found = np.zeros(len(cells), bool)
    for low, high in keys.spans:
        found |= cells == low if low == high else (cells >= low) & (cells <= high)
    return found


def route(root: Node, rows: Ints, keys: Callable[[int, Ints], Ints]) -> Iterator[tuple[Node, Ints]]:
    """Each node at which some rows end, with those rows. `keys` looks up one column's cells."""
    stack = [(root, rows)]
    while stack:
        node, rows = stack.pop()
        if not len(rows):
            continue
        if isinstance(node, Leaf):
            yield node, rows
            continue
        *parts, unanswered = _partition(node, rows, keys(node.column, rows))
        stack.extend((b.node, part) for b, part in zip(node.branches, parts, strict=True))
        if len(unanswered):
            yield node, unanswered


def _partition(split: Split, rows: Ints, cells: Ints) -> list[Ints]:
    """The rows of each branch, followed by the rows that have no branch."""
    if len(split.branches) == 2:
        first, second = (contains(keys, cells) for keys, _ in split.branches)
        return [rows.compress(mask) for mask in (first, second, first == second)]
    spans = [(*span, at) for at, (keys, _) in enumerate(split.branches) for span in keys.spans]
    lows, highs, owners = np.array(sorted(spans)).T
    at = np.searchsorted(lows, cells, side="right") - 1
    branch = np.where((at >= 0) & (cells <= highs[at]), owners[at], len(split.branches))
    ends = np.bincount(branch, minlength=len(split.branches) + 1).cumsum()
    return np.split(rows[np.argsort(branch, kind="stable")], ends[:-1])
