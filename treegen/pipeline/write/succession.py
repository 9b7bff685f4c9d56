"""Whether a model may replace the files of one that it was not rebuilt from.

A rebuild keeps every field and code. `save` and `emit` do not rebuild, so they check for that.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path

from treegen.codegen.declarations import broken_declarations
from treegen.codegen.languages import SUFFIXES
from treegen.codegen.seal import as_written
from treegen.errors import InputError
from treegen.model.file.load import load
from treegen.model.file.save import dumps
from treegen.model.model import Model
from treegen.pipeline.write.ownership import is_model
from treegen.text import listed, printable, quoted

_SHOWN = 3  # differences, which are enough to recognise the other model


def require_same_codes(model: Model, path: Path) -> None:
    """For the library, whose model is about to replace the one in this file."""
    if is_model(path) and (changes := list(_changes(load(path), model))):
        raise InputError(
            f"{printable(path)} holds a model whose firmware would disagree with this one: "
            f"{listed(changes, _SHOWN)}. To keep its codes, train with "
            "previous=treegen.load(path). To replace it anyway, pass force=True."
        )


def require_own_code(model: Model, model_path: Path, code: Mapping[str, Path]) -> None:
    """For `emit`, which is about to write this code beside that path."""
    advice = "Write to another --out, or replace it with --force."
    if is_model(model_path):
        if dumps(load(model_path)) != dumps(model):
            raise InputError(
                f"{printable(model_path)} is another model, whose code belongs there. {advice}"
            )
        return
    for language in (each for each in SUFFIXES if each in code and code[each].is_file()):
        path = code[language]
        if changes := broken_declarations(as_written(path.read_bytes()), model, language):
            raise InputError(
                f"{printable(path)} came from another model: {listed(changes, _SHOWN)}. {advice}"
            )


def _changes(old: Model, new: Model) -> Iterator[str]:
    """By generated names, which --rename keeps."""
    columns = {column.field: column for column in (new.schema.label, *new.data_columns)}
    for before in (old.schema.label, *old.data_columns):
        after = columns.get(before.field)
        if after is None or after.slot != before.slot:
            yield f"the field of {quoted(before.name)} is {'moved' if after else 'gone'}"
        elif after.kind == before.kind and not after.retired:
            codes = {value.constant: value.code for value in after.values}
            for value in before.values:
                if (code := codes.get(value.constant)) != value.code:
                    now = "gone" if code is None else f"{code} and not {value.code}"
                    yield f"{quoted(value.label)} in {quoted(before.name)} is {now}"
