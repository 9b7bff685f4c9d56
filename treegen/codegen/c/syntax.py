"""How C and C++ write the statements of a window's code."""

from treegen.codegen.ir.syntax import Syntax
from treegen.model.windows.stages import ANSWER, CONFIDENCE

SYNTAX = Syntax(
    # An int has 16 bits or more, and is what a chip loads and stores fastest.
    types={16: "int", 32: "int32_t", 64: "int64_t"},
    int16="int16_t",
    byte="{}U",
    let="const {type} {} = {};",
    increment="{}++;",
    terminator=";",
    outputs={ANSWER: "*answer", CONFIDENCE: "window->confidence"},
    state="window->{}",
    folds="folds->{}",
    cast="({type}){}",
    is_answer="{} != {none}",
    if_="if ({}) {{",
    else_="} else {",
    end_if="}",
    between="(at >= {}) && (at < {})",
    operations={
        "abs": "({0} < 0 ? -{0} : {0})",
        "min": "({0} > {1} ? {1} : {0})",
        "max": "({0} < {1} ? {1} : {0})",
        "<": "({type})({0} < {1})",
        "!=": "({type})({0} != {1})",
    },
)
