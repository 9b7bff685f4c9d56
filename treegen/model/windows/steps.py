"""The whole-number steps in which features are declared.

NumPy runs these steps and every back end prints them, so that all compute the same numbers. Each
step knows the least and the greatest value that any input can give it, which proves its width.

A step with `ticks` is a series: it has a value at those positions in the window. A fold gathers a
series as the samples arrive, and every step above a fold is taken once, at the window's end.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isqrt

FOLDS = ("sum", "least", "greatest", "last")
RATIO_ONE = 2**14  # what `ratio` gives for two equal numbers
RATIO_MOST = 2**30  # `ratio` saturates here, so that it fits 32 bits


@dataclass(frozen=True)
class Step:
    op: str
    args: tuple[Step, ...]
    low: int
    high: int
    ticks: range | None = None  # the positions at which a series has a value, or a fold takes one
    column: int = -1  # the sample's column that it reads
    name: str = field(default="", compare=False)  # its variable's name; without one it is inlined

    def __post_init__(self) -> None:
        if not -(2**63) <= self.low <= self.high < 2**63:
            raise OverflowError(f"a step ({self.op}) does not fit 64 bits")

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.op, self.args, self.low, self.ticks, self.column))

    @cached_property
    def bits(self) -> int:
        """The width of the narrowest signed type that holds it: 16, 32 or 64."""
        needed = max(~self.low, self.high).bit_length()
        return next(bits for bits in (16, 32, 64) if needed < bits)

    @property
    def is_series(self) -> bool:
        return self.ticks is not None and self.op not in FOLDS

    @cached_property
    def is_shared(self) -> bool:
        """Whether it is the same in all windows that overlap, wherever each of them began."""
        if self.ticks is None:
            return self.op == "number"
        if self.op in FOLDS:  # only the last sample of a whole window ignores where it began
            is_own = self.op != "last" or self.ticks != range(self.args[0].positions.stop)
        else:
            is_own = self.op == "position" or self.ticks.step > 1
        return not is_own and all(arg.is_shared for arg in self.args)

    @property
    def positions(self) -> range:
        return self.ticks or range(0)

    def called(self, name: str) -> Step:
        """The step with this name, unless it has a name already."""
        return self if self.name else replace(self, name=name)

    def __add__(self, other: Step | int) -> Step:
        other = _step(other)
        if other.op == "number" and other.low <= 0:
            return self - -other.low
        return _applied("+", (self, other), self.low + other.low, self.high + other.high)

    def __sub__(self, other: Step | int) -> Step:
        other = _step(other)
        if other.op == "number" and other.low <= 0:
            return self + -other.low if other.low else self
        return _applied("-", (self, other), self.low - other.high, self.high - other.low)

    def __mul__(self, other: Step | int) -> Step:
        if (other := _step(other)) == number(1):
            return self
        ends = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return _applied("*", (self, other), 0 if other == self else min(ends), max(ends))

    def __rshift__(self, bits: int) -> Step:
        _require_unsigned(self)
        if not bits:
            return self
        return _applied(">>", (self, number(bits)), self.low >> bits, self.high >> bits)

    def __and__(self, mask: int) -> Step:
        _require_unsigned(self)
        return _applied("&", (self, number(mask)), 0, mask)

    def __abs__(self) -> Step:
        return _applied("abs", (self,), 0, max(-self.low, self.high))


def number(value: int) -> Step:
    return Step("number", (), value, value)


def position(length: int) -> Step:
    return Step("position", (), 0, length - 1, range(length))


def whole_sample(column: int, low: int, high: int, length: int) -> Step:
    """A field whose type holds the numbers from `low` to `high`."""
    return Step("sample", (), low, high, range(length), column)


def float_sample(column: int, exponent: int, bits: int, length: int) -> Step:
    """A float32 field divided by 2**exponent, rounded toward zero, saturated at `bits` bits."""
    most = 2**bits - 1
    return Step("fixed", (number(exponent), number(bits)), -most, most, range(length), column)


def at_most(step: Step, limit: int) -> Step:
    if step.high <= limit:
        return step
    return _applied("min", (step, number(limit)), min(step.low, limit), limit)


def at_least(step: Step, limit: int) -> Step:
    if step.low >= limit:
        return step
    return _applied("max", (step, number(limit)), limit, max(step.high, limit))


def never_negative(step: Step) -> Step:
    """Declares that a step is at least 0 where its bounds cannot show it, as for max - min."""
    return replace(step, low=0)


def is_less(left: Step, right: Step) -> Step:
    return _applied("<", (left, right), 0, 1)


def differs(left: Step, right: Step) -> Step:
    return _applied("!=", (left, right), 0, 1)


def root(step: Step) -> Step:
    """The square root, rounded down. The step must never be negative."""
    return _applied("root", (step,), 0, isqrt(step.high))


def ratio(top: Step, bottom: Step) -> Step:
    """RATIO_ONE * top / bottom, rounded toward zero and saturated; 0 if `bottom` <= 0."""
    return _applied("ratio", (top, bottom), -RATIO_MOST if top.low < 0 else 0, RATIO_MOST)


def previous(series: Step) -> Step:
    """The series one tick earlier. Its variable starts at 0, so its bounds include 0."""
    low, high = min(series.low, 0), max(series.high, 0)
    return Step("previous", (series,), low, high, series.positions[1:], name=f"old_{series.name}")


def pairs(series: Step) -> Step:
    """The sums of consecutive pairs of values, which is a series at half the rate."""
    return replace(series + previous(series), ticks=series.positions[1::2])


def fold(op: str, series: Step, part: slice = slice(None), name: str = "") -> Step:
    """Reduces a series, or a part of it, to one value by one of FOLDS."""
    ticks, low, high = series.positions[part], series.low, series.high
    if op == "sum":
        low, high = low * len(ticks), high * len(ticks)
    return Step(op, (series,), min(low, 0), max(high, 0), ticks, name=name)


def in_order(steps: Iterable[Step]) -> list[Step]:
    """The steps and all that they depend on, each once, with dependencies first."""
    seen: set[Step] = set()

    def visit(step: Step) -> Iterator[Step]:
        if step not in seen:
            seen.add(step)
            for arg in step.args:
                yield from visit(arg)
            yield step

    return [each for step in steps for each in visit(step)]


def _step(value: Step | int) -> Step:
    return number(value) if isinstance(value, int) else value


def _require_unsigned(step: Step) -> None:
    if step.low < 0:
        raise ValueError("languages disagree on the bits of a negative number")


def _applied(op: str, args: tuple[Step, ...], low: int, high: int) -> Step:
    """A new step. If any arguments are series, it has the ticks of the shortest one."""
    ticks = min((arg.positions for arg in args if arg.is_series), key=len, default=None)
    return Step(op, args, low, high, ticks)
