"""The two ways in which a command ends badly, and help with naming the cause."""

import difflib
from collections.abc import Iterable

from treegen.text import listed, quoted


class InputError(ValueError):
    """Bad usage or bad input: exit status 2."""


class CheckFailed(Exception):
    """The input was fine and the answer is no: exit status 1."""


def not_found(what: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest as a hint."""
    names = {str(each).lower(): str(each) for each in known}
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    if nearest:
        return InputError(f"{what} {quoted(name)}. Did you mean {quoted(names[nearest[0]])}?")
    return InputError(f"{what} {quoted(name)}. There are: {listed(map(quoted, names.values()))}.")
