"""The C back end: decides every name, type and literal of the header."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from treegen.emit import c_text, seal
from treegen.emit.c_conditions import Condition, Conditions, c_type
from treegen.emit.example import example
from treegen.emit.statements import End, If, Refuse, statements
from treegen.model.keys import INVALID, MISSING
from treegen.model.model import Model
from treegen.model.naming import column_constants, unset_code
from treegen.model.save import tree_lines
from treegen.model.schema import Column, narrowest_type
from treegen.model.tree import Leaf
from treegen.templating import render


class Line(NamedTuple):
    indent: str
    kind: str  # "if", "end" or "return"
    condition: Condition | None = None
    answer: str = ""
    confidence: int = 0


class Define(NamedTuple):
    name: str
    value: str
    note: str = ""


class Field(NamedTuple):
    type: str
    name: str
    note: str
    unset: str
    uses: Define
    constants: list[Define]


def header(model: Model) -> str:
    prefix, conditions = model.name.upper(), Conditions(model.name)
    label, columns = model.schema.label, sorted(model.schema.columns, key=lambda c: c.slot)
    codes = [value.code for value in label.values]
    lines = list(_lines(model, conditions))
    cells, answer = example(model)
    read = set(model.names_read)
    classes = sorted(label.values, key=lambda value: value.code)
    text = render(
        "c/header.h",
        seal=seal.BLANK,
        name=model.name,
        prefix=prefix,
        label=c_text.comment(label.name, 40),
        example=[(c.field, literal(conditions, c, key)) for c, key in cells],
        example_answer=conditions.constant(label, answer),
        no_answer=_no_answer(model, conditions),
        rules_id=f"0x{rules_id(model):08X}UL",
        class_type=narrowest_type(
            min(*codes, unknown_code(model)), max(codes), signed=True, bits=8
        ),
        classes=_constants(label, conditions),
        class_names=[(f"{prefix}_{v.constant}", c_text.string(str(v.label))) for v in classes],
        unknown=c_text.integer(unknown_code(model)),
        fields=[_field(column, conditions, prefix, column.name in read) for column in columns],
        has_floats=any(column.kind == "float" for column in columns),
        helpers=conditions.helpers,
        validities=[
            conditions.validities[c.field] for c in columns if c.field in conditions.validities
        ],
        confidence=model.options.confidence,
        lines=lines,
    )
    return seal.sealed(text)


def unknown_code(model: Model) -> int:
    codes = {value.code for value in model.schema.label.values}
    return next(code for code in range(-1, -len(codes) - 2, -1) if code not in codes)


def rules_id(model: Model) -> int:
    rules = [list(tree_lines(model)), model.options.unknown]
    return zlib.crc32(json.dumps(rules).encode())


def literal(conditions: Conditions, column: Column, key: int) -> str:
    """What a programmer would assign to the column's field for this key."""
    if column.kind == "float":
        return conditions.nan if key == MISSING else c_text.float_literal(key)
    if column.type == "bool":
        return "true" if key == 1 else "false"
    if column.kind == "int":
        return conditions.constant(column, key) if key == MISSING else str(key)
    if key == INVALID or key not in column.known:
        return str(unset_code(column))
    return conditions.constant(column, key)


def _no_answer(model: Model, conditions: Conditions) -> str:
    if model.fallback is None:
        return f"{model.name.upper()}_UNKNOWN"
    return conditions.constant(model.schema.label, model.fallback)


def _lines(model: Model, conditions: Conditions) -> Iterator[Line]:
    label, columns = model.schema.label, model.schema.columns
    no_answer = _no_answer(model, conditions)
    for nesting, statement in statements(model.root, model.schema, {}):
        indent = "    " * (nesting + 1)
        match statement:
            case Leaf(label=answer, confidence=confidence):
                yield Line(indent, "return", None, conditions.constant(label, answer), confidence)
            case If(column, keys, possible):
                yield Line(indent, "if", conditions.holds(columns[column], keys, possible))
            case End():
                yield Line(indent, "end")
            case Refuse(column, allowed, possible):
                if condition := conditions.refusal(columns[column], allowed, possible):
                    yield Line(indent, "if", condition)
                    yield Line(indent + "    ", "return", None, no_answer)
                    yield Line(indent, "end")


def _constants(column: Column, conditions: Conditions) -> list[Define]:
    if column.is_number:
        missing = Define(conditions.constant(column, MISSING), f"{column.type.upper()}_MAX")
        return [missing] if column.has_missing and column.kind == "int" else []
    defines = []
    for key in sorted(column.known, key=column.code):
        name, text = conditions.constant(column, key), str(column.cell(key))
        is_plain = key == MISSING or name.endswith("_" + text.upper())
        defines.append(
            Define(name, c_text.integer(column.code(key)), "" if is_plain else c_text.comment(text))
        )
    return defines


def _field(column: Column, conditions: Conditions, prefix: str, is_read: bool) -> Field:
    notes = [] if column.name == column.field else [f'"{c_text.comment(column.name, 40)}"']
    if column.retired:
        notes.append("retired")
    unset = MISSING if column.has_missing or column.kind == "float" else 0
    return Field(
        c_type(column),
        column.field,
        ", ".join(notes),
        literal(conditions, column, INVALID if column.kind == "category" else unset),
        Define(f"{prefix}_{column_constants(column)[0]}", str(int(is_read))),
        _constants(column, conditions),
    )
