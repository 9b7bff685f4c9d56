"""Applies one rename to a model. Its rules, its codes and its generated names stay the same."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from treegen.data.cells import Cells
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.model.file.save import seal_of
from treegen.model.model import Model, Training
from treegen.model.rename.names import with_columns, with_names
from treegen.model.rename.options import with_column_renamed
from treegen.model.schema import Column, folded
from treegen.model.translate import translate
from treegen.text import quoted


class Rename(NamedTuple):
    of: str | None  # the column or label whose value is renamed; None if a column itself is
    old: str
    new: str


def apply_rename(model: Model, rename: Rename) -> Model:
    # First only the names change. Every key keeps its meaning, so the trees still hold.
    label = _renamed_column(model.schema.label, rename)
    columns = tuple(_renamed_column(column, rename) for column in model.data_columns)
    renamed = with_names(model, label, columns)
    if rename.of is None and rename.old in model.training.left_out:  # options may name it too
        options = with_column_renamed(renamed.options, rename.old, rename.new, {})
        renamed = replace(renamed, options=options)
    # Then the values are sorted by their new names, which gives them other keys.
    ordered = with_columns(renamed, _sorted(label), tuple(map(_sorted, columns)))
    trees = tuple(translate(root, renamed.schema, ordered.schema) for root in model.trees)
    result = replace(ordered, trees=trees)
    training = _renamed_training(model.training, label, rename)
    if training.seal == seal_of(model):  # a model that was edited by hand must still show that
        training = replace(training, seal=seal_of(result))
    return replace(result, training=training)


def _renamed_column(column: Column, rename: Rename) -> Column:
    if rename.of is None and column.name == rename.old:
        return replace(column, name=rename.new)
    if column.name != rename.of:
        return column
    key = column.key(rename.old)
    if column.kind == "bool" and column.key(rename.new) != key:
        raise InputError(
            f"--rename: {quoted(column.name)} is a yes/no column, and {quoted(rename.new)} does "
            f"not mean {quoted(rename.old)}. Build with --reset to make it a category."
        )
    # All values become text, because a value that is a whole number has to equal its code.
    labels = [rename.new if at == key else str(v.label) for at, v in enumerate(column.values)]
    values = (v._replace(label=label) for v, label in zip(column.values, labels, strict=True))
    return replace(column, values=tuple(values))


def _sorted(column: Column) -> Column:
    if column.kind != "category":
        return column
    return replace(column, values=tuple(sorted(column.values)))


def _renamed_training(training: Training, label: Column, rename: Rename) -> Training:
    """`label` has the new names of the classes, in their old order."""
    if rename.of is None:
        names = {rename.old: rename.new}
        left_out = {names.get(name, name): role for name, role in training.left_out.items()}
        positions = tuple(names.get(name, name) for name in training.positions)
        return replace(training, left_out=left_out, positions=positions)
    if not (training.estimate and training.estimate.by_class):
        return training
    counts = dict(zip(label.values, training.estimate.by_class, strict=True))
    by_class = tuple(counts[value] for value in _sorted(label).values)
    return replace(training, estimate=training.estimate._replace(by_class=by_class))


def with_old_names(table: Table, renames: Sequence[Rename]) -> Table:
    """Undoes the renames in a table, so that it can be compared with the old training rows."""
    columns, categories = dict(table.columns), set(table.categories)
    for of, old, new in reversed(renames):
        if of is None:
            columns = {old if name == new else name: cells for name, cells in columns.items()}
            if new in categories:
                categories.add(old)
        elif of in columns:
            texts = [
                old if folded(text) == folded(new) else text
                for text in columns[of].texts.to_pylist()
            ]
            columns[of] = Cells.of_texts(texts).take(columns[of].index)
    return replace(table, columns=columns, categories=frozenset(categories))
