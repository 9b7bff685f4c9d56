"""`treegen build`: data files and a folder in, files in that folder out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from treegen.data.matching import read_for, read_for_training
from treegen.emit.languages import SUFFIXES
from treegen.errors import CheckFailed, InputError, not_found
from treegen.model.identifiers import name_for
from treegen.model.load import load
from treegen.model.model import Model
from treegen.model.options import READING, Options
from treegen.model.save import SUFFIX
from treegen.pipeline.outputs import Outputs, Pictures, Written
from treegen.pipeline.ownership import FOREIGN, claim, is_ours, objection
from treegen.pipeline.training import STAGES, Progress, Trained, Trainer
from treegen.text import listed, printable

if TYPE_CHECKING:
    from treegen.mcu.size import Size
    from treegen.review.scores import Scores


@dataclass(frozen=True)
class Request:
    data: Sequence[Path]
    given: Mapping[str, Any]  # fields of Options
    unset: Sequence[str] = ()
    out: Path = Path()
    name: str | None = None
    test: Sequence[Path] = ()
    pictures: Pictures | None = None
    compiler: str | None = None
    fresh: bool = False
    reset: bool = False
    force: bool = False


@dataclass
class Built:
    trained: Trained
    old: Model | None
    remembered: dict[str, Any]  # options that came from the old model
    notes: list[str]
    replaced: list[str] = field(default_factory=list)
    test: Scores | None = None
    size: Size | None = None
    written: Written = field(default_factory=Written)


def build(request: Request, progress: Progress) -> Built:
    name, old, options, remembered = _start(request)
    outputs = Outputs(request.out, name, options.lang, request.pictures)
    if old is None and not request.reset:
        _refuse_orphans(outputs)
    _refuse_inputs([outputs.model, *outputs.generated], [*request.data, *request.test])
    replaced = claim([outputs.model, *outputs.generated], request.force)
    job = _job(request, name, options, old, progress)
    progress(STAGES[2])
    same = None if request.fresh else job.unchanged()
    trained = Trained(same) if same else job.train(fresh=request.fresh, compiler=request.compiler)
    built = Built(trained, old, remembered, job.notes, replaced)
    progress(STAGES[3])
    if request.test:
        from treegen.review.scores import score

        reading = {option: value for option, value in options.given().items() if option in READING}
        built.test = score(trained.model, read_for(trained.model, request.test, reading, True))
    if options.mcu is not None and (not same or (old and old.options.mcu != options.mcu)):
        from treegen.mcu.size import measure

        built.size = measure(trained.model, options.mcu, request.compiler)
    built.written = outputs.write(trained.model, with_model=True)
    return built


def check(request: Request, progress: Progress) -> list[Path]:
    """The files that were found up to date. Trains nothing and writes nothing."""
    if request.fresh or request.reset:
        raise InputError("--check trains nothing, so it cannot go with --fresh or --reset.")
    name, old, options, _ = _start(request)
    outputs = Outputs(request.out, name, options.lang, None)
    model = _job(request, name, options, old, progress).unchanged()
    if old is None:
        raise CheckFailed(f"There is no {printable(outputs.model)}. Build without --check.")
    if model is None:
        raise CheckFailed(
            f"{printable(outputs.model)} is out of date: the rows or the options changed. "
            "Build without --check."
        )
    if stale := outputs.stale(model):
        raise CheckFailed(
            f"Out of date, edited or missing: {listed(stale)}. Build without --check."
        )
    return [outputs.model, *outputs.code.values()]


def _job(
    request: Request, name: str, options: Options, old: Model | None, progress: Progress
) -> Trainer:
    table = read_for_training(request.data, options, old)
    progress(STAGES[1])
    return Trainer(table, name, options, old)


def _start(request: Request) -> tuple[str, Model | None, Options, dict[str, Any]]:
    name = name_for(request.name, request.data[0])
    path = request.out / (name + SUFFIX)
    old = None
    if path.is_file() and not request.reset and not (request.force and objection(path) == FOREIGN):
        old = load(path)
    unset = {
        option.lstrip("-").replace("-", "_").replace("no_header", "header")
        for option in request.unset
    }
    if unknown := unset - set(vars(Options())):
        raise not_found("--unset: no option", min(unknown), vars(Options()))
    earlier = old.options.given() if old else {}
    remembered = {k: v for k, v in earlier.items() if k not in request.given and k not in unset}
    return name, old, Options.of(remembered | dict(request.given)), remembered


def _refuse_orphans(outputs: Outputs) -> None:
    orphans = [path for kind, path in outputs.code.items() if kind in SUFFIXES and is_ours(path)]
    if orphans:
        raise InputError(
            f"{listed(orphans)} came from a model that is gone ({printable(outputs.model)}), and "
            "a new one may number the codes differently. Restore that file, or build with --reset."
        )


def _refuse_inputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    for path in outputs:
        if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
            raise InputError(
                f"{printable(path)} is an input, and would be overwritten. Use --name."
            )
