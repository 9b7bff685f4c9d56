"""Decision trees from a table to small, exact, readable code. See docs/library.md."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from treegen.errors import CheckFailed, InputError
    from treegen.library.classifier import Attention, Classifier, Note
    from treegen.library.sources import from_dict, from_sklearn, load, train

__all__ = [
    "Attention",
    "CheckFailed",
    "Classifier",
    "InputError",
    "Note",
    "from_dict",
    "from_sklearn",
    "load",
    "train",
]


def __getattr__(name: str) -> object:
    """The command line starts here too, so the library is loaded only when it is used."""
    if name not in __all__:
        raise AttributeError(f"module 'treegen' has no attribute {name!r}")
    from treegen import errors
    from treegen.library import classifier, sources

    return next(getattr(m, name) for m in (sources, classifier, errors) if hasattr(m, name))


def __dir__() -> list[str]:
    return __all__
