"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from treegen.model.options import CHIP, CODE, COLUMNS, COMMON, FILES, KNOWN, TREE, WINDOWS, flag
from treegen.pipeline.config.inputs import expanded
from treegen.pipeline.config.settings import KEYWORDS, KINDS, REBUILD, REPORT, WRITTEN

_TOPICS = (COMMON, COLUMNS, FILES, WINDOWS, TREE, KNOWN, CODE, CHIP, REBUILD, WRITTEN, REPORT)


def option(name: str) -> Any:
    declared = KEYWORDS[name]
    flags = {"header": ["--header/--no-header"], "quiet": ["--quiet", "-q"]}.get(name, [flag(name)])
    return typer.Option(
        *flags,
        help=declared.help + " Repeatable." * (KINDS[name] == [tuple]),
        metavar=declared.metavar,
        rich_help_panel=declared.topic,
        show_default=False,
    )


def taking[Command: Callable[..., None]](names: Iterable[str]) -> Callable[[Command], Command]:
    """Gives a command these options of `build`, in place of its `**options`."""

    def extended(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        arguments = [each for each in own if each.default is each.empty]
        rest = [each.replace(kind=each.KEYWORD_ONLY) for each in own[len(arguments) :]]
        by_topic = sorted(names, key=lambda name: _TOPICS.index(KEYWORDS[name].topic))
        parameters = [*arguments, *map(_parameter, by_topic), *rest]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return extended


def _parameter(name: str) -> inspect.Parameter:
    kind = list[str] if KINDS[name] == [tuple] else KINDS[name][-1]
    typed = Annotated[kind | None, option(name)]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=typed)


def given(**options: Any) -> dict[str, Any]:
    """Those that were typed."""
    return {name: value for name, value in options.items() if value is not None and value != []}


def with_globs(paths: list[Path] | None) -> list[Path] | None:
    """A callback for paths of data, since a shell on Windows leaves their globs to the program."""
    return paths and expanded(paths)


def _data(text: str, callback: Callable[..., object] | None = None) -> Any:
    return typer.Argument(metavar="DATA...", help=text, show_default=False, callback=callback)


_TABLES = "CSV, Excel, ARFF or Parquet files, or folders of them"
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A .tree.json file.")]
DataFiles = Annotated[list[Path], _data(f"{_TABLES}; - is standard input.", with_globs)]
DataOrRecipe = Annotated[list[Path], _data(f"{_TABLES}; - is standard input. Or one .toml recipe.")]
DataPatterns = Annotated[list[Path], _data(f"{_TABLES}. A glob in quotes stays a glob.")]
Json = Annotated[bool, typer.Option("--json", help=KEYWORDS["json"].help)]
Force = Annotated[bool, option("force")]
Compiler = Annotated[str | None, option("compiler")]
