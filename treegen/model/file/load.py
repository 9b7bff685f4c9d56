"""Opens a model file. Its text ends up in generated code, so all of it is checked first."""

import base64
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from treegen import limits
from treegen.errors import InputError
from treegen.model.file.migrations import migrated
from treegen.model.file.save import FORMAT
from treegen.model.identifiers import is_model_name
from treegen.model.model import CalibrationStep, Estimate, Model, Sketch, Training
from treegen.model.options import Options, possible_strides
from treegen.model.roles import Role
from treegen.model.windows.events import EventCounts, Trigger
from treegen.text import printable, quoted

# These load pydantic and build its validator, which only opening a file should pay for.
lazy from treegen.model.file.document import (
    Document,
    EstimateEntry,
    SketchEntry,
    TrainingEntry,
    require,
    validated,
)
lazy from treegen.model.file.read_schema import read_schema
lazy from treegen.model.file.read_trees import read_trees
lazy from treegen.model.file.read_window import read_window


def load(path: Path) -> Model:
    with path.open("rb") as file:
        size = path.stat().st_size
        limits.require(size, limits.MODEL_BYTES, f"The bytes of {printable(path)}")
        return loads(file.read(size or limits.MODEL_BYTES), str(path))  # a pipe has no size


def loads(raw: bytes | str, origin: str) -> Model:
    origin = printable(origin)
    try:
        document = json.loads(raw, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        if isinstance(raw, bytes) and re.search(rb"^<{7} ", raw, re.MULTILINE):
            raise InputError(
                f"{origin} holds an unresolved merge conflict. Take the side that has shipped "
                "(git checkout --ours FILE, or --theirs), then build from the recipe with --force."
            ) from None
        raise InputError(f"{origin} is damaged, or is not a treegen model: {error}.") from None
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f"{origin} is not a treegen model: it has no format number.")
    if version > FORMAT:
        raise InputError(
            f"{origin} has the newer format {version}; this treegen reads {FORMAT}. Upgrade it."
        )
    try:
        return _model(validated(migrated(document)))
    except KeyError as error:
        cause = f"it lacks {quoted(error.args[0])}"
    except (ValueError, TypeError, ArithmeticError, RuntimeError) as error:
        cause = printable(error).rstrip(".")
    raise InputError(f"{origin} is damaged: {cause}. Restore it, or build anew with --reset.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuses a repeated key, which a merge leaves when it keeps both sides of a conflict."""
    if len(entry := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"it has the key {quoted(key)} twice")
    return entry


def _model(document: Document) -> Model:
    name = document["name"]
    require(is_model_name(name), f"its name {quoted(name)} is no identifier")
    options = Options.of(document["options"])
    json.dumps(options.given(), ensure_ascii=False).encode()  # refuses half a surrogate pair
    window, schema = None, read_schema(document)
    if "window" in document:
        window, schema = read_window(document["window"], schema)
    require((window is None) == (options.window is None), "its window and its options disagree")
    if window is not None:
        strides = possible_strides(window.length)
        require(options.stride_for(window.length) in strides, "its stride does not suit its window")
    trees = read_trees(document, schema)
    require(len(trees) == 1 or len(schema.classes) > 1, "it has several trees and one class")
    training, calibration = _training(document["training"]), _calibration(document)
    if sketch := training.sketch:
        require(len(sketch.repeats) == len(schema.classes), "its sketch and its classes disagree")
    trigger = Trigger(**document["trigger"]) if "trigger" in document else None
    has_events = options.background is not None
    require((trigger is not None) == has_events, "its trigger and its options disagree")
    model = Model(name, schema, trees, options, training, window, calibration, trigger)
    needs_calibration = model.is_forest and options.confidence
    require(bool(calibration) == needs_calibration, "its calibration and its options disagree")
    model.require_valid_options()
    return model


def _calibration(document: Document) -> tuple[CalibrationStep, ...]:
    steps = tuple(
        CalibrationStep(entry["lead"], entry["confidence"])
        for entry in document.get("calibration", [])
    )
    leads = [step.lead for step in steps]
    require(not steps or leads == sorted({0, *leads}), "its calibration does not rise from 0")
    return steps


def _training(entry: TrainingEntry) -> Training:
    return Training(
        digest=entry["digest"],
        left_out={name: Role(role) for name, role in entry["left_out"].items()},
        positions=tuple(entry["positions"]),
        estimate=_estimate(entry["estimate"]) if entry["estimate"] else None,
        rows=entry["rows"],
        errors=entry["errors"],
        overruled=tuple(entry["overruled"]),
        seal=entry["seal"],
        freshness=entry["freshness"],
        stride=entry.get("stride"),
        label_guessed=entry["label_guessed"],
        sketch=_sketch(entry["sketch"]) if "sketch" in entry else None,
    )


def _sketch(entry: SketchEntry) -> Sketch:
    try:
        bits = base64.b64decode(entry["bits"], validate=True)
    except ValueError:
        raise ValueError("the bits of its sketch are not in Base64") from None
    require(bool(bits), "its sketch has no bits")
    repeats = tuple(entry["repeats"])
    return Sketch(entry["rows"], entry["fingerprint"], repeats, entry["one_in"], bits)


def _estimate(entry: EstimateEntry) -> Estimate:
    require(entry["right"] <= entry["rows"], "its estimate has more right answers than rows")
    return Estimate(
        rows=entry["rows"],
        right=entry["right"],
        baseline=entry["baseline"],
        method=entry["method"],
        by_class=tuple((rows, right) for rows, right in entry["by_class"]),
        cases=entry["cases"],
        upper_bound=entry["upper_bound"],
        events=EventCounts(**entry["events"]) if "events" in entry else None,
    )
