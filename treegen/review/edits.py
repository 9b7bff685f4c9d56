"""The edits that turn one model's trees into another's, in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import partial
from itertools import islice, zip_longest
from typing import Literal, NamedTuple

from treegen.model.keys import Keys
from treegen.model.model import Model
from treegen.model.schema import Label
from treegen.model.tree import Branch, Leaf, Node, Region, Split, children, fold, splits, walk
from treegen.model.wording import MOST_VALUES, condition, conditions
from treegen.review.common import CommonGround, Side
from treegen.review.renaming import respelled
from treegen.text import counted, printable

_LEVELS = 3  # below a changed test, in which its old self is looked for
_WIDTH = 8  # branches of a test that are looked at for that


class Tally(NamedTuple):
    """Of tests. One is moved if it reads the same column, and divides it elsewhere."""

    kept: int
    moved: int
    added: int
    removed: int

    def __str__(self) -> str:
        words = [f"kept {self.kept:,} of {counted(self.kept + self.moved + self.removed, 'test')}"]
        words += [f"{verb} {n:,}" for verb, n in list(self._asdict().items())[1:] if n]
        return ", ".join(words)


class _Edit(NamedTuple):
    tree: int
    what: Callable[[], str]  # worded only if shown
    where: Region


def tally(old: Model, new: Model) -> Tally:
    return Edits(CommonGround(respelled(old, new), new)).tally


class Edits:
    """Both models are walked together. Nodes here have the common schema's columns and keys."""

    def __init__(self, ground: CommonGround, is_first: bool = False) -> None:
        self._schema = ground.schema
        old, new = (side.model for side in ground.sides)
        self._classes = old.schema.classes, new.schema.classes
        self._is_forest = old.is_forest or new.is_forest
        self._counts = Counter[str]()
        self._edits: list[_Edit] = []
        (before, known), (after, also_known) = (_restated(ground, side) for side in ground.sides)
        self._shared = {at: keys & also_known[at] for at, keys in known.items() if at in also_known}
        before = [] if is_first else before
        olds = [self._fingerprint(root, 0) for root in before]
        news = [self._fingerprint(root, 1) for root in after]
        for _, *ends in SequenceMatcher(None, olds, news, autojunk=False).get_opcodes():
            for was, now in zip_longest(range(*ends[:2]), range(*ends[2:])):
                if was is not None and now is not None:
                    self._align(now, before[was], after[now])
                elif now is not None:
                    self._whole_tree(now, after[now], "added")
                else:
                    self._whole_tree(was, before[was], "removed")

    @property
    def tally(self) -> Tally:
        return Tally(*(self._counts[name] for name in Tally._fields))

    def __len__(self) -> int:
        return len(self._edits)

    def words(self) -> Iterator[str]:
        for tree, what, where in self._edits:
            place = f", where {conditions(where, self._schema, MOST_VALUES)}" if where else ""
            yield f"tree {tree + 1}: " * self._is_forest + what() + place

    def _fingerprint(self, root: Node, side: int) -> tuple[object, ...]:
        return tuple(
            self._test(node) if isinstance(node, Split) else self._leaf(node, side)
            for node, _ in walk(root)
        )

    def _test(self, split: Split) -> tuple[int, frozenset[Keys]]:
        """A test stays the same when a new value joins one of its branches."""
        shared = self._shared.get(split.column, Keys())
        return split.column, frozenset(filter(None, (keys & shared for keys, _ in split.branches)))

    def _leaf(self, leaf: Leaf, side: int) -> tuple[Label, int]:
        return self._classes[side][leaf.label], leaf.points

    def _whole_tree(self, tree: int, root: Node, verb: Literal["added", "removed"]) -> None:
        self._counts[verb] += (tests := len(splits(root)))
        self._edits.append(_Edit(tree, lambda: f"{verb} a tree of {counted(tests, 'test')}", {}))

    def _align(self, tree: int, old: Node, new: Node) -> None:
        stack: list[tuple[Node | None, Node | None, Region]] = [(old, new, {})]

        def note(what: Callable[[], str], where: Region, kind: str = "") -> None:
            self._counts[kind] += 1
            self._edits.append(_Edit(tree, what, where))

        while stack:
            was, now, where = stack.pop()
            below: list[tuple[Node | None, Node | None, Keys]] = []
            if isinstance(was, Split) and isinstance(now, Split) and self._are_paired(was, now):
                if self._test(was) == self._test(now):
                    self._counts["kept"] += 1
                else:
                    note(partial(self._moved, was, now), where, "moved")
                below, column = list(_paired(was, now)), now.column
            elif isinstance(now, Split) and self._likeness_below(
                now, was, 1
            ) >= self._likeness_below(was, now, 0):
                note(partial(self._test_words, "added", now, 1), where, "added")
                heir = self._heir(now, was, 1)
                below, column = (
                    [(was if n is heir else None, n, k) for k, n in now.branches],
                    now.column,
                )
            elif isinstance(was, Split):
                note(partial(self._test_words, "removed", was, 0), where, "removed")
                heir = self._heir(was, now, 0)
                below, column = (
                    [(n, now if n is heir else None, k) for k, n in was.branches],
                    was.column,
                )
            elif (
                isinstance(was, Leaf)
                and isinstance(now, Leaf)
                and self._leaf(was, 0) != self._leaf(now, 1)
            ):
                note(partial(self._leaf_words, was, now), where)
            for first, second, keys in reversed(below):
                reaching = keys & where.get(column, keys) or keys
                stack.append((first, second, where | {column: reaching}))

    def _are_paired(self, old: Split, new: Split) -> bool:
        """Whether one test became the other, rather than one being put in above the other."""
        if old.column != new.column or self._test(old) == self._test(new):
            return old.column == new.column
        rivals = self._likeness_below(new, old, 1), self._likeness_below(old, new, 0)
        return self._likeness(old, new) >= max(rivals)

    def _heir(self, split: Split, other: Node | None, side: int) -> Node:
        """The child that goes on to be compared with the other model's node."""
        return max(
            children(split)[:_WIDTH], key=lambda child: self._best(child, other, side, _LEVELS)
        )

    def _likeness_below(self, node: Node | None, other: Node | None, side: int) -> float:
        below = children(node)[:_WIDTH] if node else []
        return max((self._best(child, other, side, _LEVELS) for child in below), default=-1)

    def _best(self, node: Node, other: Node | None, side: int, levels: int) -> float:
        """The likeness to the other model's node of this one, or of one a few levels below."""
        here = self._likeness(other, node) if side else self._likeness(node, other)
        below = children(node)[:_WIDTH] if levels > 1 and other else []
        return max([here, *(self._best(child, other, side, levels - 1) for child in below)])

    def _likeness(self, old: Node | None, new: Node | None, levels: int = _LEVELS) -> float:
        """About how many of the top tests are the same; one that moved, or a leaf, counts less."""
        if isinstance(old, Leaf) and isinstance(new, Leaf):
            return 0.25 * (self._leaf(old, 0)[0] == self._leaf(new, 1)[0])
        if not (isinstance(old, Split) and isinstance(new, Split) and old.column == new.column):
            return 0
        pairs = islice(_paired(old, new), _WIDTH if levels > 1 else 0)
        below = sum(self._likeness(first, second, levels - 1) for first, second, _ in pairs)
        return below + (1 if self._test(old) == self._test(new) else 0.5)

    def _test_words(self, verb: str, split: Split, side: int) -> str:
        """By its narrowest branch, and the answer there if that is a leaf."""
        column = self._schema.columns[split.column]
        keys, node = min(
            split.sides,
            key=lambda b: (isinstance(b.node, Split), 0 if column.is_number else b.keys.size),
        )
        answer = f" (then {self._answer(node, side)})" if isinstance(node, Leaf) else ""
        return f"{verb} the test {condition(column, keys, MOST_VALUES)}{answer}"

    def _leaf_words(self, old: Leaf, new: Leaf) -> str:
        return f"the leaf {self._answer(old, 0)} became {self._answer(new, 1)}"

    def _answer(self, leaf: Leaf, side: int) -> str:
        label, points = self._leaf(leaf, side)
        return printable(label) + (f" +{points}" if self._is_forest else "")

    def _moved(self, old: Split, new: Split) -> str:
        column = self._schema.columns[new.column]
        name = printable(column.name)
        if column.is_number and None not in (old.cut, new.cut) and old.cut != new.cut:
            was, now = (column.cell(split.cut or 0) for split in (old, new))
            return f"moved the threshold of {name} from {was} to {now}"
        before = {node: keys for keys, node in old.branches}
        stayed = Keys.union(
            keys & before[was] for was, now, keys in _paired(old, new) if was and now
        )
        moved = ((old.answered | new.answered) & self._shared[new.column]) - stayed
        return f"moved {condition(column, moved, MOST_VALUES)} to another branch"


def _restated(ground: CommonGround, side: Side) -> tuple[list[Node], Region]:
    """The model's trees, and the keys for which they may have a branch."""
    restate, columns = ground.restater(side, markers=False), side.model.schema.columns

    def moved(node: Node, below: list[Node]) -> Node:
        if isinstance(node, Leaf):
            return node
        sets = [restate(node.column, keys) for keys, _ in node.branches]
        branches = (Branch(keys, child) for (_, keys), child in zip(sets, below, strict=True))
        return Split(sets[0][0], tuple(branches), node.counts)

    known = dict(restate(at, columns[at].known) for at in side.read.values())
    return [fold(root, moved)[root] for root in side.model.trees], known


def _paired(old: Split, new: Split) -> Iterator[tuple[Node | None, Node | None, Keys]]:
    """The nodes behind corresponding branches, with the keys that lead there."""
    if len(old.branches) == len(new.branches) == 2:
        (a, first), (b, second), (c, third), (d, fourth) = *old.sides, *new.sides
        if (a & d).size + (b & c).size > (a & c).size + (b & d).size:
            first, second = second, first
        yield from ((first, third, c), (second, fourth, d))
        return
    unpaired = {keys.spans[:1]: (keys, node) for keys, node in old.branches}
    for keys, node in new.branches:
        _, match = unpaired.pop(keys.spans[:1], (keys, None))
        yield match, node, keys
    yield from ((node, None, keys) for keys, node in unpaired.values())
