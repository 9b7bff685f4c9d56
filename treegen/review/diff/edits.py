"""The edits that turn one model's trees into another's, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from treegen.model.model import CalibrationStep, Model
from treegen.model.rules.wording import MOST_VALUES, condition, conditions
from treegen.model.schema import Label
from treegen.model.tree import Branch, Leaf, Node, Region, Split, fold, splits
from treegen.review.diff.alignment import Alignment, NodeChange
from treegen.review.diff.renaming import respelled
from treegen.review.diff.shared_schema import ComparedModel, SharedSchema
from treegen.text import counted, printable


class EditCounts(NamedTuple):
    """How many tests were edited in each way."""

    kept: int
    moved: int  # to another threshold
    added: int
    removed: int
    regrouped: int  # some values take another branch

    def __str__(self) -> str:
        before = self.kept + self.moved + self.removed + self.regrouped
        words = [f"kept {self.kept:,} of {counted(before, 'test')}"]
        if self.moved:
            words.append(f"moved {counted(self.moved, 'threshold')}")
        words += [f"{verb} {n:,}" for verb, n in list(self._asdict().items())[2:] if n]
        return ", ".join(words)


def tally(old: Model, new: Model) -> EditCounts:
    return Edits(SharedSchema(respelled(old, new), new)).tally


class Edits:
    def __init__(self, shared: SharedSchema, is_first: bool = False) -> None:
        self._schema = shared.schema
        models = [side.model for side in shared.sides]
        self._classes = list(dict.fromkeys(name for m in models for name in m.schema.classes))
        self._is_forest = any(model.is_forest for model in models)
        self._by_leaf = shared.have_confidence and not self._is_forest
        self._counts = Counter[str]()
        self._edits: list[tuple[int, NodeChange | str]] = []  # each with its tree's index
        (before, known), (after, also) = (_restated(shared, s, self._classes) for s in shared.sides)
        self._alignment = Alignment({at: k & also[at] for at, k in known.items() if at in also})
        olds = [] if is_first else list(map(self._alignment.fingerprint, before))
        news = list(map(self._alignment.fingerprint, after))
        for _, *ends in SequenceMatcher(None, olds, news, autojunk=False).get_opcodes():
            for was, now in zip_longest(range(*ends[:2]), range(*ends[2:])):
                old, new = None if was is None else before[was], None if now is None else after[now]
                self._compare(was if now is None else now, old, new)
        # A rebuild moves most confidences a little, which must not bury the other edits.
        self._edits.sort(key=lambda each: _is_of_confidence(each[1]))
        self._recalibrated = list(_recalibrated(*(model.calibration for model in models)))

    @property
    def tally(self) -> EditCounts:
        return EditCounts(*(self._counts[name] for name in EditCounts._fields))

    def __len__(self) -> int:
        return len(self._edits) + len(self._recalibrated)

    def words(self) -> Iterator[str]:
        for tree, edit in self._edits:
            text = edit if isinstance(edit, str) else self._what(edit) + self._where(edit.where)
            yield f"tree {tree + 1}: {text}" if self._is_forest else text
        yield from self._recalibrated

    def _compare(self, tree: int, old: Node | None, new: Node | None) -> None:
        changes = list(self._alignment.changes(old, new)) if old and new else []
        changes = [each for each in changes if self._by_leaf or not _is_of_confidence(each)]
        kinds = Counter(map(self._kind, changes))
        is_replaced = self._is_forest and kinds["added"] and kinds["removed"] and not kinds["kept"]
        if changes and not is_replaced:
            self._counts += kinds
            self._edits += [(tree, change) for change in changes if change.kind != "kept"]
        elif is_replaced or not (old and new):
            sizes = {verb: len(splits(t)) for verb, t in (("removed", old), ("added", new)) if t}
            self._counts.update(sizes)
            words = (f"{verb} a tree of {counted(n, 'test')}" for verb, n in sizes.items())
            self._edits.append((tree, ", and ".join(words)))

    def _kind(self, change: NodeChange) -> str:
        return "regrouped" if change.kind == "moved" and not self._cuts(change) else change.kind

    def _cuts(self, change: NodeChange) -> list[int]:
        """The old threshold and the new, if it moved."""
        tests = (node for node in (change.old, change.new) if isinstance(node, Split))
        found = [t.cut for t in tests if self._schema.columns[t.column].is_number]
        cuts = [cut for cut in found if cut is not None]
        return cuts if len(set(cuts)) == 2 else []

    def _what(self, change: NodeChange) -> str:
        old, new = change.old, change.new
        if isinstance(old, Leaf) and isinstance(new, Leaf):
            moved = f"went from {old.confidence} to {new.confidence}"
            if change.kind == "confidence":
                return f"the confidence of the leaf {self._answer(new)} {moved}"
            text = f"the leaf {self._answer(old)} became {self._answer(new)}"
            is_moved = self._by_leaf and old.confidence != new.confidence
            return f"{text} and its confidence {moved}" if is_moved else text
        test = new or old
        assert isinstance(test, Split)
        column = self._schema.columns[test.column]
        if cuts := self._cuts(change):
            was, now = map(column.cell, cuts)
            return f"moved the threshold of {printable(column.name)} from {was} to {now}"
        if new and isinstance(old, Split):
            rerouted_keys = condition(column, self._alignment.rerouted_keys(old, test), MOST_VALUES)
            return f"sent {rerouted_keys} down another branch"

        def rank(branch: Branch) -> tuple[bool, int, int]:
            """Describe a test by a branch that is a leaf, or else by its smaller one."""
            size = 0 if column.is_number else branch.keys.size
            return isinstance(branch.node, Split), sum(branch.node.counts), size

        keys, node = min(test.sides, key=rank)
        answer = f" (then {self._answer(node)})" if isinstance(node, Leaf) else ""
        text = condition(column, keys or test.answered, MOST_VALUES)
        return f"{change.kind} the test {text}{answer}"

    def _where(self, region: Region) -> str:
        known = {at: keys for at, keys in region.items() if keys}
        return f", where {conditions(known, self._schema, MOST_VALUES)}" if known else ""

    def _answer(self, leaf: Leaf) -> str:
        name = printable(self._classes[leaf.label])
        return f"{name} +{leaf.points}" if self._is_forest else name


def _is_of_confidence(edit: NodeChange | str) -> bool:
    return isinstance(edit, NodeChange) and edit.kind == "confidence"


def _recalibrated(old: Sequence[CalibrationStep], new: Sequence[CalibrationStep]) -> Iterator[str]:
    """A line for each range of leads to which two forests give different confidences."""
    starts = sorted({step.lead for step in (*old, *new)}) if old and new else []
    for start, end in zip_longest(starts, starts[1:]):
        was, now = (max(s for s in steps if s.lead <= start).confidence for steps in (old, new))
        if was != now:
            leads = f"{start} or more" if end is None else f"{start} to {end - 1}"
            yield f"the confidence at a lead of {leads} points went from {was} to {now}"


def _restated(
    shared: SharedSchema, side: ComparedModel, classes: list[Label]
) -> tuple[list[Node], Region]:
    """The model's trees in the shared schema, and the keys for which they may have a branch."""
    restate, schema = shared.restater(side, markers=False), side.model.schema
    labels = list(map(classes.index, schema.classes))

    def moved(node: Node, below: list[Node]) -> Node:
        if isinstance(node, Leaf):
            return replace(node, label=labels[node.label])
        sets = [restate(node.column, keys) for keys, _ in node.branches]
        branches = (Branch(keys, child) for (_, keys), child in zip(sets, below, strict=True))
        return Split(sets[0][0], tuple(branches), node.counts)

    known = dict(restate(at, schema.columns[at].known) for at in side.read.values())
    return [fold(root, moved)[root] for root in side.model.trees], known
