"""`treegen init`."""

from typing import Any

from treegen.cli import options as shared
from treegen.cli.build import PICTURE_OPTIONS
from treegen.cli.options import given, taking
from treegen.cli.terminal import progress, say, say_json, tell
from treegen.messages import Level, texts
from treegen.model.options import DECLARED, as_arguments
from treegen.text import printable
lazy from treegen.pipeline.config.starter import start


@taking([*DECLARED, "out", "test", "compiler", "name", *PICTURE_OPTIONS, "force", "json", "quiet"])
def init(data: shared.DataPatterns, **options: Any) -> None:
    """Write a recipe, NAME.toml, with these options and what the data shows. Trains nothing."""
    with progress(["reading"], wanted=not options["quiet"]):
        started = start(data, given(**options))
    tell(started.messages, options["quiet"])
    path = str(started.path)
    if options["json"]:
        findings = {
            "notes": texts(started.messages, Level.NOTE),
            "attention": texts(started.messages, Level.ATTENTION),
        }
        say_json({"ok": True, "wrote": [path], "remembered": started.remembered, **findings})
    elif not options["quiet"]:
        carried = [f"took {as_arguments(started.remembered)} from the existing model"]
        say(
            [
                *carried * bool(started.remembered),
                f"wrote {printable(path)}; now `treegen build` it",
            ]
        )
