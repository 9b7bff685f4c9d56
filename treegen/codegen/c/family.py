"""What C and C++ share: the functions that hold the rules."""

from abc import abstractmethod
from typing import NamedTuple

from treegen.codegen.backend import Backend, Terms
from treegen.codegen.c import text as c_text
from treegen.codegen.c.fields import (
    c_field,
    c_type,
    contents,
    is_always_set,
    marker_codes,
    stored_type,
)
from treegen.codegen.c.syntax import SYNTAX
from treegen.codegen.ir import forest
from treegen.codegen.ir.conditions import Among, Atom, Compare, Field, IsMissing, IsUnknown
from treegen.codegen.ir.rules import learned_rules
from treegen.codegen.ir.statements import Add, Comment, Else, End, If, Return, Statement
from treegen.codegen.ir.syntax import INDENT
from treegen.model.keys import MISSING, Keys
from treegen.model.model import Model
from treegen.model.naming import missing_code, unknown_code, unset_code
from treegen.model.schema import INTEGER_TYPES, Cell, Column, narrowest_type

_FLOAT_TESTS = {"<": ("below", True), ">=": ("below", False)}
_FLOAT_TESTS |= {">": ("above", True), "<=": ("above", False)}


class Validity(NamedTuple):
    """A generated function that tells whether a code is one of a column's values."""

    function: str
    type: str
    lines: list[str]


class CFamily(Backend):
    syntax = SYNTAX
    comment = staticmethod(c_text.comment)

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.prefix = model.name.upper()
        self.macro = f"{self.prefix}_TREEGEN"  # the start of the names of the header's own macros
        self.helpers: set[str] = set()  # the float helpers that the code written so far calls
        self._validities: dict[str, Validity] = {}

    @abstractmethod
    def function(self, name: str) -> str:
        """The identifier of one of the header's functions."""

    @abstractmethod
    def constant(self, column: Column, key: int) -> str:
        """The name of a value, or of a column's code for missing."""

    def slot(self, label: int) -> str:
        """A class's index among the points."""
        return self.label(label) if self.codes_are_indices else f"{label} /* {self.label(label)} */"

    def field(self, column: Column) -> Field:
        return c_field(self.model, column)

    def representations(self, column: Column, key: int) -> list[Cell]:
        field = self.field(column)
        is_unset = key == self.unset_key(column) and column.step is None
        numbers = contents(self.model, field, key)
        return [*numbers, None] if is_unset else [*numbers]

    def unset_key(self, column: Column) -> int:
        """What the column's field stands for until it is filled."""
        return 0 if is_always_set(column) else MISSING

    def type(self, column: Column) -> str:
        return c_type(stored_type(column))

    def cell(self, column: Column, record: str = "in") -> str:
        return f"{record}->{self.member(column)}"

    def sample_value(self, column: Column) -> str:
        cell = self.cell(column, "sample")
        if column.kind != "float":
            return cell
        self.helpers.add("bits")
        return f"&{cell}"  # a float is read as bits, through a pointer, so no soft-float is linked

    def code(self, column: Column, number: int) -> str:
        """A literal for a code that has no named constant."""
        return str(number)

    def literal(self, column: Column, key: int) -> str:
        if column.kind == "float":
            return f"{self.macro}_NAN" if key == MISSING else c_text.float_literal(key)
        if column.kind == "int":
            return self.constant(column, key) if key == MISSING else str(key)
        if stored_type(column) == "bool":
            return "true" if key == 1 else "false"
        if key in column.known or (key == MISSING and column.kind == "bool"):
            return self.constant(column, key)
        return self.code(column, missing_code(column) if key == MISSING else unset_code(column))

    def atom(self, atom: Atom, cell: str) -> Terms | str:
        match atom:
            case Compare(column) if column.kind == "float":
                helper, wanted = _FLOAT_TESTS[atom.operator]
                return self._call(helper, wanted, f"&{cell}", c_text.float_literal(atom.limit))
            case Compare():
                return f"{cell} {atom.operator} {atom.limit}"
            case IsMissing(column, None, negated) if column.kind == "float":
                return self._call("missing", not negated, f"&{cell}")
            case IsMissing(column, int(marker), negated) if column.kind == "float":
                return self._call("equals", not negated, f"&{cell}", c_text.float_literal(marker))
            case IsMissing(column, marker, negated):
                value = self.literal(column, MISSING if marker is None else marker)
                return f"{cell} {'!=' if negated else '=='} {value}"
            case IsUnknown(column):
                return f"!{self._validity(column)}({cell})"
            case Among(column, keys, negated) if stored_type(column) == "bool":
                return cell if (1 in keys) != negated else f"!{cell}"
            case Among(column, keys, negated):
                values = self._by_code(column, keys).values()
                return Terms(negated, [f"{cell} {'!=' if negated else '=='} {v}" for v in values])
        raise AssertionError(atom)

    def statement(self, statement: Statement, indent: str) -> str:
        match statement:
            case If(condition, note, is_else_if):
                text = self.condition(condition, f"\n{indent}{INDENT}")
                remark = f" /* {c_text.comment(note)} */" if note else ""
                opening = "} else if" if is_else_if else "if"
                return f"{opening} ({text}) {{{remark}"
            case Else():
                return "} else {"
            case End():
                return "}"
            case Return(label, confidence):
                return self.returned(self.answer(label), confidence)
            case Add(label, points):
                return f"points[{self.slot(label)}] += {points};"
            case Comment(text):
                return f"/* {text} */"
        return ""

    def returned(self, answer: str, confidence: int) -> str:
        if self.model.options.confidence:
            return f"return {self.function('leaf')}({answer}, {confidence}, confidence);"
        return f"return {answer};"

    def rules(self) -> dict[str, object]:
        """The values for rules.j2. Writing the conditions also collects the helpers they call."""
        learned = learned_rules(self.model, self.fields)
        return {
            "guards": self.body(learned.guards),
            "blocks": [self.body(block) for block in learned.blocks],
            "reads_input": learned.reads_input,
            "point_storage": forest.point_storage(self.model),
            "stated": self.stated(),
            "window": self.window(),
            "class_names": [c_text.string(str(label)) for label in self.model.schema.classes],
            "validities": sorted(self._validities.values()),
        }

    def class_storage(self) -> str:
        codes = [unknown_code(self.model.schema), *(v.code for v in self.model.schema.label.values)]
        return c_type(narrowest_type(min(codes), max(codes), signed=True, bits=8))

    def name_facts(self) -> list[str]:
        names = enumerate(c_text.string(str(label)) for label in self.model.schema.classes)
        function = self.function("class_name")
        return [f"strcmp({function}({self.label(at)}), {text}) == 0" for at, text in names]

    def _call(self, helper: str, wanted: bool, *arguments: str) -> str:
        self.helpers.add(helper)
        return f"{'' if wanted else '!'}{self.function(helper)}({', '.join(arguments)})"

    def _by_code(self, column: Column, keys: Keys) -> dict[int, str]:
        names = {column.code(key): self.literal(column, key) for key in keys if key != MISSING}
        if MISSING in keys:
            names[missing_code(column)] = self.literal(column, MISSING)
            names |= {code: self.code(column, code) for code in marker_codes(self.model, column)}
        return dict(sorted(names.items()))

    def _validity(self, column: Column) -> str:
        """The name of the column's validity function, which is defined on first use."""
        if column.field not in self._validities:
            name, lines = f"valid_{column.stem.lower()}", self._validity_lines(column)
            self._validities[column.field] = Validity(name, self.type(column), lines)
        return self.function(self._validities[column.field].function)

    def _validity_lines(self, column: Column) -> list[str]:
        names = self._by_code(column, column.known)
        least, most = INTEGER_TYPES[stored_type(column)]

        def comparisons(low: int, high: int) -> list[str]:
            if low == high:
                return [f"code == {names[low]}"]
            found = []  # a bound that the type already implies would draw a warning
            if low > least:
                found.append(f"(code >= {names[low]})")
            if high < most:
                found.append(f"(code <= {names[high]})")
            return found

        runs = [comparisons(low, high) for low, high in Keys.of(names).spans]
        if len(runs) == 1:
            operator, terms = "&&", runs[0]
        else:
            operator, terms = "||", [f"({' && '.join(run)})" for run in runs]
        return [*terms[:1], *(f"{operator} {term}" for term in terms[1:])]
