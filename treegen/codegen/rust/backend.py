"""The Rust back end: one file for a no_std crate, in which every field is an Option."""

import re
import textwrap

from treegen.codegen.backend import Backend, Compiler
from treegen.codegen.c.fields import float_bits, marker_forms, readings
from treegen.codegen.enums import enums
from treegen.codegen.ir import forest
from treegen.codegen.ir.conditions import Among, Atom, Compare, Field, IsMissing, MissingForm
from treegen.codegen.ir.rules import learned_rules
from treegen.codegen.ir.statements import Add, Comment, Else, End, If, Return, Statement
from treegen.codegen.ir.syntax import INDENT
from treegen.codegen.rust.syntax import SYNTAX
from treegen.model.keys import LARGEST_FLOAT, MISSING, ONLY_MISSING, PRESENT, Keys, short_float
from treegen.model.model import Model
from treegen.model.schema import Cell, Column, narrowest_type

_KEYWORDS = """
    abstract as async await become box crate dyn final fn gen impl in let loop macro match mod move
    mut override priv pub ref self super trait type unsafe unsized use where yield
"""
# The file's own types, and those of the prelude that it or its derives name.
_RESERVED_TYPE = re.compile("Class|Input|Sample|Window|Self|Option|Some|None|Default|From|Ord")


def _variant(name: str) -> str:
    return f"V{name}" if name[0].isdigit() or name == "Self" else name


def _number_type(name: str) -> str:
    return {"float": "f32"}.get(name) or name.replace("uint", "u").replace("int", "i")


def _string(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else f"\\u{{{ord(c):x}}}" for c in escaped) + '"'


class Rust(Backend):
    language = "rust"
    template = "rust/module.rs"
    window_template = "rust/window.rs"
    syntax = SYNTAX
    driver = "verify.rs"
    compiler = Compiler(
        variable="RUSTC",
        programs=("rustc",),
        flags=("--edition=2021",),
        advice="Install Rust, or name its compiler in the variable RUSTC.",
        empty_program="fn main() {}\n",
        takes_option=False,
    )
    field_pattern = r"^pub const USES_(\w+): bool = true;$"
    enum_pattern = r"^pub enum (\w+) \{\n(.*?)\n\}"
    reserved = frozenset(_KEYWORDS.split())
    record = "input"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.enums = enums(
            model.schema.label, self.input_columns, _RESERVED_TYPE.fullmatch, _variant
        )
        self.helpers: set[str] = set()  # the helpers that the code written so far calls

    def field(self, column: Column) -> Field:
        if not column.is_number:
            return Field(column, column.present | ONLY_MISSING)
        if column.step:
            return Field(column, readings(column))
        marked = marker_forms(self.model, column)
        values = readings(column) - Keys.union(form.places for form in marked)
        return Field(column, values, (MissingForm(ONLY_MISSING), *marked), missing_is_ordered=False)

    def representations(self, column: Column, key: int) -> list[Cell]:
        """The driver takes a float as its bits, and a category as its key."""
        held = list(self.field(column).held(Keys.of([key])) - ONLY_MISSING)
        if column.kind == "float":
            if key == MISSING:  # NaN and the infinities also count as missing
                held += [-LARGEST_FLOAT - 1, LARGEST_FLOAT + 1]
            held = [bits for each in held for bits in float_bits(each)]
        # An enum cannot hold an unseen value. In a stream, a missing one has the same effect.
        is_unset = key == MISSING or (self.model.window is not None and not held)
        return [*held, None] if is_unset else [*held]

    def type(self, column: Column) -> str:
        """The type inside the field's Option."""
        if column.kind == "category":
            return self.enums[column.field].name
        return "bool" if column.kind == "bool" else _number_type(column.type)

    def cell(self, column: Column, record: str = "input") -> str:
        return f"{record}.{self.member(column)}"

    def sample_value(self, column: Column) -> str:
        return f"{self.cell(column, 'sample')}.unwrap_or_default()"

    def constant(self, column: Column, key: int) -> str:
        if column.kind == "category":
            return f"{self.type(column)}::{self.enums[column.field].variants[key]}"
        if column.kind == "bool":
            return self.boolean(key == 1)
        return repr(short_float(key) if column.kind == "float" else key)

    def label(self, label: int | None) -> str:
        return "None" if label is None else self.literal(self.model.schema.label, label)

    def literal(self, column: Column, key: int) -> str:
        if key not in PRESENT:
            return "None"
        return self.constant(column, key) if column.step else f"Some({self.constant(column, key)})"

    def slot(self, label: int) -> str:
        name = self.constant(self.model.schema.label, label)
        return f"{name} as usize" if self.codes_are_indices else f"{label} /* {name} */"

    def atom(self, atom: Atom, cell: str) -> str:
        match atom:
            case Compare(column) if column.kind == "float":
                return self._ranked(column, cell, atom.operator, atom.limit)
            case Compare(column):
                return f"{cell} {atom.operator} {self.literal(column, atom.limit)}"
            case IsMissing(column, None, negated) if column.kind == "float":
                self.helpers |= {"rank", "missing"}
                return f"!missing({cell})" if negated else f"missing({cell})"
            case IsMissing(column, int(marker), negated) if column.kind == "float":
                return self._ranked(column, cell, "!=" if negated else "==", marker)
            case IsMissing(column, marker, negated):
                keys = ONLY_MISSING if marker is None else Keys.of([marker])
                return self._among(column, cell, keys, negated)
            case Among(column, keys, negated):
                return self._among(column, cell, keys, negated)
        raise AssertionError(atom)  # an enum holds nothing unknown

    def statement(self, statement: Statement, indent: str) -> str:
        match statement:
            case If(condition, note, is_else_if):
                text = self.opening(self.condition(condition), indent, is_else_if)
                return f"{text} // {self.comment(note)}".rstrip() if note else text
            case Else():
                return "} else {"
            case End():
                return "}"
            case Return(label, confidence):
                return f"return {self.result(self.answer(label), confidence)};"
            case Add(label, points):
                return f"points[{self.slot(label)}] += {points};"
            case Comment(text):
                return f"// {text}"
        return ""

    def opening(self, condition: str, indent: str, is_else_if: bool = False) -> str:
        text = f"}} else if {condition} {{" if is_else_if else f"if {condition} {{"
        lines = textwrap.wrap(text, max(96 - len(indent), 40), break_long_words=False)
        return f"\n{indent}{INDENT}".join(lines)

    def result(self, answer: str, confidence: int) -> str:
        return f"({answer}, {confidence})" if self.model.options.confidence else answer

    def facts(self) -> list[str]:
        label = self.model.schema.label
        return [
            *(
                f"{self.constant(enum.column, key)} as i64 == {enum.column.code(key)}"
                for enum in self.enums.values()
                for key in enum.variants
            ),
            *(
                f"USES_{column.stem} == {self.boolean(self.uses(column))}"
                for column in self.input_columns
            ),
            *(f"{self.constant(label, at)}.name() == {text}" for at, text in self._names().items()),
            f"RULES_ID == {self.rules_id}",
            *self.window_facts("WINDOW", "STRIDE", "SAMPLE_RATE"),
        ]

    def layout(self) -> dict[str, object]:
        learned = learned_rules(self.model, self.fields)
        blocks = [self.body(block) for block in learned.blocks]
        _, last = learned.blocks[-1][-1]
        if isinstance(last, Return):  # clippy wants a function's last value without `return`
            blocks[-1][-1] = INDENT + self.result(self.answer(last.label), last.confidence)
        return {
            "guards": self.body(learned.guards),
            "blocks": blocks,
            "reads_input": learned.reads_input,
            "point_storage": forest.point_storage(self.model),
            "stated": self.stated(),
            "window": self.window(),
            "enums": [(enum, self._representation(enum.column)) for enum in self.enums.values()],
            "class_names": self._names(),
        }

    def _names(self) -> dict[int, str]:
        return dict(enumerate(_string(str(label)) for label in self.model.schema.classes))

    def _representation(self, column: Column) -> str:
        codes = [value.code for value in column.values]
        return _number_type(narrowest_type(min(codes), max(codes), signed=False))

    def _ranked(self, column: Column, cell: str, operator: str, key: int) -> str:
        self.helpers.add("rank")
        return f"rank({cell}) {operator} rank({self.literal(column, key)})"

    def _among(self, column: Column, cell: str, keys: Keys, negated: bool) -> str:
        if keys == ONLY_MISSING:
            return f"{cell}.{'is_some' if negated else 'is_none'}()"
        if keys.size == 1:
            return f"{cell} {'!=' if negated else '=='} {self.literal(column, keys.spans[0].low)}"
        values = " | ".join(self.constant(column, key) for key in keys & PRESENT)
        pattern = f"Some({values}) | None" if MISSING in keys else f"Some({values})"
        return f"{'!' if negated else ''}matches!({cell}, {pattern})"


BACKEND = Rust
