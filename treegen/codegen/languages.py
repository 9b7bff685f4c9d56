"""The back ends, by the names that --lang takes. Each is imported only when it is needed."""

from importlib import import_module
from pathlib import Path

from treegen.codegen.python.names import module_name
from treegen.codegen.seal import as_written, is_generated
from treegen.errors import not_found
from treegen.model.model import Model
lazy from treegen.codegen.backend import Backend

SUFFIXES = frozendict({"c": ".h", "cpp": ".hpp", "rust": ".rs", "python": ".py"})


def backend_for(model: Model, language: str) -> Backend:
    if language not in SUFFIXES:
        raise not_found("--lang: no language", language, SUFFIXES)
    backend: type[Backend] = import_module(f"treegen.codegen.{language}.backend").BACKEND
    return backend(model)


def code_path(folder: Path, name: str, language: str) -> Path:
    """The path of the generated file.

    A Python module avoids the names of built-in modules. But if treegen has already written one
    under the model's plain name, that file stays in use, or it would go stale.
    """
    path = folder / (name + SUFFIXES[language])
    if language != "python" or (path.is_file() and is_generated(as_written(path.read_bytes()))):
        return path
    return path.with_stem(module_name(name))


def source(model: Model, language: str) -> str:
    return backend_for(model, language).source()
