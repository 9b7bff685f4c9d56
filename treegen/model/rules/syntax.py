"""The words of a rule, and when a name needs quotes. `wording` prints them and `parse` reads them.

A name without quotes runs up to the next separator, such as a colon or "and". A name that holds
such a separator is printed in quotes.
"""

import re
from typing import NamedTuple

from treegen.text import printable

MISSING_WORD = "(missing)"
UNSEEN_WORD = "(never seen)"
ALWAYS, OTHERWISE = "always", "otherwise"
QUOTED = r""" "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*' """.replace(" ", "")
_ESCAPE = re.compile(
    r"\\(?:([nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})|([\\\"']))"
)


class Slot(NamedTuple):
    """A place for a name in a rule."""

    end: re.Pattern[str]  # the separators that end a name here
    follower: str  # text that may come next, and form a separator with the name's last word


_NEXT_CONDITION = r"\s+(?:and|or)\s|\s*:"
COLUMN = Slot(
    re.compile(
        rf"\s*(?:[<>=]|!=)|\s+(?:not\s+)?in\s*\{{|\s+is\s+(?:not\s+)?missing|{_NEXT_CONDITION}"
    ),
    " in {",
)
VALUE = Slot(re.compile(_NEXT_CONDITION), " and ")
VALUE_IN_BRACKETS = Slot(re.compile(r"\s+or\s|\s*\)"), " or ")
MEMBER = Slot(re.compile(r"\s*[,}]"), ",")
CLASS = Slot(re.compile(r"\s+#"), " #")


def spelled(name: object, slot: Slot) -> str:
    """The name as it is, or in quotes if the parser would otherwise misread it."""
    text = str(name)
    end = slot.end.search(text + slot.follower)
    is_whole = end is not None and end.start() == len(text) and text == text.strip()
    if is_whole and text.isprintable() and text[:1] not in "\"'(":
        return text
    return in_quotes(text)


def in_quotes(text: str) -> str:
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def unquoted(text: str) -> str:
    return _ESCAPE.sub(
        lambda found: found[2] or found[0].encode().decode("unicode_escape"), text[1:-1]
    )
