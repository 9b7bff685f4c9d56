"""What a learner is given, and what it gives back."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from treegen.arrays import Bools, Ints
from treegen.learn.matrix import Matrix
from treegen.learn.selection.folds import Fold, folds_for_choice, quick_folds
from treegen.learn.tree.search import EFFORT
from treegen.model.model import CalibrationStep, Model
from treegen.model.options import Options
from treegen.model.tree import Node
lazy from treegen.codegen.size import measure

type Trees = tuple[Node, ...]
# From some rows, and the columns that kept rules read: the columns that are worth reading.
type ColumnChooser = Callable[[Ints, Collection[int]], Matrix]
# The folds of the stated accuracy search less than the final training, since they are many.
# They look ahead with this effort, and try a dear candidate, such as a forest, on so many folds.
_QUICK_EFFORT, QUICK_FOLDS = EFFORT // 10, 2


@dataclass(frozen=True)
class Task:
    matrix: Matrix
    blank: Model  # all of the model but its trees
    is_open: Bools  # for each row: no stated rule settles it, or overrules its label
    columns: ColumnChooser
    finished: Callable[[Model], Model]  # as it will be written
    old: Trees | None  # the existing trees under today's schema, if they may be kept
    freshness: float | None  # of those trees, as `Training` has it
    compiler: str | None
    calibration: tuple[
        CalibrationStep, ...
    ]  # of the percentages of held-out answers, for --confidence
    quick: bool

    @property
    def options(self) -> Options:
        return self.blank.options

    @property
    def effort(self) -> int:
        return _QUICK_EFFORT if self.quick else EFFORT

    def folds(self, rows: Ints) -> list[Fold]:
        """For a choice among candidates."""
        folds = folds_for_choice(self.matrix, rows)
        return folds[: min(quick_folds(self.matrix, rows), QUICK_FOLDS)] if self.quick else folds

    def open_rows(self, rows: Ints) -> Ints:
        """Those of the rows that the trees have to answer; all, if the rules leave none."""
        return left if len(left := rows[self.is_open[rows]]) else rows

    def model(self, trees: Sequence[Node], calibration: tuple[CalibrationStep, ...] = ()) -> Model:
        """With the stated rules, and under the matrix's schema."""
        return replace(self.blank, trees=tuple(trees), calibration=calibration)

    def flash(self, trees: Sequence[Node], calibration: tuple[CalibrationStep, ...] = ()) -> int:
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
    offers: Sequence[Offer] = ()
    calibration: tuple[CalibrationStep, ...] = ()
    reason: str = ""  # why kept rules changed, if they did
    freshness: float = 1
