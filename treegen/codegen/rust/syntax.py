"""How Rust writes the statements of a window's code."""

from treegen.codegen.ir.syntax import Syntax
from treegen.model.windows.stages import ANSWER, CONFIDENCE

SYNTAX = Syntax(
    types={16: "i16", 32: "i32", 64: "i64"},
    int16="i16",
    byte="{}",
    let="let {}: {type} = {};",
    increment="{} += 1;",
    terminator=";",
    outputs={ANSWER: "self.answer", CONFIDENCE: "self.confidence"},
    state="self.{}",
    folds="folds.{}",
    cast="({} as {type})",
    is_answer="{}.is_some()",
    if_="if {} {{",
    else_="} else {",
    end_if="}",
    between="({}..{}).contains(&at)",
    operations={
        "abs": "{type}::abs({bare[0]})",
        "min": "{type}::min({bare[0]}, {bare[1]})",
        "max": "{type}::max({bare[0]}, {bare[1]})",
        "<": "{type}::from({0} < {1})",
        "!=": "{type}::from({0} != {1})",
    },
)
