"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from treegen.model.options import CHIP, COMMON, DECLARED, Options, flag

FILES, REBUILD = "Files written", "Rebuilding"
Command = TypeVar("Command", bound=Callable[..., None])
_TYPED_AS = {"tuple": list[str], "bool": bool, "int": int, "str": str}


def option(panel: str, text: str, metavar: str | None = None, *names: str, **more: Any) -> Any:
    return typer.Option(
        *names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False, **more
    )


def switch(panel: str, name: str, text: str) -> Any:
    return option(panel, text, None, name)


def taking(names: Iterable[str]) -> Callable[[Command], Command]:
    """Gives a command these fields of `Options`, in place of its `**options`."""

    def extended(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        arguments = [each for each in own if each.default is each.empty]
        rest = [each.replace(kind=each.KEYWORD_ONLY) for each in own[len(arguments) :]]
        parameters = [*arguments, *map(_parameter, names), *rest]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return extended


def _parameter(name: str) -> inspect.Parameter:
    declared, annotation = DECLARED[name], Options.__annotations__[name]
    kinds = annotation.partition("[")[0].removesuffix(" | None").split(" | ")
    kind = _TYPED_AS[kinds[-1]]
    flags = f"{flag(name)}/{flag('no_' + name)}" if annotation == "bool | None" else flag(name)
    text = declared.help + " Repeatable." * (kinds == ["tuple"])
    typed = Annotated[kind | None, option(declared.topic, text, declared.metavar, flags)]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=typed)


def given(**options: Any) -> dict[str, Any]:
    """Those that were typed."""
    return {name: value for name, value in options.items() if value is not None and value != []}


ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A .tree.json file.")]
DataFiles = Annotated[
    list[Path],
    typer.Argument(
        metavar="DATA...", help="CSV, Excel, ARFF or Parquet files; - is standard input."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Report as JSON.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Say nothing on success.")]

Out = Annotated[Path, option(COMMON, "The folder to write to; by default this one.", "DIR")]
NoPictures = Annotated[bool, switch(FILES, "--no-pictures", "Skip the DOT file and the picture.")]
Picture = Annotated[
    list[str] | None, option(FILES, "png (the default), svg or pdf. Repeatable.", "FORMAT")
]
PictureDepth = Annotated[int | None, option(FILES, "Draw only so many levels.", "N", min=0)]
Force = Annotated[bool, switch(FILES, "--force", "Replace files that are edited or not treegen's.")]
Compiler = Annotated[str | None, option(CHIP, "Another compiler, with any flags.", "COMMAND")]
