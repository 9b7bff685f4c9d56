"""--rename: what each OLD=NEW means in the existing model, and whether it is still to do."""

from collections.abc import Iterator, Sequence

from treegen.errors import InputError, not_found
from treegen.model.model import Model
from treegen.model.schema import folded
from treegen.pipeline.rebuild.respelling import Rename, cuts, respelled
from treegen.text import quoted


def renamed(model: Model, texts: Sequence[str]) -> tuple[Model, list[Rename]]:
    """The model, and the renames that it had not had yet, in the order in which they were made."""
    made = []
    # A rename of a value may name its column in either spelling, so columns come first.
    for text in sorted(texts, key=lambda text: not _columns_named(model, text)):
        if rename := _meant(model, text, texts):
            model = respelled(model, rename)
            made.append(rename)
    return model, made


def _names(model: Model) -> list[str]:
    return [
        model.schema.label.name,
        *(c.name for c in model.data_columns),
        *model.training.left_out,
    ]


def _columns_named(model: Model, text: str) -> bool:
    return any(old in _names(model) for old, _ in cuts(text, "="))


def _later(name: str, texts: Sequence[str]) -> list[str]:
    """A name, and all that the renames make of it in turn."""
    found = [name]
    for each in found:
        pairs = (cut for text in texts for cut in cuts(text, "="))
        found += {new for old, new in pairs if f":{old}".endswith(f":{each}")} - set(found)
    return found


def _readings(model: Model, text: str, texts: Sequence[str]) -> Iterator[tuple[Rename, list[str]]]:
    """Each thing that the text could mean, with the spellings that the model has there."""
    label = model.schema.label
    values = {c.name: [str(v.label) for v in c.values] for c in (label, *model.data_columns)}
    for old, new in cuts(text, "="):
        yield Rename(None, old, new), _names(model)
        yield Rename(label.name, old, new), values[label.name]
        for column, value in cuts(old, ":"):
            for name in values.keys() & _later(column, texts):
                yield Rename(name, value, new), values[name]


def _meant(model: Model, text: str, texts: Sequence[str]) -> Rename | None:
    """None for a rename that is done, as one left in a recipe is."""
    what = f"--rename {quoted(text)}:"
    readings = list(_readings(model, text, texts))
    if not readings:
        raise InputError(f"--rename takes OLD=NEW or COLUMN:OLD=NEW, not {quoted(text)}.")
    due, is_done = [], False
    for rename, known in readings:
        same = str if rename.of is None else folded
        old = next((each for each in known if same(each) == same(rename.old)), None)
        if old is None or old == rename.new:
            later = _later(rename.new, texts)
            is_done |= not set(map(same, later)).isdisjoint(map(same, known))
        elif same(rename.new) in {same(each) for each in known if each != old}:
            raise InputError(
                f"{what} the model has both {quoted(old)} and {quoted(rename.new)}, and each "
                "keeps its own code. Remove this rename, or restore an earlier model."
            )
        else:
            due.append(rename._replace(old=old))
    if len(due) > 1:
        return _one_of(model, due, what)
    if due or is_done:
        return due[0] if due else None
    values = (f"{c.name}:{v.label}" for c in model.data_columns for v in c.values)
    known = [*_names(model), *map(str, model.schema.classes), *values]
    raise not_found(f"{what} the model has no column or class", readings[0][0].old, known)


def _one_of(model: Model, due: list[Rename], what: str) -> Rename:
    """A class that is named like a column can be named with its label, and the column cannot."""
    if [each.of for each in due] != [None, model.schema.label.name]:
        raise InputError(f"{what} this could mean {quoted(due[0].old)} or {quoted(due[1].old)}.")
    return due[0]
