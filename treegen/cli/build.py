"""`treegen build` and `treegen emit`."""

from typing import Any

from treegen.cli import options as shared
from treegen.cli.options import given, taking
from treegen.cli.terminal import progress, say, say_json, tell
from treegen.errors import CheckFailed
from treegen.pipeline.config.settings import KEYWORDS, Settings, normalised
from treegen.text import listed
lazy from treegen.cli import summary
lazy from treegen.model.file.load import load
lazy from treegen.pipeline import build as pipeline
lazy from treegen.pipeline.config.request import request_for_paths
lazy from treegen.pipeline.training import STAGES
lazy from treegen.pipeline.write.outputs import write_again

PICTURE_OPTIONS = ("no_pictures", "picture", "picture_depth")


@taking(KEYWORDS)
def build(data: shared.DataOrRecipe, **options: Any) -> None:
    """Train on the data, or as a recipe says. Write the code, the pictures and the model."""
    request = request_for_paths(data, given(**options))
    json, quiet = request.settings.json, request.settings.quiet
    try:
        with progress(STAGES, wanted=not quiet):
            result = pipeline.check(request) if request.settings.check else pipeline.build(request)
    except CheckFailed as failure:
        if json:
            say_json({"ok": False, "reason": str(failure)})
        raise
    if not isinstance(result, pipeline.Checked):
        summary.report(result, json, quiet)
    elif json:
        say_json({"ok": True, "files": list(map(str, result.files))})
    elif not quiet:
        say([f"Up to date: {listed(result.files)}"])


@taking(["lang", "out", *PICTURE_OPTIONS, "force", "json", "quiet"])
def emit(model_file: shared.ModelFile, **options: Any) -> None:
    """Write a model's code and pictures again, with no data and no training."""
    languages = options.pop("lang") or ()
    settings = Settings(**normalised(given(**options)))
    written = write_again(load(model_file), languages, settings)
    tell(written.messages, settings.quiet)
    if settings.json:
        say_json(written.as_json())
    elif not settings.quiet:
        say(f"{what} {listed(paths)}" for what, paths in written.as_json().items() if paths)
