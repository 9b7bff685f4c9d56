"""`treegen init`."""

from typing import Any

from treegen.cli import options as shared
from treegen.cli.build import PICTURE_OPTIONS
from treegen.cli.options import given, taking
from treegen.cli.terminal import progress, say, say_json, tell
from treegen.messages import Level, texts
from treegen.model.flags import as_arguments
from treegen.model.options import DECLARED
from treegen.text import printable
lazy from treegen.pipeline.config.new_recipe import write_recipe


@taking([*DECLARED, "out", "test", "compiler", "name", *PICTURE_OPTIONS, "force", "json", "quiet"])
def init(data: shared.DataPatterns, **options: Any) -> None:
    """Write a recipe, NAME.toml, with these options and what the data shows. Trains nothing."""
    with progress(["reading"], wanted=not options["quiet"]):
        recipe = write_recipe(data, given(**options))
    tell(recipe.messages, options["quiet"])
    path = str(recipe.path)
    if options["json"]:
        findings = {
            "notes": texts(recipe.messages, Level.NOTE),
            "attention": texts(recipe.messages, Level.ATTENTION),
        }
        say_json({"ok": True, "wrote": [path], "remembered": recipe.remembered, **findings})
    elif not options["quiet"]:
        if recipe.remembered:
            say([f"took {as_arguments(recipe.remembered)} from the existing model"])
        say([f"wrote {printable(path)}; now `treegen build` it"])
