"""The difference of two models: all that makes their generated code return something else."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from treegen.model.model import Model
from treegen.model.rules.wording import conditions
from treegen.model.schema import Cell
from treegen.review.diff.change_search import ChangeSearch
from treegen.review.diff.changes import Change
from treegen.review.diff.edits import Edits
from treegen.review.diff.effect import Replay
from treegen.review.diff.interface import changed_returns, interface_changes, renumbered
from treegen.review.diff.renaming import respelled
from treegen.review.diff.shared_schema import SharedSchema
lazy from treegen.data.table import Table

_AT_THE_LIMIT = "the search reached its limit"
_MOST_NOT_MISSING = 2  # a longer list of columns that only need a value buries the real conditions


@dataclass
class Difference:
    old: Model | None  # None before a first model
    new: Model
    shared: SharedSchema
    edits: Edits
    replay: Replay | None
    changes: list[Change] = field(default_factory=list)  # of the answer
    confidence_changes: list[Change] = field(default_factory=list)  # where the answer stayed
    flash: tuple[int | None, int | None] = (None, None)  # of the old and the new model, on `chip`
    chip: str | None = None
    why_incomplete: str | None = None  # why there may be changes that are not listed
    why_confidence_incomplete: str | None = None

    @property
    def equivalent(self) -> bool | None:
        if self.answer_changed or self.confidence_changed or self.returns:
            return False
        return None if self.why_incomplete or self.why_confidence_incomplete else True

    @property
    def answer_changed(self) -> bool:
        return bool(self.changes or (self.replay and self.replay.changed))

    @property
    def confidence_changed(self) -> bool:
        return bool(self.confidence_changes or (self.replay and self.replay.confidence_changed))

    @property
    def compares_confidence(self) -> bool:
        return self.old is not None and self.shared.have_confidence

    @cached_property
    def returns(self) -> list[str]:
        """The changes to what the code returns that belong to no region."""
        return list(changed_returns(self.old, self.new)) if self.old else []

    @property
    def renumbered(self) -> list[str]:
        return list(renumbered(self.old, self.new)) if self.old else []

    @property
    def interface(self) -> list[str]:
        return list(interface_changes(self.old, self.new))

    def when(self, change: Change, most: int | None = None) -> str:
        """With `most`, long sets and the columns that only need a value are cut short."""
        schema, region = self.shared.schema, change.region
        columns = ((at, schema.columns[at]) for at in region)
        present = {at for at, c in columns if c.is_number and region[at] == c.present != c.domain}
        if most and len(present) > _MOST_NOT_MISSING:
            tested = {at: keys for at, keys in region.items() if at not in present}
            others = f"{conditions(tested, schema, most)} and {len(present)} other"
            text = f"{others if tested else len(present)} columns are not missing"
        else:
            text = conditions(region, schema, most)
        return f"{text}, {_rule_words(*change.by_rule)}" if any(change.constraint) else text

    def example(self, change: Change) -> dict[str, Cell]:
        """An input that shows the change. A renamed column is there under both its names."""
        cells = self.shared.cells(change.witness or change.region)
        before = (self.old or self.new).schema.columns
        pairs = zip(before, self.shared.sides[0].model.schema.columns, strict=True)
        return {old.name: cells[new.name] for old, new in pairs if new.name in cells} | cells

    def as_json(self) -> dict[str, Any]:
        confidence = {
            "confidence_complete": self.why_confidence_incomplete is None,
            "confidence_changes": list(map(self._entry, self.confidence_changes)),
        }
        return {
            "equivalent": self.equivalent,
            "complete": self.why_incomplete is None,
            "first": self.old is None,
            "tests": self.edits.tally._asdict(),
            "edits": list(self.edits.words()),
            "interface": self.interface,
            "returns": self.returns,
            **(self.replay.as_json() if self.replay else {}),
            "old": self.figures(0),
            "new": self.figures(1),
            "changes": list(map(self._entry, self.changes)),
            **(confidence if self.compares_confidence else {}),
        }

    def _entry(self, change: Change) -> dict[str, Any]:
        entry: dict[str, Any] = {"old": change.old, "new": change.new}
        if change.confidences:
            entry = {
                "answer": change.new,
                "old": change.confidences[0],
                "new": change.confidences[1],
            }
        entry |= {"when": self.when(change), "example": self.example(change)}
        if self.shared_replay and change.confidences:
            entry["rows_confidence_changed"] = len(change.rows or ())
        elif self.shared_replay:
            entry |= self.shared_replay.effect_on(change.rows)._asdict()
        return entry

    @property
    def shared_replay(self) -> Replay | None:
        """The replay, if both models answer the same rows of it. Two strides cut other windows."""
        return self.replay if self.replay and self.replay.effect else None

    def figures(self, side: int) -> dict[str, Any] | None:
        if (model := (self.old, self.new)[side]) is None:
            return None
        figures = {"rows": model.rows, "trees": len(model.trees), "leaves": len(model.leaves)}
        scores = self.replay and self.replay.scores[side]
        return figures | {
            "flash": self.flash[side],
            "accuracy": scores and scores.accuracy,
            "events": scores and scores.events and scores.events.as_json(),
            "recall": scores
            and {
                each.label: each.recall
                for at, each in enumerate(scores.by_class())
                if each.rows and at != model.background
            },
        }


def compare(old: Model | None, new: Model, table: Table | None = None) -> Difference:
    """Without an old model, every answer is a change. With a table, large changes come first."""
    shared = SharedSchema(respelled(old, new) if old else new, new)
    replay = None
    if table is not None:
        replay = Replay(shared, table, is_first=old is None)
    difference = Difference(old, new, shared, Edits(shared, is_first=old is None), replay)
    if old and (old.window and old.window.length) != (new.window and new.window.length):
        difference.why_incomplete = "the two models do not answer the same windows"
        if difference.compares_confidence:
            difference.why_confidence_incomplete = difference.why_incomplete
    else:
        _search(difference)
    return difference


def _search(difference: Difference) -> None:
    shared, replay, is_first = difference.shared, difference.replay, difference.old is None
    doubt = shared.why_incomplete()
    rows = replay.changed if replay else None
    search = ChangeSearch(shared, rows, is_first=is_first, of_confidence=False)
    difference.changes = search.changes()
    difference.why_incomplete = doubt if search.complete else _AT_THE_LIMIT
    if difference.compares_confidence:
        rows = replay.confidence_changed if replay else None
        search = ChangeSearch(shared, rows, is_first=False, of_confidence=True)
        difference.confidence_changes = search.changes(difference.equivalent is False)
        difference.why_confidence_incomplete = doubt if search.complete else _AT_THE_LIMIT


def _rule_words(old: str, new: str) -> str:
    """From what a stated rule does in each model, such as "gives hot"."""
    if not old and not new:
        return "unless a stated rule decides"
    if old and new:
        return f"where a stated rule {old} in the old model, and one {new} in the new"
    side, other = ("old", "new") if old else ("new", "old")
    return f"where a stated rule {old or new} in the {side} model, and none decides in the {other}"
