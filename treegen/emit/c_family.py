"""What C and C++ share: how a field holds a column, and the conditions on it."""

from __future__ import annotations

from typing import ClassVar, NamedTuple

from treegen.emit import c_text
from treegen.emit.conditions import Among, Atom, Compare, Field, Gap, IsGap, IsUnknown
from treegen.emit.language import INDENT, Dialect, Terms
from treegen.emit.statements import Answer, End, If, Statement
from treegen.model.keys import INVALID, LARGEST_FLOAT, MISSING, PRESENT, Keys
from treegen.model.model import Model
from treegen.model.naming import column_codes, unset_code
from treegen.model.schema import INTEGER_TYPES, Cell, Column

# By their bits, NaN and infinity sort beyond the numbers, on the side of their sign.
NOT_FINITE = Gap(Keys.of([-LARGEST_FLOAT - 1, LARGEST_FLOAT + 1]))
_SIGN = 2**31
# NaN of either sign, a signalling NaN, and both infinities, as signed 32-bit patterns.
_NOT_NUMBERS = (0x7FC0_0000, 0x7FC0_0000 - _SIGN, 0x7F80_0001, 0x7F80_0000, 0x7F80_0000 - _SIGN)


class Validity(NamedTuple):
    """A function that tells whether a code is one of a column's."""

    function: str
    type: str
    terms: list[str]


def float_bits(key: int) -> list[int]:
    """Each pattern that has this key, as a signed 32-bit number."""
    if key == MISSING:
        return list(_NOT_NUMBERS)
    return [0, -_SIGN] if key == 0 else [key if key > 0 else -key - _SIGN]


def unknown_code(model: Model) -> int:
    codes = {value.code for value in model.schema.label.values}
    return next(code for code in range(-1, -len(codes) - 2, -1) if code not in codes)


class CFamily(Dialect):
    access: ClassVar[str] = "->"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.helpers: set[str] = set()  # those that the conditions turn out to need
        self.validities: dict[str, Validity] = {}
        self.prefix = model.name.upper()

    def field(self, column: Column) -> Field:
        if column.kind == "float":
            return Field(column, column.present, (NOT_FINITE,))
        if column.kind != "int":
            return Field(column, column.present if column.type == "bool" else column.domain)
        least, most = INTEGER_TYPES[column.type]
        gaps = (Gap(Keys.of([most])),) * column.has_missing
        return Field(column, PRESENT & Keys([(least, most - column.has_missing)]), gaps)

    def spellings(self, column: Column, key: int) -> list[Cell]:
        if not self.field(column).held(Keys.of([key])):
            return []
        if column.kind == "float":
            return list(float_bits(key))
        if column.kind == "int":
            return [INTEGER_TYPES[column.type][1] if key == MISSING else key]
        if key in column.known:
            return [column.code(key)]
        least, most = INTEGER_TYPES[column.type]
        codes = column_codes(column)
        strays = {unset_code(column), max(codes) + 1, min(codes) - 1, most} - set(codes)
        return [code for code in sorted(strays) if least <= code <= most and key == INVALID]

    def type(self, column: Column) -> str:
        return f"{column.type}_t" if column.type in INTEGER_TYPES else column.type

    def cell(self, column: Column, record: str = "in") -> str:
        return f"{record}{self.access}{self.member(column)}"

    def function(self, name: str) -> str:
        return f"{self.model.name}_{name}"

    def constant(self, column: Column, key: int) -> str:
        suffix = f"{column.stem}_MISSING" if key == MISSING else column.values[key].constant
        return f"{self.prefix}_{suffix}"

    def answer(self, label: int | None) -> str:
        """A class, or what stands for no answer."""
        label = self.model.fallback if label is None else label
        if label is None:
            return f"{self.prefix}_UNKNOWN"
        return self.constant(self.model.schema.label, label)

    def literal(self, column: Column, key: int) -> str:
        if column.kind == "float":
            return f"{self.prefix}_TREEGEN_NAN" if key == MISSING else c_text.float_literal(key)
        if column.type == "bool":
            return "true" if key == 1 else "false"
        if column.kind == "int":
            return self.constant(column, key) if key == MISSING else str(key)
        return self.constant(column, key) if key in column.known else str(unset_code(column))

    def atom(self, atom: Atom) -> Terms | str:
        cell = self.cell(atom.column)
        match atom:
            case Compare(column, is_below, cut) if column.kind == "float":
                return self._call("below", is_below, f"&{cell}", c_text.float_literal(cut))
            case Compare(_, is_below, cut):
                return f"{cell} {'<' if is_below else '>='} {cut}"
            case IsGap(column, _, negated) if column.kind == "float":
                return self._call("missing", not negated, f"&{cell}")
            case IsGap(column, _, negated):
                return f"{cell} {'!=' if negated else '=='} {self.constant(column, MISSING)}"
            case IsUnknown(column):
                return f"!{self._validity(column)}({cell})"
            case Among(column, keys, negated) if column.type == "bool":
                return cell if (1 in keys) != negated else f"!{cell}"
            case Among(column, keys, negated):
                values = [self.literal(column, key) for key in sorted(keys, key=column.code)]
                return Terms(negated, [f"{cell} {'!=' if negated else '=='} {v}" for v in values])

    def statement(self, statement: Statement, indent: str) -> str:
        match statement:
            case If(condition):
                between = f"\n{indent}{INDENT}"
                return f"if ({self.condition(condition, between)}) {{"
            case End():
                return "}"
            case Answer(label, confidence) if self.model.options.confidence:
                leaf = self.function("leaf")
                return f"return {leaf}({self.answer(label)}, {confidence}, confidence);"
            case Answer(label):
                return f"return {self.answer(label)};"
        return ""

    def name_facts(self) -> list[str]:
        names = enumerate(c_text.string(str(label)) for label in self.model.schema.classes)
        function = self.function("class_name")
        return [f"strcmp({function}({self.answer(at)}), {text}) == 0" for at, text in names]

    def _call(self, helper: str, wanted: bool, *arguments: str) -> str:
        self.helpers.add(helper)
        return f"{'' if wanted else '!'}{self.function(helper)}({', '.join(arguments)})"

    def _validity(self, column: Column) -> str:
        if column.field not in self.validities:
            names = {column.code(key): self.constant(column, key) for key in column.known}
            least, most = INTEGER_TYPES[column.type]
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
            function = self.function(f"valid_{column.stem.lower()}")
            self.validities[column.field] = Validity(function, self.type(column), terms)
        return self.validities[column.field].function
