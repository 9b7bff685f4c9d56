"""The Python back end: decides every name and literal of the module.

For speed, the rules first use the cells as they are. A cell in any other form, such as another
case, fails a guard or raises TypeError before it can reach a leaf. The rules then run again on a
tidied row.
"""

import keyword
import re
import unicodedata
from collections.abc import Iterator

from treegen.codegen.backend import Backend, Terms
from treegen.codegen.ir import forest, statements
from treegen.codegen.ir.conditions import (
    Among,
    Atom,
    Compare,
    Condition,
    Field,
    IsMissing,
    IsUnknown,
    Join,
    MissingForm,
)
from treegen.codegen.ir.statements import Add, Call, Comment, Else, If, Read, Return, Statement
from treegen.codegen.ir.syntax import INDENT
from treegen.codegen.python.names import module_name
from treegen.codegen.python.syntax import SYNTAX
from treegen.codegen.python.text import collection, comparison, literal
from treegen.model.keys import INVALID, MISSING, ONLY_MISSING, PRESENT, Keys, float_value
from treegen.model.markers import markers
from treegen.model.model import Model
from treegen.model.schema import INTEGER_TYPES, MISSING_NUMBERS, MISSING_TEXT, YES_NO, Cell, Column
from treegen.model.tree import Node, children, fold, splits

# A column's cell is a local variable, so it must hide none of those that the functions use.
_OWN_NAMES = "abs answer at features l max min points predict row sample self"
_SIGMA, _FINAL_SIGMA = "\N{GREEK CAPITAL LETTER SIGMA}", "\N{GREEK SMALL LETTER FINAL SIGMA}"
_WHOLE_FLOATS = 2**24  # a float32 holds every whole number up to this
_NODES_IN_A_FUNCTION = 1_000  # MicroPython cannot compile a function of several thousand nodes


class Python(Backend):
    language = "python"
    template = "python/module.py"
    window_template = "python/window.py"
    syntax = SYNTAX
    driver = "verify.py"
    field_pattern = r'= (?:row|_Tidied\(row\))\[(".*")\]$'
    reserved = frozenset([*keyword.kwlist, *_OWN_NAMES.split()])
    and_operator, or_operator = "and", "or"
    text = staticmethod(literal)

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.helper_prefix = "_"

    @staticmethod
    def boolean(value: bool) -> str:
        return str(value)

    def field(self, column: Column) -> Field:
        if not column.is_number:
            return Field(column, column.domain)
        missing_forms = () if column.step else (MissingForm(ONLY_MISSING),)
        return Field(column, column.present, missing_forms, missing_is_ordered=False)

    def representations(self, column: Column, key: int) -> list[Cell]:
        if key == MISSING:
            infinite = [float("inf"), float("-inf")] if column.is_number else []
            return [None, float("nan"), *infinite, *self._markers(column)]
        if column.is_number and key in map(column.key, self._markers(column)):
            return []  # this number means missing, so no cell can have its key
        return [float_value(key) if column.kind == "float" else column.cell(key)]

    def cell(self, column: Column, record: str = "") -> str:
        return self.member(column)

    def sample_cell(self, column: Column) -> str:
        """The column's entry in the list of cells that `push` takes from a sample."""
        names = [each.name for each in self.model.data_columns_read]
        return f"cells[{names.index(column.name)}]"

    def sample_value(self, column: Column) -> str:
        cell = self.sample_cell(column)
        if column.type not in INTEGER_TYPES:
            return cell
        least, most = INTEGER_TYPES[column.type]
        return f"_whole({cell}, {least}, {most})"

    def label(self, label: int | None) -> str:
        return "None" if label is None else literal(self.model.schema.classes[label])

    def literal(self, column: Column, key: int) -> str:
        is_yes_no = column.kind == "bool" and key not in (MISSING, INVALID)
        return literal(bool(key) if is_yes_no else column.cell(key))

    def atom(self, atom: Atom, cell: str) -> Terms | str:
        match atom:
            case Compare(column, is_below, cut) if column.kind == "float":
                return f"{cell} {comparison(is_below, cut)}"
            case Compare(_, is_below, cut):  # a fraction counts as the whole number below it
                return f"{cell} {'<' if is_below else '>='} {cut}"
            case IsMissing(column, _, negated):
                return self._is_missing(column, cell, negated)
            case IsUnknown(column):
                return f"{cell} not in {_table(column)}"
            case Among(_, keys, negated) if keys == ONLY_MISSING:
                return f"{cell} {'is not' if negated else 'is'} None"
            case Among(column, keys, negated):
                if len(values := _cells(column, keys)) == 1:
                    return f"{cell} {'!=' if negated else '=='} {values[0]}"
                return f"{cell} {'not in' if negated else 'in'} {{{', '.join(values)}}}"

    def statement(self, statement: Statement, indent: str) -> str:
        match statement:
            case Read(column):
                return self.read_statement(column)
            case If():
                return self._if(statement, indent)
            case Else():
                return "else:"
            case Return(None):
                return "return None"
            case Return(label, confidence):
                return self.returned(self.label(label), confidence)
            case Add(label, points):
                return f"points[{self.label(label)}] += {points}"
            case Call(name):
                return f"return {name}(row)"
            case Comment(text):
                return f"# {text}"
        return ""

    def read_statement(self, column: Column) -> str:
        return f"{self.member(column)} = row[{literal(column.name)}]"

    def returned(self, answer: str, confidence: int) -> str:
        if self.model.options.confidence:
            return f"return {answer}, {confidence}"
        return f"return {answer}"

    def facts(self) -> list[str]:
        return [
            f"CLASSES == [{', '.join(self._classes())}]",
            f"RULES_ID == {self.rules_id}",
            *self.window_facts("WINDOW", "STRIDE", "SAMPLE_RATE"),
        ]

    def layout(self) -> dict[str, object]:
        model = self.model
        columns = [column for column in self.input_columns if self.uses(column)]
        missing = [*MISSING_TEXT, "<NA>", *(text.strip() for text in model.options.missing)]
        codes = (markers(model.options.missing, c) for c in columns if not c.is_number)
        missing += [str(float(number)) for numbers in codes for number in numbers]
        return {
            "module": module_name(model.name),
            "collection": collection,
            "classes": self._classes(),
            "kinds": {column.kind for column in (*columns, *self.columns_read)},
            "tables": [
                (literal(column.name), _table(column), _cells(column, column.known))
                for column in columns
                if not column.is_number
            ],
            "respelled": [f"{text}: {value}" for text, value in dict(_accents(columns)).items()],
            "capitals": [f"({literal(old)}, {literal(new)})" for old, new in _capitals(columns)],
            "yes_no": [f"{literal(word)}: {bool(key)}" for word, key in YES_NO.items()],
            "missing": [literal(text) for text in dict.fromkeys(missing)],
            "missing_numbers": [literal(word) for word in MISSING_NUMBERS],
            "stated": self.stated(),
            "window": self.window(),
        } | (self._forest() if model.is_forest else self._tree())

    def _tree(self) -> dict[str, object]:
        names = _functions(self.model.root)
        admitted = {self.model.root: self.model.admitted}
        bodies = (
            self.body(statements.tree(root, self.fields, admitted.get(root, {}), names))
            for root in names
        )
        return {"functions": list(zip(names.values(), bodies, strict=True))}

    def _forest(self) -> dict[str, object]:
        model, columns = self.model, self.model.schema.columns
        groups: list[tuple[set[int], list[list[str]]]] = []
        for root, block in zip(model.trees, forest.blocks(model, self.fields), strict=True):
            if not groups or sum(map(len, groups[-1][1])) > _NODES_IN_A_FUNCTION:
                groups.append((set() if groups else set(model.admitted), []))
            groups[-1][0].update(split.column for split in splits(root))
            groups[-1][1].append(self.body(block))
        return {
            "guards": self.body(forest.guards(model, self.fields)),
            "groups": [([columns[at] for at in sorted(read)], blocks) for read, blocks in groups],
            "sorted_classes": list(map(literal, model.schema.classes)),
        }

    def _if(self, statement: If, indent: str) -> str:
        condition, note, is_else_if = statement
        notes = [*self._decimals(condition), *([self.comment(note)] if note else [])]
        word, remark = "elif" if is_else_if else "if", f"  # {', '.join(notes)}" if notes else ""
        if len(indent + (line := f"{word} {self.condition(condition)}:")) <= 100:
            return line + remark
        if isinstance(condition, Among):
            operator = "not in" if condition.negated else "in"
            start = f"{word} {self.member(condition.column)} {operator} {{"
            return collection(start, _cells(condition.column, condition.keys), "}:", indent)
        between = f"\n{indent}{INDENT}"
        return f"{word} ({between}{self.condition(condition, between)}\n{indent}):{remark}"

    def _decimals(self, condition: Condition) -> Iterator[str]:
        """The condition's comparisons of floats with decimal thresholds, for a comment."""
        if isinstance(condition, Join):
            yield from (text for part in condition.parts for text in self._decimals(part))
        elif isinstance(condition, Compare) and (column := condition.column).kind == "float":
            yield f"{self.member(column)} {condition.operator} {column.cell(condition.limit)}"

    def _classes(self) -> list[str]:
        values = sorted(self.model.schema.label.values, key=lambda value: value.code)
        return [literal(value.label) for value in values]

    def _markers(self, column: Column) -> list[int | float]:
        """The numbers of --missing, both as typed and as rounded to a float32."""
        typed = markers(self.model.options.missing, column)
        rounded = [float_value(column.key(each)) for each in typed if column.kind == "float"]
        return sorted({*typed, *rounded})

    def _is_missing(self, column: Column, cell: str, negated: bool) -> Terms:
        if column.kind == "int":
            text = f"{cell} - {cell} {'==' if negated else '!='} 0"
        else:
            text = f"{'' if negated else 'not '}_LEAST <= {cell} <= _MOST"
        numbers = markers(self.model.options.missing, column)
        return Terms(negated, [text, *(_is_marker(column, cell, n, negated) for n in numbers)])


def _is_marker(column: Column, cell: str, marker: int | float, negated: bool) -> str:
    key = column.key(marker)
    if column.kind == "int" or (marker == int(marker) and abs(marker) <= _WHOLE_FLOATS):
        return f"{cell} {'!=' if negated else '=='} {int(marker)}"
    # Also compare with the decimal: MicroPython may misread it and a sensor's text alike.
    rounds_to_it = f"{cell} {comparison(False, key)} and {cell} {comparison(True, key + 1)}"
    within = f"({cell} == {marker!r} or {rounds_to_it})"
    return f"not {within}" if negated else within


def _table(column: Column) -> str:
    return f"_{column.stem}_VALUES"


def _cells(column: Column, keys: Keys) -> list[str]:
    """The cells that stand for these keys without any tidying."""
    cells: list[object] = []
    for key in keys & PRESENT:
        if column.kind == "bool":
            cells.append(bool(key))
        cells.append(column.values[key].label)
    if MISSING in keys:
        cells.append(None)
    return [literal(cell) for cell in cells]


def _accents(columns: list[Column]) -> Iterator[tuple[str, str]]:
    """The module cannot import unicodedata, so it lists the other way to encode each value."""
    for text in (str(value.label) for column in columns for value in column.values):
        for form in ("NFC", "NFD"):
            if (other := unicodedata.normalize(form, text)) != text:
                yield ascii(other), literal(text)


def _capitals(columns: list[Column]) -> list[tuple[str, str]]:
    """The replacements that finish the work of MicroPython's `lower`, which knows only ASCII."""
    texts = [str(value.label) for column in columns for value in column.values]
    small = [f"{text.lower()} " for text in texts]
    letters = set("".join(texts + small))
    capitals = {each for letter in letters for each in (letter, letter.upper()) if len(each) == 1}
    pairs = [(c, c.lower()) for c in sorted(capitals) if not c.isascii() and c != c.lower()]
    # A capital sigma has a small form of its own at the end of a word. It is replaced last.
    endings = {found for text in small for found in re.findall(f"{_FINAL_SIGMA}.", text)}
    sigmas = [(_SIGMA + ending[1], ending) for ending in sorted(endings)]
    return sorted(sigmas + pairs, key=lambda pair: pair[0].startswith(_SIGMA))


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


BACKEND = Python
