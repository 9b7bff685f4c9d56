"""Writes a model as JSON with one fact to a line. docs/model-format.md describes the file."""

import base64
import hashlib
import json
from collections.abc import Iterator
from typing import Any

from treegen.model.keys import MISSING, PRESENT, Keys, Span
from treegen.model.model import Estimate, Model, Sketch
from treegen.model.schema import Column, Label
from treegen.model.tree import Leaf, Node, splits

FORMAT = 3
SUFFIX = ".tree.json"


class _Line(dict[str, Any]):
    """An object that is written on one line."""


def dumps(model: Model) -> str:
    schema, training = model.schema, model.training
    classes = [str(label) for label in schema.classes]
    document = {
        "format": FORMAT,
        "generator": "treegen",
        "name": model.name,
        "options": {name.rstrip("_"): value for name, value in model.options.given().items()},
        "label": schema.label.name,
        "classes": _values(schema.label),
        "columns": list(map(_column, model.window.samples if model.window else schema.columns)),
        **_optional(window=model.window and _window(model)),
        "tree": list(tree_lines(model)),
        **_optional(calibration=[_Line(step._asdict()) for step in model.calibration]),
        **_optional(trigger=model.trigger and _Line(model.trigger._asdict())),
        "training": {
            "digest": training.digest,
            "seal": training.seal,
            "freshness": training.freshness,
            **_optional(stride=training.stride),
            "rows": model.rows,
            "errors": model.errors,
            "overruled": training.overruled,
            "left_out": dict(sorted(training.left_out.items())),
            "label_guessed": training.label_guessed,
            "positions": training.positions,
            "estimate": training.estimate and _estimate(training.estimate),
            **_optional(sketch=training.sketch and _sketch(training.sketch)),
            "leaf_rows": [
                _Line((name, rows) for name, rows in zip(classes, leaf.counts, strict=True) if rows)
                for leaf in model.leaves
            ],
            "gains": [
                _Line((schema.columns[at].name, gain) for at, gain in split.gains)
                for root in model.trees
                for split in splits(root)
            ],
        },
    }
    return _written(document, "") + "\n"


def tree_lines(model: Model) -> Iterator[dict[str, Any]]:
    """Yields a line for each node, parents first, and one tree after another."""
    stack: list[tuple[Node, _Line]] = [(root, _Line(depth=0)) for root in reversed(model.trees)]
    while stack:
        node, line = stack.pop()
        if isinstance(node, Leaf):
            line["class"] = model.schema.label.values[node.label].label
            if model.is_forest:
                line["points"] = node.points
            elif model.options.confidence:
                line["confidence"] = node.confidence
        else:
            column = model.schema.columns[node.column]
            line["test"] = column.name
            for keys, child in reversed(node.branches):
                stack.append((child, _Line(depth=line["depth"] + 1, when=when(column, keys))))
        yield line


def seal_of(model: Model) -> str:
    """A digest of the rules. If it differs from the saved one, the file was edited by hand."""
    rules: list[object] = [
        list(tree_lines(model)),
        model.calibration,
        model.window and _window(model),
    ]
    if model.trigger is not None:  # left out otherwise, so that the seals of older files hold
        rules.append([model.trigger, model.background])
    return hashlib.sha256(json.dumps(rules).encode()).hexdigest()[:16]


def is_edited(model: Model) -> bool:
    """Whether the rules differ from those that the build sealed. A model may have no seal."""
    return model.training.seal not in ("", seal_of(model))


def when(column: Column, keys: Keys) -> list[Label | None]:
    """A branch's values, or its side of a threshold. None is the missing value."""
    present: list[Label | None]
    if column.is_number:
        present = [_side(column, span) for span in (keys & column.present).spans]
    else:
        present = [column.values[key].label for key in keys & PRESENT]
    return [*present, None] if MISSING in keys else present


def _side(column: Column, span: Span) -> str:
    lowest, highest = column.present.spans[0]
    if span.low > lowest:
        return f">= {column.cell(span.low)}"
    return f"< {column.cell(span.high + 1)}" if span.high < highest else "any"


def _window(model: Model) -> dict[str, Any]:
    """The features follow from the other keys, so only those that the rules read are listed."""
    window = model.window
    assert window is not None
    names = [column.name for column in window.samples]
    read = [model.schema.columns[at] for at in model.columns_read]
    return {
        "length": window.length,
        "rate": window.rate,
        **_optional(takes=window.holds_a_take),
        "scales": [
            _Line(
                column=names[at],
                exponent=scale.exponent,
                origin=scale.origin,
                **_optional(extra_bits=scale.extra_bits),
            )
            for at, scale in window.scales.items()
        ],
        "vectors": [_Line(axes=[names[at] for at in vector]) for vector in window.vectors],
        "features": [
            _Line(name=column.name, seen=list(map(column.cell, column.seen)))
            for column in read
            if column.step is not None
        ],
    }


def _estimate(estimate: Estimate) -> _Line:
    figures = {name: value for name, value in estimate._asdict().items() if name != "events"}
    return _Line(figures, **_optional(events=estimate.events and estimate.events._asdict()))


def _sketch(sketch: Sketch) -> _Line:
    return _Line(sketch._asdict(), bits=base64.b64encode(sketch.bits).decode())


def _values(column: Column) -> list[_Line]:
    return [
        _Line(value=v.label, code=v.code, constant=v.constant, **_optional(retired=v.retired))
        for v in column.values
    ]


def _optional(**keys: Any) -> dict[str, Any]:
    """Keys that the file leaves out when their value is false, zero or empty."""
    return {name: value for name, value in keys.items() if value}


def _column(column: Column) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "name": column.name,
        "field": column.field,
        "slot": column.slot,
        "kind": column.kind,
        "type": column.type,
        "has_missing": column.has_missing,
        **_optional(retired=column.retired, promised=column.promised),
        **({} if column.reserved_code is None else {"reserved_code": column.reserved_code}),
        **_optional(notation=column.notation),
        **_optional(range=column.bounds and tuple(map(column.cell, column.bounds))),
    }
    if column.is_number:
        return entry | {"seen": tuple(map(column.cell, column.seen))}
    return entry | {"missing_code": column.missing_code, "values": _values(column)}


def _written(value: object, indent: str) -> str:
    """JSON with a line for each item of a dict or a list. A tuple or a `_Line` takes one line."""
    inner = indent + "  "
    if value and type(value) is dict:
        items = [f"{inner}{_written(k, '')}: {_written(v, inner)}" for k, v in value.items()]
        return "{\n" + ",\n".join(items) + f"\n{indent}}}"
    if value and type(value) is list:
        return "[\n" + ",\n".join(inner + _written(v, inner) for v in value) + f"\n{indent}]"
    text = json.dumps(value, ensure_ascii=False)
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)
