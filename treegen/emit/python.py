"""The Python back end: decides every name and literal of the module."""

from __future__ import annotations

import keyword
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from treegen.emit import seal
from treegen.emit.example import example
from treegen.emit.layout import Call, If, Read, Refuse, side_of_cut, statements
from treegen.model.keys import (
    INVALID,
    LARGEST_FLOAT,
    MISSING,
    PRESENT,
    Keys,
    float_key,
    float_value,
    short_float,
)
from treegen.model.model import Model
from treegen.model.schema import MISSING_NUMBERS, MISSING_TEXT, YES_NO, Column
from treegen.model.tree import Leaf, Node, children, fold
from treegen.templating import render

_NODES_IN_A_FUNCTION = 1_000  # MicroPython's jumps overflow in a function of some thousands


class Line(NamedTuple):
    indent: str
    kind: str  # "read", "if" or "return"
    text: str
    values: tuple[str, ...] = ()  # the set that an "if" names, or the arguments of a "read"


class Values(NamedTuple):
    name: str
    values: list[str]


def module(model: Model) -> str:
    columns = [model.schema.columns[at] for at in model.columns_read]
    functions = _functions(model.root)
    markers = [*MISSING_TEXT, *(text.strip() for text in model.options.missing)]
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
        tables=[_values(column) for column in columns if column.kind == "category"],
        missing=[literal(marker) for marker in markers],
        missing_numbers=[
            literal(word)
            for word in (*MISSING_NUMBERS, "<na>")
            if not word.endswith(("inf", "infinity", "nan"))
        ],
        marker_numbers=[repr(number) for number in _numbers_among(markers)],
        no=[literal(word) for word, key in YES_NO.items() if not key],
        yes=[literal(word) for word, key in YES_NO.items() if key],
        largest=repr(math.nextafter(_lowest_double(LARGEST_FLOAT + 1), 0)),
        confidence=model.options.confidence,
        functions=[
            (name, list(_lines(model, root, functions))) for root, name in functions.items()
        ],
    )
    return seal.sealed(text)


def literal(value: object) -> str:
    if not isinstance(value, str):
        return repr(value)
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in escaped) + '"'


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
    return {root: ""} | {node: f"_part_{number}" for number, node in enumerate(reversed(parts), 1)}


def _variable(column: Column) -> str:
    taken = keyword.iskeyword(column.field) or column.field in ("row", "l")
    return column.field + "_" * taken


def _cell(column: Column, key: int) -> object:
    return bool(key) if column.kind == "bool" and key != MISSING else column.cell(key)


def _values(column: Column) -> Values:
    return Values(f"_{column.stem}_VALUES", [literal(value.label) for value in column.values])


def _no_answer(model: Model) -> str:
    return "None" if model.fallback is None else literal(model.schema.classes[model.fallback])


def _lines(model: Model, root: Node, functions: dict[Node, str]) -> Iterator[Line]:
    columns = model.schema.columns

    def answer(text: str, confidence: int) -> str:
        return f"{text}, {confidence}" if model.options.confidence else text

    for nesting, statement in statements(root, model.schema, functions):
        indent = "    " * (nesting + 1)
        match statement:
            case Leaf(label=label, confidence=confidence):
                yield Line(
                    indent, "return", answer(literal(model.schema.classes[label]), confidence)
                )
            case Call(name):
                yield Line(indent, "return", f"{name}(row)")
            case Read(column):
                yield Line(indent, "read", *_reading(columns[column]))
            case If(column, keys, possible):
                yield Line(indent, "if", *_condition(columns[column], keys, possible))
            case Refuse(column, allowed, possible):
                refused = _condition(columns[column], possible - allowed, possible, guard=True)
                yield Line(indent, "if", *refused)
                yield Line(indent + "    ", "return", answer(_no_answer(model), 0))


def _reading(column: Column) -> tuple[str, tuple[str, ...]]:
    cell = f"row[{literal(column.name)}]"
    if column.kind == "category":
        reader = "_code" if column.has_own_codes else "_category"
        return f"{_variable(column)} = {reader}", (cell, f"_{column.stem}_VALUES")
    return f"{_variable(column)} = {'_yes_no' if column.kind == 'bool' else '_number'}", (cell,)


def _condition(
    column: Column, keys: Keys, possible: Keys, guard: bool = False
) -> tuple[str, tuple[str, ...]]:
    name = _variable(column)
    if column.is_number:
        return _number_condition(name, column, keys, possible), ()
    negated = INVALID in keys and not (guard and keys.size <= (possible - keys).size + 1)
    named = possible - keys if negated else keys
    values = [literal(_cell(column, key)) for key in named & PRESENT]
    values += ["None"] * (MISSING in named) + ["_UNSEEN"] * (INVALID in named)
    if len(values) > 1:
        return f"{name} {'not in' if negated else 'in'}", tuple(values)
    if column.kind == "bool" or values[0] in ("None", "_UNSEEN"):
        return f"{name} {'is not' if negated else 'is'} {values[0]}", ()
    return f"{name} {'!=' if negated else '=='} {values[0]}", ()


def _number_condition(name: str, column: Column, keys: Keys, possible: Keys) -> str:
    present, takes_missing = keys & PRESENT, MISSING in keys
    gap = f"{name} is None" if takes_missing else f"{name} is not None"
    if not present or present == possible & PRESENT:
        return gap
    is_lower, cut = side_of_cut(present, possible)
    term = f"{name} {'<' if is_lower else '>='} {cut if column.kind == 'int' else _threshold(cut)}"
    return f"{gap} {'or' if takes_missing else 'and'} {term}" if MISSING in possible else term


def _lowest_double(key: int) -> float:
    """The least double that rounds to the float32 with this key, or above it."""
    upper = float_value(key) if key <= LARGEST_FLOAT else 2.0**128
    middle = (float_value(key - 1) + upper) / 2
    return math.nextafter(middle, math.inf) if float_key(middle) == key - 1 else middle


def _threshold(key: int) -> str:
    """The C header's number, less the sliver of doubles that round up to it as float32."""
    shown, bound = short_float(key), _lowest_double(key)
    if shown == bound:
        return repr(shown)
    slivers = (float(f"{shown - bound:.{digits}e}") for digits in range(17))
    return f"{shown!r} - {next(each for each in slivers if shown - each == bound)!r}"
