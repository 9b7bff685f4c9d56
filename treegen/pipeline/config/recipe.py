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
from treegen.model.identifiers import name_for, stem
from treegen.model.options import DECLARED, Options, field_name, flag
from treegen.pipeline.config.settings import KEYWORDS, normalised
from treegen.text import printable

SUFFIX = ".toml"
_KEYS = ["data", "no-header", *(flag(name)[2:] for name in KEYWORDS)]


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
        """The file, and the line that sets a key. tomllib keeps no lines, so it is looked for."""
        found = re.search(rf"""^[ \t\["']*{re.escape(key)}[ \t"']*[=.\]]""", self.text, re.M)
        line = found and self.text.count("\n", 0, found.start()) + 1
        return printable(self.path) + (f", line {line}" if line else "")

    @contextlib.contextmanager
    def placing_errors(self) -> Iterator[None]:
        """Errors speak of options. This leads from those to the recipe's keys."""
        try:
            yield
        except InputError as error:
            text, keys = str(error), re.findall(r"(?<![\w-])--([a-z-]+)", str(error))
            if text.startswith("--") and keys and field_name(keys[0]) in self.keywords:
                text = f"{self.place(keys[0])}: {text}"
            elif any(field_name(key) in DECLARED for key in keys):
                text += f" (Options go in {printable(self.path)}, as keys without the dashes.)"
            raise InputError(text) from None


def is_recipe(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def read_recipe(path: Path) -> Recipe:
    origin = printable(path)
    limits.require(path.stat().st_size, limits.MODEL_BYTES, f"The bytes of {origin}")
    try:
        text = path.read_text(encoding="utf-8-sig")
        table = tomllib.loads(text)
    except UnicodeError:
        raise InputError(f"{origin} is not UTF-8 text, as TOML must be. Save it so.") from None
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
    with recipe.placing_errors():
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
    return " Write paths with /, and regular expressions in 'single quotes'." * ("\\" in text)


def governing(out: Path, name: str, data: Path | None) -> Recipe | None:
    """The recipe that builds this model, if one is near it, near its data or in this folder."""
    for folder in dict.fromkeys([out, out / "..", Path(), data.parent if data else out]):
        for path in sorted(folder.glob(f"*{SUFFIX}")):
            with contextlib.suppress(InputError, OSError):  # such as pyproject.toml
                recipe = read_recipe(path)
                if recipe.name == name and recipe.out.resolve() == out.resolve():
                    return recipe
    return None
