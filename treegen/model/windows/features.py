"""The features that a window offers, each declared once, in the steps of `steps.py`."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from operator import add

from treegen.model.windows import steps
from treegen.model.windows.signal import Feature, Quantity, Signal, each
from treegen.model.windows.steps import fold, previous

_ONE = Fraction(1)
_SIGN = ", or 0 unless that is positive"
_PATH_POINTS = (
    16  # points on the path of two axes: enough to trace a circle, few enough to smooth noise
)
_MOST_UNIT_RATIO = (
    256  # columns whose units differ by more than this factor measure different things
)


def of_column(signal: Signal, *, is_axis: bool) -> Iterator[Feature]:
    yield from _levels(signal)
    yield from _extent(signal)
    yield from _frequency(signal)
    if signal.length >= 4:
        yield from _order(signal)
    if not is_axis:  # these ratios ignore a drift in gain, which slow sensors often have
        for kind, quantity, meaning in (
            ("variation", signal.spread, "the spread"),
            ("growth", signal.trend, "the trend"),
        ):
            feature = signal.feature(
                kind, quantity / signal.mean, f"{meaning} over the mean{_SIGN}"
            )
            yield feature._replace(has_offset=True)


def _levels(signal: Signal) -> Iterator[Feature]:
    yield signal.feature("mean", signal.mean, "the mean of the samples")._replace(has_offset=True)
    for kind in ("least", "greatest", "last"):
        quantity = Quantity(signal.fold(kind) + signal.origin, signal.unit)
        yield signal.feature(kind, quantity, f"the {kind} sample")._replace(has_offset=True)


def _extent(signal: Signal) -> Iterator[Feature]:
    least, greatest, total = map(signal.fold, ("least", "greatest", "sum"))
    length, unit = signal.length, signal.unit
    extent, peak, dip = map(
        steps.never_negative, (greatest - least, greatest * length - total, total - least * length)
    )
    crest = Quantity(extent * length, unit / length) / signal.spread
    for kind, quantity, meaning in (
        ("range", Quantity(extent, unit), "the greatest sample less the least"),
        ("spread", signal.spread, "the standard deviation of the samples"),
        ("peak", Quantity(peak, unit / length), "the greatest less the mean"),
        ("dip", Quantity(dip, unit / length), "the mean less the least"),
        ("crest", crest, "the range over the spread, which knocks raise"),
    ):
        yield signal.feature(kind, quantity, meaning)


def _steps(signal: Signal) -> Iterator[Feature]:
    """Sums of more samples keep only slower changes, so their steps stand in for a spectrum."""
    for size in signal.changes:
        step, meaning = (
            signal.mean_step(size),
            f"the mean distance from each {each(size)} to the next",
        )
        yield signal.feature("step", step, meaning, size)
        yield signal.feature("roughness", step / signal.spread, f"{meaning}, over the spread", size)


def _frequency(signal: Signal) -> Iterator[Feature]:
    yield from _steps(signal)
    for size in signal.changes:
        rising = signal.rising(size)
        if len(rising.positions) > 1:
            turns = steps.differs(rising, previous(rising))
            count = Quantity(fold("sum", turns, name=f"turns{size}_{signal.field}"), _ONE)
            meaning = f"how often a {each(size)} starts or stops rising"
            yield signal.feature("turns", count, meaning, size)
    rise = fold("greatest", signal.changes[1], name=f"rise_{signal.field}")
    fall = steps.number(0) - fold("least", signal.changes[1], name=f"fall_{signal.field}")
    for kind, step in (("rise", rise), ("fall", fall)):
        meaning = f"the greatest {kind} from one sample to the next"
        yield signal.feature(kind, Quantity(step, signal.unit), meaning)


def _order(signal: Signal) -> Iterator[Feature]:
    """Features of the order of the samples, for gestures and slow sensors."""
    length = signal.length
    yield signal.feature(
        "trend", signal.trend, "the mean of the second half less that of the first"
    )
    bend = signal.above_mean(length // 4, length - length // 4, "middle")
    yield signal.feature("bend", bend, "the mean of the middle half less that of the whole")
    for at, which in enumerate(("first", "second", "third", "fourth")):
        part = signal.above_mean(at * length // 4, (at + 1) * length // 4, which)
        meaning = f"the mean of the window's {which} quarter less that of the whole"
        yield signal.feature(f"{which}-quarter", part, meaning)._replace(kind="quarter")
    # Pack the level above the position, so that the low bits of the extreme give its position.
    places = 1 << (length - 1).bit_length()
    stamped = (signal.level - signal.level.low) * places + steps.position(length)
    stamped = stamped.called(f"stamped_{signal.field}")
    for kind, op, which in (("peak", "greatest", "last"), ("dip", "least", "first")):
        time = fold(op, stamped, name=f"{kind}_{signal.field}") & places - 1
        meaning = f"the position of the {op} sample, from 0; of equal ones, the {which}"
        yield signal.feature(f"{kind}-time", Quantity(time, _ONE), meaning)


def of_pair(a: Signal, b: Signal, *, are_axes: bool) -> Iterator[Feature]:
    def feature(kind: str, word: str, quantity: Quantity, meaning: str) -> Feature:
        name, field = f"{kind} of {a.name} {word} {b.name}", f"{kind}_{a.field}_{b.field}"
        return Feature(kind, name, field, quantity, meaning, (a, b), kind in ("ratio", "excess"))

    covariance = Quantity(a.covariance(b, f"products_{a.field}_{b.field}"), _ONE)
    correlation = covariance / Quantity(a.spread.step * b.spread.step, _ONE)
    yield feature("correlation", "with", correlation, "how closely they move together, -1 to 1")
    if not are_axes:
        yield feature("ratio", "to", a.mean / b.mean, f"one mean over the other{_SIGN}")
        unit = min(a.mean.unit, b.mean.unit)
        if max(a.mean.unit, b.mean.unit) <= _MOST_UNIT_RATIO * unit:
            one, other = (own.mean.step * int(own.mean.unit / unit) for own in (a, b))
            yield feature("excess", "over", Quantity(one - other, unit), "one mean less the other")
    elif a.length >= _PATH_POINTS:
        size = max(size for size in a.changes if size <= a.length // _PATH_POINTS)
        one, other = a.rising(size), b.rising(size)
        turn = steps.differs(previous(other), one) - steps.differs(previous(one), other)
        count = Quantity(fold("sum", turn, name=f"rotation_{a.field}_{b.field}"), _ONE)
        meaning = "the quarter turns of the path that they draw, anticlockwise less clockwise"
        yield feature("rotation", "with", count, meaning)


def of_vector(axes: Sequence[Signal]) -> Iterator[Feature]:
    """The features of a sensor's axes together. The axes share a unit and have no origin."""
    yield from (feature._replace(sources=tuple(axes)) for feature in _of_all_axes(axes))
    magnitude = _magnitude(axes)
    for feature in (*_levels(magnitude), *_extent(magnitude), *_steps(magnitude)):
        yield feature._replace(has_offset=True)  # an offset moves where an axis changes sign


def _of_all_axes(axes: Sequence[Signal]) -> Iterator[Feature]:
    first, field = axes[0], "_".join(axis.field for axis in axes)
    whole = Signal(f"({', '.join(axis.name for axis in axes)})", field, first.level, first.unit)
    root = steps.root(reduce(add, (axis.variance for axis in axes))).called(f"spread_{field}")
    spread = Quantity(root, first.spread.unit)
    yield whole.feature("spread", spread, "the root of the sum of the axes' variances")
    for size in first.changes:
        parts = [axis.mean_step(size) for axis in axes]
        step = Quantity(reduce(add, (part.step for part in parts)), parts[0].unit)
        meaning = f"the mean distance from each {each(size)} to the next, summed over the axes"
        yield whole.feature("step", step, meaning, size)
        yield whole.feature("roughness", step / spread, f"{meaning}, over the spread", size)


def _magnitude(axes: Sequence[Signal]) -> Signal:
    """The sum of the axes' magnitudes, clipped where the first axis is."""
    first, field = axes[0], "_".join(axis.field for axis in axes)
    sizes = reduce(add, (abs(axis.level) for axis in axes)).called(f"sizes_{field}")
    return Signal(
        name="+".join(f"|{axis.name}|" for axis in axes),
        field=f"size_{field}",
        level=steps.at_most(sizes, first.level.high).called(f"size_{field}"),
        unit=first.unit,
        rounding=sum(axis.rounding for axis in axes),
        limits=(0, sum(max(-axis.limits[0], axis.limits[1]) for axis in axes)),
        axes=tuple(axes),
    )
