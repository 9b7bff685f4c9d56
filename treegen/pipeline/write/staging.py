"""Writes a set of files so that a failure, Ctrl-C or a kill leaves each of them whole.

After a failure or Ctrl-C they are all as they were.
"""

import contextlib
import errno
import os
import shutil
import signal
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
lazy import fcntl

_SUFFIX = ".treegen-tmp"
_ABANDONED = 600  # seconds, after which a staged file is no running build's


def write_all(files: Mapping[Path, bytes]) -> None:
    """Stages every file beside its place, then swaps them in, in order."""
    staged: dict[Path, Path] = {}
    backups: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            target = Path(os.path.realpath(path))  # a link stays a link
            with _naming(path):
                staged[target] = _beside(target)
                _stage(staged[target], target, content)
                if target.exists():
                    backups[target] = _beside(target)
                    shutil.copy2(target, backups[target])
        with _uninterrupted():
            _swap(staged, backups)
    finally:
        for copy in (*staged.values(), *backups.values()):
            with contextlib.suppress(OSError):
                copy.unlink()
    for folder in {target.parent for target in staged}:
        _sweep(folder)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes any other treegen wait before it writes there. The lock ends with the process."""
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # Windows and some network drives cannot lock a folder
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _beside(target: Path) -> Path:
    return target.with_name(f".{os.urandom(8).hex()}{_SUFFIX}")


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    """An error names the user's file, and not the staged copy."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _swap(staged: Mapping[Path, Path], backups: Mapping[Path, Path]) -> None:
    """If one file cannot be replaced, those before it are put back."""
    with contextlib.ExitStack() as undo:
        for target, copy in staged.items():
            with _naming(target):
                copy.replace(target)
            if target in backups:
                undo.callback(backups[target].replace, target)
            else:
                undo.callback(target.unlink)
        undo.pop_all()


def _stage(copy: Path, target: Path, content: bytes) -> None:
    if target.exists() and not target.is_file():
        raise OSError(errno.EEXIST, "Something other than a file has this name")
    target.parent.mkdir(parents=True, exist_ok=True)
    with copy.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if target.exists():
        shutil.copymode(target, copy)


def _sweep(folder: Path) -> None:
    """Removes what a killed build left."""
    for path in folder.glob(f".*{_SUFFIX}"):
        with contextlib.suppress(OSError):
            if path.stat().st_ctime < time.time() - _ABANDONED:
                path.unlink()


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C during the swap would leave a new model beside old code."""
    try:
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    except ValueError:  # not the main thread, which alone is interrupted
        yield
        return
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
