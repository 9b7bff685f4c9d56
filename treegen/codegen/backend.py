"""The base class of the back ends, each of which writes a model in one language."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar, NamedTuple

from treegen.codegen import seal
from treegen.codegen.digest import rules_id
from treegen.codegen.example import example
from treegen.codegen.ir.conditions import (
    NEVER,
    Atom,
    Condition,
    Field,
    Join,
    is_constant,
    joined,
    lowered,
    refusal,
)
from treegen.codegen.ir.statements import Line, Statement
from treegen.codegen.ir.syntax import INDENT, Syntax
from treegen.model.keys import MISSING, Keys
from treegen.model.model import Model
from treegen.model.rules.stated import Rule, rule_text
from treegen.model.schema import Cell, Column
from treegen.model.tree import Region
from treegen.templating import render
from treegen.text import printable, shortened
lazy from treegen.codegen.window import window_source


class Terms(NamedTuple):
    """The terms of a condition, joined by "and" if `needs_all`, and otherwise by "or"."""

    needs_all: bool
    terms: list[str]


class StatedTest(NamedTuple):
    """A stated rule, or one case of it, ready for a template."""

    text: str
    columns: list[Column]
    terms: list[str]  # all of them must hold
    label: str
    forbids: bool
    reads_input: bool
    can_apply: bool  # false if no input that the language can hold meets it


class Compiler(NamedTuple):
    """The compiler with which `verify` builds a language's driver."""

    variable: str  # the environment variable that may name it
    programs: tuple[str, ...]  # its usual names, best first
    flags: tuple[str, ...]
    advice: str  # what to tell a user who has none
    empty_program: str = "int main(void) { return 0; }\n"
    takes_option: bool = True  # whether --compiler names it


class Backend(ABC):
    """Writes one model. It decides every name and literal, and a template only lays them out."""

    language: ClassVar[str]  # its name for --lang, which is also its folder of templates
    template: ClassVar[str]
    window_template: ClassVar[str]
    syntax: ClassVar[Syntax]  # for the code of a window
    driver: ClassVar[str]  # the program that `verify` runs, made from the template of that name
    compiler: ClassVar[Compiler | None] = None  # without one, this Python runs the driver
    # Patterns that find, in a generated file, each field that the rules read, and the name and body
    # of each list of codes. The list of classes must come first in the file.
    field_pattern: ClassVar[str]
    enum_pattern: ClassVar[str | None] = None
    reserved: ClassVar[frozenset[str]] = frozenset()  # names that a field must avoid, besides C's
    and_operator: ClassVar[str] = "&&"
    or_operator: ClassVar[str] = "||"
    record: ClassVar[str] = "in"  # the variable that holds the input

    def __init__(self, model: Model) -> None:
        self.model = model
        self.fields = [self.field(column) for column in model.schema.columns]
        self.helper_prefix = ""  # starts the names of a window's helper functions

    @abstractmethod
    def field(self, column: Column) -> Field:
        """How the language holds a column."""

    @abstractmethod
    def cell(self, column: Column, record: str) -> str:
        """An expression for the column's field in the variable `record`."""

    @abstractmethod
    def sample_value(self, column: Column) -> str:
        """The column's value in the sample that `push` takes, as a feature's step reads it."""

    @abstractmethod
    def label(self, label: int | None) -> str:
        """An expression for a class, or for no answer."""

    @abstractmethod
    def literal(self, column: Column, key: int) -> str:
        """What a programmer would assign to the column's field for this key."""

    @abstractmethod
    def atom(self, atom: Atom, cell: str) -> Terms | str:
        """An expression for one comparison of one field."""

    @abstractmethod
    def statement(self, statement: Statement, indent: str) -> str:
        """The statement's text, which is empty if the language does not need it."""

    @abstractmethod
    def layout(self) -> dict[str, object]:
        """The values that the template needs. It also gets this object, as `code`."""

    @abstractmethod
    def representations(self, column: Column, key: int) -> list[Cell]:
        """Each value that `verify` can put in the field for this key. None leaves it unset."""

    @abstractmethod
    def facts(self) -> list[str]:
        """Conditions on the generated names, such as a constant's value, that `verify` checks."""

    @staticmethod
    def comment(text: object, most: int = 60) -> str:
        """The user's text, made safe for a comment."""
        return shortened(printable(text), most)

    @staticmethod
    def boolean(value: bool) -> str:
        return "true" if value else "false"

    def source(self) -> str:
        model = self.model
        cells, answer = example(model)
        text = render(
            self.template,
            seal=seal.BLANK,
            code=self,
            model=model,
            name=model.name,
            kind=f"{len(model.trees):,} decision trees that predict"
            if model.is_forest
            else "a decision tree that predicts",
            confidence=model.options.confidence,
            example=[(c, "..." if key is None else self.literal(c, key)) for c, key in cells],
            example_answer=None if answer is None else self.label(answer),
            **self.layout(),
        )
        return seal.sealed(text)

    def member(self, column: Column) -> str:
        """The column's identifier."""
        return f"{column.field}_" if column.field in self.reserved else column.field

    def answer(self, label: int | None) -> str:
        """Like `label`, but the class of --unknown stands in for no answer."""
        return self.label(self.model.fallback if label is None else label)

    def body(self, lines: Iterable[Line]) -> list[str]:
        written = ((INDENT * (nesting + 1), statement) for nesting, statement in lines)
        return [indent + text for indent, each in written if (text := self.statement(each, indent))]

    def condition(self, condition: Condition, between: str = " ", record: str = "") -> str:
        """The condition's text. `between` follows each outermost operator, as for a line break."""
        return self._text(self._terms(condition, record or self.record), between)

    def stated(self) -> list[StatedTest]:
        """A test for each region in which a stated rule applies."""
        return [self._stated(rule, region) for rule in self.model.stated for region in rule.regions]

    def _stated(self, rule: Rule, region: Region) -> StatedTest:
        fields = [(self.fields[at], keys) for at, keys in region.items()]
        met = joined(True, *(lowered(f, *_held_and_rest(f, keys)).condition for f, keys in fields))
        whole = self._terms(Join(True, (met,)) if rule.forbids else met, self.record)
        terms = whole.terms if whole.needs_all else [self._text(whole)]
        # A feature's threshold falls between its keys, so only the user's own text is exact.
        text = rule.text if self.model.window else rule_text(rule, self.model.schema)
        text = self.comment(text, 200)
        if region is not rule.regions[0]:
            text += " (a clipped sample counts for the rule)"
        elif region != rule.region:
            text += " (rounded toward the rule)"
        columns = [field.column for field, _ in fields]
        return StatedTest(
            text,
            columns,
            terms,
            self.label(rule.label),
            rule.forbids,
            reads_input=not is_constant(met),
            can_apply=met != NEVER,
        )

    def unusable(self, column: Column) -> str:
        """A condition that holds where a sample spoils its window, or "" if no sample can."""
        field = self.field(column)
        allowed, refused = _held_and_rest(field, column.present & column.in_range)
        return self.condition(refusal(field, refused, allowed), record="sample") if refused else ""

    def window(self) -> str:
        """The code that turns samples into the rules' input, if the model has a window."""
        return window_source(self, self.model.window) if self.model.window else ""

    def window_facts(self, length: str, stride: str, rate: str) -> list[str]:
        """The facts about a window, given the names of its constants."""
        if (window := self.model.window) is None:
            return []
        facts = [f"{length} == {window.length}", f"{stride} == {self.model.stride}"]
        if window.rate:
            facts.append(f"{rate} == {window.rate}")
        return facts

    @cached_property
    def input_columns(self) -> list[Column]:
        """The columns that a user's program fills, in the order of their fields."""
        return sorted(self.model.data_columns, key=lambda column: column.slot)

    @cached_property
    def columns_read(self) -> list[Column]:
        return [self.model.schema.columns[at] for at in self.model.columns_read]

    @cached_property
    def codes_are_indices(self) -> bool:
        """Whether the classes' codes can index an array of them."""
        codes = {value.code for value in self.model.schema.label.values}
        return codes == set(range(len(codes)))

    @cached_property
    def rules_id(self) -> str:
        return f"0x{rules_id(self.model):08X}"

    def uses(self, column: Column) -> bool:
        """Whether the rules need this one of the `input_columns`."""
        return column.name in self._names_used

    def column_note(self, column: Column) -> str:
        if self.model.window and column.step is not None:
            meaning = self.model.window.meaning(column.name)
            scale = "" if column.step == 1 else f", times {float(1 / column.step):.7g}"
            return self.comment(f"{column.name}{scale}: {meaning}", 200)
        notes = [] if column.name == column.field else [f'"{self.comment(column.name, 40)}"']
        if column.bounds:
            notes.append(" to ".join(str(column.cell(key)) for key in column.bounds))
        if column.retired:
            notes.append("retired")
        return ", ".join(notes)

    def value_note(self, column: Column, key: int) -> str:
        """A comment for a value: its text, if its constant's name does not show that."""
        if key == MISSING:
            return ""
        label, _, constant, retired = column.values[key]
        notes = [] if constant.endswith(f"_{str(label).upper()}") else [self.comment(label)]
        if retired:
            notes.append("retired: never answered")
        return ", ".join(notes)

    @cached_property
    def _names_used(self) -> set[str]:
        return {column.name for column in self.model.data_columns_read}

    def _text(self, whole: Terms, between: str = " ") -> str:
        operator = self.and_operator if whole.needs_all else self.or_operator
        return f" {operator}{between}".join(whole.terms) or self.boolean(whole.needs_all)

    def _terms(self, condition: Condition, record: str) -> Terms:
        if not isinstance(condition, Join):
            written = self.atom(condition, self.cell(condition.column, record))
            return Terms(False, [written]) if isinstance(written, str) else written
        terms = []
        for part in (self._terms(each, record) for each in condition.parts):
            if len(part.terms) == 1 or part.needs_all == condition.needs_all:
                terms += part.terms
            else:
                terms.append(f"({self._text(part)})" if part.terms else self._text(part))
        return Terms(condition.needs_all, terms)


def _held_and_rest(field: Field, keys: Keys) -> tuple[Keys, Keys]:
    """What the field holds for these keys, and all else that it can hold."""
    return field.held(keys), field.held(field.column.domain) - field.held(keys)
