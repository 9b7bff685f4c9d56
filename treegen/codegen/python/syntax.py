"""How Python writes the statements of a window's code."""

from treegen.codegen.ir.syntax import Syntax
from treegen.model.windows.stages import ANSWER, CONFIDENCE

SYNTAX = Syntax(
    types={},
    int16="",
    byte="{}",
    let="{} = {}",
    increment="{} += 1",
    terminator="",
    outputs={ANSWER: "self.answer", CONFIDENCE: "self.confidence"},
    state="self._{}",
    folds="folds.{}",
    cast="",
    is_answer="{} is not {none}",
    if_="if {}:",
    else_="else:",
    end_if="",
    between="{} <= at < {}",
    operations={
        "abs": "abs({bare[0]})",
        "min": "min({bare[0]}, {bare[1]})",
        "max": "max({bare[0]}, {bare[1]})",
    },
)
