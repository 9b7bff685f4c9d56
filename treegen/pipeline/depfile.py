"""--depfile: a rule in Make's syntax, which Ninja and CMake read too."""

import re
from collections.abc import Iterable
from pathlib import Path

from treegen.errors import InputError
from treegen.text import printable


def depfile_text(path: Path, sources: Iterable[Path]) -> str:
    """The file is its own target, since an output that did not change keeps its old time.

    Each source has an empty rule, so that one which is deleted causes a build and not an error.
    """
    names = [_escaped(each.absolute()) for each in dict.fromkeys(sources)]
    rule = " \\\n  ".join([_start(path), *names])
    return "\n".join([rule, *(f"{name}:" for name in names), ""])


def claim_depfile(path: Path, force: bool) -> None:
    if force or not path.is_file():
        return
    first_line = path.read_bytes().partition(b"\n")[0].decode(errors="replace").rstrip()
    if first_line and not first_line.endswith(f"{_start(Path(path.name))} \\"):
        raise InputError(f"{printable(path)} is no depfile. Name another, or replace with --force.")


def _start(path: Path) -> str:
    return f"{_escaped(path)}:"


def _escaped(path: Path) -> str:
    if re.search(r"[\r\n]", text := path.as_posix()):
        raise InputError(f"--depfile: Make cannot name {printable(path)}. Rename it.")
    return re.sub(r"[ #]", r"\\\g<0>", text).replace("$", "$$")
