"""What a training gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from treegen.learn.training_set import TrainingSet
from treegen.learn.validation.held_out import HeldOut
from treegen.model.model import Model


class Reason(StrEnum):
    """Why a rebuild changed the rules. Each value completes "changed because"."""

    FRESH = "--fresh keeps nothing"
    CLASSIC = "--classic keeps nothing"
    OPTIONS = "the options that shape the tree changed"
    COLUMN_GONE = "a column that they read is gone, or has another type"
    SAVES_MISTAKES = "the change saves enough mistakes"
    MORE_OF_A_CLASS = "a fresh tree finds more of a class"
    FITS_EVERY_ROW = "a fresh tree fits every row"
    OUTGREW_FLASH = "the kept rules outgrew --max-flash"
    BELOW_STATED_ACCURACY = "the kept rules would fall short of the stated accuracy"
    ONE_TREE = "one tree now does as well"
    SEVERAL_TREES = "several trees now do better than one"
    MORE_MISTAKES = "they make more mistakes than fresh trees would"
    MISSED_CLASS = "fresh trees find a class that they miss"
    MANY_NEW_ROWS = "many rows are new to them"


class Offer(NamedTuple):
    """A size that --max-flash or --trees could choose."""

    leaves: int
    flash: int | None
    accuracy: float | None  # on the folds that choose among the offers
    chosen: bool
    trees: int = 1


class Length(NamedTuple):
    """A length that --window auto tried."""

    samples: int
    accuracy: float | None
    chosen: bool


@dataclass(frozen=True)
class Fitted:
    training: TrainingSet
    model: Model
    offers: Sequence[Offer] = ()
    lengths: Sequence[Length] = ()
    held_out: HeldOut | None = None  # the answers behind the stated accuracy
    # These two are set by a rebuild that trained.
    reason: Reason | None = None
    errors_before: int | None = None  # that the old rules make on the new rows

    @property
    def was_retrained(self) -> bool:
        """False for a first model, and for an existing one that was up to date."""
        return self.errors_before is not None
