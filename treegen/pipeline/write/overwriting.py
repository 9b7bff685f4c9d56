"""Checks that a build would lose no file, before it trains and again before it writes."""

from collections.abc import Sequence
from pathlib import Path

from treegen.codegen.languages import SUFFIXES
from treegen.errors import InputError
from treegen.messages import Message
from treegen.model.options import Options
from treegen.pipeline.config.request import Request
from treegen.pipeline.write.held_out_file import claim_held_out
from treegen.pipeline.write.outputs import Outputs
from treegen.pipeline.write.ownership import claim, claim_named, is_ours
from treegen.text import listed, printable
lazy from treegen.pipeline.write.depfile import is_depfile


def check_may_overwrite(outputs: Outputs, request: Request, options: Options) -> list[Message]:
    """Refuses protected files, and gives a message for each that --force lets it replace."""
    paths = [outputs.model, *outputs.generated]
    claim_named_files(request, options, paths)
    return claim(paths, request.consent)


def claim_named_files(request: Request, options: Options, outputs: Sequence[Path]) -> None:
    """Refuses an output, a --depfile or a --held-out that would replace another file."""
    settings = request.settings
    names = {"--depfile": settings.depfile, "--held-out": settings.held_out}
    named = {option: Path(name) for option, name in names.items() if name}
    taken = [*outputs, *([request.recipe.path] if request.recipe else [])]
    for option, path in named.items():
        if path.resolve() in {each.resolve() for each in taken}:
            raise InputError(
                f"{option} {printable(path)} is another file of this build. Give it a name of its "
                "own.",
                option,
            )
        taken.append(path)
    if settings.held_out:
        data = [*request.data.paths, *(request.test.paths if request.test else ())]
        claim_held_out(named["--held-out"], data, request.consent)
    _refuse_inputs(outputs, request, options, "Use --name.")
    for option, path in named.items():
        _refuse_inputs([path], request, options, f"Give {option} another file.")
    if settings.depfile:
        claim_named(named["--depfile"], "--depfile", is_depfile, request.consent)


def refuse_code_without_model(outputs: Outputs) -> None:
    """For a build that has no model to start from."""
    orphans = [path for kind, path in outputs.code.items() if kind in SUFFIXES and is_ours(path)]
    if orphans:
        raise InputError(
            f"{listed(orphans)} came from a model that is gone ({printable(outputs.model)}), and "
            "a new one may number the codes differently. Restore that file, or build with --reset."
        )


def _refuse_inputs(
    outputs: Sequence[Path], request: Request, options: Options, advice: str
) -> None:
    for path in (path for path in outputs if path.is_file() and not is_ours(path)):
        if any(each.exists() and path.samefile(each) for each in request.inputs(options)):
            raise InputError(f"{printable(path)} is an input, and would be overwritten. {advice}")
