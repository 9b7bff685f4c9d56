"""Tells treegen's own files from a user's, which are never replaced unasked."""

import re
from collections.abc import Iterable
from pathlib import Path

from treegen.emit.languages import SUFFIXES
from treegen.emit.seal import MARK, as_written, is_generated, is_intact
from treegen.errors import InputError
from treegen.text import printable

PICTURES = ("png", "svg", "pdf")
PICTURE_MARK = f"{MARK}, picture"  # in a picture's metadata
FOREIGN = "was not written by treegen"
EDITED = "was edited since treegen wrote it"
_SEALED_SVG = re.compile(rf"{PICTURE_MARK}[ 0-9a-f]*, seal ".encode())
_MODEL_MARK = re.compile(rb'"generator": *"treegen"')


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


def claim_for_model(path: Path, force: bool) -> None:
    """For a path of any name. An empty file, as `tempfile` makes, has nothing to lose."""
    raw = path.read_bytes() if path.is_file() and not force else b""
    if raw and not _MODEL_MARK.search(raw):
        raise InputError(f"{printable(path)} is no treegen model. Pass force=True to replace it.")


def claim(paths: Iterable[Path], force: bool) -> list[str]:
    """Refuses protected files, or with `force` returns a note for each."""
    found = [f"{printable(path)} {reason}" for path in paths if (reason := objection(path))]
    if found and not force:
        raise InputError(
            f"{'; '.join(found)}. Move {'it' if len(found) == 1 else 'them'} away, write "
            "elsewhere, or replace with --force."
        )
    return [f"{each}; --force replaced it" for each in found]
