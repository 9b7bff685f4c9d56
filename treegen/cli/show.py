"""`treegen show`."""

from pathlib import Path
from typing import Annotated

import typer

from treegen import limits
from treegen.cli import options as shared
from treegen.cli.terminal import attention, say, say_json
from treegen.errors import InputError
from treegen.text import printable
lazy from treegen.cli import listing
lazy from treegen.model.file.load import load
lazy from treegen.model.file.save import is_edited
lazy from treegen.review.rules import bare_rules


def show(
    model_file: shared.ModelFile,
    rules: Annotated[bool, typer.Option("--rules", help="One flat rule for each leaf.")] = False,
    gains: Annotated[
        bool, typer.Option("--gains", help="Add each test's entropy, and its candidates' gains.")
    ] = False,
    bare: Annotated[
        bool, typer.Option("--bare", help="Only the flat rules, without counts: for git diff.")
    ] = False,
    json: shared.Json = False,
) -> None:
    """Print a model: its columns, its size, and its rules with their rows and errors."""
    try:
        model = load(model_file)
    except InputError:
        # git shows a merge conflict through --bare, and gives up if that fails.
        if json or not bare or not (lines := _conflicted(model_file)):
            raise
        say(lines)
        return
    if bare and not json:
        say(bare_rules(model))
        return
    if is_edited(model):
        attention(
            f"{printable(model_file)} was edited by hand, so its counts of rows and errors are "
            "stale. Build it again to count them."
        )
    if json:
        say_json(listing.as_json(model, gains))
    else:
        body = listing.flat_rules(model) if rules and not gains else listing.trees(model, gains)
        say([*listing.heading(model), "", *listing.stated(model), *body])


def _conflicted(path: Path) -> list[str]:
    """The file's own lines, if it has conflict markers."""
    with path.open(encoding="utf-8", errors="replace") as file:
        lines = file.read(limits.MODEL_BYTES).splitlines()
    return [*map(printable, lines)] if any(line.startswith("<" * 7) for line in lines) else []
