"""The Python back end: decides every name and literal of the module.

For speed, the rules take cells as they come. One that is spelled in any other way meets a guard or
raises TypeError before it can reach a leaf, and the rules then run again on a tidied row.
"""

from __future__ import annotations

import keyword
import unicodedata
from collections.abc import Iterator

from treegen.emit import statements
from treegen.emit.conditions import Among, Atom, Compare, Field, Gap, IsGap, IsUnknown
from treegen.emit.example import example
from treegen.emit.language import INDENT, Dialect, Language, Terms
from treegen.emit.markers import markers
from treegen.emit.python_text import collection, literal, threshold
from treegen.emit.statements import Answer, Call, If, Read, Statement
from treegen.model.keys import INVALID, MISSING, ONLY_MISSING, PRESENT, Keys, float_value
from treegen.model.schema import MISSING_NUMBERS, MISSING_TEXT, YES_NO, Cell, Column
from treegen.model.tree import Node, children, fold

_NODES_IN_A_FUNCTION = 1_000  # MicroPython's jumps overflow in a function of some thousands


class Python(Dialect):
    language, template = "python", "python/module.py"
    reserved = frozenset([*keyword.kwlist, "row", "points", "answer", "self", "l"])
    operators = ("or", "and")

    def field(self, column: Column) -> Field:
        if column.is_number:
            return Field(column, column.present, (Gap(ONLY_MISSING),), gaps_sort=False)
        return Field(column, column.domain)

    def spellings(self, column: Column, key: int) -> list[Cell]:
        if key == MISSING:
            infinite = [float("inf"), float("-inf")] * column.is_number
            return [None, float("nan"), *infinite, *markers(self.model, column)]
        if column.kind == "float":
            return [float_value(key)]
        return [key if column.kind == "int" else column.cell(key)]

    def literal(self, column: Column, key: int) -> str:
        is_yes_no = column.kind == "bool" and key not in (MISSING, INVALID)
        return literal(bool(key) if is_yes_no else column.cell(key))

    def answer(self, label: int | None) -> str:
        """A class, or what stands for no answer."""
        label = self.model.fallback if label is None else label
        return "None" if label is None else literal(self.model.schema.classes[label])

    def atom(self, atom: Atom) -> Terms | str:
        name = self.member(atom.column)
        match atom:
            case Compare(column, is_below, cut):
                bound = cut if column.kind == "int" else threshold(cut)
                return f"{name} {'<' if is_below else '>='} {bound}"
            case IsGap(column, _, negated):
                return self._is_gap(column, negated)
            case IsUnknown(column):
                return f"{name} not in {_table(column)}"
            case Among(_, keys, negated) if keys == ONLY_MISSING:
                return f"{name} {'is not' if negated else 'is'} None"
            case Among(column, keys, negated):
                if len(values := _cells(column, keys)) == 1:
                    return f"{name} {'!=' if negated else '=='} {values[0]}"
                return f"{name} {'not in' if negated else 'in'} {{{', '.join(values)}}}"

    def statement(self, statement: Statement, indent: str) -> str:
        match statement:
            case Read(column):
                return f"{self.member(column)} = row[{literal(column.name)}]"
            case If(condition):
                if len(indent + (line := f"if {self.condition(condition)}:")) <= 100:
                    return line
                if isinstance(condition, Among):
                    start = f"if {self.member(condition.column)} {'not ' * condition.negated}in {{"
                    return collection(start, _cells(condition.column, condition.keys), "}:", indent)
                between = f"\n{indent}{INDENT}"
                return f"if ({between}{self.condition(condition, between)}\n{indent}):"
            case Answer(None):
                return "return None"
            case Answer(label, confidence):
                sureness = f", {confidence}" * self.model.options.confidence
                return f"return {self.answer(label)}{sureness}"
            case Call(name):
                return f"return {name}(row)"
        return ""

    def facts(self) -> list[str]:
        return [f"CLASSES == [{', '.join(self._classes())}]"]

    def layout(self) -> dict[str, object]:
        model, label = self.model, self.model.schema.label
        columns = [model.schema.columns[at] for at in model.columns_read]
        functions = _functions(model.root)
        cells, answer = example(model)
        shown = [f"{literal(column.name)}: {self.literal(column, key)}" for column, key in cells]
        call = collection(f"{model.name}.predict({{", shown, "})", " " * 30)
        missing = [*MISSING_TEXT, "<NA>", *(text.strip() for text in model.options.missing)]
        missing += [str(float(n)) for c in columns if not c.is_number for n in markers(model, c)]
        return {
            "collection": collection,
            "label": literal(label.name),
            "example": f"{call}  # {self.answer(answer)}".replace(" " * 30, "").splitlines(),
            "no_answer": self.answer(None),
            "classes": self._classes(),
            "kinds": {column.kind for column in columns},
            "tables": [
                (literal(column.name), _table(column), _cells(column, column.known))
                for column in columns
                if not column.is_number
            ],
            "respelled": [f"{text}: {value}" for text, value in dict(_accents(columns)).items()],
            "yes_no": [f"{literal(word)}: {bool(key)}" for word, key in YES_NO.items()],
            "missing": [literal(text) for text in dict.fromkeys(missing)],
            "missing_numbers": [literal(word) for word in MISSING_NUMBERS],
            "confidence": model.options.confidence,
            "functions": [
                (name, self.body(statements.tree(root, self.fields, functions)))
                for root, name in functions.items()
            ],
        }

    def _classes(self) -> list[str]:
        values = sorted(self.model.schema.label.values, key=lambda value: value.code)
        return [literal(value.label) for value in values]

    def _is_gap(self, column: Column, negated: bool) -> Terms:
        name, numbers = self.member(column), markers(self.model, column)
        if column.kind == "int":
            text = f"{name} - {name} {'==' if negated else '!='} 0"
        else:
            text = f"{'' if negated else 'not '}_LEAST <= {name} <= _MOST"
        return Terms(negated, [text, *(f"{name} {'!=' if negated else '=='} {n}" for n in numbers)])


def _table(column: Column) -> str:
    return f"_{column.stem}_VALUES"


def _cells(column: Column, keys: Keys) -> list[str]:
    """The cells that stand for these keys without any tidying."""
    cells: list[object] = []
    for key in keys & PRESENT:
        cells += [bool(key)] * (column.kind == "bool") + [column.values[key].label]
    return [literal(cell) for cell in cells + [None] * (MISSING in keys)]


def _accents(columns: list[Column]) -> Iterator[tuple[str, str]]:
    """The module cannot import unicodedata, so it lists the other way to encode each value."""
    for text in (str(value.label) for column in columns for value in column.values):
        for form in ("NFC", "NFD"):
            if (other := unicodedata.normalize(form, text)) != text:
                yield ascii(other), literal(text)


def _functions(root: Node) -> dict[Node, str]:
    """The subtrees that get a function of their own: in all but huge trees, just the root."""
    parts: list[Node] = []

    def size(node: Node, below: list[int]) -> int:
        if sum(below) <= _NODES_IN_A_FUNCTION:
            return 1 + sum(below)
        parts.extend(child for child, nodes in zip(children(node), below, strict=True) if nodes > 1)
        return 1 + len(below)

    fold(root, size)
    return {root: "_rules"} | {
        node: f"_part_{number}" for number, node in enumerate(reversed(parts), 1)
    }


LANGUAGE = Language(".py", Python, "verify.py")
