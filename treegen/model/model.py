"""A trained classifier, with all that its file holds.

An input gets its answer in three steps:

1. The first stated rule that names a class, and whose conditions it meets, answers.
2. Otherwise the trees do. One tree answers by its leaf. Several add up their leaves' points, and a
   tie goes to the class that sorts first. Where any has no branch, or where a column holds a key
   that is not `Model.admitted`, `fallback` stands in.
3. If the input meets a stated rule that forbids that answer, it gets `vetoed` instead.

The answer for a window then passes through the stages of `windows/stages.py`, such as --hold.
"""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from treegen.errors import InputError
from treegen.model.option_values import class_index
from treegen.model.options import Options
from treegen.model.roles import Role
from treegen.model.rules.stated import Rule, read_rule, stated_rules
from treegen.model.schema import Column, Label, Schema
from treegen.model.tree import Leaf, Node, Region, splits, walk
from treegen.model.windows.events import EventCounts, Trigger
from treegen.model.windows.window import Window
lazy from treegen.model.windows.rules import kept_on_samples

SURE = 100  # the confidence of a stated rule
_Z = 1.96  # standard errors on each side of a 95% interval


class Estimate(NamedTuple):
    """The accuracy on rows that had no part in choosing the tree."""

    rows: int
    right: int
    baseline: int  # rows that the majority class gets right
    method: str
    by_class: tuple[tuple[int, int], ...] = ()  # the rows of each class, and how many were right
    cases: int = 0  # how many independent rows, recordings or groups there were; 0 if unknown
    upper_bound: bool = False  # a class has only one recording, so new recordings may do worse
    events: EventCounts | None = None  # with --background

    @property
    def accuracy(self) -> float:
        return self.right / self.rows

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval for the accuracy."""
        if not self.cases:
            return None
        share, pull = self.accuracy, _Z**2 / self.cases
        centre = (share + pull / 2) / (1 + pull)
        reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        return min(max(centre - reach, 0), share), max(min(centre + reach, 1), share)


class CalibrationStep(NamedTuple):
    """A forest's confidence when its best class leads the next by at least `lead` points."""

    lead: int
    confidence: int


class Sketch(NamedTuple):
    """What tells the training rows from others, without holding any. data/sketch.py explains it."""

    rows: int  # with a window, the samples
    fingerprint: str  # of all the rows together
    repeats: tuple[float, ...]  # for each class, the share of its rows that equal another row
    one_in: int  # the bits hold one in so many of the different rows
    bits: bytes


@dataclass(frozen=True)
class Training:
    """What the model remembers of its data."""

    digest: str = ""
    # Why each column was left out, by its name.
    left_out: dict[str, Role] = field(default_factory=dict)
    positions: tuple[str, ...] = ()  # the columns in order, if the data had no header
    estimate: Estimate | None = None
    rows: int = 0
    errors: int = 0  # training rows that the whole model gets wrong, stated rules included
    overruled: tuple[int, ...] = ()  # for each stated rule, the rows whose label it contradicts
    seal: str = ""  # a digest of the rules that these figures describe
    # 1 for rules just learned. It falls as rebuilds keep the rules on new rows. None if unknown.
    freshness: float | None = None
    stride: int | None = None  # samples between the starts of the training windows
    label_guessed: bool = False  # treegen guessed the label column, so --label may still correct it
    sketch: Sketch | None = None  # None in a converted model, and in the files of earlier releases


def background_of(schema: Schema, options: Options) -> int | None:
    name = options.background
    return None if name is None else class_index(schema.label, name, "--background")


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    schema: Schema  # with a window, its columns are the features
    trees: tuple[Node, ...]
    options: Options = field(default_factory=Options)
    training: Training = field(default_factory=Training)
    window: Window | None = None
    calibration: tuple[CalibrationStep, ...] = ()  # a forest's, in order of lead, from 0
    trigger: Trigger | None = None  # with --background

    @property
    def root(self) -> Node:
        """The only tree. It is an error to ask this of a forest."""
        (root,) = self.trees
        return root

    @property
    def is_forest(self) -> bool:
        return len(self.trees) > 1

    @property
    def stride(self) -> int:
        """The samples from the end of one window to the end of the next, in the generated code."""
        assert self.window is not None
        return self.options.stride_for(self.window.length)

    @property
    def numbered_trees(self) -> list[tuple[int | None, Node]]:
        """Each tree with the number by which output names it. A single tree has no number."""
        return list(enumerate(self.trees, 1)) if self.is_forest else [(None, self.root)]

    @cached_property
    def stated(self) -> tuple[Rule, ...]:
        rules = stated_rules(self.options.rule, self.schema, self.options.missing)
        if self.window and rules:
            # A build refuses what cannot be kept. A file of 0.2.0 that has such a rule still opens,
            # with its rules on the computed features, and `prove` says that they may not hold.
            with contextlib.suppress(InputError):
                return kept_on_samples(rules, self.schema, self.window)
        return rules

    @property
    def without_stated(self) -> Model:
        return replace(self, options=replace(self.options, rule=())) if self.options.rule else self

    @cached_property
    def fallback(self) -> int | None:
        """The class that stands in for no answer."""
        name = self.options.unknown
        return None if name is None else class_index(self.schema.label, name, "--unknown")

    @cached_property
    def background(self) -> int | None:
        """The class of no event, in a model of events."""
        return background_of(self.schema, self.options)

    @cached_property
    def vetoed(self) -> int | None:
        """The class given in place of a forbidden answer, or to a window with a bad sample.

        It is the fallback, unless a stated rule forbids that class.
        """
        rules: Sequence[Rule] = self.stated
        # Read the rules as written: with two classes, `stated` turns "not a" into "b".
        if self.window:
            rules = [read_rule(text, self.schema) for text in self.options.rule]
        forbidden = {rule.label for rule in rules if rule.forbids}
        return None if self.fallback in forbidden else self.fallback

    def require_valid_options(self) -> None:
        """Raises an InputError if a stated rule or an option names what the schema lacks."""
        _ = self.stated, self.fallback, self.background  # reading them is what checks them

    def answer(self, ending: Node) -> int | None:
        """The class of input that ends at this node of a single tree."""
        return ending.label if isinstance(ending, Leaf) else self.fallback

    def label(self, ending: Node) -> Label | None:
        answer = self.answer(ending)
        return None if answer is None else self.schema.label.values[answer].label

    @cached_property
    def leaves(self) -> list[Leaf]:
        return [node for root in self.trees for node, _ in walk(root) if isinstance(node, Leaf)]

    @cached_property
    def depth(self) -> int:
        return max(depth for root in self.trees for _, depth in walk(root))

    @cached_property
    def columns_read(self) -> list[int]:
        tested = {split.column for root in self.trees for split in splits(root)}
        return sorted(tested.union(*(rule.columns for rule in self.stated)))

    @cached_property
    def admitted(self) -> Region:
        """The keys that each column must hold for the trees to answer at all, whatever the path.

        A forest needs every column that it reads. So does a stated rule, since an unset field would
        otherwise silently switch the rule off. With a window, `push` has checked the samples.
        """
        tested = {at for rule in self.stated for at in rule.region if self.window is None}
        if self.is_forest:
            tested.update(split.column for root in self.trees for split in splits(root))
        columns = {at: self.schema.columns[at] for at in sorted(tested)}
        return {at: column.known & column.in_range for at, column in columns.items()}

    @property
    def names_read(self) -> list[str]:
        return [self.schema.columns[at].name for at in self.columns_read]

    @property
    def data_columns(self) -> tuple[Column, ...]:
        """The columns of the user's data. With a window, the rules read features made from them."""
        return self.window.samples if self.window else self.schema.columns

    @property
    def active_data_columns(self) -> list[Column]:
        """The data's columns, without those that a rebuild has retired."""
        return [column for column in self.data_columns if not column.retired]

    @cached_property
    def data_indices_read(self) -> list[int]:
        """The indices in `data_columns` of the columns that the rules need."""
        return self.window.samples_read(self.names_read) if self.window else self.columns_read

    @property
    def data_columns_read(self) -> list[Column]:
        return [self.data_columns[at] for at in self.data_indices_read]

    @property
    def rows(self) -> int:
        return self.training.rows or sum(self.trees[0].counts)

    @property
    def errors(self) -> int:
        if self.training.rows:
            return self.training.errors
        return sum(sum(leaf.counts) - leaf.counts[leaf.label] for leaf in self.leaves)
