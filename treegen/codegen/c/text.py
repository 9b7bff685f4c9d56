"""Numbers, strings and comments as C writes them."""

import re

from treegen.model.keys import short_float
from treegen.text import printable, shortened


def integer(number: int) -> str:
    """A literal that is safe in a macro. C gives a decimal constant a type that is wide enough."""
    if number == -(2**63):
        return "INT64_MIN"
    return f"({number})" if number < 0 else str(number)


def float_literal(key: int) -> str:
    return f"{short_float(key)!r}f"


def string(text: str) -> str:
    """A string literal.

    It uses octal escapes, since a hexadecimal one can swallow the next digit.
    """
    plain = (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}" for byte in text.encode())
    escaped = "".join("\\" + each if each in ('"', "\\") else each for each in plain)
    return '"' + re.sub(r"(?<=\?)\?", r"\\?", escaped) + '"'


def comment(text: object, most: int = 60) -> str:
    """Text that can neither close a comment, nor open one, nor form a trigraph."""
    return re.sub(
        r"(?<=\*)(?=/)|(?<=/)(?=[*/])|(?<=\?)(?=\?)", " ", shortened(printable(text), most)
    )
