"""The back ends, by the names that --lang takes."""

from __future__ import annotations

from treegen.emit import c, cpp, python, rust
from treegen.errors import not_found
from treegen.model.model import Model

_ALL = (c.LANGUAGE, cpp.LANGUAGE, rust.LANGUAGE, python.LANGUAGE)
LANGUAGES = {language.dialect.language: language for language in _ALL}
SUFFIXES = {name: language.suffix for name, language in LANGUAGES.items()}


def source(model: Model, language: str) -> str:
    if language not in LANGUAGES:
        raise not_found("--lang: no language", language, LANGUAGES)
    return LANGUAGES[language].dialect(model).source()
