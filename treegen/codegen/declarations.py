"""Reads back what a generated file declares, to tell which model it came from."""

import re

from treegen.codegen.languages import source
from treegen.codegen.python.text import literal
from treegen.model.model import Model

# The fields that the rules read.
_FIELDS = {
    "c": r"^#define \w+?_USES_(\w+) 1$",
    "cpp": r"^constexpr bool (\w+) = true;$",
    "rust": r"^pub const USES_(\w+): bool = true;$",
    "python": r'= (?:row|_Tidied\(row\))\[(".*")\]$',
}
# The name and the body of each list of codes. The classes come first.
_ENUMS = {
    "c": r"^/\* (The answers|Values of \w+)\. \*/\n(.*?)\n\n",
    "cpp": r"^enum class (\w+) .*?\{\n(.*?)\n\}",
    "rust": r"^pub enum (\w+) \{\n(.*?)\n\}",
}
_MEMBER = r"^(?:#define | +)(\w+) (?:= )?\(?(-?\d+)"
_NO_VALUE = re.compile(r"\w+_(MISSING|UNKNOWN|NUM_CLASSES)|kMissing|kNoAnswer")


def broken_declarations(text: str, model: Model, language: str) -> list[str]:
    """What the text declares, and neither this model nor any that it was rebuilt from would."""
    columns = [*model.schema.columns, *(model.window.samples if model.window else ())]
    known = {name for c in columns for name in (c.field, c.stem, literal(c.name))}
    fields = dict.fromkeys(re.findall(_FIELDS[language], text, re.MULTILINE))
    found = [f"it reads {field}" for field in fields if field not in known]
    old, new = _codes(text, language), _codes(source(model, language), language)
    for place, (enum, members) in enumerate(old.items()):
        for name, code in members.items():
            # A rebuild keeps every class, but forgets the values of a column that it retires.
            if new.get(enum, {}).get(name, None if place == 0 else code) != code:
                found.append(f"it has {name} = {code}")
    return found


def _codes(text: str, language: str) -> dict[str, dict[str, str]]:
    if language not in _ENUMS:
        return {}
    enums = re.findall(_ENUMS[language], text, re.MULTILINE | re.DOTALL)
    members = ((enum, re.findall(_MEMBER, body, re.MULTILINE)) for enum, body in enums)
    return {
        enum: {name: code for name, code in pairs if not _NO_VALUE.fullmatch(name)}
        for enum, pairs in members
    }
