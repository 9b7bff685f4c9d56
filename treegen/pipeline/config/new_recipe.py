"""`treegen init`: writes a recipe from the data, the options and any existing model."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from treegen.data.dataset import Dataset, build_dataset
from treegen.errors import InputError
from treegen.messages import Message
from treegen.model.flags import recipe_key
from treegen.model.options import Options
from treegen.pipeline.config.inputs import Files
from treegen.pipeline.config.recipe import SUFFIX, is_recipe
from treegen.pipeline.config.request import request_for
from treegen.pipeline.config.saved_options import merge_options
from treegen.pipeline.config.settings import Settings
from treegen.pipeline.starting_point import existing_model
from treegen.pipeline.write.outputs import pictures_for
from treegen.pipeline.write.staging import write_all
from treegen.text import listed, printable

_SETTINGS_TO_WRITE = ("test", "compiler", "no_pictures", "picture", "picture_depth")


class NewRecipe(NamedTuple):
    path: Path
    remembered: dict[str, Any]  # the options that came from the existing model
    messages: list[Message]


def write_recipe(data: Sequence[Path], keywords: Mapping[str, Any]) -> NewRecipe:
    """Writes a recipe that builds what `build` would with these arguments, in the same folder."""
    if any(path == Path("-") or is_recipe(path) for path in data):
        raise InputError("A recipe names data files and folders, not standard input or a recipe.")
    request = request_for(Files(data), keywords)
    settings, path = request.settings, request.out / (request.name + SUFFIX)
    if os.path.lexists(path) and not settings.force:
        raise InputError(f"{printable(path)} exists. Edit it, or replace it with --force.")
    pictures_for(settings)  # refuses an unknown format
    old = existing_model(request)
    saved = old.options if old else Options()
    options, remembered, messages = merge_options(saved, request.given, ())
    dataset = build_dataset(request.data.for_training(options, old), options, old)
    keys = {"data": _relative_paths(request.out, data), "lang": options.lang} | options.given()
    is_label_a_column = not options.labels_by_path and options.label_spans is None
    if old is not None and is_label_a_column:  # the model remembers this too
        keys.setdefault("label", old.schema.label.name)
    for name in _SETTINGS_TO_WRITE:
        if (value := getattr(settings, name)) != getattr(Settings, name):
            keys[name] = _relative_paths(request.out, value) if name == "test" else value
    lines = [
        f"# Build with: treegen build {path.name}",
        "# The keys are the long options of build, and paths are relative to this file.",
        *(f"{recipe_key(name)} = {_toml(value, name)}" for name, value in keys.items()),
        *(f"# {line}".rstrip() if line else "" for line in _inferred(dataset, keys)),
    ]
    write_all({path: "\n".join([*lines, ""]).encode()})
    messages += [each for each in dataset.messages if not each.if_read]
    return NewRecipe(path, remembered, messages)


def _relative_paths(folder: Path, paths: Sequence[str | Path]) -> tuple[str, ...]:
    return tuple(
        Path(os.path.relpath(Path(p).resolve(), folder.resolve())).as_posix() for p in paths
    )


def _inferred(data: Dataset, keys: Mapping[str, Any]) -> Iterator[str]:
    """The lines of a comment on what the data shows. Its keys are valid once uncommented."""
    label = data.schema.label
    classes = listed(value.label for value in label.values if not value.retired)
    yield ""
    yield "Inferred from the data. To fix or change any of it, make it a key."
    if any(name.startswith("label") for name in keys):
        yield f"The classes of {_toml(label.name)}: {classes}"
    else:
        yield f"label = {_toml(label.name)}  # {classes}"
    yield "type = ["
    for column in data.schema.features:
        kind = "hex" if column.notation == "hex" else column.declared_type
        yield f"    {_toml(f'{column.name}={kind}')},"
    yield "]"
    if any(column.kind in ("int", "bool") for column in data.schema.features):
        yield "A whole-number or bool type, once declared, is a promise to fill the field."
    for name, reason in data.left_out.items():
        yield f"Left out: {_toml(name)} ({printable(reason)})"


def _toml(value: object, name: str = "") -> str:
    if isinstance(value, tuple):
        items = list(map(_toml, value))
        # One item to a line keeps merge conflicts small.
        if len(items) > 1 and name != "lang":
            return "[\n" + "".join(f"    {item},\n" for item in items) + "]"
        return f"[{', '.join(items)}]"
    if not isinstance(value, str):
        return str(value).lower()
    if any("\ud800" <= each <= "\udfff" for each in value):
        raise InputError(f"TOML cannot hold {printable(value)}, which is not Unicode text.")
    text = value.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08X}" for c in text) + '"'
