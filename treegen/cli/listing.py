"""A model as text and as JSON, for `treegen show`."""

import sys
from collections.abc import Iterator
from typing import Any

from treegen.cli.terminal import styled, table
from treegen.model.file.save import is_edited
from treegen.model.flags import as_arguments
from treegen.model.model import Model
from treegen.model.rules.syntax import OTHERWISE
from treegen.model.rules.wording import condition, conditions, outcome
from treegen.model.schema import Column
from treegen.model.tree import Leaf, Node, Region, Split, entropy, possible_keys
from treegen.review.rules import (
    candidate_gains,
    gains,
    importances,
    is_by_cost,
    leaf_regions,
    overruled_rows,
    rules,
)
from treegen.text import counted, listed, printable

_COLOURS = ("cyan", "yellow", "green", "magenta", "blue", "red")
_MOST_INDENT = 160


def overview(model: Model) -> dict[str, Any]:
    """With a window, `features` lists the log's columns, and `reads` the window's features."""
    return {
        "name": model.name,
        "label": model.schema.label.name,
        "classes": model.schema.classes,
        "features": [column.name for column in model.active_data_columns],
        "types": {column.name: column.declared_type for column in model.active_data_columns},
        "reads": model.names_read,
        "trees": len(model.trees),
        "leaves": len(model.leaves),
        "depth": model.depth,
        "rows": model.rows,
        "errors": model.errors,
    }


def as_json(model: Model, with_gains: bool) -> dict[str, Any]:
    document = overview(model) | {
        "edited": is_edited(model),
        "options": model.options.given(),
        "importance": importances(model),
        "rules": [rule._asdict() for rule in rules(model)],
    }
    if window := model.window:
        meanings = {name: window.meaning(name) for name in model.names_read}
        document["window"] = {
            "length": window.length,
            "stride": model.stride,
            "rate": window.rate,
            "features": meanings,
        }
    if model.trigger is not None:
        document["trigger"] = model.trigger._asdict()
    return document | ({"tests": gains(model)} if with_gains else {})


def heading(model: Model) -> Iterator[str]:
    leaves, label = counted(len(model.leaves), "leaf", "leaves"), printable(model.schema.label.name)
    yield styled(f"{model.name} predicts {label}: {listed(model.schema.classes)}", bold=True)
    trees = f"{len(model.trees):,} trees that add up points, " if model.is_forest else ""
    yield f"{trees}{leaves}, depth {model.depth}; {_counts(model, model.rows, model.errors)}"
    if options := {k: v for k, v in model.options.given().items() if k != "rule"}:
        yield f"built with {as_arguments(options)}"
    if model.trigger is not None:
        yield model.trigger.words
    yield ""
    shares, read = importances(model), {column.name for column in model.data_columns_read}

    def share(name: str) -> str:
        return f"{shares[name]:.1%}" if name in shares else "stated rules"

    columns = sorted(model.active_data_columns, key=lambda column: -shares.get(column.name, -1))
    if (window := model.window) is None:
        rows = [(c, share(c.name) if c.name in read else "not read") for c in columns]
    else:
        rows = [(c, "read" if c.name in read else "not read") for c in columns]
    lines = [(printable(column.name), _kind(column), use) for column, use in rows]
    yield from table([("column", "type", "" if window else "importance"), *lines], left=2)
    if window:
        names = sorted(model.names_read, key=lambda name: -shares.get(name, -1))
        lines = [(printable(n), printable(window.meaning(n)), share(n)) for n in names]
        title = (f"feature of {window.length:,} samples", "what it is", "importance")
        yield from ("", *table([title, *lines], left=2))


def _kind(column: Column) -> str:
    kind = column.declared_type
    if column.kind == "category":
        kind += f" of {len(column.values):,}"
    if column.bounds:
        kind += " in {}..{}".format(*map(column.cell, column.bounds))
    if column.has_missing:
        kind += ", may be missing"
    return kind


def stated(model: Model) -> Iterator[str]:
    for rule, rows in zip(model.stated, overruled_rows(model), strict=True):
        overrules = "" if rows is None else f"; overrules {counted(rows, _unit(model))}"
        yield f"{rule.text}  {styled(f'(stated{overrules})', dim=True)}"


def flat_rules(model: Model) -> Iterator[str]:
    for tree, leaf, region in leaf_regions(model):
        opening = f"tree {tree}: " if tree else ""
        yield f"{opening}{conditions(region, model.schema)}: {_leaf(model, leaf)}"
    if model.fallback is not None:
        yield f"{OTHERWISE}: {_class(model, model.fallback)}"


def trees(model: Model, with_gains: bool) -> Iterator[str]:
    inputs = f"{'other' if model.stated else 'all'} {_unit(model)}s"
    for at, (number, root) in enumerate(model.numbered_trees):
        if at or model.stated:
            yield ""
        yield from _tree(model, root, f"tree {number}" if number else inputs, with_gains)


def _tree(model: Model, root: Node, title: str, with_gains: bool) -> Iterator[str]:
    has_lines = "utf" in (sys.stdout.encoding or "").lower()
    fork, last, stem = ("├─ ", "└─ ", "│  ") if has_lines else ("+- ", "`- ", "|  ")
    stack: list[tuple[Node, Region, str, str]] = [(root, {}, title, "")]
    while stack:
        node, region, title, indent = stack.pop()
        if isinstance(node, Leaf):
            yield f"{title}: {_leaf(model, node)}"
            continue
        yield f"{title}  {styled('(' + counted(sum(node.counts), _unit(model)) + ')', dim=True)}"
        if with_gains:
            yield from (indent + stem + line for line in _gains(model, node))
        column = model.schema.columns[node.column]
        possible = possible_keys(region, node.column, model.schema)
        for at, (keys, child) in enumerate(reversed(node.branches)):
            reaching = keys & possible or keys
            text = indent + (fork if at else last) + condition(column, reaching)
            inner = (indent + (stem if at else "   "))[:_MOST_INDENT]
            stack.append((child, {**region, node.column: reaching}, text, inner))


def _gains(model: Model, split: Split) -> Iterator[str]:
    before, chosen = entropy(split.counts), model.schema.columns[split.column].name
    yield f"entropy {before:.4f}"
    weighted = model.options.weighs_classes
    for name, gain in candidate_gains(model, split).items():
        rest = "" if weighted else f"  conditional entropy {max(0.0, before - gain):.4f}"
        line = f"  gain {gain:.4f}{rest}  {printable(name)}"
        yield styled(f"{line} (chosen)", bold=True) if name == chosen else styled(line, dim=True)


def _leaf(model: Model, leaf: Leaf) -> str:
    rows = sum(leaf.counts)
    if model.is_forest:
        answer = f"{_class(model, leaf.label)} +{leaf.points}" if leaf.points else "no points"
        remark = counted(rows, _unit(model))
    else:
        answer = _class(model, leaf.label)
        remark = _counts(model, rows, rows - leaf.counts[leaf.label])
        if is_by_cost(model, leaf):
            remark += "; by cost"
    return f"{answer}  " + styled(f"({remark})", dim=True)


def _class(model: Model, label: int) -> str:
    return styled(outcome(model.schema, label), _COLOURS[label % len(_COLOURS)], bold=True)


def _unit(model: Model) -> str:
    return "window" if model.window else "row"


def _counts(model: Model, rows: int, errors: int) -> str:
    return f"{counted(rows, _unit(model))}, {counted(errors, 'error')}"
