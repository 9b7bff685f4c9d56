"""How a language writes the few kinds of statement that the code of a window needs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from treegen.model.windows.stages import Variable

INDENT = "    "


class Syntax(NamedTuple):
    """Most fields are format strings. Outer brackets are dropped where they are not needed."""

    types: dict[int, str]  # signed types by bits; empty if whole numbers have no fixed width
    int16: str  # the signed type of exactly 16 bits
    byte: str  # a constant from 0 to 255
    let: str  # declares a local variable
    increment: str
    terminator: str  # ends an assignment
    outputs: dict[Variable, str]  # where `push` keeps the answer and the confidence
    state: str  # a member of the window's state
    folds: str  # a member of the state that each of several overlapping windows has for itself
    cast: str
    is_answer: str  # true where a variable holds a class; {none} is no answer
    if_: str
    else_: str
    end_if: str  # empty if indentation ends a block
    between: str  # true where the position `at` is at least one number and below another
    operations: dict[str, str]  # the steps that are not written as `(left op right)`

    def assignment(self, target: str, value: str, operator: str = "=") -> str:
        return f"{target} {operator} {value}{self.terminator}"

    def if_block(
        self, condition: str, then: Iterable[str], otherwise: Sequence[str] = ()
    ) -> list[str]:
        lines = [self.if_.format(condition), *(INDENT + line for line in then)]
        if otherwise:
            lines += [self.else_, *(INDENT + line for line in otherwise)]
        if self.end_if:
            lines.append(self.end_if)
        return lines
