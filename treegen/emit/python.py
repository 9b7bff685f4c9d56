"""The Python back end: decides every name and literal of the module.

For speed, the rules take cells as they come. One that is spelled in any other way meets a guard or
raises TypeError before it can reach a leaf, and the rules then run again on a tidied row.
"""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from treegen.emit import seal
from treegen.emit.example import example
from treegen.emit.python_conditions import (
    Conditions,
    literal,
    lowest_double,
    spellings,
    table_name,
    variable,
)
from treegen.emit.statements import Call, If, Read, Refuse, statements
from treegen.model.keys import LARGEST_FLOAT, MISSING
from treegen.model.model import Model
from treegen.model.schema import MISSING_NUMBERS, MISSING_TEXT, YES_NO, Column
from treegen.model.tree import Leaf, Node, children, fold
from treegen.templating import render

_NODES_IN_A_FUNCTION = 1_000  # MicroPython's jumps overflow in a function of some thousands


class Line(NamedTuple):
    indent: str
    kind: str  # "read", "if" or "return"
    text: str
    values: tuple[str, ...] = ()  # of an "if": the set that follows its text


class Reader(NamedTuple):
    """How one column's cells are tidied."""

    column: str
    function: str
    table: str
    values: list[str]


def module(model: Model) -> str:
    columns = [model.schema.columns[at] for at in model.columns_read]
    functions = _functions(model.root)
    markers = [*MISSING_TEXT, *(text.strip() for text in model.options.missing)]
    marker_numbers = [repr(number) for number in _numbers_among(markers)]
    conditions = Conditions(has_markers=bool(marker_numbers))
    cells, answer = example(model)
    shown = ", ".join(f"{literal(c.name)}: {literal(_cell(c, key))}" for c, key in cells)
    text = render(
        "python/module.py",
        seal=seal.BLANK,
        name=model.name,
        label=literal(model.schema.label.name),
        example=[(literal(c.name), literal(_cell(c, key))) for c, key in cells],
        example_fits=len(shown) + len(model.name) < 70,
        example_answer=literal(model.schema.classes[answer]),
        no_answer=_no_answer(model),
        classes=[literal(v.label) for v in sorted(model.schema.label.values, key=lambda v: v.code)],
        kinds={"code" if column.has_own_codes else column.kind for column in columns},
        readers=[_reader(column) for column in columns],
        accented=dict(_other_accents(columns)),
        missing=[literal(marker) for marker in markers],
        missing_numbers=[
            literal(word)
            for word in MISSING_NUMBERS
            if not word.endswith(("inf", "infinity", "nan"))
        ],
        marker_numbers=marker_numbers,
        no=[literal(word) for word, key in YES_NO.items() if not key],
        yes=[literal(word) for word, key in YES_NO.items() if key],
        largest=repr(math.nextafter(lowest_double(LARGEST_FLOAT + 1), 0)),
        confidence=model.options.confidence,
        functions=[
            (name, list(_lines(model, root, functions, conditions)))
            for root, name in functions.items()
        ],
    )
    return seal.sealed(text)


def _other_accents(columns: list[Column]) -> Iterator[tuple[str, str]]:
    """The module cannot import unicodedata, so it lists the other way to encode each value."""
    for text in (str(value.label) for column in columns for value in column.values):
        for form in ("NFC", "NFD"):
            if (other := unicodedata.normalize(form, text)) != text:
                yield ascii(other), literal(text)


def _numbers_among(texts: Iterable[str]) -> Iterator[float]:
    for text in texts:
        try:
            if math.isfinite(float(text)):
                yield float(text)
        except ValueError:
            continue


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


def _cell(column: Column, key: int) -> object:
    return bool(key) if column.kind == "bool" and key != MISSING else column.cell(key)


def _reader(column: Column) -> Reader:
    functions = {"category": "_code" if column.has_own_codes else "_category", "bool": "_yes_no"}
    values = spellings(column, column.known) if column.kind == "category" else []
    function = functions.get(column.kind, "_number")
    return Reader(literal(column.name), function, table_name(column), values)


def _no_answer(model: Model) -> str:
    return "None" if model.fallback is None else literal(model.schema.classes[model.fallback])


def _lines(
    model: Model, root: Node, functions: dict[Node, str], conditions: Conditions
) -> Iterator[Line]:
    columns = model.schema.columns
    for nesting, statement in statements(root, model.schema, functions):
        indent = "    " * (nesting + 1)
        match statement:
            case Leaf(label=label, confidence=confidence):
                answer = literal(model.schema.classes[label])
                yield Line(indent, "return", answer + f", {confidence}" * model.options.confidence)
            case Call(name):
                yield Line(indent, "return", f"{name}(row)")
            case Read(at):
                cell = f"row[{literal(columns[at].name)}]"
                yield Line(indent, "read", f"{variable(columns[at])} = {cell}")
            case If(at, keys, possible):
                yield Line(indent, "if", *conditions.holds(columns[at], keys, possible))
            case Refuse(at, allowed, possible):
                yield Line(
                    indent, "if", *conditions.holds(columns[at], possible - allowed, possible)
                )
                yield Line(indent + "    ", "return", "None")
