"""The C++ back end: the same rules as in C, with an enum class for each category."""

import re

from treegen.codegen.backend import Compiler
from treegen.codegen.c import text as c_text
from treegen.codegen.c.family import CFamily
from treegen.codegen.c.fields import c_type, is_always_set
from treegen.codegen.cpp.names import namespace
from treegen.codegen.enums import enums
from treegen.model.keys import MISSING
from treegen.model.model import Model
from treegen.model.naming import missing_code, unknown_code
from treegen.model.schema import Column

# The header's own types, then macros of Arduino.h and of chips' headers, such as B101 and PB0.
_RESERVED_TYPE = re.compile(r"Class|Input|Sample|Window|B[01]+|[A-Z]{2}[A-Z0-9]*")


class Cpp(CFamily):
    language = "cpp"
    template = "cpp/header.hpp"
    window_template = "cpp/window.hpp"
    driver = "verify.cpp"
    compiler = Compiler(
        variable="CXX",
        programs=("c++", "g++", "clang++"),
        flags=("-std=c++11", "-Os"),
        advice="Install g++ or clang++, or name a C++ compiler with --compiler.",
    )
    field_pattern = r"^constexpr bool (\w+) = true;$"
    enum_pattern = r"^enum class (\w+) .*?\{\n(.*?)\n\}"
    class_type, input_type = "Class", "Input"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.namespace = namespace(model.name)
        self.enums = enums(
            model.schema.label,
            self.input_columns,
            _RESERVED_TYPE.fullmatch,
            "k{}".format,
            ("kNoAnswer", "kMissing"),
        )
        self._scope = ""  # how the code being written must qualify the helpers' names

    def function(self, name: str) -> str:
        return self._scope + name

    def type(self, column: Column) -> str:
        return self.enums[column.field].name if column.kind == "category" else super().type(column)

    def cell(self, column: Column, record: str = "in") -> str:
        return f"{record}{'->' if record == self.record else '.'}{self.member(column)}"

    def constant(self, column: Column, key: int) -> str:
        if column.kind == "category":
            enum = self.enums[column.field]
            return f"{enum.name}::{enum.variants.get(key, 'kMissing')}"
        if key == MISSING:
            return f"unset::{column.field}"
        return "kYes" if key == 1 else "kNo"

    def code(self, column: Column, number: int) -> str:
        if column.kind != "category":
            return str(number)
        if number == missing_code(column):
            return self.constant(column, MISSING)
        return f"static_cast<{self.type(column)}>({number})"

    def label(self, label: int | None) -> str:
        return (
            "Class::kNoAnswer" if label is None else self.constant(self.model.schema.label, label)
        )

    def slot(self, label: int) -> str:
        return f"slot({self.label(label)})" if self.codes_are_indices else super().slot(label)

    def window(self) -> str:
        self._scope = "detail::"
        text = super().window()
        self._scope = ""
        return text

    def layout(self) -> dict[str, object]:
        return self.rules() | {
            "enums": [
                (enum, c_type(enum.column.type) or self.class_storage(), self._members(enum.column))
                for enum in self.enums.values()
            ],
            "unsets": [
                (column, c_text.integer(missing_code(column)))
                for column in self.input_columns
                if column.kind in ("int", "bool") and not is_always_set(column)
            ],
        }

    def facts(self) -> list[str]:
        return [
            *(
                f"static_cast<long long>({enum.name}::{name}) == {code}"
                for enum in self.enums.values()
                for name, code, _ in self._members(enum.column)
            ),
            *(f"uses::{column.field} == {int(self.uses(column))}" for column in self.input_columns),
            f"kNumClasses == {len(self.model.schema.classes)}",
            f"kRulesId == {self.rules_id}UL",
            *self.window_facts("kWindow", "kStride", "kSampleRate"),
            *self.name_facts(),
        ]

    def _members(self, column: Column) -> list[tuple[str, str, str]]:
        """The name, code and comment of each member of the column's enum."""
        members = [
            (name, column.code(key), self.value_note(column, key))
            for key, name in self.enums[column.field].variants.items()
        ]
        if column.field:
            members.append(("kMissing", missing_code(column), "or unset"))
        else:
            members.append(("kNoAnswer", unknown_code(self.model.schema), ""))
        return [(name, c_text.integer(code), note) for name, code, note in members]


BACKEND = Cpp
