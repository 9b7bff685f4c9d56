"""`treegen build`: request, then data, then model, then files."""

from pathlib import Path
from typing import NamedTuple

from treegen import limits
from treegen.errors import CheckFailed, InputError
from treegen.messages import attention
from treegen.model.file.save import SUFFIX, is_edited
from treegen.model.model import Model
from treegen.pipeline.config.request import Request
from treegen.pipeline.config.saved_options import errors_naming_saved_options
from treegen.pipeline.findings import difference_from_recipe
from treegen.pipeline.starting_point import existing_model, starting_point
from treegen.pipeline.training import Built, build_model, measured_size, up_to_date_model
from treegen.pipeline.write.held_out_file import as_csv
from treegen.pipeline.write.outputs import Outputs, pictures_for
from treegen.pipeline.write.overwriting import check_may_overwrite, refuse_code_without_model
from treegen.pipeline.write.ownership import objection
from treegen.pipeline.write.staging import locked
from treegen.text import listed, printable
lazy from treegen.pipeline.write.depfile import depfile
lazy from treegen.pipeline.write.succession import require_same_codes


class Checked(NamedTuple):
    model: Model
    files: list[Path]  # that are up to date


def build(request: Request, previous: Model | None = None) -> Built:
    """Trains a model and writes its files. `previous` stands in for the existing model's file."""
    file_at_start = _model_bytes(request)  # to notice another build that writes it meanwhile
    with request.errors_with_recipe_line():
        start = starting_point(request, previous or existing_model(request))
        options = start.job.options
        outputs = Outputs(request.out, request.name, options.lang, pictures_for(request.settings))
        if start.job.old is None and not request.settings.reset:
            refuse_code_without_model(outputs)
        check_may_overwrite(outputs, request, options)
        with errors_naming_saved_options(start.inherited):
            built = build_model(request, start)
        built.size = measured_size(built)
    if difference := difference_from_recipe(request, options):
        built.messages.append(attention(difference))
    with locked(request.out):
        if _model_bytes(request) == file_at_start:
            if previous is not None and not request.settings.force:
                require_same_codes(built.model, outputs.model)
            _write(built, outputs, request)
            return built
    return build(request, previous)  # another build finished meanwhile, so start from its model


def check(request: Request) -> Checked:
    """--check trains nothing and writes nothing."""
    if request.settings.fresh or request.settings.reset or request.settings.held_out:
        raise InputError(
            "--check trains nothing, so it cannot go with --fresh, --reset or --held-out."
        )
    with request.errors_with_recipe_line():
        start = starting_point(request, existing_model(request))
        outputs = Outputs(request.out, request.name, start.job.options.lang, None)
        with errors_naming_saved_options(start.inherited):
            model = up_to_date_model(request, start)
    path = printable(outputs.model)
    advice = "Build without --check."
    if edited := list(filter(objection, outputs.code.values())):
        advice = f"Build with --force in place of --check, which replaces {listed(edited)}."
    if start.saved is None:
        try:
            refuse_code_without_model(outputs)
        except InputError as error:
            raise CheckFailed(f"{error} Leave out --check to do so.") from None
        raise CheckFailed(f"There is no {path}. {advice}")
    if is_edited(start.saved):
        raise CheckFailed(
            f"The rules in {path} were edited by hand. Restore the file, or build without --check. "
            "To make a rule hold whatever the rows say, state it with --rule."
        )
    if model is None:
        raise CheckFailed(f"{path} is out of date: the rows or the options changed. {advice}")
    if stale := outputs.stale(model):
        raise CheckFailed(f"Out of date, edited or missing: {listed(stale)}. {advice}")
    if difference := difference_from_recipe(request, start.job.options):
        raise CheckFailed(f"{difference}.")
    return Checked(model, [outputs.model, *outputs.code.values()])


def _model_bytes(request: Request) -> bytes | None:
    path = request.out / (request.name + SUFFIX)
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, limits.MODEL_BYTES))


def _write(built: Built, outputs: Outputs, request: Request) -> None:
    model, settings = built.model, request.settings
    retired = {column.name for column in model.data_columns if column.retired}
    if built.old and any(column.name in retired for column in built.old.data_columns_read):
        outputs.redraw_skipped_pictures()  # since they may show that column's values
    # A file may have been edited during the training, so they are checked again.
    built.messages += check_may_overwrite(outputs, request, model.options)
    others = {}
    if settings.held_out:
        others[Path(settings.held_out)] = as_csv(built.held_out, model.schema.classes)
    if settings.depfile:
        path = Path(settings.depfile)
        sources = [*request.inputs(model.options), outputs.model, *outputs.code.values()]
        with depfile(path, sources) as content:
            built.written = outputs.write(model, with_model=True, others=others | {path: content})
        built.written.changed.remove(path)  # it is written every time, and is no result
    else:
        built.written = outputs.write(model, with_model=True, others=others)
    built.messages += built.written.messages
