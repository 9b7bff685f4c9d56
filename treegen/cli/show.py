"""`treegen show`."""

from typing import Annotated

import typer

from treegen.cli import options as shared
from treegen.cli.terminal import say, say_json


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
    from treegen.cli import listing
    from treegen.model.load import load

    model = load(model_file)
    if json:
        say_json(listing.as_json(model, gains))
    elif bare:
        say(listing.flat_rules(model, with_counts=False))
    else:
        body = listing.flat_rules(model) if rules and not gains else listing.tree(model, gains)
        say([*listing.heading(model), "", *body])
