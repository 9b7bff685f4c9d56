"""Changes the names in a model. Every key keeps its meaning, so the trees stay as they are."""

from dataclasses import replace

from treegen.model.model import Model
from treegen.model.options import Options
from treegen.model.rename.options import with_classes_renamed, with_column_renamed
from treegen.model.rules.stated import read_rule, rule_text
from treegen.model.schema import Column, Schema


def with_names(model: Model, label: Column, columns: tuple[Column, ...]) -> Model:
    """`label` and `columns` are the model's label and data columns, under their new names."""
    renamed = with_columns(model, label, columns)
    return replace(renamed, options=_renamed_options(model, renamed))


def with_columns(model: Model, label: Column, columns: tuple[Column, ...]) -> Model:
    """With a window, `columns` are those of the log, and the features are named after them."""
    if model.window is None:
        return replace(model, schema=Schema(label, columns))
    window = replace(model.window, samples=columns)
    pairs = zip(window.columns, model.schema.columns, strict=True)
    features = tuple(replace(new, seen=old.seen) for new, old in pairs)
    return replace(model, schema=Schema(label, features), window=window)


def _renamed_options(before: Model, after: Model) -> Options:
    rules = tuple(_renamed_rule(text, before, after.schema) for text in before.options.rule)
    options = replace(before.options, rule=rules)
    pairs = zip(before.schema.columns, after.schema.columns, strict=True)
    features = {old.name: new.name for old, new in pairs if old.step is not None}
    for old, new in zip(before.data_columns, after.data_columns, strict=True):
        if old.name != new.name:
            options = with_column_renamed(options, old.name, new.name, features)
    classes = zip(before.schema.classes, after.schema.classes, strict=True)
    if names := {str(old): str(new) for old, new in classes if str(old) != str(new)}:
        options = with_classes_renamed(options, before.schema.label, names)
    return options


def _renamed_rule(text: str, model: Model, schema: Schema) -> str:
    """A rule that the new names do not touch keeps the user's wording."""
    rule = read_rule(text, model.schema, model.options.missing)
    return text if (new := rule_text(rule, schema)) == rule_text(rule, model.schema) else new
