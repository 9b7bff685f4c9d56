"""The two exceptions that end a command, and helpers that name their cause."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator

from treegen.text import listed, quoted


class InputError(ValueError):
    """Bad usage or bad input: exit status 2.

    `options` holds the flags, such as "--rule", whose values are at fault. With them a caller can
    say where a value came from: a line of the recipe, or the existing model.
    """

    def __init__(self, message: str = "", *options: str) -> None:
        super().__init__(message)
        self.options = options


class CheckFailed(Exception):
    """The input was fine and the answer is no: exit status 1."""


@contextlib.contextmanager
def caused_by(option: str) -> Iterator[None]:
    """Marks each InputError in a `with` block, or in a decorated function, with this flag."""
    try:
        yield
    except InputError as error:
        error.options = (*error.options, option)
        raise


def not_found(what: str, name: object, known: Iterable[object], *options: str) -> InputError:
    """The error for a name that is not among the known ones, with the nearest as a hint."""
    names = {str(each).lower(): str(each) for each in known}
    if nearest := difflib.get_close_matches(str(name).lower(), names, n=1):
        hint = f"Did you mean {quoted(names[nearest[0]])}?"
    else:
        hint = f"There are: {listed(map(quoted, names.values()))}."
    return InputError(f"{what} {quoted(name)}. {hint}", *options)
