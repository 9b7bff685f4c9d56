"""Opens a model from a file or from git."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

from treegen import limits
from treegen.errors import InputError
from treegen.model.load import load, loads
from treegen.model.model import Model
from treegen.text import printable


def load_either(name: str) -> Model:
    """A path, or REVISION:PATH with the path from here or from the top of the repository."""
    revision, colon, path = name.partition(":")
    if not colon or Path(name).exists() or Path(name).drive:
        return load(Path(name))
    return _from_git(Path(), [f"{revision}:./{path}", name], name)


def load_committed(path: Path) -> Model:
    return _from_git(path.parent, [f"HEAD:./{path.name}"], f"HEAD:{path}")


def _from_git(folder: Path, spellings: list[str], origin: str) -> Model:
    if shutil.which("git") is None:
        raise InputError(f"Reading {printable(origin)} needs git, which is not installed.")

    def git(*words: str) -> subprocess.CompletedProcess[bytes]:
        command = ["git", "cat-file", words[0], "--end-of-options", words[1]]
        return subprocess.run(command, cwd=folder, capture_output=True, check=False)

    for spelling in spellings:
        if (size := git("-s", spelling)).returncode == 0:
            limits.require(
                int(size.stdout), limits.MODEL_BYTES, f"The bytes of {printable(origin)}"
            )
            return loads(git("blob", spelling).stdout, origin)
    cause = size.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
    raise InputError(f"git cannot give {printable(origin)}: {printable(cause)}")
