"""A series of samples, the quantities that its features share, and what a feature is."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from treegen.model.windows import steps
from treegen.model.windows.steps import Step, fold, previous

type Limit = Fraction | float  # a float only where it is infinite

_IN_UNITS = (
    *("mean", "least", "greatest", "last", "range", "spread", "peak", "dip", "step", "rise"),
    *("fall", "trend", "bend", "quarter", "excess", "bump", "notch", "curvature"),
    *("eighth", "sixteenth"),
)
KINDS = (
    *(*_IN_UNITS, "crest", "roughness", "turns", "peak-time", "dip-time", "variation", "growth"),
    *("correlation", "rotation", "ratio"),
)
_WIDEST_SUM = 64  # samples; slower changes show in the trend and the quarters instead
_FEWEST_SUMS = 4  # sums in a window; the changes between fewer would be noise


class Quantity(NamedTuple):
    """A whole-number step, and what 1 stands for in the log's own units."""

    step: Step
    unit: Fraction

    def __truediv__(self, other: Quantity) -> Quantity:
        return Quantity(
            steps.ratio(self.step, other.step), self.unit / other.unit / steps.RATIO_ONE
        )


class Feature(NamedTuple):
    kind: str
    name: str
    field: str
    quantity: Quantity
    meaning: str
    sources: tuple[Signal, ...]  # the signals that it is computed from
    has_offset: bool = False  # whether it moves with a sensor's offset
    size: int = 1  # it is computed on sums of this many samples
    is_reversed: bool = False  # of a pair in its other order, which is offered only by name
    is_of_shape: bool = False  # declared in `shapes.py`
    is_of_a_part: bool = False  # of the window, such as its last third

    @property
    def in_units(self) -> bool:
        """Whether it is in the log's own units. A count or a ratio is not."""
        return self.kind in _IN_UNITS


@dataclass(frozen=True, eq=False)
class Signal:
    """A column's samples in fixed point, or a series made from several columns'."""

    name: str
    field: str
    level: Step  # the sample as a whole number of units, minus the origin
    unit: Fraction
    origin: int = 0
    rounding: int = 0  # an unclipped level is off by less than this many units; 0 if it is exact
    limits: tuple[Limit, Limit] = (-math.inf, math.inf)  # the range of valid samples, as levels
    axes: tuple[Signal, ...] = ()  # the axes, if it is the sum of their magnitudes

    @property
    def length(self) -> int:
        return len(self.level.positions)

    def feature(self, kind: str, quantity: Quantity, meaning: str, size: int = 1) -> Feature:
        name = f"{kind.replace('-', ' ')} of {self.name}"
        if size > 1:
            name = f"{size}-sample {name}"
        field = f"{kind.replace('-', '_')}{size if size > 1 else ''}_{self.field}"
        return Feature(kind, name, field, quantity, meaning, (self,), size=size)

    def fold(self, op: str) -> Step:
        return fold(op, self.level, name=f"{op}_{self.field}")

    def above_mean(self, start: int, stop: int, name: str) -> Quantity:
        """The mean of the samples from `start` to `stop`, minus the mean of the whole window."""
        count, length = stop - start, self.length
        common = math.gcd(count, length)
        part = fold("sum", self.level, slice(start, stop), f"{name}_{self.field}")
        excess = part * (length // common) - self.fold("sum") * (count // common)
        return Quantity(excess, self.unit * common / count / length)

    @cached_property
    def trend(self) -> Quantity:
        half = self.length // 2
        late = self.above_mean(half, self.length, "late")
        return Quantity(late.step, late.unit * self.length / half)

    @cached_property
    def mean(self) -> Quantity:
        return Quantity(self.fold("sum") + self.origin * self.length, self.unit / self.length)

    @cached_property
    def variance(self) -> Step:
        """The variance times the square of the window's length, which is a whole number."""
        return self.covariance(self, f"squares_{self.field}")

    def covariance(self, other: Signal, name: str) -> Step:
        products = fold("sum", self.level * other.level, name=name)
        return products * self.length - self.fold("sum") * other.fold("sum")

    @cached_property
    def spread(self) -> Quantity:
        return Quantity(steps.root(self.variance).called(f"spread_{self.field}"), self.mean.unit)

    @cached_property
    def sums(self) -> dict[int, Step]:
        """For each size 1, 2, 4..., the series of the sums of that many samples."""
        found, size = {1: self.level}, 2
        while size <= min(_WIDEST_SUM, self.length // _FEWEST_SUMS):
            found[size] = steps.pairs(found[size // 2]).called(f"sum{size}_{self.field}")
            size *= 2
        return found

    @cached_property
    def changes(self) -> dict[int, Step]:
        """For each size of sum, the series of the differences between one sum and the next."""
        return {
            size: (series - previous(series)).called(f"change{size}_{self.field}")
            for size, series in self.sums.items()
        }

    def rising(self, size: int) -> Step:
        is_up = steps.is_less(steps.number(0), self.changes[size])
        return is_up.called(f"rising{size}_{self.field}")

    def mean_step(self, size: int) -> Quantity:
        total = fold("sum", abs(self.changes[size]), name=f"steps{size}_{self.field}")
        return Quantity(total, self.unit / size / len(total.positions))


def each(size: int) -> str:
    """What a value of a series of sums stands for, as the meanings of features say it."""
    return "sample" if size == 1 else f"mean of {size} samples"
