"""What a training gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from treegen.learn.training_set import TrainingSet
from treegen.learn.validation.held_out import HeldOut
from treegen.model.model import Model


class Reason(StrEnum):
    """What forced a rebuild to change the rules. Each value completes "changed because"."""

    FRESH = "--fresh keeps nothing"
    CLASSIC = "--classic keeps nothing"
    OPTIONS = "the options that shape the tree changed"
    COLUMN_GONE = "a column that they read is gone, or has another type"
    OUTGREW_FLASH = "the kept rules would not fit --max-flash"
    ONE_TREE = "one tree now does better than several"
    SEVERAL_TREES = "several trees now do better than one"


class Offer(NamedTuple):
    """A size of one tree that --max-flash could choose."""

    leaves: int
    flash: int | None
    accuracy: float | None  # on the folds that choose among the offers
    chosen: bool
    trees: int = 1


class Length(NamedTuple):
    """A length that --window auto tried."""

    samples: int
    accuracy: float | None  # for events, their F1
    chosen: bool


@dataclass(frozen=True)
class Fitted:
    training: TrainingSet
    model: Model
    offers: Sequence[Offer] = ()
    lengths: Sequence[Length] = ()
    held_out: HeldOut | None = None  # the answers behind the stated accuracy
    reason: Reason | None = None
