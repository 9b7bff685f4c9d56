"""The back ends, by the names that --lang takes."""

from __future__ import annotations

from treegen.emit import c, python
from treegen.errors import not_found
from treegen.model.model import Model

LANGUAGES = {each.dialect.language: each for each in (c.LANGUAGE, python.LANGUAGE)}
SUFFIXES = {name: language.suffix for name, language in LANGUAGES.items()}


def source(model: Model, language: str) -> str:
    if language not in LANGUAGES:
        raise not_found("--lang: no language", language, LANGUAGES)
    return LANGUAGES[language].dialect(model).source()
