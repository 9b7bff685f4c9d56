"""The C back end: decides every name, type and literal of the header."""

from __future__ import annotations

import json
import zlib
from typing import NamedTuple

from treegen.emit import c_text, statements
from treegen.emit.c_family import CFamily, unknown_code
from treegen.emit.example import example
from treegen.emit.language import Compiler, Language
from treegen.model.keys import INVALID, MISSING
from treegen.model.model import Model
from treegen.model.naming import column_constants
from treegen.model.save import tree_lines
from treegen.model.schema import Column, narrowest_type


class Define(NamedTuple):
    name: str
    value: str
    note: str = ""


class Member(NamedTuple):
    type: str
    name: str
    note: str
    unset: str
    uses: Define
    constants: list[Define]


def rules_id(model: Model) -> int:
    rules = [list(tree_lines(model)), model.options.unknown]
    return zlib.crc32(json.dumps(rules).encode())


class C(CFamily):
    language, template = "c", "c/header.h"

    def layout(self) -> dict[str, object]:
        model = self.model
        label, columns = model.schema.label, sorted(model.schema.columns, key=lambda c: c.slot)
        codes = [value.code for value in label.values]
        lines = self.body(statements.tree(model.root, self.fields, {}))
        cells, answer = example(model)
        read = set(model.names_read)
        classes = sorted(label.values, key=lambda value: value.code)
        return {
            "prefix": self.prefix,
            "label": c_text.comment(label.name, 40),
            "example": [(c.field, self.literal(c, key)) for c, key in cells],
            "example_answer": self.answer(answer),
            "no_answer": self.answer(None),
            "rules_id": f"0x{rules_id(model):08X}UL",
            "class_type": narrowest_type(
                min(*codes, unknown_code(model)), max(codes), signed=True, bits=8
            ),
            "classes": self._constants(label),
            "class_names": [
                (f"{self.prefix}_{v.constant}", c_text.string(str(v.label))) for v in classes
            ],
            "unknown": c_text.integer(unknown_code(model)),
            "fields": [self._member(column, column.name in read) for column in columns],
            "has_floats": any(column.kind == "float" for column in columns),
            "helpers": self.helpers,
            "validities": [self.validities[c.field] for c in columns if c.field in self.validities],
            "confidence": model.options.confidence,
            "lines": lines,
        }

    def facts(self) -> list[str]:
        model, label = self.model, self.model.schema.label
        read = set(model.names_read)
        defines = [
            *self._constants(label),
            Define(f"{self.prefix}_NUM_CLASSES", str(len(label.values))),
            Define(f"{self.prefix}_UNKNOWN", c_text.integer(unknown_code(model))),
            Define(f"{self.prefix}_RULES_ID", f"0x{rules_id(model):08X}UL"),
        ]
        for column in model.schema.columns:
            member = self._member(column, column.name in read)
            defines += [member.uses, *member.constants]
        return [f"{name} == {value}" for name, value, _ in defines] + self.name_facts()

    def _constants(self, column: Column) -> list[Define]:
        if column.is_number:
            missing = Define(self.constant(column, MISSING), f"{column.type.upper()}_MAX")
            return [missing] if column.has_missing and column.kind == "int" else []
        defines = []
        for key in sorted(column.known, key=column.code):
            name, text = self.constant(column, key), str(column.cell(key))
            is_plain = key == MISSING or name.endswith("_" + text.upper())
            note = "" if is_plain else c_text.comment(text)
            defines.append(Define(name, c_text.integer(column.code(key)), note))
        return defines

    def _member(self, column: Column, is_read: bool) -> Member:
        notes = [] if column.name == column.field else [f'"{c_text.comment(column.name, 40)}"']
        if column.retired:
            notes.append("retired")
        unset = MISSING if column.has_missing or column.kind == "float" else 0
        return Member(
            self.type(column),
            column.field,
            ", ".join(notes),
            self.literal(column, INVALID if column.kind == "category" else unset),
            Define(f"{self.prefix}_{column_constants(column)[0]}", str(int(is_read))),
            self._constants(column),
        )


_ADVICE = "Install gcc or clang, or name a C compiler with --compiler."
LANGUAGE = Language(".h", C, "verify.c", Compiler("CC", ("cc", "gcc", "clang"), ("-Os",), _ADVICE))
