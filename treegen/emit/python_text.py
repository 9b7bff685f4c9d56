"""Numbers and strings as Python spells them."""

import math

from treegen.model.keys import LARGEST_FLOAT, float_key, float_value, short_float


def literal(value: object) -> str:
    if not isinstance(value, str):
        return repr(value)
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in escaped) + '"'


def threshold(cut: int, limit: int) -> str:
    """The C header's number, moved by the sliver of doubles that round to it as float32."""
    shown, bound = short_float(limit), lowest_double(cut)
    if limit < cut:
        bound = math.nextafter(bound, -math.inf)
    slivers = (float(f"{bound - shown:.{digits}e}") for digits in range(17))
    sliver = next(each for each in slivers if shown + each == bound)
    sign = "-" if sliver < 0 else "+"
    return f"{shown!r} {sign} {abs(sliver)!r} * _DOUBLE" if sliver else repr(shown)


def lowest_double(key: int) -> float:
    """The least double that rounds to the float32 with this key, or above it."""
    upper = float_value(key) if key <= LARGEST_FLOAT else 2.0**128
    middle = (float_value(key - 1) + upper) / 2
    return math.nextafter(middle, math.inf) if float_key(middle) == key - 1 else middle


def collection(start: str, items: list[str], end: str, indent: str = "") -> str:
    """On one line if that fits, and else with a line for each item."""
    if len(indent + (line := start + ", ".join(items) + end)) <= 100:
        return line
    return "".join([start, *(f"\n{indent}    {item}," for item in items), f"\n{indent}{end}"])
