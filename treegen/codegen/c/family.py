"""What C and C++ share: the functions that hold the rules."""

from abc import abstractmethod
from typing import NamedTuple

from treegen.codegen.c import text as c_text
from treegen.codegen.c.fields import (
    c_field,
    c_type,
    contents,
    is_always_set,
    marker_codes,
    stored_type,
)
from treegen.codegen.ir import forest, statements
from treegen.codegen.ir.conditions import Among, Atom, Compare, Field, IsGap, IsUnknown
from treegen.codegen.ir.statements import Add, Answer, Else, End, If, Note, Statement
from treegen.codegen.language import INDENT, Dialect, Terms
from treegen.model.keys import MISSING, Keys
from treegen.model.model import Model
from treegen.model.naming import missing_code, unknown_code, unset_code
from treegen.model.schema import INTEGER_TYPES, Cell, Column, narrowest_type

_FLOAT_TESTS = {"<": ("below", True), ">=": ("below", False)}
_FLOAT_TESTS |= {">": ("above", True), "<=": ("above", False)}


class Validity(NamedTuple):
    """A function that tells whether a code is one of a column's."""

    function: str
    type: str
    terms: list[str]


class CFamily(Dialect):
    comment = staticmethod(c_text.comment)

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.prefix = model.name.upper()
        self.macro = f"{self.prefix}_TREEGEN"  # the start of the names of the header's own macros
        self.helpers: set[str] = set()  # those that the conditions turn out to need
        self._validities: dict[str, Validity] = {}

    @abstractmethod
    def function(self, name: str) -> str:
        """The identifier of one of the header's functions."""

    @abstractmethod
    def constant(self, column: Column, key: int) -> str:
        """The name of a value, or of a column's code for missing."""

    def slot(self, label: int) -> str:
        """A class's index among the points."""
        return self.label(label) if self.codes_index else f"{label} /* {self.label(label)} */"

    def field(self, column: Column) -> Field:
        return c_field(self.model, column)

    def spellings(self, column: Column, key: int) -> list[Cell]:
        field = self.field(column)
        is_unset = key == self.unset_key(column) and column.step is None
        return [*contents(self.model, field, key), *[None] * is_unset]

    def unset_key(self, column: Column) -> int:
        """What the column's field stands for until it is filled."""
        return 0 if is_always_set(column) else MISSING

    def type(self, column: Column) -> str:
        return c_type(stored_type(column))

    def cell(self, column: Column, record: str = "in") -> str:
        return f"{record}->{self.member(column)}"

    def code(self, column: Column, number: int) -> str:
        """A number that has no name, as the column's field takes it."""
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
            case IsGap(column, None, negated) if column.kind == "float":
                return self._call("missing", not negated, f"&{cell}")
            case IsGap(column, int(marker), negated) if column.kind == "float":
                return self._call("equals", not negated, f"&{cell}", c_text.float_literal(marker))
            case IsGap(column, marker, negated):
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
            case If(condition, note, follows):
                text = self.condition(condition, f"\n{indent}{INDENT}")
                remark = f" /* {c_text.comment(note)} */" if note else ""
                return f"{'} else ' * follows}if ({text}) {{{remark}"
            case Else():
                return "} else {"
            case End():
                return "}"
            case Answer(label, confidence):
                return self.returned(self.answer(label), confidence)
            case Add(label, points):
                return f"points[{self.slot(label)}] += {points};"
            case Note(text):
                return f"/* {text} */"
        return ""

    def returned(self, answer: str, confidence: int) -> str:
        if self.model.options.confidence:
            return f"return {self.function('leaf')}({answer}, {confidence}, confidence);"
        return f"return {answer};"

    def rules(self) -> dict[str, object]:
        """For the template rules.j2. It comes first, since it shows which helpers are needed."""
        model = self.model
        if model.is_forest:
            guards = self.body(forest.guards(model, self.fields))
            blocks = [self.body(block) for block in forest.blocks(model, self.fields)]
        else:
            lines = statements.tree(model.root, self.fields, model.admitted, {})
            guards, blocks = [], [self.body(lines)]
        return {
            "guards": guards,
            "blocks": blocks,
            "reads_input": any("in->" in line for lines in (guards, *blocks) for line in lines),
            "tally": forest.tally(model),
            "stated": self.stated(),
            "window": self.window(),
            "class_names": [c_text.string(str(label)) for label in model.schema.classes],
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
        if column.field not in self._validities:
            names = self._by_code(column, column.known)
            least, most = INTEGER_TYPES[stored_type(column)]
            terms = []
            for low, high in Keys.of(names).spans:
                # A bound that the type implies would draw a warning.
                bounds = [f"(code >= {names[low]})"] * (low > least)
                bounds += [f"(code <= {names[high]})"] * (high < most)
                terms.append(f"code == {names[low]}" if low == high else " && ".join(bounds))
            if len(terms) > 1:
                terms = ["|| " * bool(at) + f"({term})" for at, term in enumerate(terms)]
            else:
                terms = terms[0].replace(" &&", "\n&&").splitlines()
            function = f"valid_{column.stem.lower()}"
            self._validities[column.field] = Validity(function, self.type(column), terms)
        return self.function(self._validities[column.field].function)
