"""A model as text and as JSON, for `treegen show`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from treegen.cli.terminal import styled, table
from treegen.model.model import Model
from treegen.model.options import as_arguments
from treegen.model.schema import Label
from treegen.model.tree import Leaf, Node, Region, Split, entropy, possible_keys, regions
from treegen.model.wording import condition, conditions
from treegen.review.rules import candidate_gains, importances, rules
from treegen.text import counted, listed, printable

_COLOURS = ("cyan", "yellow", "green", "magenta", "blue", "red")
_MOST_INDENT = 160


def overview(model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "label": model.schema.label.name,
        "classes": model.schema.classes,
        "features": [column.name for column in model.schema.features],
        "types": {column.name: column.declared_type for column in model.schema.features},
        "reads": model.names_read,
        "leaves": len(model.leaves),
        "depth": model.depth,
        "rows": model.rows,
        "errors": model.errors,
    }


def as_json(model: Model, with_gains: bool) -> dict[str, Any]:
    document = overview(model) | {
        "options": model.options.given(),
        "importance": importances(model),
        "rules": [rule._asdict() for rule in rules(model)],
    }
    if with_gains:
        document["tests"] = [
            {
                "where": conditions(region, model.schema),
                "column": model.schema.columns[node.column].name,
                "entropy": entropy(node.counts),
                "gains": candidate_gains(model, node),
            }
            for node, region in regions(model.root, model.schema, {})
            if isinstance(node, Split)
        ]
    return document


def heading(model: Model) -> Iterator[str]:
    leaves, label = counted(len(model.leaves), "leaf", "leaves"), printable(model.schema.label.name)
    yield styled(f"{model.name} predicts {label}: {listed(model.schema.classes)}", bold=True)
    yield f"{leaves}, depth {model.depth}; {_counts(model.rows, model.errors)}"
    if options := model.options.given():
        yield f"built with {as_arguments(options)}"
    shares = importances(model)
    rows = [("column", "type", "importance")]
    for column in sorted(model.schema.features, key=lambda column: -shares.get(column.name, -1)):
        kind = column.declared_type + f" of {len(column.values):,}" * (column.kind == "category")
        share = f"{shares[column.name]:.1%}" if column.name in shares else "not read"
        rows.append((printable(column.name), kind + ", may be missing" * column.has_missing, share))
    yield from ("", *table(rows, left=2))


def flat_rules(model: Model, with_counts: bool = True) -> Iterator[str]:
    for when, answer, rows, errors in rules(model):
        counts = styled(f"  ({_counts(rows, errors)})", dim=True) if with_counts else ""
        yield f"{when}: {_class(model, answer)}{counts}"
    if model.fallback is not None:
        yield f"otherwise: {_class(model, model.schema.classes[model.fallback])}"


def tree(model: Model, with_gains: bool) -> Iterator[str]:
    has_lines = "utf" in (sys.stdout.encoding or "").lower()
    fork, last, stem = ("├─ ", "└─ ", "│  ") if has_lines else ("+- ", "`- ", "|  ")
    stack: list[tuple[Node, Region, str, str]] = [(model.root, {}, "all rows", "")]
    while stack:
        node, region, title, indent = stack.pop()
        rows = sum(node.counts)
        if isinstance(node, Leaf):
            counts = styled(f"({_counts(rows, rows - node.counts[node.label])})", dim=True)
            yield f"{title}: {_class(model, model.schema.classes[node.label])}  {counts}"
            continue
        yield f"{title}  {styled('(' + counted(rows, 'row') + ')', dim=True)}"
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
    weighted = model.options.cost or model.options.balanced
    for name, gain in candidate_gains(model, split).items():
        rest = "" if weighted else f"  conditional entropy {max(0.0, before - gain):.4f}"
        line = f"  gain {gain:.4f}{rest}  {printable(name)}"
        yield styled(f"{line} (chosen)", bold=True) if name == chosen else styled(line, dim=True)


def _class(model: Model, label: Label) -> str:
    return styled(
        printable(label), _COLOURS[model.schema.label.key(label) % len(_COLOURS)], bold=True
    )


def _counts(rows: int, errors: int) -> str:
    return f"{counted(rows, 'row')}, {counted(errors, 'error')}"
