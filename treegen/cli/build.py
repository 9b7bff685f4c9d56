"""`treegen build` and `treegen emit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from treegen.cli import options as shared
from treegen.cli.options import FILES, REBUILD, given, option, switch, taking
from treegen.cli.terminal import note, progress, say, say_json
from treegen.errors import CheckFailed
from treegen.model.options import COMMON, DECLARED
from treegen.text import listed

if TYPE_CHECKING:
    from treegen.pipeline.outputs import Pictures

Many = list[str] | None


@taking(DECLARED)
def build(
    data: shared.DataFiles,
    out: shared.Out = Path(),
    name: Annotated[
        str | None,
        option(
            FILES, "Of the files and the C prefix; by default the first file's.", "NAME", "--name"
        ),
    ] = None,
    no_pictures: shared.NoPictures = False,
    picture: shared.Picture = None,
    picture_depth: shared.PictureDepth = None,
    force: shared.Force = False,
    test: Annotated[
        list[Path] | None, option(COMMON, "Report accuracy on these rows.", "DATA")
    ] = None,
    compiler: shared.Compiler = None,
    check: Annotated[
        bool, switch(REBUILD, "--check", "Write nothing; exit 1 if the model or code is stale.")
    ] = False,
    fresh: Annotated[
        bool, switch(REBUILD, "--fresh", "Learn the rules anew, keeping codes and options.")
    ] = False,
    reset: Annotated[
        bool, switch(REBUILD, "--reset", "Forget the existing model altogether.")
    ] = False,
    unset: Annotated[
        Many, option(REBUILD, "Forget one remembered option, such as max-depth.", "OPTION")
    ] = None,
    json: shared.Json = False,
    quiet: shared.Quiet = False,
    **options: Any,
) -> None:
    """Train on the rows of all the files, then write the code, the pictures and the model."""
    from treegen.cli import summary
    from treegen.pipeline import project
    from treegen.pipeline.training import STAGES

    options = given(**options | {"lang": sorted(set(options["lang"] or ()))})
    pictures = _pictures(no_pictures, picture, picture_depth)
    request = project.Request(
        data, options, unset or (), out, name, test or (), pictures, compiler, fresh, reset, force
    )
    try:
        with progress(STAGES, wanted=not quiet) as report:
            result = (project.check if check else project.build)(request, report)
    except CheckFailed as failure:
        if json:
            say_json({"ok": False, "reason": str(failure)})
        raise
    if not isinstance(result, list):
        summary.report(result, json, quiet)
    elif json:
        say_json({"ok": True, "files": list(map(str, result))})
    elif not quiet:
        say([f"Up to date: {listed(result)}"])


@taking(["lang"])
def emit(
    model_file: shared.ModelFile,
    out: shared.Out = Path(),
    no_pictures: shared.NoPictures = False,
    picture: shared.Picture = None,
    picture_depth: shared.PictureDepth = None,
    force: shared.Force = False,
    json: shared.Json = False,
    quiet: shared.Quiet = False,
    **options: Any,
) -> None:
    """Write a model's code and pictures again, with no data and no training."""
    from treegen.model.load import load
    from treegen.model.options import Options
    from treegen.pipeline.outputs import Outputs
    from treegen.pipeline.ownership import claim

    model = load(model_file)
    languages = Options(lang=tuple(options["lang"] or model.options.lang)).lang
    outputs = Outputs(out, model.name, languages, _pictures(no_pictures, picture, picture_depth))
    replaced = claim(outputs.generated, force)
    written = outputs.write(model, with_model=False)
    for text in replaced + written.notes * (not quiet):
        note(text)
    if json:
        say_json(written.as_json())
    elif not quiet:
        say(f"{what} {listed(paths)}" for what, paths in written.as_json().items() if paths)


def _pictures(skip: bool, kinds: Many, depth: int | None) -> "Pictures | None":
    from treegen.pipeline.outputs import Pictures

    return None if skip else Pictures(kinds or ["png"], depth)
