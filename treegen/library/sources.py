"""The ways to come by a classifier."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from treegen.library.classifier import Attention, Classifier
from treegen.messages import Level, texts
from treegen.model.file import load as files
from treegen.model.identifiers import name_for
lazy from treegen.library.converted import model_of_sklearn
lazy from treegen.library.nested import model_of_nested
lazy from treegen.library.tables import Data, Frame, as_paths, is_labels, rows_of, with_labels
lazy from treegen.pipeline.build import build, check
lazy from treegen.pipeline.config.request import Request, request_for, request_for_paths
lazy from treegen.pipeline.config.saved_options import errors_naming_saved_options
lazy from treegen.pipeline.starting_point import existing_model, starting_point
lazy from treegen.pipeline.training import build_model
lazy from treegen.pipeline.write.held_out_file import as_csv
lazy from treegen.pipeline.write.overwriting import claim_named_files
lazy from treegen.pipeline.write.staging import write_all


def train(
    data: Data, label: Any = None, *, previous: Classifier | None = None, **options: Any
) -> Classifier:
    """Learns from a DataFrame, an array, paths or a recipe, as `treegen build` does.

    `label` names the class column, or holds the classes themselves: `train(X, y)`. The keywords
    are that command's options, such as `max_depth=4` or `drop=["id"]`. Those of the form A=B also
    take a mapping: `type={"zip": "category"}`, `cost={("sick", "well"): 5}`.

    With `previous` this is a rebuild, which keeps that classifier's options, codes and rules.
    Only `out` and `held_out` write files. What the user must act on is warned as `Attention`.
    """
    old = previous.model if previous and not options.get("reset") else None
    if previous and options.get("name") is None:
        options["name"] = previous.model.name
    request = _request(data, label, options)
    if request.settings.check:
        return Classifier(check(request).model)
    if options.get("out") is not None:
        built = build(request, old)
    else:
        old = old or (existing_model(request) if request.recipe else None)
        with request.errors_with_recipe_line():
            start = starting_point(request, old)
            claim_named_files(request, start.job.options, [])
            with errors_naming_saved_options(start.remembered):
                built = build_model(request, start)
        if path := request.settings.held_out:
            write_all({Path(path): as_csv(built.held_out, built.model.schema.classes)})
    attention = texts(built.messages, Level.ATTENTION)
    for text in attention:
        warnings.warn(text, Attention, stacklevel=2)
    notes = texts(built.messages, Level.NOTICE, Level.NOTE)
    return Classifier(built.model, notes, attention, built.test, built.held_out)


def _request(data: Data, label: Any, options: dict[str, Any]) -> Request:
    if is_labels(label):
        data, label = with_labels(data, label)
    test = options.pop("test", None)
    options["label"] = label
    paths = as_paths(data)
    request = request_for_paths(paths, options) if paths else request_for(Frame(data), options)
    return request if test is None else replace(request, test=rows_of(test))


def load(path: str | os.PathLike[str]) -> Classifier:
    """Opens a model file, as `save` and `treegen build` write it."""
    return Classifier(files.load(Path(path)))


def from_dict(nested: object, *, name: str = "model", label: str = "class") -> Classifier:
    """From a textbook's nested dictionaries: `{column: {value: class or subtree}}`."""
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
    return Classifier(model_of_sklearn(fitted, feature_names, name_for(name, None), label))
