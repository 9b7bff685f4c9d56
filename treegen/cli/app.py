"""The commands, and how their failures become exit statuses."""

import functools
from collections.abc import Callable
from typing import Annotated
lazy from importlib.metadata import version

import typer

from treegen.cli import build, diff, firmware, init, prove, rows, show
from treegen.cli.terminal import complain
from treegen.errors import CheckFailed, InputError
from treegen.text import printable

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"treegen {version('treegen')}")
        raise typer.Exit


@app.callback(epilog="Example: treegen build mushrooms.csv --lang c")
def _treegen(
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Train a decision tree from a table, and write it as small, exact, readable code."""


def _add(name: str, command: Callable[..., None], example: str, **settings: bool) -> None:
    """Registers a command, so that its errors become a message and an exit status."""

    @functools.wraps(command)
    def guarded(**options: object) -> None:
        try:
            return command(**options)
        except BrokenPipeError:
            raise  # typer ends quietly
        except CheckFailed as failure:
            complain("failed", str(failure))
            raise typer.Exit(1) from None
        except InputError as error:
            complain("error", str(error))
        except OSError as error:
            where = f"{printable(error.filename)}: " if error.filename else ""
            complain("error", f"{where}{error.strerror or printable(error)}.")
        except MemoryError:
            complain("error", "There is not enough memory for this input.")
        raise typer.Exit(2)

    app.command(name, epilog=f"Example: treegen {name} {example}", context_settings=settings)(
        guarded
    )


_add("build", build.build, "mushrooms.csv --lang c")
_add("init", init.init, "logs/ --label-from-folder --name motion")
_add("emit", build.emit, "mushrooms.tree.json --lang python")
_add("show", show.show, "mushrooms.tree.json --rules")
_add("predict", rows.predict, "mushrooms.tree.json found.csv --explain")
_add("eval", rows.evaluate, "mushrooms.tree.json test.csv --never poisonous:edible")
_add("diff", diff.diff, "HEAD~1:mushrooms.tree.json mushrooms.tree.json")
# A rule may start with a minus, as "-5 <= x < 8: a" does.
_add(
    "prove",
    prove.prove,
    'pump.tree.json "temperature >= 90: overheat"',
    ignore_unknown_options=True,
)
_add("verify", firmware.verify, "mushrooms.tree.json")
_add("size", firmware.size, "mushrooms.tree.json --mcu atmega328p")
