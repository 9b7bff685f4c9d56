"""Tells whether a model file was edited by hand."""

from treegen.model.file.save import seal_of
from treegen.model.model import Model


def is_edited(model: Model) -> bool:
    """Whether the rules differ from those that the build sealed. A model may have no seal."""
    return model.training.seal not in ("", seal_of(model))
