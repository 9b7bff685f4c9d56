"""`treegen build` and `treegen emit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from treegen.cli import options as shared
from treegen.cli.options import CHIP, DATA, FILES, MISTAKES, REBUILD, TREE, given, option, switch
from treegen.cli.terminal import note, progress, say, say_json
from treegen.errors import CheckFailed
from treegen.text import listed

if TYPE_CHECKING:
    from treegen.pipeline.outputs import Pictures

Many = list[str] | None


def build(
    data: shared.DataFiles,
    lang: shared.Lang = None,
    out: shared.Out = Path(),
    name: Annotated[
        str | None,
        option(
            FILES, "Of the files and the C prefix; by default the first file's.", "NAME", "--name"
        ),
    ] = None,
    confidence: Annotated[
        bool | None, switch(FILES, "--confidence", "Also write name_confidence(), 0 to 100.")
    ] = None,
    no_pictures: shared.NoPictures = False,
    picture: shared.Picture = None,
    picture_depth: shared.PictureDepth = None,
    force: shared.Force = False,
    label: Annotated[
        str | None, option(DATA, "The class column: its name, or its position from 1.", "COLUMN")
    ] = None,
    label_from_filename: Annotated[
        bool | None, switch(DATA, "--label-from-filename", "Each file is one class.")
    ] = None,
    drop: Annotated[
        Many, option(DATA, "Leave out a column or a glob. Repeatable.", "COLUMN")
    ] = None,
    type: Annotated[
        Many, option(DATA, "category, bool, float, int8 to int64, uint8 to uint32.", "COLUMN=TYPE")
    ] = None,
    missing: Annotated[
        Many, option(DATA, "A further marker for missing. Repeatable.", "TEXT")
    ] = None,
    header: shared.Header = None,
    sep: shared.Sep = None,
    decimal: shared.Decimal = None,
    encoding: shared.Encoding = None,
    classic: Annotated[
        bool | None, switch(TREE, "--classic", "Textbook ID3: a branch for each value.")
    ] = None,
    max_depth: Annotated[int | None, option(TREE, "The most tests on one path.", "N")] = None,
    max_leaves: Annotated[int | None, option(TREE, "The most leaves.", "N")] = None,
    min_rows: Annotated[
        int | None, option(TREE, "The fewest training rows in a leaf.", "N")
    ] = None,
    no_prune: Annotated[
        bool | None, switch(TREE, "--no-prune", "Fit the rows as closely as possible.")
    ] = None,
    unknown: Annotated[
        str | None,
        option(MISTAKES, "The fail-safe class, in place of no answer and of guesses.", "CLASS"),
    ] = None,
    cost: Annotated[
        Many, option(MISTAKES, "Count this mistake N times. Repeatable.", "TRUE:PREDICTED=N")
    ] = None,
    balanced: Annotated[
        bool | None, switch(MISTAKES, "--balanced", "Weigh all classes alike, however rare.")
    ] = None,
    test: Annotated[
        list[Path] | None, option(MISTAKES, "Report accuracy on these rows.", "DATA")
    ] = None,
    group: Annotated[
        str | None, option(MISTAKES, "Validate with each recording or device kept whole.", "COLUMN")
    ] = None,
    mcu: Annotated[
        str | None, option(CHIP, "Report real sizes, as for atmega328p or cortex-m0plus.", "CHIP")
    ] = None,
    max_flash: Annotated[
        int | None, option(CHIP, "The best classifier that fits.", "BYTES")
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
) -> None:
    """Train on the rows of all the files, then write the code, the pictures and the model."""
    from treegen.pipeline import project
    from treegen.pipeline.training import STAGES
    from treegen.cli import summary

    options = given(
        lang=sorted(set(lang or ())), confidence=confidence,
        label=label, label_from_filename=label_from_filename, drop=drop, type=type, missing=missing,
        header=header, sep=sep, decimal=decimal, encoding=encoding,
        classic=classic, max_depth=max_depth, max_leaves=max_leaves, min_rows=min_rows,
        no_prune=no_prune, unknown=unknown, cost=cost, balanced=balanced, group=group,
        mcu=mcu, max_flash=max_flash,
    )  # fmt: skip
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


def emit(
    model_file: shared.ModelFile,
    lang: shared.Lang = None,
    out: shared.Out = Path(),
    no_pictures: shared.NoPictures = False,
    picture: shared.Picture = None,
    picture_depth: shared.PictureDepth = None,
    force: shared.Force = False,
    json: shared.Json = False,
    quiet: shared.Quiet = False,
) -> None:
    """Write a model's code and pictures again, with no data and no training."""
    from treegen.pipeline.outputs import Outputs
    from treegen.pipeline.ownership import claim
    from treegen.model.load import load
    from treegen.model.options import Options

    model = load(model_file)
    languages = Options(lang=tuple(lang or model.options.lang)).lang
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
