"""Tells treegen's own files from a user's, which are never replaced unasked."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from treegen.codegen.languages import SUFFIXES
from treegen.codegen.seal import MARK, as_written, is_generated, is_intact
from treegen.errors import InputError
from treegen.messages import Level, Message
from treegen.text import printable

PICTURES = ("png", "svg", "pdf")
PICTURE_MARK = f"{MARK}, picture"  # in a picture's metadata
FOREIGN = "was not written by treegen"
EDITED = "was edited since treegen wrote it"
_SEALED_SVG = re.compile(rf"{PICTURE_MARK}[ 0-9a-f]*, seal ".encode())
_MODEL_MARK = re.compile(rb'"generator": *"treegen"')


class Consent(NamedTuple):
    """Which files a command may replace, besides those that are as treegen wrote them."""

    edited: bool = False
    foreign: bool = False
    empty: bool = True  # under a name that the user chose, as one that `mktemp` has just made

    @classmethod
    def of(cls, force: bool) -> Consent:
        """What --force allows when it is typed on the command line."""
        return cls(edited=force, foreign=force)


def is_ours(path: Path) -> bool:
    return path.is_file() and objection(path) != FOREIGN


def objection(path: Path) -> str | None:
    """Why a file may not be replaced, if there is a reason."""
    if not path.is_file():
        return None
    raw = path.read_bytes()
    if path.suffix[1:].lower() in PICTURES:
        if _SEALED_SVG.search(raw):  # text, which people do edit
            return None if is_intact(as_written(raw)) else EDITED
        return None if PICTURE_MARK.encode() in raw else FOREIGN
    if path.suffix not in (".dot", *SUFFIXES.values()):
        return None if _MODEL_MARK.search(raw) else FOREIGN
    text = as_written(raw)
    return FOREIGN if not is_generated(text) else None if is_intact(text) else EDITED


def is_model(path: Path) -> bool:
    """Whether treegen wrote it as a model, whatever its name."""
    return path.is_file() and bool(_MODEL_MARK.search(path.read_bytes()))


def claim(paths: Iterable[Path], consent: Consent) -> list[Message]:
    """Refuses protected files, and returns a note for each that there is consent to replace."""
    allowed = {EDITED: consent.edited, FOREIGN: consent.foreign}
    found = {f"{printable(p)} {reason}": allowed[reason] for p in paths if (reason := objection(p))}
    if refused := [text for text, is_allowed in found.items() if not is_allowed]:
        raise InputError(
            f"{'; '.join(refused)}. Move {'it' if len(refused) == 1 else 'them'} away, write "
            f"elsewhere, or {_forcing(consent)}."
        )
    return [Message(Level.NOTICE, f"{each}; --force replaced it") for each in found]


def claim_named(path: Path, option: str, is_own: Callable[[Path], bool], consent: Consent) -> None:
    """For the file that an option names. `is_own` knows what that option writes."""
    if consent.foreign or not path.is_file() or (consent.empty and not path.stat().st_size):
        return
    if not is_own(path):
        raise InputError(
            f"{option} {printable(path)} {FOREIGN}. Name another file, or {_forcing(consent)}.",
            option,
        )


def _forcing(consent: Consent) -> str:
    if consent.edited:
        return "type --force on the command line, since a recipe's key does not allow this"
    return "replace with --force"
