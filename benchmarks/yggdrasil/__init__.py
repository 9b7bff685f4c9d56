"""Yggdrasil Decision Forests (YDF) has no build for Python 3.15, so it runs as a process."""

import filecmp
import shutil
import subprocess
from pathlib import Path

_HERE = Path(__file__).parent
_ENVIRONMENT = _HERE / ".venv"
_PYTHON = _ENVIRONMENT / "bin" / "python"
_REQUIREMENTS = _HERE / "requirements.txt"

COMMAND = (_PYTHON, "-P", _HERE / "peer.py")


def install() -> None:
    """Makes the environment that `COMMAND` runs in, unless it is up to date."""
    installed = _ENVIRONMENT / _REQUIREMENTS.name
    if installed.exists() and filecmp.cmp(installed, _REQUIREMENTS):
        return
    python = "python" + (_HERE / ".python-version").read_text().strip()
    if not shutil.which(python):
        raise SystemExit(f"The benchmarks run YDF under {python}, which is not on the PATH.")
    # In this folder, pyenv and uv read the same .python-version.
    subprocess.run([python, "-m", "venv", "--clear", _ENVIRONMENT], cwd=_HERE, check=True)
    subprocess.run([_PYTHON, "-m", "pip", "install", "-q", "-r", _REQUIREMENTS], check=True)
    shutil.copy(_REQUIREMENTS, installed)
