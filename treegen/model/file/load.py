"""Opens a model file. Its text ends up in generated code, so nothing in it is taken on trust."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from treegen import limits
from treegen.errors import InputError
from treegen.model.file.migrations import migrated
from treegen.model.file.save import FORMAT
from treegen.model.identifiers import is_field_name, is_model_name
from treegen.model.keys import INVALID, MISSING, ONLY_MISSING, PRESENT, Keys, at_least, below
from treegen.model.model import CalibrationStep, Estimate, Model, Training
from treegen.model.naming import (
    WINDOW_CONSTANTS,
    column_codes,
    constants,
    takes_a_reserved_code,
    unset_code,
)
from treegen.model.options import Options
from treegen.model.roles import Role
from treegen.model.schema import INTEGER_TYPES, Column, Schema, Value
from treegen.model.tree import MOST_POINTS, Branch, Node, new_leaf, new_split
from treegen.model.windows.window import read_window
from treegen.recursion import Recursive, unwind
from treegen.text import printable, quoted

_FIELD_TYPES = {
    "float": ["float"],
    "bool": ["bool", "uint8"],
    "int": list(INTEGER_TYPES),
    "category": list(INTEGER_TYPES),
}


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
        return _model(migrated(document))
    except (KeyError, StopIteration) as error:
        cause = f"it lacks {quoted(error.args[0] if error.args else 'part of the tree')}"
    except (ValueError, TypeError, ArithmeticError, RuntimeError) as error:
        cause = printable(error).rstrip(".")
    raise InputError(f"{origin} is damaged: {cause}. Restore it, or build anew with --reset.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A merge that keeps both sides of a conflict repeats a key, and the last would win."""
    if len(entry := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"it has the key {quoted(key)} twice")
    return entry


def _need(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _typed[T](value: object, kind: type[T]) -> T:
    if type(value) is not kind:
        raise ValueError(f"{quoted(value)} stands where a {kind.__name__} belongs")
    if isinstance(value, str):
        value.encode()  # refuses half a surrogate pair
        limits.require(len(value), limits.TEXT_LENGTH, "a text's length")
    if isinstance(value, int):
        _need(abs(value) <= INVALID, "a number is too large")
    return value


def _distinct(items: Iterable[object], what: str) -> None:
    listed = list(items)
    _need(len(set(listed)) == len(listed), f"two {what} are the same")


def _model(document: dict[str, Any]) -> Model:
    name = _typed(document["name"], str)
    _need(is_model_name(name), f"its name {quoted(name)} is no identifier")
    options = Options.of(_typed(document["options"], dict))
    json.dumps(options.given(), ensure_ascii=False).encode()
    schema, training = _schema(document), _typed(document["training"], dict)
    window = None
    if "window" in document:
        _distinct([*constants(schema), *WINDOW_CONSTANTS], "constants")
        window, schema = read_window(_typed(document["window"], dict), schema)
    _need((window is None) == (options.window is None), "its window and its options disagree")
    trees = _TreeReader(schema, _typed(document["tree"], list), training).read()
    steps = _calibration(_typed(document.get("calibration", []), list))
    model = Model(name, schema, trees, options, _training(training), window, steps)
    _need(len(trees) == 1 or len(schema.classes) > 1, "it has several trees and one class")
    _need(bool(steps) == (model.is_forest and options.confidence), "its calibration is off")
    _ = model.vetoed  # raises if a rule or the fallback names what the model lacks
    return model


def _calibration(entries: list[Any]) -> tuple[CalibrationStep, ...]:
    steps = tuple(
        CalibrationStep(_typed(each["lead"], int), _percent(each["confidence"])) for each in entries
    )
    leads = [step.lead for step in steps]
    _need(not steps or leads == sorted({0, *leads}), "its calibration does not rise from 0")
    return steps


def _percent(value: object) -> int:
    _need(0 <= (percent := _typed(value, int)) <= 100, "a confidence is not from 0 to 100")
    return percent


def _schema(document: dict[str, Any]) -> Schema:
    label = Column(_typed(document["label"], str), "category", values=_values(document["classes"]))
    entries = _typed(document["columns"], list)
    limits.require(len(label.values), limits.CLASSES, "its classes")
    limits.require(len(entries), limits.COLUMNS, "its columns")
    schema = Schema(label, tuple(_column(_typed(entry, dict)) for entry in entries))
    _check_codes(label)
    _distinct((column.name for column in schema.columns), "columns")
    _distinct(constants(schema), "constants")
    slots = sorted(column.slot for column in schema.columns)
    _need(slots and slots == list(range(len(slots))), "its fields are not numbered from 0")
    return schema


def _values(entries: object) -> tuple[Value, ...]:
    values = []
    for entry in _typed(entries, list):
        label, constant = entry["value"], _typed(entry["constant"], str)
        _need(re.fullmatch(r"[A-Z][A-Z0-9_]*", constant), f"{quoted(constant)} is no identifier")
        label = _typed(label, int) if isinstance(label, int) else _typed(label, str)
        retired = _typed(entry.get("retired", False), bool)
        values.append(Value(label, _typed(entry["code"], int), constant, retired))
    _need(len({type(value.label) for value in values}) == 1, "a list of values is empty or mixed")
    limits.require(len(values), limits.CATEGORIES, "a column's values")
    _distinct((value.label for value in values), "values")
    return tuple(values)


def _column(entry: dict[str, Any]) -> Column:
    column = Column(
        _typed(entry["name"], str),
        entry["kind"],
        entry["type"],
        has_missing=_typed(entry["has_missing"], bool),
        field=_typed(entry["field"], str),
        slot=_typed(entry["slot"], int),
        retired=_typed(entry.get("retired", False), bool),
        promised=_typed(entry.get("promised", False), bool),
        notation=_typed(entry.get("notation", ""), str),
    )
    _need(column.type in _FIELD_TYPES.get(column.kind, ()), f"{quoted(column.name)} has a bad type")
    _need(is_field_name(column.field), f"{quoted(column.field)} is no identifier")
    if "reserved_code" in entry:
        column = replace(column, reserved_code=_typed(entry["reserved_code"], int))
        is_valid = column.retired and column.kind == "int" and entry["reserved_code"] >= 0
        _need(is_valid, f"{quoted(column.name)} has a bad reserved code")
    if column.is_number:
        bounds = _range(column, entry["range"]) if "range" in entry else None
        low, high = _range(column, entry["seen"])
        least, most = INTEGER_TYPES.get(column.type, (low, high))
        _need(least <= low and high <= most, f"{quoted(column.name)} does not fit {column.type}")
        return replace(column, seen=(low, high), bounds=bounds)
    missing_code = _typed(entry["missing_code"], int) if column.has_missing else None
    column = replace(column, values=_values(entry["values"]), missing_code=missing_code)
    _check_codes(column)
    return column


def _range(column: Column, ends: object) -> tuple[int, int]:
    low, high = map(column.key, _typed(ends, list))
    _need(MISSING < low <= high, f"{quoted(column.name)} has a bad range")
    return low, high


def _check_codes(column: Column) -> None:
    codes = column_codes(column)
    _distinct(codes, "codes")
    if column.kind == "bool":
        keys = [column.key(value.label) for value in column.values]
        expected = ([0, 1, 2], "uint8") if column.has_missing else ([0, 1], "bool")
        fits = keys == [0, 1] and (codes, column.type) == expected
    else:
        low, high = INTEGER_TYPES[column.type or "int64"]
        fits = all(low <= code <= high for code in (*codes, unset_code(column)))
        if column.has_own_codes:
            fits &= all(value.code == value.label for value in column.values)
        fits &= not any(takes_a_reserved_code(column, value) for value in column.values)
    _need(fits, f"{quoted(column.name)} has a bad code")


def _training(entry: dict[str, Any]) -> Training:
    estimate = None
    if (figures := entry["estimate"]) is not None:
        rows, right, baseline = (_typed(figures[k], int) for k in ("rows", "right", "baseline"))
        _need(rows > 0, "its estimate has no rows")
        by_class = tuple((_typed(n, int), _typed(m, int)) for n, m in figures["by_class"])
        method, cases = _typed(figures["method"], str), _typed(figures["cases"], int)
        _need(0 <= right <= rows and cases >= 0, "its estimate is off")
        is_bound = _typed(figures["upper_bound"], bool)
        estimate = Estimate(rows, right, baseline, method, by_class, cases, is_bound)
    left_out, freshness = _typed(entry["left_out"], dict), entry["freshness"]
    _need(freshness is None or 0 <= _typed(freshness, float) <= 1, "its freshness is off")
    return Training(
        _typed(entry["digest"], str),
        {_typed(name, str): Role(reason) for name, reason in left_out.items()},
        tuple(_typed(name, str) for name in _typed(entry["positions"], list)),
        estimate,
        _typed(entry["rows"], int),
        _typed(entry["errors"], int),
        tuple(_typed(rows, int) for rows in _typed(entry["overruled"], list)),
        _typed(entry["seal"], str),
        freshness,
        _typed(entry["label_guessed"], bool),
    )


def branch_keys(column: Column, when: Iterable[Any]) -> Keys:
    """The reverse of `save.when`."""
    sets = []
    for item in when:
        if item is None:
            _need(column.has_missing, f"{quoted(column.name)} has no missing values")
            sets.append(ONLY_MISSING)
        elif not column.is_number:
            _need(column.key(item) != INVALID, f"{quoted(column.name)} has no {quoted(item)}")
            sets.append(Keys.of([column.key(item)]))
        elif item == "any":
            sets.append(PRESENT)
        else:
            sign, number = _typed(item, str).split()
            cut = column.key(int(number) if column.kind == "int" and not column.step else number)
            _need(column.present.spans[0].low < cut, f"{quoted(item)} is no threshold")
            sets.append({"<": below, ">=": at_least}[sign](cut))
    return Keys.union(sets)


def check_branches(column: Column, sets: list[Keys]) -> None:
    answered, fault = Keys.union(sets), f"a test of {quoted(column.name)} has bad branches"
    _need(sets and all(sets) and answered.size == sum(keys.size for keys in sets), fault)
    if column.is_number:
        halves = all(len((keys & PRESENT).spans) <= 1 for keys in sets)
        _need(len(sets) == 2 and halves and answered & PRESENT == PRESENT, fault)


class _TreeReader:
    def __init__(self, schema: Schema, lines: list[Any], training: dict[str, Any]) -> None:
        limits.require(len(lines), limits.NODES, "its nodes")
        self._schema = schema
        self._lines = [_typed(line, dict) for line in reversed(lines)]
        self._leaf_rows: Iterator[Any] = iter(_typed(training["leaf_rows"], list))
        self._gains: Iterator[Any] = iter(_typed(training["gains"], list))

    def read(self) -> tuple[Node, ...]:
        trees = []
        while self._next_depth() == 0:
            trees.append(unwind(self._node(0)))
        _need(trees, "its tree has no root")
        limits.require(len(trees), limits.TREES, "its trees")
        _need(not self._lines and not any(self._leaf_rows), "its tree has stray lines")
        return tuple(trees)

    def _next_depth(self) -> int | None:
        return _typed(self._lines[-1]["depth"], int) if self._lines else None

    def _node(self, depth: int) -> Recursive[Node]:
        limits.require(depth, limits.DEPTH, "its depth")
        line = self._lines.pop()
        if "test" not in line:
            return self._leaf(line)
        index = self._schema.index
        at, gains = index[line["test"]], _typed(next(self._gains, None), dict)
        column, branches = self._schema.columns[at], []
        _need(not column.retired, f"it tests the retired column {quoted(column.name)}")
        while self._next_depth() == depth + 1:
            keys = branch_keys(column, _typed(self._lines[-1]["when"], list))
            branches.append(Branch(keys, (yield self._node(depth + 1))))
        check_branches(column, [keys for keys, _ in branches])
        _need(all(0 <= _typed(gain, float) < 64 for gain in gains.values()), "a gain is off")
        return replace(new_split(at, branches), gains=tuple((index[n], gains[n]) for n in gains))

    def _leaf(self, line: dict[str, Any]) -> Node:
        counts = [0] * len(self._schema.label.values)
        for name, rows in _typed(next(self._leaf_rows, None), dict).items():
            _need(_typed(rows, int) >= 0, "a count of rows is negative")
            counts[self._class(name)] = rows
        leaf = new_leaf(self._class(line["class"]), counts)
        confidence = _percent(line.get("confidence", leaf.confidence))
        points = _typed(line.get("points", 0), int)
        _need(0 <= points <= MOST_POINTS, f"a leaf's points are not from 0 to {MOST_POINTS}")
        return replace(leaf, confidence=confidence, points=points)

    def _class(self, name: Any) -> int:
        at = self._schema.label.key(name)
        _need(at not in (MISSING, INVALID), f"there is no class {quoted(name)}")
        return at
