"""How raw samples become the features that the trees read."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations, pairwise
from typing import NamedTuple

from treegen.errors import InputError
from treegen.model.keys import float_value
from treegen.model.schema import INTEGER_TYPES, Column
from treegen.model.windows import steps
from treegen.text import quoted
lazy from treegen.model.windows.features import of_column, of_pair, of_vector
lazy from treegen.model.windows.shapes import of_shape
lazy from treegen.model.windows.signal import Feature, Limit, Signal

# The exponents that a scale may have. With these, a subnormal float always gets the level 0, and
# the clipping limits of a whole number fit 64 bits.
EXPONENTS = frozendict({"float": range(-100, 108), "int": range(48)})
# The most bits in a sample once it is divided by 2**exponent. A float32 holds 23 with one to spare.
# With 33, a double can still tell apart all thresholds on the sum of a window of whole numbers.
FIXED_BITS = frozendict({"float": 23, "int": 33})
# The bits in a window's sum, without the sign. MicroPython holds that without allocating memory.
_SUM_BITS = 29
# The bits in a sample less its origin, so that adding an offset to it cannot overflow 64 bits.
_WHOLE_BITS = 60
# Up to so many columns outside any vector, every pair has features. Beyond, only neighbours do.
_MOST_COLUMNS_TO_PAIR = 8
_MOST_COLUMNS_WITH_SHAPES = 16  # each has some hundreds of such features
_FIELD_LENGTH = 56  # leaves room for a suffix within the 63 characters that C99 tells apart


class Scale(NamedTuple):
    """A column's fixed point. A sample becomes a whole `level`: sample / 2**exponent - origin."""

    exponent: int = 0
    origin: int = 0
    extra_bits: int = 0  # added to `level_bits`, so that clipping does not affect a stated rule

    @property
    def unit(self) -> Fraction:
        return Fraction(2) ** self.exponent


def level_bits(length: int) -> int:
    """Levels are clipped to so many bits and a sign, so that a window's sum fits 30 bits."""
    return min(15, _SUM_BITS - (length - 1).bit_length())


def most_extra_bits(length: int, kind: str, exponent: int) -> int:
    """The most bits that a level can gain, while a window's sum fits 30 bits and a sample 64."""
    most = min(FIXED_BITS["float"], _SUM_BITS - (length - 1).bit_length())
    if kind == "int":
        most = min(most, _WHOLE_BITS - exponent)
    return max(most - level_bits(length), 0)


@dataclass(frozen=True)
class Window:
    length: int
    samples: tuple[Column, ...]  # the log's own columns
    scales: dict[int, Scale]  # of the columns of numbers that are in use, in the features' order
    vectors: tuple[tuple[int, ...], ...] = ()  # columns that are the axes of one sensor
    rate: float | None = None  # samples a second, where the log has a clock
    holds_a_take: bool = False  # such as one gesture, which is padded if it ends early

    @cached_property
    def features(self) -> dict[str, Feature]:
        """All the features of the columns of numbers, by name."""
        signals = {at: self._signal(at) for at in self.scales}
        in_vectors = {at for vector in self.vectors for at in vector}
        found = [f for at in signals for f in of_column(signals[at], is_axis=at in in_vectors)]
        for vector in self.vectors:
            axes = [signals[at] for at in vector]
            found += of_vector(axes)
            found += (f for pair in combinations(axes, 2) for f in of_pair(*pair, are_axes=True))
        others = [signal for at, signal in signals.items() if at not in in_vectors]
        for pair in (
            combinations(others, 2) if len(others) <= _MOST_COLUMNS_TO_PAIR else pairwise(others)
        ):
            found += of_pair(*pair, are_axes=False)
            found += (f._replace(is_reversed=True) for f in of_pair(*pair[::-1], are_axes=False))
        if len(signals) <= _MOST_COLUMNS_WITH_SHAPES:
            found += (feature for signal in signals.values() for feature in of_shape(signal))
        return {feature.name: feature for feature in found}

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """What the trees may read: the last sample of each category, then the features."""
        columns = [each for each in self.samples if not (each.is_number or each.retired)]
        fields = {column.stem.lower() for column in self.samples}
        for column in columns:
            if column.name in self.features:
                raise InputError(f"{quoted(column.name)} is also a feature's name. Rename it.")
        for name, feature in self.features.items():
            field, (step, unit) = unique(feature.field, fields), feature.quantity
            kind, seen = f"int{step.bits}", (step.low, step.high)
            columns.append(
                Column(name, "int", kind, seen=seen, field=field, promised=True, step=unit)
            )
        return tuple(replace(column, slot=slot) for slot, column in enumerate(columns))

    def open_at_once(self, stride: int) -> int:
        """The most windows that hold the same sample, if one starts every `stride` samples."""
        return math.ceil(self.length / stride)

    def meaning(self, name: str) -> str:
        return self.features[name].meaning if name in self.features else "its last sample"

    def samples_read(self, names: Iterable[str]) -> list[int]:
        """The log's columns from which these features are made."""
        names = set(names)
        needed = steps.in_order(
            self.features[n].quantity.step for n in names & self.features.keys()
        )
        direct = (at for at, column in enumerate(self.samples) if column.name in names)
        return sorted({step.column for step in needed if step.column >= 0}.union(direct))

    def _signal(self, at: int) -> Signal:
        column, scale = self.samples[at], self.scales[at]
        field, (exponent, origin, extra_bits) = column.stem.lower(), scale
        bits = level_bits(self.length) + extra_bits
        low, high = origin - 2**bits, origin + 2**bits - 1
        if column.kind == "float":
            fixed_bits = FIXED_BITS["float"] if origin else bits
            sample = steps.float_sample(at, exponent, fixed_bits, self.length)
            sample, exponent = sample.called(f"{'fixed' if origin else 'level'}_{field}"), 0
        else:
            sample = steps.whole_sample(at, *INTEGER_TYPES[column.type], self.length)
        sample = steps.at_least(sample, low << exponent).called(f"raised_{field}")
        sample = steps.at_most(sample, (high + 1 << exponent) - 1).called(f"clipped_{field}")
        level = sample - origin
        if exponent:  # shifted while it is not negative, so that it rounds down in every language
            level = (sample - (low << exponent) >> exponent) - 2**bits
        level = replace(level, name=f"level_{field}")
        rounding = 1 if column.kind == "float" or scale.exponent else 0
        least, most = (end / scale.unit - origin for end in _valid_samples(column))
        return Signal(column.name, field, level, scale.unit, origin, rounding, (least, most))


def _valid_samples(column: Column) -> tuple[Limit, Limit]:
    """The lowest and highest sample that --type and --range allow.

    An inferred type sets no limit, since Python and `predict` clip a larger number to that type.
    """
    least, most = INTEGER_TYPES[column.type] if column.promised else (-math.inf, math.inf)
    if column.bounds is None:
        return least, most
    low, high = (float_value(key) if column.kind == "float" else key for key in column.bounds)
    return max(Fraction(low), least), min(Fraction(high), most)


def unique(name: str, taken: set[str]) -> str:
    """Returns the name, with a number added if it is taken, and adds the result to `taken`."""
    name = stem = name[:_FIELD_LENGTH].rstrip("_")
    for suffix in range(2, len(taken) + 3):
        if name not in taken:
            break
        name = f"{stem}_{suffix}"
    taken.add(name)
    return name


def is_vector(axes: Sequence[int], scales: dict[int, Scale]) -> bool:
    """Whether these two or three columns share a scale with no origin, so their levels add up."""
    found = {scales.get(at) for at in axes}
    shared = found.pop() if len(found) == 1 else None
    return len(axes) in (2, 3) and shared is not None and not shared.origin
