"""How an option is declared as a field of a dataclass, and how it is spelled on a command line."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import field
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

# The headings of `treegen build --help`.
COMMON = "Common"
COLUMNS = "Choosing the columns"
FILES = "Reading the files"
WINDOWS = "Windows over raw samples"
TREE = "The tree"
KNOWN = "What you know"
CODE = "The generated code"
CHIP = "The chip"
REBUILD = "Rebuilding"
WRITTEN = "Files written"
REPORT = "Reporting"
TOPICS = (COMMON, COLUMNS, FILES, WINDOWS, TREE, KNOWN, CODE, CHIP, REBUILD, WRITTEN, REPORT)


class Effect(IntEnum):
    """What the next build must do when an option has changed."""

    NONE = 0  # nothing; if the option changes the rows, their digest shows that
    REFIT = 1  # rebuild, keeping as much of the rules as possible
    RELEARN = 2  # learn the rules from scratch


class Declaration(NamedTuple):
    topic: str
    help: str
    metavar: str | None = None
    effect: Effect = Effect.RELEARN  # the safe default, which never keeps a stale tree
    least: int | None = None  # the smallest value allowed


def declare(default: Any, *declaration: Any, **more: Any) -> Any:
    """A dataclass field that is an option. The further arguments are those of `Declaration`."""
    return field(default=default, metadata={"declaration": Declaration(*declaration, **more)})


def flag(name: str) -> str:
    """The flag of a field: max_depth is --max-depth, and class_ is --class."""
    return "--" + recipe_key(name)


def recipe_key(name: str) -> str:
    return name.rstrip("_").replace("_", "-")


def field_name(option: str) -> str:
    """The reverse of `flag` and of `recipe_key`."""
    name = option.lstrip("-").replace("-", "_")
    return "class_" if name == "class" else name


def as_arguments(given: Mapping[str, Any]) -> str:
    """Options as they would be typed in a shell."""
    words = []
    for name, value in given.items():
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        else:
            values = value if isinstance(value, tuple) else [value]
            words += (f"{flag(name)} {shell_word(each)}" for each in values)
    return " ".join(words)


def shell_word(value: object) -> str:
    """Quoted for a shell. Invisible characters become escapes, which only $'...' reads back."""
    if (text := str(value)).isprintable():
        return shlex.quote(text)

    def escaped(character: str) -> str:
        if character.isprintable() and character not in "'\\":
            return character
        return "".join(f"\\x{byte:02x}" for byte in character.encode(errors="backslashreplace"))

    return f"$'{''.join(map(escaped, text))}'"


def emit_command(model_file: Path, flags: str = "") -> str:
    """For a message to offer: the command that writes a model's files again, beside it."""
    out = "" if model_file.parent == Path() else f" --out {shell_word(model_file.parent)}"
    return f"`treegen emit {shell_word(model_file)}{out} {flags}".rstrip() + "`"


def offered_in(message: str) -> set[str]:
    """The fields of the options that a message offers. One that starts it is the one at fault."""
    return set(map(field_name, re.findall(r" (--[a-z][a-z-]*)", message)))
