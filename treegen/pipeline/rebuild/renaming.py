"""Works out what each --rename OLD=NEW means in the existing model, and whether it is done."""

from collections.abc import Iterator, Sequence

from treegen.errors import InputError, caused_by, not_found
from treegen.model.model import Model
from treegen.model.schema import folded
from treegen.pipeline.rebuild.rename_model import Rename, apply_rename
from treegen.text import quoted


@caused_by("--rename")
def renamed(model: Model, texts: Sequence[str]) -> tuple[Model, list[Rename]]:
    """Returns the renamed model, and the renames that changed it, in the order applied."""
    applied = []
    # A rename of a value may give its column's old name or its new one, so columns come first.
    for text in sorted(texts, key=lambda text: not _renames_a_column(model, text)):
        if rename := _resolve(model, text, texts):
            model = apply_rename(model, rename)
            applied.append(rename)
    return model, applied


def _column_names(model: Model) -> list[str]:
    return [
        model.schema.label.name,
        *(column.name for column in model.data_columns),
        *model.training.left_out,
    ]


def _renames_a_column(model: Model, text: str) -> bool:
    return any(old in _column_names(model) for old, _ in _splits(text, "="))


def _resolve(model: Model, text: str, texts: Sequence[str]) -> Rename | None:
    """Returns None if an earlier build has made this rename, as when it stays in a recipe."""
    prefix = f"--rename {quoted(text)}:"
    candidates = list(_candidates(model, text, texts))
    if not candidates:
        raise InputError(f"--rename takes OLD=NEW or COLUMN:OLD=NEW, not {quoted(text)}.")
    pending, is_done = [], False
    for rename, known in candidates:
        # The names of columns must match exactly, while values match in any case.
        normal = str if rename.of is None else folded
        old = next((each for each in known if normal(each) == normal(rename.old)), None)
        if old is None or old == rename.new:
            later = _later_names(rename.new, texts)
            is_done |= not set(map(normal, later)).isdisjoint(map(normal, known))
        elif normal(rename.new) in {normal(each) for each in known if each != old}:
            raise InputError(
                f"{prefix} the model has both {quoted(old)} and {quoted(rename.new)}, and each "
                "keeps its own code. Remove this rename, or restore an earlier model."
            )
        else:
            pending.append(rename._replace(old=old))
    # Of a column and a class with one name the column wins, since LABEL:OLD can name the class.
    if len(pending) > 1 and [each.of for each in pending] != [None, model.schema.label.name]:
        first, second = (quoted(each.old) for each in pending[:2])
        raise InputError(f"{prefix} this could mean {first} or {second}.")
    if pending:
        return pending[0]
    if is_done:
        return None
    values = (f"{c.name}:{v.label}" for c in model.data_columns for v in c.values)
    known = [*_column_names(model), *map(str, model.schema.classes), *values]
    raise not_found(f"{prefix} the model has no column or class", candidates[0][0].old, known)


def _candidates(
    model: Model, text: str, texts: Sequence[str]
) -> Iterator[tuple[Rename, list[str]]]:
    """Yields each rename that the text could mean, with the names among which OLD must be."""
    label = model.schema.label
    values = {c.name: [str(v.label) for v in c.values] for c in (label, *model.data_columns)}
    for old, new in _splits(text, "="):
        yield Rename(None, old, new), _column_names(model)
        yield Rename(label.name, old, new), values[label.name]
        for column, value in _splits(old, ":"):
            for name in values.keys() & _later_names(column, texts):
                yield Rename(name, value, new), values[name]


def _later_names(name: str, texts: Sequence[str]) -> list[str]:
    """The name, and every name that a chain of these renames turns it into."""
    renames = [pair for text in texts for pair in _splits(text, "=")]
    found = [name]
    for each in found:
        new_names = {new for old, new in renames if old == each or old.endswith(f":{each}")}
        found += new_names - set(found)
    return found


def _splits(text: str, separator: str) -> list[tuple[str, str]]:
    """Every way to split the text in two, since a name such as <=50K may hold the separator."""
    pairs = ((text[:at], text[at + 1 :]) for at, each in enumerate(text) if each == separator)
    return [(left.strip(), right.strip()) for left, right in pairs if left and right.strip()]
