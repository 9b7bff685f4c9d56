"""A trained classifier, with all that its file holds."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from treegen.model.options import Options, class_index
from treegen.model.schema import Label, Schema
from treegen.model.tree import Leaf, Node, splits, walk


class Estimate(NamedTuple):
    """Accuracy on rows that had no part in choosing the tree."""

    rows: int
    right: int
    baseline: int  # rows that the majority class gets right
    method: str


@dataclass(frozen=True)
class Training:
    """What the model remembers of its data."""

    digest: str = ""
    left_out: dict[str, str] = field(default_factory=dict)  # column: reason
    positions: tuple[str, ...] = ()  # the columns in order, if the data had no header
    estimate: Estimate | None = None


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    schema: Schema
    root: Node
    options: Options = field(default_factory=Options)
    training: Training = field(default_factory=Training)

    @cached_property
    def fallback(self) -> int | None:
        """The class that stands in for no answer."""
        name = self.options.unknown
        return None if name is None else class_index(self.schema.label, name, "--unknown")

    def answer(self, ending: Node) -> int | None:
        """The class of input that ends at this node."""
        return ending.label if isinstance(ending, Leaf) else self.fallback

    def label(self, ending: Node) -> Label | None:
        answer = self.answer(ending)
        return None if answer is None else self.schema.label.values[answer].label

    @cached_property
    def leaves(self) -> list[Leaf]:
        return [node for node, _ in walk(self.root) if isinstance(node, Leaf)]

    @cached_property
    def depth(self) -> int:
        return max(depth for _, depth in walk(self.root))

    @cached_property
    def columns_read(self) -> list[int]:
        return sorted({split.column for split in splits(self.root)})

    @property
    def names_read(self) -> list[str]:
        return [self.schema.columns[at].name for at in self.columns_read]

    @property
    def rows(self) -> int:
        return sum(self.root.counts)

    @property
    def errors(self) -> int:
        return sum(sum(leaf.counts) - leaf.counts[leaf.label] for leaf in self.leaves)
