"""Opens a model from a file or from git."""

import shutil
import subprocess
from pathlib import Path

from treegen import limits
from treegen.errors import InputError
from treegen.model.file.load import load, loads
from treegen.model.model import Model
from treegen.text import printable


class NotCommitted(InputError):
    """The revision exists, but does not contain the file."""


def load_pair(old: str, new: str | None) -> tuple[Model | None, Model]:
    """A single name is compared with HEAD. The old model is None if it was never committed."""
    after = load(Path(old)) if new is None else load_either(new)
    try:
        if new is None:
            return _from_git(
                Path(old).parent, "HEAD", [f"./{Path(old).name}"], f"HEAD:{old}"
            ), after
        return load_either(old), after
    except NotCommitted:
        # If the two file names differ, the old one is more likely a typing mistake.
        if new and Path(old.partition(":")[2]).name != Path(new.rpartition(":")[2]).name:
            raise
        return None, after


def load_either(name: str) -> Model:
    """A path, or REVISION:PATH with the path from here or from the top of the repository."""
    revision, colon, path = name.partition(":")
    if not colon or Path(name).exists() or Path(name).drive:
        return load(Path(name))
    return _from_git(Path(), revision, [f"./{path}", path], name)


def _from_git(folder: Path, revision: str, paths: list[str], origin: str) -> Model:
    if shutil.which("git") is None:
        raise InputError(f"Reading {printable(origin)} needs git, which is not installed.")

    def git(*words: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(["git", *words], cwd=folder, capture_output=True, check=False)

    def cat(option: str, name: str) -> subprocess.CompletedProcess[bytes]:
        return git("cat-file", option, "--end-of-options", name)

    for spelling in (f"{revision}:{path}" for path in paths):
        if (size := cat("-s", spelling)).returncode == 0:
            limits.require(
                int(size.stdout), limits.MODEL_BYTES, f"The bytes of {printable(origin)}"
            )
            return loads(cat("blob", spelling).stdout, origin)
    cause = size.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
    # HEAD also stands for the empty history of a new repository.
    known = git("rev-parse", "--git-dir") if revision == "HEAD" else cat("-e", revision)
    fault = NotCommitted if known.returncode == 0 else InputError
    raise fault(f"git cannot give {printable(origin)}: {printable(cause)}")
