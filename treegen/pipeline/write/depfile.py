"""--depfile: a rule in Make's syntax, which Ninja and CMake read too."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from treegen.errors import InputError
from treegen.text import printable

# Make, Ninja and CMake share no way to spell any other character, such as : ; ' & or =.
_PORTABLE = re.compile(r"([A-Za-z]:)?[A-Za-z0-9_/ .,+@\-\x80-\U0010ffff]*")


@contextlib.contextmanager
def depfile(path: Path, sources: Iterable[Path]) -> Iterator[bytes]:
    """Gives the file's content, for the caller to write with the build's other files.

    A source whose path is not portable is named by a symbolic link, in a hidden folder beside the
    file. Build tools follow the link, and so see the source's own time.
    """
    folder = path.with_name(f".{path.name}.links")
    names = {each: _listed(each, folder) for each in map(Path.absolute, sources)}
    links = {name: source for source, name in names.items() if name != source}
    with contextlib.ExitStack() as undo:
        for link in (link for link in links if not link.is_symlink()):
            folder.mkdir(parents=True, exist_ok=True)
            link.symlink_to(links[link])
            undo.callback(link.unlink)
        yield os.fsencode(_text(_escaped(path), [_escaped(name) for name in names.values()]))
        undo.pop_all()
    if not folder.is_symlink():
        for link in folder.glob("[0-9a-f]" * 16):
            if link.is_symlink() and link not in links:
                link.unlink()
    path.touch()  # its time says that all else is done, changes to the folders included


def is_depfile(path: Path) -> bool:
    """Whether it is one of treegen's, and not a Makefile or a compiler's."""
    lines = [line.rstrip() for line in os.fsdecode(path.read_bytes()).splitlines()]
    names = [line.removesuffix(":") for line in lines[1:] if line.endswith(":")]
    target = lines[0].removesuffix(": \\") if lines else ""
    expected = [line.rstrip() for line in _text(target, names).splitlines()]
    return target.endswith(_escaped(Path(path.name))) and lines == expected


def _text(target: str, names: list[str]) -> str:
    """The file is its own target, since an output that did not change keeps its old time.

    Each source has an empty rule, so that one which is deleted causes a build and not an error.
    Without the space at its end, CMake before 3.23 takes the colon for a part of the name.
    """
    rule = " \\\n  ".join([f"{target}:", *names])
    return "\n".join([rule, *(f"{name}: " for name in names), ""])


def _listed(source: Path, folder: Path) -> Path:
    if _PORTABLE.fullmatch(source.as_posix()):
        return source
    return folder / hashlib.sha256(os.fsencode(source)).hexdigest()[:16]


def _escaped(path: Path) -> str:
    if re.search(r"[\r\n]", text := path.as_posix()):
        raise InputError(f"--depfile: Make cannot name {printable(path)}. Rename it.")
    return re.sub(r"[ #]", r"\\\g<0>", text).replace("$", "$$")
