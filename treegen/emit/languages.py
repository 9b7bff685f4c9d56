"""The back ends, by the names that --lang takes. Each is imported only when it is needed."""

from importlib import import_module

from treegen.errors import not_found
from treegen.model.model import Model
lazy from treegen.emit.language import Language

SUFFIXES = frozendict({"c": ".h", "cpp": ".hpp", "rust": ".rs", "python": ".py"})


def back_end(language: str) -> Language:
    if language not in SUFFIXES:
        raise not_found("--lang: no language", language, SUFFIXES)
    found: Language = import_module(f"treegen.emit.{language}").LANGUAGE
    return found


def source(model: Model, language: str) -> str:
    return back_end(language).dialect(model).source()
