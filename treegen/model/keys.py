"""Every cell is an ordered integer key, and every test asks whether it is in a set of keys.

A category's key is its place among the column's sorted values, a whole number is its own key,
and a float32's key is its bits, rearranged to sort as the numbers do.
"""

import struct
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

MISSING = -(2**63)
INVALID = 2**63 - 1  # a category never seen, or a code out of range
LOWEST, HIGHEST = MISSING + 2, INVALID - 2  # so that no interval of values touches those two
LARGEST_FLOAT = 0x7F7F_FFFF  # the key of the largest finite float32


class Span(NamedTuple):
    low: int
    high: int  # inclusive


class Keys:
    """An immutable set of keys, as sorted intervals that do not touch."""

    __slots__ = ("spans",)

    def __init__(self, spans: Iterable[tuple[int, int]] = ()) -> None:
        joined: list[Span] = []
        for low, high in sorted(spans):
            if joined and low <= joined[-1].high + 1:
                joined[-1] = Span(joined[-1].low, max(high, joined[-1].high))
            elif low <= high:
                joined.append(Span(low, high))
        self.spans = tuple(joined)

    @classmethod
    def of(cls, keys: Iterable[int]) -> Keys:
        return cls((key, key) for key in keys)

    @classmethod
    def union(cls, sets: Iterable[Keys]) -> Keys:
        return cls(span for keys in sets for span in keys.spans)

    def __and__(self, other: Keys) -> Keys:
        few, many = self.spans, other.spans
        if len(few) > len(many):
            few, many = many, few
        shared = []
        for low, high in few:
            for at in range((bisect_right(many, (low, INVALID)) or 1) - 1, len(many)):
                start, end = span = many[at]
                if start > high:
                    break
                if low <= start and end <= high:
                    shared.append(span)
                elif end >= low:
                    shared.append(Span(max(low, start), min(high, end)))
        result = Keys.__new__(Keys)  # already in order, and this is the hot path of `diff`
        result.spans = tuple(shared)
        return result

    def __or__(self, other: Keys) -> Keys:
        return Keys(self.spans + other.spans)

    def __sub__(self, other: Keys) -> Keys:
        starts = [MISSING, *(high + 1 for _, high in other.spans)]
        ends = [*(low - 1 for low, _ in other.spans), INVALID]
        return self & Keys(zip(starts, ends, strict=True))

    def __le__(self, other: Keys) -> bool:
        return (self & other).spans == self.spans

    def __contains__(self, key: int) -> bool:
        at = bisect_right(self.spans, (key, INVALID)) - 1
        return at >= 0 and key <= self.spans[at].high

    def __iter__(self) -> Iterator[int]:
        for low, high in self.spans:
            yield from range(low, high + 1)

    def __bool__(self) -> bool:
        return bool(self.spans)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Keys) and self.spans == other.spans

    def __hash__(self) -> int:
        return hash(self.spans)

    def __repr__(self) -> str:
        return f"Keys({[tuple(span) for span in self.spans]})"

    @property
    def size(self) -> int:
        return sum(high - low + 1 for low, high in self.spans)


ONLY_MISSING = Keys.of([MISSING])
ONLY_INVALID = Keys.of([INVALID])
PRESENT = Keys([(LOWEST, HIGHEST)])


def below(cut: int) -> Keys:
    return Keys([(LOWEST, cut - 1)])


def at_least(cut: int) -> Keys:
    return Keys([(cut, HIGHEST)])


def float_key(number: float) -> int:
    """The key of the nearest float32. Both zeros share key 0."""
    try:
        (bits,) = struct.unpack("<I", struct.pack("<f", number))
    except OverflowError:
        return MISSING
    magnitude: int = bits & 0x7FFF_FFFF
    if magnitude > LARGEST_FLOAT:
        return MISSING
    return -magnitude if bits >> 31 else magnitude


def float_value(key: int) -> float:
    magnitude: float = struct.unpack("<f", struct.pack("<I", abs(key)))[0]
    return -magnitude if key < 0 else magnitude


def short_float(key: int) -> float:
    """The number with the fewest digits that has this key."""
    exact = float_value(key)
    rounded = (float(f"{exact:.{digits}e}") for digits in range(9))
    return next(number for number in rounded if float_key(number) == key)
