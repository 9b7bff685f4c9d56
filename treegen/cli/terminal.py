"""Results to standard output; notes, progress and errors to standard error."""

import contextlib
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
lazy import logging

import typer
lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TimeElapsedColumn
lazy from rich.table import Column, Table
lazy from rich.text import Text

from treegen.messages import Level, Message, texts


def say(lines: Iterable[str]) -> None:
    typer.echo("\n".join(lines))


def say_json(document: object) -> None:
    typer.echo(json.dumps(document, indent=2))


def note(text: str) -> None:
    typer.echo(f"{styled('note:', 'yellow')} {text}", err=True)


def attention(text: str) -> None:
    """Something that the user must act on, which --quiet does not hide."""
    typer.echo(f"{styled('ATTENTION', 'yellow', bold=True)} {text}", err=True)


def tell(messages: Sequence[Message], quiet: bool = False) -> None:
    """The notes, then what needs attention."""
    for text in texts(messages, Level.NOTICE) + ([] if quiet else texts(messages, Level.NOTE)):
        note(text)
    for text in texts(messages, Level.ATTENTION):
        attention(text)


def complain(kind: str, text: str) -> None:
    typer.echo(f"{styled(kind + ':', 'red', bold=True)} {text}", err=True)


def styled(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """typer takes the colour out again where the output is no terminal."""
    if os.environ.get("NO_COLOR"):
        return text
    return typer.style(text, fg=colour, bold=bold or None, dim=dim or None)


def table(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Aligned columns under a bold first row: so many to the left, and the rest to the right."""
    columns = (Column(justify="left" if at < left else "right") for at in range(len(rows[0])))
    grid = Table.grid(*columns, padding=(0, 2))
    for row in rows:
        grid.add_row(*map(Text, row))
    rendered = Console(width=sys.maxsize).render_lines(grid, pad=False)
    head, *body = ("".join(part.text for part in line).rstrip() for line in rendered)
    return [styled(head, bold=True), *body]


@contextlib.contextmanager
def progress(stages: Sequence[str], wanted: bool = True) -> Iterator[Callable[[str], None]]:
    """A bar through the stages on a terminal, and nothing in a log.

    It moves to a stage when that is given to the function which this yields, or is logged.
    """
    if not (wanted and sys.stderr.isatty()):
        yield lambda _: None
        return
    columns = ("{task.description}", BarColumn(), TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(stages[0], total=len(stages) if len(stages) > 1 else None)

        def advance(stage: str) -> None:
            bar.update(task, description=stage, completed=stages.index(stage))

        class StageHandler(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                advance(record.getMessage())

        logger, handler = logging.getLogger("treegen"), StageHandler()
        logger.setLevel(logging.DEBUG)
        logger.addHandler(handler)
        try:
            yield advance
        finally:
            logger.removeHandler(handler)
