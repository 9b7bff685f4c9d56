"""What a language is to treegen: how it spells a model, and how its code is run."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from treegen.emit import seal
from treegen.emit.conditions import Atom, Condition, Field, Join
from treegen.emit.statements import Lines, Statement
from treegen.model.model import Model
from treegen.model.schema import Cell, Column
from treegen.templating import render

INDENT = "    "


class Terms(NamedTuple):
    """Pieces of a condition, of which all must hold or else any."""

    needs_all: bool
    terms: list[str]


class Dialect(ABC):
    """Spells one model. Every name and literal is decided here; a template only lays them out."""

    language: ClassVar[str]  # as --lang names it, and its folder of templates
    template: ClassVar[str]
    reserved: ClassVar[frozenset[str]] = frozenset()  # beyond what `identifiers` keeps from fields
    operators: ClassVar[tuple[str, str]] = ("||", "&&")

    def __init__(self, model: Model) -> None:
        self.model = model
        self.fields = [self.field(column) for column in model.schema.columns]

    @abstractmethod
    def field(self, column: Column) -> Field:
        """How the language holds a column."""

    @abstractmethod
    def spellings(self, column: Column, key: int) -> list[Cell]:
        """Each way to put a key in a field, as `verify` hands it to the language's driver."""

    @abstractmethod
    def literal(self, column: Column, key: int) -> str:
        """What a programmer would assign to the column's field for this key."""

    @abstractmethod
    def atom(self, atom: Atom) -> Terms | str:
        """One comparison of one field."""

    @abstractmethod
    def statement(self, statement: Statement, indent: str) -> str:
        """Its text, which is empty if the language needs none."""

    @abstractmethod
    def layout(self) -> dict[str, object]:
        """What the template needs."""

    @abstractmethod
    def facts(self) -> list[str]:
        """Conditions on the generated names, such as a constant's value, that `verify` checks."""

    def source(self) -> str:
        text = render(self.template, seal=seal.BLANK, name=self.model.name, **self.layout())
        return seal.sealed(text)

    def member(self, column: Column) -> str:
        """The column's identifier."""
        return column.field + "_" * (column.field in self.reserved)

    def body(self, lines: Lines) -> list[str]:
        spelled = ((INDENT * (nesting + 1), statement) for nesting, statement in lines)
        return [indent + text for indent, each in spelled if (text := self.statement(each, indent))]

    def condition(self, condition: Condition, between: str = " ") -> str:
        """`between` follows each of the outermost operators."""
        return self._text(self._spelled(condition), between)

    def _text(self, whole: Terms, between: str = " ") -> str:
        return f" {self.operators[whole.needs_all]}{between}".join(whole.terms)

    def _spelled(self, condition: Condition) -> Terms:
        if not isinstance(condition, Join):
            spelled = self.atom(condition)
            return Terms(False, [spelled]) if isinstance(spelled, str) else spelled
        terms = []
        for part in map(self._spelled, condition.parts):
            is_flat = len(part.terms) == 1 or part.needs_all == condition.needs_all
            terms += part.terms if is_flat else [f"({self._text(part)})"]
        return Terms(condition.needs_all, terms)


class Compiler(NamedTuple):
    variable: str  # of the environment, which may name it
    programs: tuple[str, ...]  # the usual ones, best first
    flags: tuple[str, ...]
    advice: str  # where there is none
    empty_program: str = "int main(void) { return 0; }\n"
    takes_option: bool = True  # whether --compiler names it


class Language(NamedTuple):
    suffix: str
    dialect: type[Dialect]
    driver: str  # the file that `verify` runs, made from the template of that name
    compiler: Compiler | None = None  # without one, this Python runs the driver
