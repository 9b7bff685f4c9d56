"""The features that a window offers, each declared once, in the steps of `steps.py`."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from operator import add
from typing import NamedTuple

from treegen.model import steps
from treegen.model.steps import Step, fold, previous

KINDS = (
    *("mean", "least", "greatest", "last", "range", "spread", "peak", "dip", "crest"),
    *("step", "roughness", "rise", "fall", "turns", "rises"),
    *("trend", "bend", "quarter", "peak-time", "dip-time", "correlation", "rotation", "ratio"),
)
_UNITLESS = (
    *("crest", "roughness", "turns", "rises", "peak-time", "dip-time"),
    *("correlation", "rotation", "ratio"),
)
_WIDEST_SUM = 64  # samples; slower changes than that show in the trend and the quarters
_FEWEST_SUMS = 4  # in a window, for their steps to say anything


class Reading(NamedTuple):
    """A whole number, and what 1 stands for in the log's own units."""

    step: Step
    unit: Fraction

    def __truediv__(self, other: Reading) -> Reading:
        return Reading(steps.ratio(self.step, other.step), self.unit / other.unit / steps.RATIO_ONE)


class Feature(NamedTuple):
    kind: str
    name: str
    field: str
    reading: Reading
    meaning: str
    has_offset: bool = False  # whether it moves with a sensor's offset

    @property
    def in_units(self) -> bool:
        """Whether it has the log's own units, as a count or a ratio does not."""
        return self.kind not in _UNITLESS


class Signal:
    """A column's samples in fixed point, or a series made from several columns'."""

    def __init__(self, name: str, field: str, level: Step, unit: Fraction, origin: int = 0) -> None:
        self.name, self.field, self.unit, self.origin = name, field, unit, origin
        self.level = level  # the sample, in units, less the origin
        self.length = len(level.positions)

    def feature(self, kind: str, reading: Reading, meaning: str, title: str = "") -> Feature:
        title = title or kind.replace("-", " ")
        field = "_".join([*title.replace("-", " ").split(), self.field])
        field = f"{kind}_{field.replace(f'sample_{kind}_', '')}" if field[0].isdigit() else field
        return Feature(kind, f"{title} of {self.name}", field, reading, meaning)

    def sum(self, part: slice = slice(None), name: str = "sum") -> Step:
        return fold("sum", self.level, part, f"{name}_{self.field}")

    @cached_property
    def mean(self) -> Reading:
        return Reading(self.sum() + self.origin * self.length, self.unit / self.length)

    @cached_property
    def variance(self) -> Step:
        """Times the square of the length."""
        return self.covariance(self, f"squares_{self.field}")

    def covariance(self, other: Signal, name: str) -> Step:
        products = fold("sum", self.level * other.level, name=name)
        return products * self.length - self.sum() * other.sum()

    @cached_property
    def spread(self) -> Reading:
        return Reading(steps.root(self.variance).called(f"spread_{self.field}"), self.mean.unit)

    @cached_property
    def changes(self) -> dict[int, Step]:
        """From each sum of 1, 2, 4... samples to the next, by the samples in a sum."""
        found, series, size = {}, self.level, 1
        while size == 1 or size <= min(_WIDEST_SUM, self.length // _FEWEST_SUMS):
            found[size] = (series - previous(series)).called(f"change{size}_{self.field}")
            size *= 2
            series = steps.pairs(series).called(f"sum{size}_{self.field}")
        return found

    def mean_step(self, size: int) -> Reading:
        total = fold("sum", abs(self.changes[size]), name=f"steps{size}_{self.field}")
        return Reading(total, self.unit / size / len(total.positions))


def of_signal(signal: Signal) -> Iterator[Feature]:
    yield from _extent(signal)
    yield from _frequency(signal)
    if signal.length >= 4:
        yield from _order(signal)


def _extent(signal: Signal) -> Iterator[Feature]:
    unit, length, total = signal.unit, signal.length, signal.sum()
    least, greatest, last = (
        fold(op, signal.level, name=f"{op}_{signal.field}") for op in ("least", "greatest", "last")
    )
    for kind, reading, meaning in (
        ("mean", signal.mean, "the mean of the samples"),
        ("least", Reading(least + signal.origin, unit), "the least sample"),
        ("greatest", Reading(greatest + signal.origin, unit), "the greatest sample"),
        ("last", Reading(last + signal.origin, unit), "the last sample"),
    ):
        yield signal.feature(kind, reading, meaning)._replace(has_offset=True)
    extent = greatest - least
    for kind, reading, meaning in (
        ("range", Reading(extent, unit), "the greatest sample less the least"),
        ("spread", signal.spread, "the standard deviation of the samples"),
        ("peak", Reading(greatest * length - total, unit / length), "the greatest less the mean"),
        ("dip", Reading(total - least * length, unit / length), "the mean less the least"),
        (
            "crest",
            Reading(extent * length, unit / length) / signal.spread,
            "the range over the spread, which knocks raise",
        ),
    ):
        yield signal.feature(kind, reading, meaning)


def _frequency(signal: Signal) -> Iterator[Feature]:
    """Sums of more samples keep slower changes, so their steps stand in for a spectrum."""
    for size, change in signal.changes.items():
        each = "sample" if size == 1 else f"mean of {size} samples"
        sized = "" if size == 1 else f"{size}-sample "
        step, meaning = signal.mean_step(size), f"the mean distance from each {each} to the next"
        yield signal.feature("step", step, meaning, f"{sized}step")
        meaning += ", over the spread"
        yield signal.feature("roughness", step / signal.spread, meaning, f"{sized}roughness")
        rising = steps.is_less(steps.number(0), change).called(f"rising{size}_{signal.field}")
        for kind, series, meaning in (
            ("turns", steps.differs(rising, previous(rising)), "starts or stops rising"),
            ("rises", rising, "is above the one before"),
        ):
            if series.ticks:
                count = fold("sum", series, name=f"{kind}{size}_{signal.field}")
                meaning = f"how often a {each} {meaning}"
                yield signal.feature(kind, Reading(count, Fraction(1)), meaning, sized + kind)
    change = signal.changes[1]
    rise = fold("greatest", change, name=f"rise_{signal.field}")
    fall = steps.number(0) - fold("least", change, name=f"fall_{signal.field}")
    for kind, step_ in (("rise", rise), ("fall", fall)):
        meaning = f"the greatest {kind} from one sample to the next"
        yield signal.feature(kind, Reading(step_, signal.unit), meaning)


def _order(signal: Signal) -> Iterator[Feature]:
    """What comes when, for gestures and for slow sensors."""
    length, total = signal.length, signal.sum()

    def above_mean(start: int, stop: int, name: str) -> Reading:
        count = stop - start
        common = math.gcd(count, length)
        part = signal.sum(slice(start, stop), name) * (length // common)
        return Reading(part - total * (count // common), signal.unit * common / count / length)

    half, quarter = length // 2, length // 4
    trend = above_mean(half, length, "late")
    trend = Reading(trend.step, trend.unit * length / half)
    yield signal.feature("trend", trend, "the mean of the second half less that of the first")
    bend = above_mean(quarter, length - quarter, "middle")
    yield signal.feature("bend", bend, "the mean of the middle half less that of the whole")
    for at in range(4):
        part = above_mean(at * length // 4, (at + 1) * length // 4, f"quarter{at + 1}")
        meaning = f"the mean of quarter {at + 1} of the window less that of the whole"
        yield signal.feature("quarter", part, meaning, f"quarter {at + 1}")
    # A sample above its position, as one number: the position of the extreme is its low bits.
    places = 1 << (length - 1).bit_length()
    stamped = (signal.level - signal.level.low) * places + steps.position(length)
    stamped = stamped.called(f"stamped_{signal.field}")
    for kind, op in (("peak", "greatest"), ("dip", "least")):
        time = fold(op, stamped, name=f"{kind}_{signal.field}") & places - 1
        meaning = f"the position of the {op} sample, from 0"
        yield signal.feature(f"{kind}-time", Reading(time, Fraction(1)), meaning)


def of_pair(a: Signal, b: Signal, *, are_axes: bool) -> Iterator[Feature]:
    field, both = f"{a.field}_{b.field}", f"{a.name} with {b.name}"
    covariance = Reading(a.covariance(b, f"products_{field}"), Fraction(1))
    correlation = covariance / Reading(a.spread.step * b.spread.step, Fraction(1))
    meaning = "from -1 to 1, how closely they move together"
    yield Feature(
        "correlation", f"correlation of {both}", f"correlation_{field}", correlation, meaning
    )
    if not are_axes:
        name, meaning = f"ratio of {a.name} to {b.name}", "one mean over the other, if that is > 0"
        yield Feature("ratio", name, f"ratio_{field}", a.mean / b.mean, meaning, has_offset=True)
    elif a.length >= 4 * _FEWEST_SUMS:
        size = max(size for size in a.changes if size <= a.length // (4 * _FEWEST_SUMS))
        one, other = (
            steps.is_less(steps.number(0), each.changes[size]).called(f"rising{size}_{each.field}")
            for each in (a, b)
        )
        turn = steps.differs(previous(other), one) - steps.differs(previous(one), other)
        count = Reading(fold("sum", turn, name=f"rotation_{field}"), Fraction(1))
        meaning = "the quarter turns of their path, anticlockwise less clockwise"
        yield Feature("rotation", f"rotation of {both}", f"rotation_{field}", count, meaning)


def of_vector(axes: Sequence[Signal]) -> Iterator[Feature]:
    """Of axes that share their unit, and have no origin."""
    first, names = axes[0], ", ".join(axis.name for axis in axes)
    field = "_".join(axis.field for axis in axes)
    whole = Signal(f"({names})", field, first.level, first.unit)
    spread = steps.root(reduce(add, (axis.variance for axis in axes))).called(f"spread_{field}")
    total = Reading(spread, first.spread.unit)
    yield whole.feature("spread", total, "the root of the sum of the axes' variances")
    for size in first.changes:
        sized = "" if size == 1 else f"{size}-sample "
        parts = [axis.mean_step(size) for axis in axes]
        step = Reading(reduce(add, (part.step for part in parts)), parts[0].unit)
        meaning = f"the sum of the axes' {sized}steps"
        yield whole.feature("step", step, meaning, f"{sized}step")
        meaning += ", over their spread"
        yield whole.feature("roughness", step / total, meaning, f"{sized}roughness")
    sizes = reduce(add, (abs(axis.level) for axis in axes)).called(f"sizes_{field}")
    level = steps.at_most(sizes, 2**15 - 1).called(f"size_{field}")
    name = "+".join(f"|{axis.name}|" for axis in axes)
    yield from of_signal(Signal(name, field + "_size", level, first.unit))
