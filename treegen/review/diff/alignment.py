"""Walks an old and a new tree together, and tells what became of each node."""

from collections.abc import Iterator
from itertools import islice, permutations
from typing import Literal, NamedTuple

from treegen.model.keys import Keys
from treegen.model.tree import Branch, Leaf, Node, Region, Split, children, walk

_LEVELS = 3  # how far below a changed test to look for the old test
_WIDTH = 8  # how many branches of a test to look through for it
_SAME, _MOVED, _SAME_CLASS = 1, 0.5, 0.25  # scores for the likeness of two nodes

type _Pair = tuple[Node | None, Node | None, Keys]  # old and new, and the keys that lead there


class NodeChange(NamedTuple):
    """What became of a test. The kinds `answer` and `confidence` are for a leaf that changed."""

    kind: Literal["kept", "moved", "added", "removed", "answer", "confidence"]
    old: Node | None
    new: Node | None
    where: Region  # the node's region in the new tree, or in the old one if it was removed


class _Place(NamedTuple):
    node: Node | None
    where: Region

    def children(self) -> dict[Node | None, _Place]:
        places: dict[Node | None, _Place] = {None: _NOWHERE}
        if isinstance(split := self.node, Split):
            for keys, child in split.branches:
                reaching = (keys & self.where.get(split.column, keys)) or keys
                places[child] = _Place(child, self.where | {split.column: reaching})
        return places


_NOWHERE = _Place(None, {})


class Alignment:
    """Aligns trees of one schema. `shared` holds, by column, the keys that both models know."""

    def __init__(self, shared: Region) -> None:
        self._shared = shared
        self._tests: dict[Split, object] = {}

    def fingerprint(self, root: Node) -> tuple[object, ...]:
        return tuple(self._identity(node) for node, _ in walk(root))

    def changes(self, old: Node, new: Node) -> Iterator[NodeChange]:
        stack: list[tuple[_Place, _Place]] = [(_Place(old, {}), _Place(new, {}))]
        while stack:
            before, after = stack.pop()
            was, now, below = before.node, after.node, []
            if isinstance(was, Split) and isinstance(now, Split) and self._correspond(was, now):
                if was.column != now.column:
                    yield NodeChange("removed", was, None, before.where)
                    yield NodeChange("added", None, now, after.where)
                else:
                    is_kept = self._identity(was) == self._identity(now)
                    yield NodeChange("kept" if is_kept else "moved", was, now, after.where)
                olds, news = before.children(), after.children()
                below = [(olds[first], news[second]) for first, second, _ in self._paired(was, now)]
            elif isinstance(now, Split) and self._below(now, was) >= self._below(was, now):
                yield NodeChange("added", None, now, after.where)
                closest, news = self._closest_child(now, was), after.children()
                below = [(before if n is closest else _NOWHERE, news[n]) for n in children(now)]
            elif isinstance(was, Split):
                yield NodeChange("removed", was, None, before.where)
                closest, olds = self._closest_child(was, now), before.children()
                below = [(olds[n], after if n is closest else _NOWHERE) for n in children(was)]
            elif was and now and self._identity(was) != self._identity(now):
                yield NodeChange("answer", was, now, after.where)
            elif was and isinstance(now, Leaf) and was.confidence != now.confidence:
                yield NodeChange("confidence", was, now, after.where)
            stack += reversed(below)

    def rerouted_keys(self, old: Split, new: Split) -> Keys:
        """The keys that take another branch now."""
        before = {node: keys for keys, node in old.branches}
        stayed = Keys.union(
            keys & before[was] for was, now, keys in self._paired(old, new) if was and now
        )
        return ((old.answered | new.answered) & self._shared[new.column]) - stayed

    def _identity(self, node: Node) -> object:
        """What makes two nodes the same.

        A new value in one of its branches does not change a test.
        """
        if isinstance(node, Leaf):
            return node.label, node.points
        if node not in self._tests:
            shared = self._shared.get(node.column, Keys())
            sets = frozenset(filter(None, (keys & shared for keys, _ in node.branches)))
            self._tests[node] = node.column, sets
        return self._tests[node]

    def _correspond(self, old: Split, new: Split) -> bool:
        """Whether the new test replaced the old one, rather than being inserted above it."""
        if self._identity(old) == self._identity(new):
            return True
        rival = max(self._below(new, old), self._below(old, new))
        return self._likeness(old, new) >= rival or self._inner(old, new, _LEVELS) > rival

    def _closest_child(self, split: Split, other: Node | None) -> Node:
        """The child that is most like the other tree's node, and is compared with it next."""
        return max(children(split)[:_WIDTH], key=lambda child: self._best(child, other, _LEVELS))

    def _below(self, node: Node | None, other: Node | None, levels: int = _LEVELS) -> float:
        """The greatest likeness to the other tree's node, a few levels below this one."""
        below = children(node)[:_WIDTH] if node and levels else []
        return max((self._best(child, other, levels) for child in below), default=-1)

    def _best(self, node: Node, other: Node | None, levels: int) -> float:
        return (
            max(self._likeness(node, other), self._below(node, other, levels - 1)) if other else 0
        )

    def _likeness(self, first: Node | None, second: Node | None, levels: int = _LEVELS) -> float:
        """Roughly, how many of the top tests of the two subtrees are the same."""
        if isinstance(first, Leaf) and isinstance(second, Leaf):
            return _SAME_CLASS if first.label == second.label else 0
        if isinstance(first, Split) and isinstance(second, Split) and first.column == second.column:
            own = _SAME if self._identity(first) == self._identity(second) else _MOVED
            return own + self._inner(first, second, levels - 1)
        return 0

    def _inner(self, first: Split, second: Split, levels: int) -> float:
        pairs = islice(self._paired(first, second), _WIDTH if levels else 0)
        return sum(self._likeness(one, other, levels) for one, other, _ in pairs)

    def _paired(self, old: Split, new: Split) -> Iterator[_Pair]:
        """Pairs the branches by their keys or, if the columns differ, by their subtrees."""
        if len(old.branches) == len(new.branches) == 2:

            def fit(pairs: list[tuple[Branch, Branch]]) -> float:
                if old.column == new.column:
                    return sum((a.keys & b.keys).size for a, b in pairs)
                return sum(self._likeness(a.node, b.node, 1) for a, b in pairs)

            ways = (list(zip(way, new.sides, strict=True)) for way in permutations(old.sides))
            yield from ((a.node, b.node, b.keys) for a, b in max(ways, key=fit))
            return
        unpaired = {keys.spans[:1]: (keys, node) for keys, node in old.branches}
        for keys, node in new.branches:
            _, match = unpaired.pop(keys.spans[:1], (keys, None))
            yield match, node, keys
        yield from ((node, None, keys) for keys, node in unpaired.values())
