"""What a build is asked to do, by the command line, a recipe or the library."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from treegen.errors import InputError
from treegen.model.flags import as_arguments
from treegen.model.identifiers import name_for
from treegen.model.options import DECLARED, Options
from treegen.pipeline.config.inputs import Files, Rows
from treegen.pipeline.config.recipe import Recipe, is_recipe, read_recipe
from treegen.pipeline.config.settings import EVERYTHING, SETTINGS, Settings, normalised
from treegen.pipeline.write.ownership import Consent
from treegen.text import printable


@dataclass(frozen=True)
class Request:
    data: Rows
    given: Mapping[str, Any]  # fields of Options
    settings: Settings
    test: Rows | None = None
    recipe: Recipe | None = None

    @property
    def name(self) -> str:
        # The path is made absolute, so that "." and ".." give the name of their folder.
        first = [Path(os.path.abspath(p)) for p in self.data.paths[:1] if p != Path("-")]  # noqa: PTH100
        return name_for(self.settings.name, first[0] if first else None)

    @property
    def out(self) -> Path:
        return Path(self.settings.out or "")

    @property
    def consent(self) -> Consent:
        """A recipe may arrive in a pull request, so it replaces only what treegen wrote."""
        if self.recipe is None or self.settings.force:
            return Consent.of(self.settings.force)
        return Consent(edited=self.recipe.keywords.get("force", False), empty=False)

    def inputs(self, options: Options) -> list[Path]:
        """Every file and folder on which the build depends. `options` include the remembered."""
        recipes = [self.recipe.path] if self.recipe else []
        test = self.test.watched(options) if self.test else []
        return [*recipes, *self.data.watched(options), *test]

    def errors_with_recipe_line(self) -> contextlib.AbstractContextManager[None]:
        return self.recipe.errors_with_recipe_line() if self.recipe else contextlib.nullcontext()


def request_for(data: Rows, keywords: Mapping[str, Any]) -> Request:
    found = normalised(keywords)
    given = {name: value for name, value in found.items() if name in DECLARED}
    settings = Settings(**_settings(found))
    return Request(data, given, settings, Files(settings.test) if settings.test else None)


def request_for_paths(paths: Sequence[Path], keywords: Mapping[str, Any]) -> Request:
    """The request of a command line, whose paths are either data files or one recipe."""
    recipes = list(filter(is_recipe, paths))
    if not recipes:
        return request_for(Files(paths), keywords)
    if len(paths) > 1:
        raise InputError(
            f"{printable(recipes[0])} is a recipe, which names its data. Give it alone."
        )
    return _from_recipe(read_recipe(recipes[0]), normalised(keywords))


def _from_recipe(recipe: Recipe, typed: Mapping[str, Any]) -> Request:
    """Only the recipe shapes the model. The command line may add settings for this run."""
    options, base = Options.of(recipe.given), recipe.path.parent
    if others := {n: v for n, v in typed.items() if n in DECLARED and v != getattr(options, n)}:
        raise InputError(
            f"{printable(recipe.path)} holds all of the model's options, so put "
            f"{as_arguments(others)} there, as a key without the dashes."
        )
    if set(typed.get("unset", ())) - {EVERYTHING}:
        raise InputError(f"Nothing is remembered with a recipe. Edit {printable(recipe.path)}.")
    own = _settings(recipe.keywords) | {"name": recipe.name, "out": str(recipe.out)}
    own["force"] = False  # the key allows less than the option, as `Request.consent` says
    for name in own.keys() & {"depfile", "held_out"}:
        own[name] = str(base / own[name])
    if "compiler" in own:
        own["compiler"] = _command_from(base, own["compiler"])
    if typed.get("check"):  # it trains nothing, so the keys about training do not apply
        own |= {"fresh": False, "reset": False, "held_out": None}
    merged: dict[str, Any] = own | _settings(typed)
    merged["unset"] = (EVERYTHING,)
    merged["rename"] = (*own.get("rename", ()), *typed.get("rename", ()))
    settings = Settings(**merged)
    test = Files(settings.test, Path() if "test" in typed else base) if settings.test else None
    return Request(Files(recipe.data, base), recipe.given, settings, test, recipe)


def _settings(keywords: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if name in SETTINGS}


def _command_from(base: Path, command: str) -> str:
    """Makes the path of the command's program absolute, if it is relative to `base`."""
    program, space, flags = command.partition(" ")
    is_path = "/" in program and not program.startswith(("'", '"'))
    return f"{(base / program).absolute()}{space}{flags}" if is_path else command
