"""The nested dictionaries of the textbooks: {column: {value: class or subtree}}.

Values that share a branch make a tuple, since a subtree repeated for each would grow the whole
exponentially. None is the missing value, and a threshold's keys are "< 2.5" and ">= 2.5".
The forms "<=2.5" and ">2.5", which other programs write, are read too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from treegen import limits
from treegen.errors import InputError
from treegen.model.file.save import when
from treegen.model.keys import MISSING, PRESENT, Keys
from treegen.model.model import Model
from treegen.model.naming import named
from treegen.model.schema import (
    Column,
    Label,
    Schema,
    Value,
    category,
    integer_type,
    is_yes_no,
    plain_label,
)
from treegen.model.tree import Branch, Leaf, Node, fold, new_leaf, new_split
from treegen.recursion import Recursive, unwind
from treegen.text import printable, quoted
lazy from treegen.model.file.read_trees import branch_keys, check_branches

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SIDE = re.compile(rf" *(?P<sign><=|>=|[<>≤≥]) *(?P<number>{_NUMBER}) *|any")
_BELOW = ("<", "<=", "≤")
_CUT_ABOVE = ("<=", "≤", ">")  # with these signs the number itself belongs to the lower side


def python_labels(column: Column) -> list[Label]:
    """A column's values, with "True" and "False" as bools, as pandas reads them from a file."""
    labels = [value.label for value in column.values]
    return [label == "True" for label in labels] if set(labels) <= {"True", "False"} else labels


def nested_of_model(model: Model) -> Any:
    if model.is_forest or model.stated or any(column.bounds for column in model.schema.columns):
        raise InputError("A dictionary holds one tree, with no stated rule or range. Use rules().")
    classes = python_labels(model.schema.label)

    def nested(node: Node, below: list[Any]) -> Any:
        if isinstance(node, Leaf):
            return classes[node.label]
        column = model.schema.columns[node.column]
        pairs = sorted(zip(node.branches, below, strict=True), key=lambda p: p[0].keys.spans[-1])
        return {column.name: {_dict_key(column, keys): sub for (keys, _), sub in pairs}}

    return fold(model.root, nested)[model.root]


def _dict_key(column: Column, keys: Keys) -> Any:
    present: list[Any]
    if not column.is_number:
        labels = python_labels(column)
        present = [labels[key] for key in keys & PRESENT]
    elif column.kind == "int" and column.seen == (0, 1) and (0 in keys) != (1 in keys):
        present = [int(1 in keys)]  # as the textbooks write a flag
    else:
        present = when(column, keys & PRESENT)
    values = [*present, None] if MISSING in keys else present
    return values[0] if len(values) == 1 else tuple(values)


def model_of_nested(nested: object, name: str, label: str) -> Model:
    classes, keys_by_column = _survey(nested)
    try:
        columns = tuple(_column(each, keys) for each, keys in keys_by_column.items())
        # C has no empty struct, so a tree of one leaf gets a field that nothing reads.
        columns = columns or (Column("unused", "int", "int16"),)
        schema = named(Schema(category(label, classes), columns), name)
        return Model(name, schema, (unwind(_node(nested, schema)),))
    except ValueError as error:
        raise InputError(f"The dictionary is no tree: {printable(error).rstrip('.')}.") from None


def _test(node: Mapping[Any, Any]) -> tuple[str, list[tuple[list[Any], Any]]]:
    """Returns a test's column, and the values and the subtree of each branch."""
    if len(node) != 1 or not isinstance(inner := next(iter(node.values())), Mapping) or not inner:
        raise InputError(f"A test must be {{column: {{value: ...}}}}; found {quoted(list(node))}.")
    return str(next(iter(node))), [(_values(key), below) for key, below in inner.items()]


def _values(key: object) -> list[Label | None]:
    values = key if isinstance(key, tuple) else [key]
    return [None if value is None else plain_label(value) for value in values]


def _survey(nested: object) -> tuple[list[Label], dict[str, list[Any]]]:
    """Collects the classes of all leaves, and the branch values of each column."""
    classes: list[Label] = []
    keys_by_column: dict[str, list[Any]] = defaultdict(list)
    queue = [(nested, 0)]
    for node, depth in queue:
        limits.require(depth, limits.DEPTH, "The depth of the dictionary")
        limits.require(len(queue), limits.NODES, "The nodes of the dictionary")
        if isinstance(node, Mapping):
            name, branches = _test(node)
            keys_by_column[name] += (key for keys, _ in branches for key in keys)
            queue += ((below, depth + 1) for _, below in branches)
        elif node is None or isinstance(node, list | tuple | set):
            raise InputError(f"A leaf must be a class, not {quoted(node)}.")
        else:
            classes.append(plain_label(node))
    return classes, keys_by_column


def _column(name: str, keys: Iterable[Any]) -> Column:
    """Infers a column from the values on its branches. Thresholds make it a number."""
    labels = list(dict.fromkeys(keys))
    if has_missing := None in labels:
        labels.remove(None)
    if not labels:
        raise ValueError(f"{quoted(name)} has no value but None")
    sides = [side for label in labels if (side := _SIDE.fullmatch(str(label)))]
    cuts = [side for side in sides if side["sign"]]
    below = {float(side["number"]) for side in cuts if side["sign"] in _BELOW}
    above = {float(side["number"]) for side in cuts if side["sign"] not in _BELOW}
    are_bins = bool(below and above) and below != above  # such as "<=30" and ">40"
    if len(sides) < len(labels) or are_bins or (labels == ["any"] and not has_missing):
        column = replace(category(name, labels), has_missing=has_missing)
        if len(column.values) == 2 and is_yes_no(map(str, labels)):
            flag = replace(column, kind="bool")
            by_key = {flag.key(value.label): Value(value.label) for value in column.values}
            return replace(flag, values=(by_key[0], by_key[1])) if len(by_key) == 2 else column
        return column
    # An int's field would take 5.5 for 5, which is on the wrong side of "> 5".
    are_whole = all(re.fullmatch(r"-?\d+", side["number"]) for side in cuts)
    if not cuts or not are_whole or any(side["sign"] in _CUT_ABOVE for side in cuts):
        return Column(name, "float", "float", has_missing=has_missing)
    reach = max(abs(int(side["number"])) for side in cuts)
    return Column(name, "int", integer_type(reach), has_missing=has_missing)


def _as_saved(column: Column, key: Label | None) -> Label | None:
    """Rewrites a side of a threshold with "<" or ">=", as a model file has it."""
    if not column.is_number or not (side := _SIDE.fullmatch(str(key))) or not side["sign"]:
        return key
    cut = (
        column.cell(column.key(side["number"]) + 1)
        if side["sign"] in _CUT_ABOVE
        else side["number"]
    )
    return f"{'<' if side['sign'] in _BELOW else '>='} {cut}"


def _node(nested: object, schema: Schema) -> Recursive[Node]:
    if not isinstance(nested, Mapping):
        return new_leaf(schema.label.key(plain_label(nested)), [0] * len(schema.classes))
    name, subtrees = _test(nested)
    at = schema.index[name]
    column = schema.columns[at]
    branches = []
    for keys, below in subtrees:
        saved = [_as_saved(column, key) for key in keys]
        branches.append(Branch(branch_keys(column, saved), (yield _node(below, schema))))
    check_branches(column, [keys for keys, _ in branches])
    return new_split(at, branches)
