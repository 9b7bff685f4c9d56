"""The part of each language's file that takes samples: the window's state, and `push`."""

from treegen.codegen.c.family import CFamily
from treegen.codegen.ir.steps import Printer, Syntax
from treegen.codegen.language import Dialect
from treegen.codegen.python.text import literal
from treegen.model.schema import INTEGER_TYPES
from treegen.model.windows.steps import RATIO_MOST, RATIO_ONE, Step
from treegen.templating import render

_C = Syntax(
    # An int has 16 bits or more, and is what a chip loads and stores fastest.
    types={16: "int", 32: "int32_t", 64: "int64_t"},
    short="int16_t",
    let="const {type} {} = {};",
    state="window->{}",
    cast="({type}){}",
    when="if ({}) {{",
    end="}",
    between="(at >= {}) && (at < {})",
    ops={
        "abs": "({0} < 0 ? -{0} : {0})",
        "min": "({0} > {1} ? {1} : {0})",
        "max": "({0} < {1} ? {1} : {0})",
        "<": "({type})({0} < {1})",
        "!=": "({type})({0} != {1})",
    },
)
_RUST = Syntax(
    types={16: "i16", 32: "i32", 64: "i64"},
    short="i16",
    let="let {}: {type} = {};",
    state="self.{}",
    cast="({} as {type})",
    when="if {} {{",
    end="}",
    between="({}..{}).contains(&at)",
    ops={
        "abs": "{type}::abs({bare[0]})",
        "min": "{type}::min({bare[0]}, {bare[1]})",
        "max": "{type}::max({bare[0]}, {bare[1]})",
        "<": "{type}::from({0} < {1})",
        "!=": "{type}::from({0} != {1})",
    },
)
_PYTHON = Syntax(
    types={},
    short="",
    let="{} = {}",
    state="self._{}",
    cast="",
    when="if {}:",
    end="",
    between="{} <= at < {}",
    ops={
        "abs": "abs({bare[0]})",
        "min": "min({bare[0]}, {bare[1]})",
        "max": "max({bare[0]}, {bare[1]})",
    },
    stop="",
)
_LANGUAGES = {
    "c": (_C, "c/window.h"),
    "cpp": (_C, "cpp/window.hpp"),
    "rust": (_RUST, "rust/window.rs"),
    "python": (_PYTHON, "python/window.py"),
}


def part(code: Dialect) -> str:
    """It follows `predict`, which it calls with the features of each whole window."""
    model, (syntax, template) = code.model, _LANGUAGES[code.language]
    window = model.window
    assert window is not None
    read = [model.schema.columns[at] for at in model.columns_read]
    features = {c: window.features[c.name].reading.step for c in read if c.is_number}
    samples = [window.samples[at] for at in window.samples_read(model.names_read)]
    places = {column.name: at for at, column in enumerate(samples)}

    def sample(step: Step) -> str:
        column = window.samples[step.column]
        if code.language == "python":
            cell = f"cells[{places[column.name]}]"
            limits = INTEGER_TYPES.get(column.type)
            return "_whole({}, {}, {})".format(cell, *limits) if limits else cell
        if code.language == "rust":
            return f"{code.cell(column, 'sample')}.unwrap_or_default()"
        return "&" * (column.kind == "float") + code.cell(column, "sample")

    prefix = {"c": f"{model.name}_", "cpp": "", "rust": "", "python": "_"}[code.language]
    printer = Printer(features.values(), syntax, sample, prefix)
    kinds = {column.kind for column in samples}
    if "float" in kinds and isinstance(code, CFamily):
        code.helpers.add("bits")
    unusable = [text for column in samples if (text := code.unusable(column, "sample"))]
    options, no_answer = model.options, code.label(model.vetoed)
    firsts = ["0", *["false"] * bool(unusable), *["0"] * options.confidence]
    firsts += ["0", no_answer, no_answer] * (options.hold > 1) + ["0"] * len(printer.state)
    return render(
        template,
        code=code,
        name=model.name,
        length=window.length,
        rate=window.rate and str(window.rate).removesuffix(".0"),
        hold=options.hold,
        no_answer=no_answer,
        confidence=options.confidence,
        count_bits=8 if window.length <= 256 else 16,
        state=[(printer.type(step.bits), printer.names[step]) for step in printer.state],
        start=printer.start(),
        each_sample=list(printer.each_sample()),
        end=printer.end(),
        features=[(c, printer.result(step)) for c, step in features.items()],
        categories=[column for column in read if not column.is_number],
        samples=samples,
        places=places,
        unusable=unusable,
        firsts=firsts,
        kinds=kinds,
        root_bits=printer.helper_bits("root"),
        ratio_bits=printer.helper_bits("ratio"),
        ratio_one=RATIO_ONE,
        ratio_most=RATIO_MOST,
        literal=literal,
    )
