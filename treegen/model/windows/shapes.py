"""Features that see a signal's shape: short filters, over the window and over parts of it.

Each filter runs on means of 1, 2, 4... samples, and keeps at most two values between samples.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from treegen.model.windows import steps
from treegen.model.windows.signal import Feature, Quantity, Signal, each
from treegen.model.windows.steps import Step, fold, previous

# Halves and quarters in place of thirds gained nothing, and neither did filters of more taps.
_THIRDS = {"early": "first", "mid": "middle", "late": "last"}
_FEWEST_IN_A_THIRD = 2  # values of a filter; one alone says no more than the means of the parts
_PARTS = {8: "eighth", 16: "sixteenth"}
_SUFFIXES = {1: "st", 2: "nd", 3: "rd"}


class _Statistic(NamedTuple):
    """One fold of one filter. The filter's output is `scale` times the quantity that is meant."""

    kind: str
    op: str
    series: Step
    scale: int
    meaning: str


def of_shape(signal: Signal) -> Iterator[Feature]:
    return (feature._replace(is_of_shape=True) for feature in _features(signal))


def _features(signal: Signal) -> Iterator[Feature]:
    for size in signal.sums:
        for statistic in _statistics(signal, size):
            if not _is_among_the_basic_features(statistic.kind, size):
                yield _feature(signal, size, statistic, slice(None))
            yield from _by_third(signal, size, statistic)
    yield from _means_of_parts(signal)


def _is_among_the_basic_features(kind: str, size: int) -> bool:
    """Whether `features.py` declares it for the whole window."""
    return kind == "step" or (size == 1 and kind in ("peak", "dip", "rise", "fall"))


def _statistics(signal: Signal, size: int) -> Iterator[_Statistic]:
    sums, change, one = signal.sums[size], signal.changes[size], each(size)
    yield _Statistic("peak", "greatest", sums, size, f"the greatest {one} less the window's mean")
    yield _Statistic("dip", "least", sums, size, f"the window's mean less the least {one}")
    onward = f"from one {one} to the next"
    yield _Statistic("rise", "greatest", change, size, f"the greatest rise {onward}")
    yield _Statistic("fall", "least", change, size, f"the greatest fall {onward}")
    yield _Statistic("step", "sum", abs(change), size, f"the mean distance {onward}")
    # The filter -1, 2, -1. It needs three values, which the shortest window lacks.
    if (bump := (previous(change) - change).called(f"bump{size}_{signal.field}")).positions:
        scale, both = 2 * size, "the mean of its two neighbours"
        yield _Statistic("bump", "greatest", bump, scale, f"the most that a {one} is above {both}")
        yield _Statistic("notch", "least", bump, scale, f"the most that a {one} is below {both}")
        meaning = f"the mean distance of a {one} from {both}"
        yield _Statistic("curvature", "sum", abs(bump), scale, meaning)


def _by_third(signal: Signal, size: int, statistic: _Statistic) -> Iterator[Feature]:
    if (count := len(statistic.series.positions)) < _FEWEST_IN_A_THIRD * len(_THIRDS):
        return
    for at, (word, which) in enumerate(_THIRDS.items()):
        part = slice(at * count // 3, (at + 1) * count // 3)
        feature = _feature(signal, size, statistic, part, f"{word}_")
        yield feature._replace(
            name=f"{word} {feature.name}",
            field=f"{word}_{feature.field}",
            meaning=f"in the window's {which} third, {feature.meaning}",
            is_of_a_part=True,
        )


def _feature(
    signal: Signal, size: int, statistic: _Statistic, part: slice, prefix: str = ""
) -> Feature:
    kind, op, series, scale, meaning = statistic
    step = fold(op, series, part, f"{prefix}{kind}{size}_{signal.field}")
    if op == "sum":
        scale *= len(step.positions)
    if kind in ("peak", "dip"):  # the window's mean is taken off, over a common denominator
        common = math.lcm(size, signal.length)
        step = step * (common // size) - signal.fold("sum") * (common // signal.length)
        scale = common
    if op == "least":
        step = steps.number(0) - step
    return signal.feature(kind, Quantity(step, signal.unit / scale), meaning, size)


def _means_of_parts(signal: Signal) -> Iterator[Feature]:
    length = signal.length
    for count, kind in _PARTS.items():
        for number in range(1, count + 1) if count <= length else ():
            start, stop = (number - 1) * length // count, number * length // count
            quantity = signal.above_mean(start, stop, f"{kind}{number}")
            which = f"{number}{_SUFFIXES.get(number, 'th')} {kind}"
            meaning = f"the mean of the window's {which} less that of the whole"
            yield signal.feature(kind, quantity, meaning)._replace(
                name=f"{which} of {signal.name}",
                field=f"{kind}{number}_{signal.field}",
                is_of_a_part=True,
            )
