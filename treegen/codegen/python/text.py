"""Numbers and strings as Python writes them."""

from treegen.model.keys import LARGEST_FLOAT, float_value

_LEAST_EXPONENT = -126  # the smallest power of two that is a normal float32


def literal(value: object) -> str:
    if not isinstance(value, str):
        return repr(value)
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in escaped) + '"'


def comparison(is_below: bool, cut: int) -> str:
    """An operator and a number that separate the floats whose keys are below `cut` from the rest.

    The number lies halfway between two float32s, so a double falls where it would in C. In single
    precision it rounds to one of the two, and the operator allows for which.
    """
    upper = float_value(cut) if cut <= LARGEST_FLOAT else 2.0**128
    lower = float_value(cut - 1) if cut > -LARGEST_FLOAT else -(2.0**128)
    middle = (lower + upper) / 2
    rounds_up = cut % 2 == 0  # a tie goes to the even significand
    below, above = ("<", ">=") if rounds_up else ("<=", ">")
    return f"{below if is_below else above} {exact(middle)}"


def exact(number: float) -> str:
    """The number as a whole number times a power of two. MicroPython can misread a decimal."""
    whole, denominator = number.as_integer_ratio()
    zeros = (whole & -whole).bit_length() - 1
    exponent = zeros - (denominator.bit_length() - 1)
    factors = [str(whole >> zeros)]
    if exponent < _LEAST_EXPONENT:
        factors.append(f"2.0**{exponent - _LEAST_EXPONENT}")
    return " * ".join([*factors, f"2.0**{max(exponent, _LEAST_EXPONENT)}"])


def collection(start: str, items: list[str], end: str, indent: str = "") -> str:
    """A literal on one line if it fits, and otherwise with a line for each item."""
    if len(indent + (line := start + ", ".join(items) + end)) <= 100:
        return line
    return "".join([start, *(f"\n{indent}    {item}," for item in items), f"\n{indent}{end}"])
