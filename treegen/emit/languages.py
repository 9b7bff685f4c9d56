"""The back ends, by the names that --lang takes."""

from __future__ import annotations

from treegen.emit import c, python
from treegen.errors import not_found
from treegen.model.model import Model

SUFFIXES = {"c": ".h", "python": ".py"}
_BACK_ENDS = {"c": c.header, "python": python.module}


def source(model: Model, language: str) -> str:
    if language not in _BACK_ENDS:
        raise not_found("--lang: no language", language, _BACK_ENDS)
    return _BACK_ENDS[language](model)
