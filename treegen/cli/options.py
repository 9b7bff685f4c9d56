"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from treegen.model.flags import TOPICS, flag
from treegen.pipeline.config.inputs import expanded
from treegen.pipeline.config.settings import KEYWORDS, KINDS


def option(name: str) -> Any:
    declared = KEYWORDS[name]
    flags = {"header": ["--header/--no-header"], "quiet": ["--quiet", "-q"]}.get(name, [flag(name)])
    return typer.Option(
        *flags,
        help=f"{declared.help} Repeatable." if KINDS[name] == [tuple] else declared.help,
        metavar=declared.metavar,
        rich_help_panel=declared.topic,
        show_default=False,
    )


def taking[Command: Callable[..., None]](names: Iterable[str]) -> Callable[[Command], Command]:
    """Gives a command these options of `build`, which it receives in its `**options`.

    typer finds a command's options in its signature, so this decorator rewrites the signature.
    """

    def extended(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        arguments = [each for each in own if each.default is each.empty]
        rest = [each.replace(kind=each.KEYWORD_ONLY) for each in own[len(arguments) :]]
        by_topic = sorted(names, key=lambda name: TOPICS.index(KEYWORDS[name].topic))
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
    """The options that the user typed. typer passes None or an empty list for the others."""
    return {name: value for name, value in options.items() if value is not None and value != []}


def with_globs(paths: list[Path] | None) -> list[Path] | None:
    """Expands globs in paths of data, which a shell on Windows leaves to the program."""
    return paths and expanded(paths)


def _data(text: str, callback: Callable[..., object] | None = None) -> Any:
    return typer.Argument(metavar="DATA...", help=text, show_default=False, callback=callback)


_TABLES = "CSV, Excel, ARFF, Parquet, WAV or Edge Impulse files, or folders of them"
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A .tree.json file.")]
DataFiles = Annotated[list[Path], _data(f"{_TABLES}; - is standard input.", with_globs)]
DataOrRecipe = Annotated[list[Path], _data(f"{_TABLES}; - is standard input. Or one .toml recipe.")]
DataPatterns = Annotated[list[Path], _data(f"{_TABLES}. A glob in quotes stays a glob.")]
Json = Annotated[bool, typer.Option("--json", help=KEYWORDS["json"].help)]
Force = Annotated[bool, option("force")]
Compiler = Annotated[str | None, option("compiler")]
