"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

DATA, TREE, MISTAKES, CHIP = "Reading the data", "The tree", "Mistakes and accuracy", "The chip"
FILES, REBUILD = "Files written", "Rebuilding"


def option(panel: str, text: str, metavar: str | None = None, *names: str, **more: Any) -> Any:
    return typer.Option(
        *names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False, **more
    )


def switch(panel: str, name: str, text: str) -> Any:
    return option(panel, text, None, name)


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

Header = Annotated[
    bool | None, switch(DATA, "--header/--no-header", "Whether the first row holds names.")
]
Sep = Annotated[str | None, option(DATA, 'The separator; also "tab" or "space".', "CHAR")]
Decimal = Annotated[str | None, option(DATA, "The decimal mark: . or ,", "CHAR")]
Encoding = Annotated[str | None, option(DATA, "Such as utf-8 or cp1252.", "NAME")]

Lang = Annotated[
    list[str] | None, option(FILES, "c (the default) or python. Repeatable.", "LANGUAGE")
]
Out = Annotated[Path, option(FILES, "The folder to write to; by default this one.", "DIR")]
NoPictures = Annotated[bool, switch(FILES, "--no-pictures", "Skip the DOT file and the picture.")]
Picture = Annotated[
    list[str] | None, option(FILES, "png (the default), svg or pdf. Repeatable.", "FORMAT")
]
PictureDepth = Annotated[int | None, option(FILES, "Draw only so many levels.", "N", min=0)]
Force = Annotated[bool, switch(FILES, "--force", "Replace files that are edited or not treegen's.")]
Compiler = Annotated[str | None, option(CHIP, "Another compiler, with any flags.", "COMMAND")]
