"""What a learner is given, and what it gives back."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from treegen.arrays import Bools, Ints
from treegen.learn.held_out import HeldOut
from treegen.learn.matrix import Matrix
from treegen.model.model import Model, Step
from treegen.model.options import Options
from treegen.model.tree import Node
lazy from treegen.mcu.size import measure

type Trees = tuple[Node, ...]


@dataclass(frozen=True)
class Task:
    matrix: Matrix
    blank: Model  # all of the model but its trees
    is_open: Bools  # for each row: no stated rule settles it, or overrules its label
    # From some rows, and the columns that kept rules read: the columns that are worth reading.
    columns: Callable[[Ints, Collection[int]], Matrix]
    finished: Callable[[Model], Model]  # as it will be written
    old: Trees | None  # the existing trees under today's schema, if they may be kept
    freshness: float | None  # of those trees, as `Training` has it
    compiler: str | None
    validate: bool

    @property
    def options(self) -> Options:
        return self.blank.options

    def open_rows(self, rows: Ints) -> Ints:
        """Those of the rows that the trees have to answer; all, if the rules leave none."""
        return left if len(left := rows[self.is_open[rows]]) else rows

    def model(self, trees: Sequence[Node], calibration: tuple[Step, ...] = ()) -> Model:
        """With the stated rules, and under the matrix's schema."""
        return replace(self.blank, trees=tuple(trees), calibration=calibration)

    def flash(self, trees: Sequence[Node], calibration: tuple[Step, ...] = ()) -> int:
        """In bytes, on the chip of --mcu."""
        model = self.finished(self.model(trees, calibration))
        return measure(model, self.options.mcu or "", self.compiler).flash


class Offer(NamedTuple):
    """A size that --max-flash or --trees could choose."""

    leaves: int
    flash: int | None
    accuracy: float | None  # on the folds that choose among the offers
    chosen: bool
    trees: int = 1


class Learned(NamedTuple):
    trees: Trees
    held_out: HeldOut | None  # by models learned in the same way without those rows
    offers: Sequence[Offer] = ()
    calibration: tuple[Step, ...] = ()
    fresh: Trees | None = None  # what a first build would give, if these trees are kept ones
    reason: str = ""  # why kept rules changed, if they did
    freshness: float = 1
