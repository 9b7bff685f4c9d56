"""The edits that turn one model's trees into another's, in words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from treegen.model.model import Model
from treegen.model.rules.wording import MOST_VALUES, condition, conditions
from treegen.model.schema import Label
from treegen.model.tree import Branch, Leaf, Node, Region, Split, fold, splits
from treegen.review.diff.alignment import Alignment, Fate
from treegen.review.diff.common import CommonGround, Side
from treegen.review.diff.renaming import respelled
from treegen.text import counted, printable


class EditCounts(NamedTuple):
    """Of tests."""

    kept: int
    moved: int  # to another threshold
    added: int
    removed: int
    regrouped: int  # some values take another branch

    def __str__(self) -> str:
        before = self.kept + self.moved + self.removed + self.regrouped
        words = [f"kept {self.kept:,} of {counted(before, 'test')}"]
        words += [f"moved {counted(self.moved, 'threshold')}"] * bool(self.moved)
        words += [f"{verb} {n:,}" for verb, n in list(self._asdict().items())[2:] if n]
        return ", ".join(words)


def tally(old: Model, new: Model) -> EditCounts:
    return Edits(CommonGround(respelled(old, new), new)).tally


class Edits:
    def __init__(self, ground: CommonGround, is_first: bool = False) -> None:
        self._schema = ground.schema
        models = [side.model for side in ground.sides]
        self._classes = list(dict.fromkeys(name for m in models for name in m.schema.classes))
        self._is_forest = any(model.is_forest for model in models)
        self._counts = Counter[str]()
        self._edits: list[tuple[int, Fate | str]] = []  # each with its tree; worded only if shown
        (before, known), (after, also) = (_restated(ground, s, self._classes) for s in ground.sides)
        self._alignment = Alignment({at: k & also[at] for at, k in known.items() if at in also})
        olds = [] if is_first else list(map(self._alignment.fingerprint, before))
        news = list(map(self._alignment.fingerprint, after))
        for _, *ends in SequenceMatcher(None, olds, news, autojunk=False).get_opcodes():
            for was, now in zip_longest(range(*ends[:2]), range(*ends[2:])):
                old, new = None if was is None else before[was], None if now is None else after[now]
                self._compare(was if now is None else now, old, new)

    @property
    def tally(self) -> EditCounts:
        return EditCounts(*(self._counts[name] for name in EditCounts._fields))

    def __len__(self) -> int:
        return len(self._edits)

    def words(self) -> Iterator[str]:
        for tree, edit in self._edits:
            text = edit if isinstance(edit, str) else self._what(edit) + self._where(edit.where)
            yield f"tree {tree + 1}: " * self._is_forest + text

    def _compare(self, tree: int, old: Node | None, new: Node | None) -> None:
        fates = list(self._alignment.fates(old, new)) if old and new else []
        kinds = Counter(map(self._kind, fates))
        is_another = self._is_forest and kinds["added"] and kinds["removed"] and not kinds["kept"]
        if fates and not is_another:
            self._counts += kinds
            self._edits += [(tree, fate) for fate in fates if fate.kind != "kept"]
        elif is_another or not (old and new):
            sizes = {verb: len(splits(t)) for verb, t in (("removed", old), ("added", new)) if t}
            self._counts.update(sizes)
            words = (f"{verb} a tree of {counted(n, 'test')}" for verb, n in sizes.items())
            self._edits.append((tree, ", and ".join(words)))

    def _kind(self, fate: Fate) -> str:
        return "regrouped" if fate.kind == "moved" and not self._cuts(fate) else fate.kind

    def _cuts(self, fate: Fate) -> list[int]:
        """The old threshold and the new, if it moved."""
        tests = (node for node in (fate.old, fate.new) if isinstance(node, Split))
        found = [t.cut for t in tests if self._schema.columns[t.column].is_number]
        cuts = [cut for cut in found if cut is not None]
        return cuts if len(set(cuts)) == 2 else []

    def _what(self, fate: Fate) -> str:
        old, new = fate.old, fate.new
        if isinstance(old, Leaf) and isinstance(new, Leaf):
            return f"the leaf {self._answer(old)} became {self._answer(new)}"
        test = new or old
        assert isinstance(test, Split)
        column = self._schema.columns[test.column]
        if cuts := self._cuts(fate):
            was, now = map(column.cell, cuts)
            return f"moved the threshold of {printable(column.name)} from {was} to {now}"
        if new and isinstance(old, Split):
            strays = condition(column, self._alignment.strays(old, test), MOST_VALUES)
            return f"sent {strays} down another branch"

        def rank(branch: Branch) -> tuple[bool, int, int]:
            """A test is named by a branch that ends at once, and then by the smaller one."""
            size = 0 if column.is_number else branch.keys.size
            return isinstance(branch.node, Split), sum(branch.node.counts), size

        keys, node = min(test.sides, key=rank)
        answer = f" (then {self._answer(node)})" if isinstance(node, Leaf) else ""
        return (
            f"{fate.kind} the test {condition(column, keys or test.answered, MOST_VALUES)}{answer}"
        )

    def _where(self, region: Region) -> str:
        known = {at: keys for at, keys in region.items() if keys}
        return f", where {conditions(known, self._schema, MOST_VALUES)}" if known else ""

    def _answer(self, leaf: Leaf) -> str:
        return printable(self._classes[leaf.label]) + f" +{leaf.points}" * self._is_forest


def _restated(ground: CommonGround, side: Side, classes: list[Label]) -> tuple[list[Node], Region]:
    """The model's trees in the common schema, and the keys for which they may have a branch."""
    restate, schema = ground.restater(side, markers=False), side.model.schema
    labels = list(map(classes.index, schema.classes))

    def moved(node: Node, below: list[Node]) -> Node:
        if isinstance(node, Leaf):
            return replace(node, label=labels[node.label])
        sets = [restate(node.column, keys) for keys, _ in node.branches]
        branches = (Branch(keys, child) for (_, keys), child in zip(sets, below, strict=True))
        return Split(sets[0][0], tuple(branches), node.counts)

    known = dict(restate(at, schema.columns[at].known) for at in side.read.values())
    return [fold(root, moved)[root] for root in side.model.trees], known
