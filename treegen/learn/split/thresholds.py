"""Picks the number to write between two training values: short, central and cheap to load."""

import math

from treegen.model.keys import float_key, float_value, short_float
from treegen.model.schema import Column, shortest_decimal

_MARGIN = 0.2  # of the gap, kept clear on each side
_CHEAP_DIGITS = 5  # at most, of a threshold that is chosen for its bits; more would be hard to read


def threshold(column: Column, low: int, high: int) -> int:
    """A key above `low` and not above `high`."""
    if column.step is not None:  # short in the log's own units
        margin = int((high - low) * _MARGIN)
        ends = (low + margin) * column.step, (high - margin) * column.step
        return column.key(shortest_decimal(*ends))
    if column.kind == "int":
        return _whole(low, high)
    if high - low < 2:
        return high
    start, end = float_value(low), float_value(high)
    middle, reach = (start + end) / 2, (end - start) * (0.5 - _MARGIN)

    def central(number: float) -> bool:
        return abs(number - middle) <= reach and low < float_key(number) < high

    exponent = math.floor(math.log10(max(abs(start), abs(end)))) + 1
    decimals = (round(middle, digits - exponent) for digits in range(11))
    shortest = next((float_key(number) for number in decimals if central(number)), low + 1)
    # A float with 8 significant bits has an empty lower half, which an 8-bit chip need not load.
    steps = (2.0 ** (math.frexp(middle)[1] - bits) for bits in range(9))
    for number in (round(middle / step) * step for step in steps):
        if central(number) and short_float(float_key(number)) == number:
            digits = _digits(number)
            if (
                digits <= min(_digits(short_float(shortest)) + 2, _CHEAP_DIGITS)
                and shortest & 0xFFFF
            ):
                return float_key(number)
            break
    return shortest


def _digits(number: float) -> int:
    return len(f"{abs(number):.8e}".partition("e")[0].replace(".", "").rstrip("0"))


def _whole(low: int, high: int) -> int:
    middle = (low + high + 1) // 2
    rounded = (round(middle, -zeros) for zeros in reversed(range(19)))
    return next(n for n in rounded if abs(n - middle) <= (high - low - 1) * (0.5 - _MARGIN))
