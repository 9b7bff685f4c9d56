"""`treegen build`: data and a folder in, files in that folder out."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from treegen import limits
from treegen.codegen.languages import SUFFIXES
from treegen.data.folders import tables_in
from treegen.errors import CheckFailed, InputError
from treegen.model.file.save import SUFFIX
from treegen.model.model import Model
from treegen.model.options import Options
from treegen.pipeline.config.inputs import Files
from treegen.pipeline.config.recipe import governing
from treegen.pipeline.config.request import Request
from treegen.pipeline.retraining import Built as Built
from treegen.pipeline.retraining import Retraining, is_edited
from treegen.pipeline.training import Progress
from treegen.pipeline.write.held_out_file import as_csv, claim_held_out
from treegen.pipeline.write.outputs import Outputs, pictures_for
from treegen.pipeline.write.ownership import FOREIGN, claim, claim_named, is_ours, objection
from treegen.pipeline.write.staging import locked
from treegen.text import listed, printable
lazy from treegen.codegen.size import measure
lazy from treegen.model.file.load import load
lazy from treegen.pipeline.write.depfile import depfile, is_depfile
lazy from treegen.pipeline.write.succession import require_same_codes


class Checked(NamedTuple):
    model: Model
    files: list[Path]  # that are up to date


def build(request: Request, progress: Progress, previous: Model | None = None) -> Built:
    """`previous` stands in for the model file."""
    while True:
        saved = _saved_model(request)
        built, outputs = _prepared(request, progress, previous)
        with locked(request.out):
            # If another build has finished in the meantime, this one starts again from its model.
            if _saved_model(request) == saved:
                if previous is not None and not request.settings.force:
                    require_same_codes(built.trained.model, outputs.model)
                _write(built, outputs, request)
                return built


def _saved_model(request: Request) -> bytes | None:
    path = request.out / (request.name + SUFFIX)
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, limits.MODEL_BYTES))


def _prepared(
    request: Request, progress: Progress, previous: Model | None
) -> tuple[Built, Outputs]:
    """Trains, once it is known that writing the result loses nothing."""
    with request.placing_errors():
        settings, name = request.settings, request.name
        job = Retraining(request, previous or existing_model(request))
        outputs = Outputs(request.out, name, job.options.lang, pictures_for(settings))
        if job.old is None and not settings.reset:
            _refuse_orphans(outputs)
        claim_named_files(request, [outputs.model, *outputs.generated])
        replaced = claim([outputs.model, *outputs.generated], request.consent)
        built = job.run(progress)
        model, old, chip = built.trained.model, job.old, job.options.mcu
        if chip is not None and (not old or built.trained.rebuild or old.options.mcu != chip):
            built.size = measure(model, chip, settings.compiler)
        if old is not None and _lost_a_column(old, model):  # whose values the pictures may show
            outputs.redraw_skipped_pictures()
            replaced = claim([outputs.model, *outputs.generated], request.consent)
    built.replaced = replaced
    built.attention += _departures(request, job.options)
    return built, outputs


def _lost_a_column(old: Model, new: Model) -> bool:
    retired = {column.name for column in new.data_columns if column.retired}
    return any(column.name in retired for column in old.data_columns_read)


def _write(built: Built, outputs: Outputs, request: Request) -> None:
    model, settings = built.trained.model, request.settings
    others = {}
    if settings.held_out:
        others[Path(settings.held_out)] = as_csv(built.held_out, model.schema.classes)
    if not settings.depfile:
        built.written = outputs.write(model, with_model=True, others=others)
        return
    path, sources = Path(settings.depfile), [*request.inputs, outputs.model, *outputs.code.values()]
    with depfile(path, sources) as content:
        built.written = outputs.write(model, with_model=True, others=others | {path: content})
    built.written.changed.remove(path)  # it is written every time, and is no result


def check(request: Request, progress: Progress) -> Checked:
    """Trains nothing and writes nothing."""
    if request.settings.fresh or request.settings.reset or request.settings.held_out:
        raise InputError(
            "--check trains nothing, so it cannot go with --fresh, --reset or --held-out."
        )
    with request.placing_errors():
        old = existing_model(request)
        job = Retraining(request, old)
        outputs = Outputs(request.out, request.name, job.options.lang, None)
        model, path = job.unchanged(progress), printable(outputs.model)
    if old is None:
        raise CheckFailed(f"There is no {path}. Build without --check.")
    if is_edited(old):
        raise CheckFailed(
            f"The rules in {path} were edited by hand. Restore the file, or build without --check. "
            "To make a rule hold whatever the rows say, state it with --rule."
        )
    if model is None:
        raise CheckFailed(
            f"{path} is out of date: the rows or the options changed. Build without --check."
        )
    if stale := outputs.stale(model):
        raise CheckFailed(
            f"Out of date, edited or missing: {listed(stale)}. Build without --check."
        )
    for departure in _departures(request, job.options):
        raise CheckFailed(f"{departure}.")
    return Checked(model, [outputs.model, *outputs.code.values()])


def claim_named_files(request: Request, outputs: Sequence[Path]) -> None:
    """Refuses an output, a --depfile or a --held-out that would replace another file."""
    settings = request.settings
    options = {"--depfile": settings.depfile, "--held-out": settings.held_out}
    named = {option: Path(name) for option, name in options.items() if name}
    taken = [*outputs, *([request.recipe.path] if request.recipe else [])]
    for option, path in named.items():
        if path.resolve() in {each.resolve() for each in taken}:
            raise InputError(
                f"{option} {printable(path)} is another file of this build. Give it a name of its "
                "own."
            )
        taken.append(path)
    if settings.held_out:
        data = [*request.data.paths, *(request.test.paths if request.test else ())]
        claim_held_out(named["--held-out"], data, request.consent)
    _refuse_inputs([*outputs, *named.values()], request)
    if settings.depfile:
        claim_named(named["--depfile"], "--depfile", is_depfile, request.consent)


def existing_model(request: Request) -> Model | None:
    path, settings = request.out / (request.name + SUFFIX), request.settings
    if not path.is_file() or settings.reset or (settings.force and objection(path) == FOREIGN):
        return None
    return load(path)


def _departures(request: Request, options: Options) -> list[str]:
    """Of a build with plain options from the recipe that the same model has."""
    paths = request.data.paths
    recipe = (
        None if request.recipe else governing(request.out, request.name, next(iter(paths), None))
    )
    if recipe is None:
        return []
    try:
        listed_there = _tables(Files(recipe.data, recipe.path.parent).paths)
    except InputError, OSError:
        listed_there = set()
    differ = ["data"] * (listed_there != _tables(paths))
    differ += ["options"] * (replace(Options.of(recipe.given), label=options.label) != options)
    where = printable(os.path.normpath(recipe.path))
    return [
        f"{where} is this model's recipe, and names other {' and '.join(differ)}. Put the change "
        f"there, and run `treegen build {where}`"
    ] * bool(differ)


def _tables(paths: Sequence[Path]) -> set[Path]:
    return {path.resolve() for path in tables_in(paths)[0]}


def _refuse_orphans(outputs: Outputs) -> None:
    orphans = [path for kind, path in outputs.code.items() if kind in SUFFIXES and is_ours(path)]
    if orphans:
        raise InputError(
            f"{listed(orphans)} came from a model that is gone ({printable(outputs.model)}), and "
            "a new one may number the codes differently. Restore that file, or build with --reset."
        )


def _refuse_inputs(outputs: Sequence[Path], request: Request) -> None:
    for path in (path for path in outputs if path.is_file() and not is_ours(path)):
        if any(each.exists() and path.samefile(each) for each in request.inputs):
            raise InputError(
                f"{printable(path)} is an input, and would be overwritten. Use --name."
            )
