"""The C back end: decides every name, type and literal of the header."""

from typing import NamedTuple

from treegen.codegen.backend import Compiler
from treegen.codegen.c import text as c_text
from treegen.codegen.c.family import CFamily
from treegen.codegen.c.fields import is_always_set
from treegen.model.keys import MISSING, ONLY_MISSING
from treegen.model.model import Model
from treegen.model.naming import column_constants, missing_code, unknown_code
from treegen.model.schema import Column


class Define(NamedTuple):
    name: str
    value: str
    note: str = ""


class C(CFamily):
    language = "c"
    template = "c/header.h"
    window_template = "c/window.h"
    driver = "verify.c"
    compiler = Compiler(
        variable="CC",
        programs=("cc", "gcc", "clang"),
        flags=("-Os",),
        advice="Install gcc or clang, or name a C compiler with --compiler.",
    )
    field_pattern = r"^#define \w+?_USES_(\w+) 1$"
    enum_pattern = r"^/\* (The answers|Values of \w+)\. \*/\n(.*?)\n\n"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.helper_prefix = f"{model.name}_"

    @property
    def class_type(self) -> str:
        return f"{self.model.name}_class_t"

    @property
    def input_type(self) -> str:
        return f"{self.model.name}_input_t"

    def function(self, name: str) -> str:
        return f"{self.model.name}_{name}"

    def constant(self, column: Column, key: int) -> str:
        suffix = column_constants(column)[1] if key == MISSING else column.values[key].constant
        return f"{self.prefix}_{suffix}"

    def label(self, label: int | None) -> str:
        if label is None:
            return f"{self.prefix}_UNKNOWN"
        return self.constant(self.model.schema.label, label)

    def layout(self) -> dict[str, object]:
        label = self.model.schema.label
        return self.rules() | {
            "prefix": self.prefix,
            "classes": self._constants(label),
            "unknown": c_text.integer(unknown_code(self.model.schema)),
            "constants": [(column, self._constants(column)) for column in self.input_columns],
            "uses": [self._uses(column) for column in self.input_columns],
        }

    def facts(self) -> list[str]:
        label = self.model.schema.label
        defines = [
            *(
                define
                for column in (label, *self.input_columns)
                for define in self._constants(column)
            ),
            *map(self._uses, self.input_columns),
            Define(f"{self.prefix}_NUM_CLASSES", str(len(label.values))),
            Define(f"{self.prefix}_UNKNOWN", c_text.integer(unknown_code(self.model.schema))),
            Define(f"{self.prefix}_RULES_ID", f"{self.rules_id}UL"),
        ]
        window = self.window_facts(
            *(f"{self.prefix}_{name}" for name in ("WINDOW", "STRIDE", "SAMPLE_RATE"))
        )
        return [f"{name} == {value}" for name, value, _ in defines] + window + self.name_facts()

    def _uses(self, column: Column) -> Define:
        return Define(f"{self.prefix}_{column_constants(column)[0]}", str(int(self.uses(column))))

    def _constants(self, column: Column) -> list[Define]:
        named = column.known - column.present if column.is_number else column.known
        if column.kind in ("int", "bool") and not is_always_set(column):
            named |= ONLY_MISSING
        if column.kind == "float":
            return []
        codes = {key: missing_code(column) if key == MISSING else column.code(key) for key in named}
        return [
            Define(self.constant(column, key), c_text.integer(code), self.value_note(column, key))
            for key, code in sorted(codes.items(), key=lambda each: each[1])
        ]


BACKEND = C
