"""The ways to come by a classifier."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from treegen.library.classifier import Classifier
from treegen.model import load as files
from treegen.model.identifiers import name_for
from treegen.model.options import Options

if TYPE_CHECKING:
    from treegen.library.tables import Data


def train(
    data: Data,
    label: str | int | None = None,
    *,
    name: str | None = None,
    previous: Classifier | None = None,
    fresh: bool = False,
    compiler: str | None = None,
    **options: Any,
) -> Classifier:
    """Learns from a DataFrame, a path or several paths, as `treegen build` does.

    The keywords are that command's options, such as `max_depth=4` or `drop=["id"]`. `type` and
    `cost` also take a mapping: `type={"zip": "category"}`, `cost={("sick", "well"): 5}`.
    With `previous` this is a rebuild, which keeps that classifier's options, codes and rules.
    """
    from treegen.library.tables import as_paths, training_table
    from treegen.pipeline.training import Trainer

    old, paths = previous.model if previous else None, as_paths(data)
    given = as_options(label=label, **options)
    chosen = Options.of((old.options.given() if old else {}) | given)
    name = name_for(name or (old.name if old else None), paths[0] if paths else None)
    job = Trainer(training_table(data, chosen, old), name, chosen, old)
    same = None if fresh else job.unchanged()
    return Classifier(same or job.train(fresh=fresh, compiler=compiler).model, job.notes)


def load(path: str | os.PathLike[str]) -> Classifier:
    """Opens a model file, as `save` and `treegen build` write it."""
    return Classifier(files.load(Path(path)))


def from_dict(nested: object, *, name: str = "model", label: str = "class") -> Classifier:
    """From a textbook's nested dictionaries: `{column: {value: class or subtree}}`."""
    from treegen.library.nested import model_of_nested

    return Classifier(model_of_nested(nested, name_for(name, None), label))


def from_sklearn(
    fitted: Any,
    feature_names: Iterable[str] | None = None,
    *,
    name: str = "model",
    label: str = "class",
) -> Classifier:
    """From a fitted `DecisionTreeClassifier`, whose answers it gives exactly.

    Columns are named as in the frame that it was fitted on, or else x0, x1 and so on.
    """
    from treegen.library.converted import model_of_sklearn

    return Classifier(model_of_sklearn(fitted, feature_names, name_for(name, None), label))


def as_options(**keywords: Any) -> dict[str, Any]:
    """Keywords as a Python programmer writes them, in the form that the command line gives."""
    if keywords.pop("no_header", False):
        keywords["header"] = False
    return {name: _as_option(name, value) for name, value in keywords.items() if value is not None}


def _as_option(name: str, value: Any) -> object:
    if name in ("label", "group", "unknown"):
        return str(value)
    if not isinstance(getattr(Options, name, None), tuple):
        return int(value) if isinstance(value, Integral) and not isinstance(value, bool) else value
    if isinstance(value, Mapping):
        keys = (":".join(map(str, key)) if isinstance(key, tuple) else key for key in value)
        return tuple(f"{key}={each}" for key, each in zip(keys, value.values(), strict=True))
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(map(str, value if several else [value]))
