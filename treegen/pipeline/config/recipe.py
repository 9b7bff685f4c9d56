"""A recipe: the data and the options of `build`, in a TOML file that people edit and review."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
lazy import tomllib

from treegen import limits
from treegen.errors import InputError, not_found
from treegen.model.flags import field_name, offered_in, recipe_key
from treegen.model.identifiers import name_for, stem
from treegen.model.options import DECLARED, Options
from treegen.pipeline.config.settings import KEYWORDS, normalised
from treegen.text import printable

SUFFIX = ".toml"
_KEYS = ["data", "no-header", *map(recipe_key, KEYWORDS)]


@dataclass(frozen=True)
class Recipe:
    path: Path
    text: str
    data: list[str]
    keywords: dict[str, Any]  # fields of Options and of Settings, with paths as written

    @property
    def name(self) -> str:
        return name_for(self.keywords.get("name", stem(self.path)), None)

    @property
    def out(self) -> Path:
        return Path(self.path.parent, self.keywords.get("out", ""))

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self.keywords.items() if name in DECLARED}

    def place(self, key: str) -> str:
        """Names the file and the line that sets a key. tomllib does not give line numbers."""
        found = re.search(rf"""^[ \t\["']*{re.escape(key)}[ \t"']*[=.\]]""", self.text, re.M)
        line = found and self.text.count("\n", 0, found.start()) + 1
        return printable(self.path) + (f", line {line}" if line else "")

    @contextlib.contextmanager
    def errors_with_recipe_line(self) -> Iterator[None]:
        """If an option that this recipe sets causes an error, names the line that sets it.

        If an error offers an option, says that it belongs here, since the command refuses it.
        """
        try:
            yield
        except InputError as error:
            names = [name for name in map(field_name, error.options) if name in self.keywords]
            if names:
                raise InputError(f"{self.place(recipe_key(names[0]))}: {error}") from None
            if offered_in(str(error)).isdisjoint(DECLARED):
                raise
            raise InputError(
                f"{error}\nPut the model's options in {printable(self.path)}, as keys without the "
                "dashes."
            ) from None


def is_recipe(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def read_recipe(path: Path) -> Recipe:
    origin = printable(path)
    limits.require(path.stat().st_size, limits.MODEL_BYTES, f"The bytes of {origin}")
    try:
        text = path.read_text(encoding="utf-8-sig")
        table = tomllib.loads(text)
    except UnicodeError:
        raise InputError(
            f"{origin} is not UTF-8 text. Save it as UTF-8, as TOML requires."
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is not valid TOML: {error}.{_advice(text)}") from None
    recipe = Recipe(path, text, [], {})
    for key, value in table.items():
        try:
            if key not in _KEYS:
                raise not_found("there is no key", key, _KEYS)
            if key == "data":
                recipe.data.extend(_data(value))
            else:
                recipe.keywords.update(normalised({key: value}))
        except InputError as error:
            raise InputError(f"{recipe.place(key)}: {str(error).removeprefix('--')}") from None
    if not recipe.data:
        raise InputError(f'{origin} names no data. Add a line such as data = ["log.csv"].')
    with recipe.errors_with_recipe_line():
        Options.of(recipe.given)
    return recipe


def _data(value: object) -> list[str]:
    names: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) and name and "\0" not in name for name in names):
        raise InputError('data takes a list of files and folders, such as ["log.csv"].')
    return names


def _advice(text: str) -> str:
    if re.search(r"^<{7} ", text, re.M):
        return " It holds a merge conflict: keep what both sides added, and remove the markers."
    if "\\" in text:
        return " Write paths with /, and regular expressions in 'single quotes'."
    return ""


def find_recipe(out: Path, name: str, data: Path | None) -> Recipe | None:
    """Looks for this model's recipe in and above its folder, in this one, and beside its data."""
    for folder in dict.fromkeys([out, out / "..", Path(), data.parent if data else out]):
        for path in sorted(folder.glob(f"*{SUFFIX}")):
            with contextlib.suppress(InputError, OSError):  # such as pyproject.toml
                recipe = read_recipe(path)
                if recipe.name == name and recipe.out.resolve() == out.resolve():
                    return recipe
    return None
