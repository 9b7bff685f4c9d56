"""Writes a set of files so that a failure, Ctrl-C or a kill leaves each of them whole."""

import contextlib
import errno
import os
import shutil
import signal
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

_SUFFIX = ".treegen-tmp"
_ABANDONED = 600  # seconds, after which a staged file is no running build's


def write_all(files: Mapping[Path, bytes]) -> None:
    """Stages every file beside its place, then swaps them in, in order."""
    staged: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            target = Path(os.path.realpath(path))  # a link stays a link
            try:
                staged[target] = target.with_name(f".{os.urandom(8).hex()}{_SUFFIX}")
                _stage(staged[target], target, content)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from None
        with _uninterrupted():
            for target, copy in staged.items():
                copy.replace(target)
    finally:
        for copy in staged.values():
            with contextlib.suppress(OSError):
                copy.unlink()
    for folder in {target.parent for target in staged}:
        _sweep(folder)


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
            if path.stat().st_mtime < time.time() - _ABANDONED:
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
