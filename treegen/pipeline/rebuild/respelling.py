"""One rename, made in a model. Its rules, codes and identifiers stay."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from treegen.data.cells import Cells
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.model.file.save import seal_of
from treegen.model.keys import INVALID
from treegen.model.model import Model
from treegen.model.options import Options
from treegen.model.rules.stated import read_rule, rule_text
from treegen.model.schema import Column, Schema, folded
from treegen.model.translate import translate
from treegen.text import quoted


class Rename(NamedTuple):
    of: str | None  # the column, or the label, whose value it is; None for a column's own name
    old: str
    new: str


def respelled(model: Model, rename: Rename) -> Model:
    def spelled_anew(column: Column) -> Column:
        if rename.of is None and column.name == rename.old:
            return replace(column, name=rename.new)
        return _with_value(column, rename) if column.name == rename.of else column

    # Each key still means what it meant, so the trees and the stated rules hold as they are.
    label, columns = spelled_anew(model.schema.label), tuple(map(spelled_anew, model.data_columns))
    spelled = _with_columns(model, label, columns)
    ordered = _with_columns(model, _sorted(label), tuple(map(_sorted, columns)))
    trees = tuple(translate(root, spelled.schema, ordered.schema) for root in model.trees)
    rules = tuple(_restated(text, model, spelled.schema) for text in model.options.rule)
    options, training = replace(_following(model, rename), rule=rules), model.training
    if rename.of is None:
        names = {rename.old: rename.new}
        left_out = {names.get(name, name): why for name, why in training.left_out.items()}
        positions = tuple(names.get(name, name) for name in training.positions)
        training = replace(training, left_out=left_out, positions=positions)
    elif training.estimate and training.estimate.by_class:
        tallies = dict(zip(label.values, training.estimate.by_class, strict=True))
        by_class = tuple(tallies[value] for value in ordered.schema.label.values)
        training = replace(training, estimate=training.estimate._replace(by_class=by_class))
    new = replace(ordered, trees=trees, options=options)
    is_intact = training.seal == seal_of(model)
    return replace(new, training=replace(training, seal=seal_of(new)) if is_intact else training)


def _with_columns(model: Model, label: Column, columns: tuple[Column, ...]) -> Model:
    if model.window is None:
        return replace(model, schema=Schema(label, columns))
    window = replace(model.window, samples=columns)
    pairs = zip(window.columns, model.schema.columns, strict=True)
    features = tuple(replace(new, seen=old.seen) for new, old in pairs)
    return replace(model, schema=Schema(label, features), window=window)


def _restated(text: str, model: Model, after: Schema) -> str:
    """A rule that the rename does not touch keeps its own wording."""
    rule = read_rule(text, model.schema, model.options.missing)
    return text if (new := rule_text(rule, after)) == rule_text(rule, model.schema) else new


def _with_value(column: Column, rename: Rename) -> Column:
    key = column.key(rename.old)
    if column.kind == "bool" and column.key(rename.new) != key:
        raise InputError(
            f"--rename: {quoted(column.name)} is a yes/no column, and {quoted(rename.new)} does "
            f"not mean {quoted(rename.old)}. Build with --reset to make it a category."
        )
    # A whole number is its own code, so the values of a column with a renamed one are texts.
    labels = [rename.new if at == key else str(v.label) for at, v in enumerate(column.values)]
    values = (v._replace(label=label) for v, label in zip(column.values, labels, strict=True))
    return replace(column, values=tuple(values))


def _sorted(column: Column) -> Column:
    is_sorted = column.kind == "category"
    return replace(column, values=tuple(sorted(column.values))) if is_sorted else column


def _following(model: Model, rename: Rename) -> Options:
    """The remembered options, with the new spelling wherever they name the old one."""
    options, label = model.options, model.schema.label

    def of_class(name: str) -> str:
        return rename.new if folded(name) == folded(rename.old) else name

    def of_mistake(text: str) -> list[str]:
        pairs = (cut for cut in cuts(text, ":") if INVALID not in map(label.key, cut))
        return [":".join(map(of_class, next(pairs, [text])))]

    def of_column(name: str) -> str:
        return rename.new if name.strip() == rename.old else name

    def of_columns(pattern: str) -> list[str]:
        if pattern == rename.old:
            return [rename.new]
        slips_out = fnmatchcase(rename.old, pattern) and not fnmatchcase(rename.new, pattern)
        return [pattern, rename.new] if slips_out else [pattern]

    if rename.of == label.name:
        return replace(
            options,
            unknown=options.unknown and of_class(options.unknown),
            class_=tuple(map(of_class, options.class_)),
            cost=_subjects(options.cost, of_mistake),
        )
    if rename.of is not None:
        return options
    return replace(
        options,
        columns=options.columns and ",".join(map(of_column, options.columns.split(","))),
        group=options.group and of_column(options.group),
        time=options.time and of_column(options.time),
        drop=tuple(each for pattern in options.drop for each in of_columns(pattern)),
        type=_subjects(options.type, of_columns),
        range=_subjects(options.range, of_columns),
        column_cost=_subjects(options.column_cost, of_columns),
    )


def _subjects(texts: Sequence[str], follow: Callable[[str], list[str]]) -> tuple[str, ...]:
    """Of options of the form SUBJECT=VALUE."""
    parts = (text.rpartition("=") for text in texts)
    return tuple(
        each + equals + value for subject, equals, value in parts for each in follow(subject)
    )


def spelled_as_before(table: Table, renames: Sequence[Rename]) -> Table:
    columns, categories = dict(table.columns), set(table.categories)
    for of, old, new in reversed(renames):
        if of is None:
            columns = {old if name == new else name: cells for name, cells in columns.items()}
            categories |= {old} if new in categories else set()
        elif of in columns:
            texts = [
                old if folded(text) == folded(new) else text
                for text in columns[of].texts.to_pylist()
            ]
            columns[of] = Cells.of_texts(texts).take(columns[of].index)
    return replace(table, columns=columns, categories=frozenset(categories))


def cuts(text: str, mark: str) -> list[tuple[str, str]]:
    """Names may hold the mark too, as in <=50K, so every place of it is tried."""
    pairs = ((text[:at], text[at + 1 :]) for at, each in enumerate(text) if each == mark)
    return [(left.strip(), right.strip()) for left, right in pairs if left and right.strip()]
