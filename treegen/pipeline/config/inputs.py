"""Where a build's rows come from."""

import contextlib
import glob
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol

lazy from treegen.data.folders import tables_in
lazy from treegen.data.matching import read_for, read_for_training
lazy from treegen.data.span_files import logs_in, span_file
lazy from treegen.data.table import Table
lazy from treegen.model.model import Model
lazy from treegen.model.options import Options


class Rows(Protocol):
    """A source of rows: files, or a data frame that was passed to the library."""

    @property
    def paths(self) -> list[Path]:
        """The files and folders, as seen from the current folder."""

    def watched(self, options: Options) -> list[Path]:
        """The paths that a build system must watch to know that the rows changed."""

    def for_training(self, options: Options, old: Model | None) -> Table: ...
    def for_model(self, model: Model, reading: Mapping[str, Any], labelled: bool) -> Table: ...


class Files:
    """Files, folders and globs, as seen from `base`.

    They are read from there, so that --label-pattern finds the same wherever a recipe is built.
    """

    def __init__(self, names: Iterable[str | os.PathLike[str]], base: Path = Path()) -> None:
        self._names, self._base = list(names), base
        self._relative = expanded(self._names, base)

    @property
    def paths(self) -> list[Path]:
        return [self._base / path for path in self._relative]

    def watched(self, options: Options) -> list[Path]:
        """Folders count too, since their modification time shows a new or deleted file."""
        tables = tables_in(self.paths)[0]
        if (suffix := options.label_spans) is not None:
            beside = (span_file(log, suffix) for log in logs_in(tables, suffix).logs)
            tables += filter(Path.exists, beside)  # a log of --test may have its own label
        globs = sorted(set(map(Path, self._names)) - set(self._relative))
        above = [self._base / folder for each in globs for folder in _folders_of(each, self._base)]
        below = [f for path in self.paths if path.is_dir() for f in (path, *path.glob("**/"))]
        return [*tables, *above, *below]

    def for_training(self, options: Options, old: Model | None) -> Table:
        with self._in_base():
            return read_for_training(self._relative, options, old)

    def for_model(self, model: Model, reading: Mapping[str, Any], labelled: bool) -> Table:
        with self._in_base():
            return read_for(model, self._relative, reading, labelled)

    def _in_base(self) -> contextlib.AbstractContextManager[object]:
        return contextlib.nullcontext() if self._base == Path() else contextlib.chdir(self._base)


def _folders_of(pattern: Path, base: Path) -> list[Path]:
    """The folders that a glob searches. A plain path searches none."""
    if glob.escape(str(pattern)) == str(pattern):
        return []
    return [*expanded([pattern.parent], base), *_folders_of(pattern.parent, base)]


def expanded(names: Iterable[str | os.PathLike[str]], base: Path = Path()) -> list[Path]:
    """Expands `~` and globs, since no shell does that for a recipe, or on Windows."""
    paths = []
    for name in names:
        pattern = os.path.expanduser(name)  # noqa: PTH111 (Path's raises on Excel's "~$log.xlsx")
        is_glob = glob.escape(pattern) != pattern and not os.path.lexists(base / pattern)
        matches = glob.glob(pattern, root_dir=base, recursive=True) if is_glob else []  # noqa: PTH207
        paths += sorted(map(Path, matches or [pattern]))
    return paths
