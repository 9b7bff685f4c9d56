"""Reads back what a generated file declares, to tell which model it came from."""

import re

from treegen.codegen.languages import backend_for
from treegen.codegen.python.text import literal
from treegen.model.model import Model

_MEMBER = r"^(?:#define | +)(\w+) (?:= )?\(?(-?\d+)"
_NO_VALUE = re.compile(r"\w+_(MISSING|UNKNOWN|NUM_CLASSES)|kMissing|kNoAnswer")


def broken_declarations(text: str, model: Model, language: str) -> list[str]:
    """What the text declares that neither this model nor an earlier build of it would."""
    columns = [*model.schema.columns, *(model.window.samples if model.window else ())]
    known = {name for c in columns for name in (c.field, c.stem, literal(c.name))}
    backend = backend_for(model, language)
    fields = dict.fromkeys(re.findall(backend.field_pattern, text, re.MULTILINE))
    found = [f"it reads {field}" for field in fields if field not in known]
    if backend.enum_pattern is None:
        return found
    old, new = _codes(text, backend.enum_pattern), _codes(backend.source(), backend.enum_pattern)
    for place, (enum, members) in enumerate(old.items()):
        for name, code in members.items():
            # A rebuild keeps every class, but forgets the values of a column that it retires.
            if new.get(enum, {}).get(name, None if place == 0 else code) != code:
                found.append(f"it has {name} = {code}")
    return found


def _codes(text: str, enum_pattern: str) -> dict[str, dict[str, str]]:
    enums = re.findall(enum_pattern, text, re.MULTILINE | re.DOTALL)
    members = ((enum, re.findall(_MEMBER, body, re.MULTILINE)) for enum, body in enums)
    return {
        enum: {name: code for name, code in pairs if not _NO_VALUE.fullmatch(name)}
        for enum, pairs in members
    }
