"""Reads the trees of a model file, which lists their nodes with parents first."""

from collections.abc import Iterable
from dataclasses import replace

from treegen import limits
from treegen.model.file.document import Document, NodeEntry, require
from treegen.model.keys import INVALID, ONLY_MISSING, PRESENT, Keys, at_least, below
from treegen.model.schema import Column, Label, Schema
from treegen.model.tree import Branch, Leaf, Node, new_leaf, new_split
from treegen.recursion import Recursive, unwind
from treegen.text import quoted


def read_trees(document: Document, schema: Schema) -> tuple[Node, ...]:
    limits.require(len(document["tree"]), limits.NODES, "its nodes")
    return _TreeReader(document, schema).read()


def branch_keys(column: Column, when: Iterable[Label | None]) -> Keys:
    """The keys that take a branch, from its `when` list. This is the reverse of `save.when`."""
    sets = []
    for item in when:
        if item is None:
            require(column.has_missing, f"{quoted(column.name)} has no missing values")
            sets.append(ONLY_MISSING)
        elif column.is_number:
            sets.append(_side_keys(column, str(item)))
        elif (key := column.key(item)) != INVALID:
            sets.append(Keys.of([key]))
        else:
            raise ValueError(f"{quoted(column.name)} has no {quoted(item)}")
    return Keys.union(sets)


def _side_keys(column: Column, side: str) -> Keys:
    match side.split():
        case ["any"]:
            return PRESENT
        case ["<" | ">=" as sign, number]:
            cut = column.key(int(number) if column.kind == "int" and not column.step else number)
            if column.present.spans[0].low < cut:
                return below(cut) if sign == "<" else at_least(cut)
    raise ValueError(f"{quoted(side)} is no threshold")


def check_branches(column: Column, sets: list[Keys]) -> None:
    """No key may take two branches, and a test of a number has two that cover every number."""
    answered, problem = Keys.union(sets), f"a test of {quoted(column.name)} has bad branches"
    require(sets and all(sets) and answered.size == sum(keys.size for keys in sets), problem)
    if column.is_number:
        are_intervals = all(len((keys & PRESENT).spans) <= 1 for keys in sets)
        require(len(sets) == 2 and are_intervals and answered & PRESENT == PRESENT, problem)


class _TreeReader:
    def __init__(self, document: Document, schema: Schema) -> None:
        self._schema = schema
        # Each list is reversed, so that pop() gives its next entry.
        self._nodes = document["tree"][::-1]
        self._leaf_rows = document["training"]["leaf_rows"][::-1]
        self._gains = document["training"]["gains"][::-1]

    def read(self) -> tuple[Node, ...]:
        trees = []
        while self._next_depth() == 0:
            trees.append(unwind(self._node(0)))
        require(trees, "its tree has no root")
        limits.require(len(trees), limits.TREES, "its trees")
        require(not self._nodes and not any(self._leaf_rows), "its tree has stray lines")
        return tuple(trees)

    def _next_depth(self) -> int | None:
        return self._nodes[-1]["depth"] if self._nodes else None

    def _node(self, depth: int) -> Recursive[Node]:
        limits.require(depth, limits.DEPTH, "its depth")
        entry = self._nodes.pop()
        if "test" not in entry:
            return self._leaf(entry)
        index = self._schema.index
        at = index[entry["test"]]
        column = self._schema.columns[at]
        require(not column.retired, f"it tests the retired column {quoted(column.name)}")
        require(self._gains, 'it has more tests than entries in "gains"')
        gains = tuple((index[name], gain) for name, gain in self._gains.pop().items())
        branches = []
        while self._next_depth() == depth + 1:
            keys = branch_keys(column, self._nodes[-1]["when"])
            branches.append(Branch(keys, (yield self._node(depth + 1))))
        check_branches(column, [keys for keys, _ in branches])
        return replace(new_split(at, branches), gains=gains)

    def _leaf(self, entry: NodeEntry) -> Leaf:
        require(self._leaf_rows, 'it has more leaves than entries in "leaf_rows"')
        counts = [0] * len(self._schema.label.values)
        for name, rows in self._leaf_rows.pop().items():
            counts[self._class(name)] = rows
        leaf = new_leaf(self._class(entry["class"]), counts)
        confidence = entry.get("confidence", leaf.confidence)
        return replace(leaf, confidence=confidence, points=entry.get("points", 0))

    def _class(self, name: Label) -> int:
        if (at := self._schema.label.key(name)) == INVALID:
            raise ValueError(f"there is no class {quoted(name)}")
        return at
