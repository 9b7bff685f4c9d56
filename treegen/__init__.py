"""Decision trees from a table to small, exact, readable code. See docs/library.md."""

# The command line starts here too, so the library is loaded only when it is used.
lazy from treegen.errors import CheckFailed, InputError
lazy from treegen.library.classifier import Attention, Classifier, Note
lazy from treegen.library.sources import from_dict, from_sklearn, load, train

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
