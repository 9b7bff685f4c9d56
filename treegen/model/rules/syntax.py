"""The words of a rule, and when a name needs quotes. `wording` prints them and `parse` reads them.

A name stands bare up to whatever may follow it in its place. One that would end early is quoted.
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

    end: re.Pattern[str]
    follower: str  # the one that a name's own last word could run into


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
    """The name as it is, if that reads back, or else in quotes."""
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
