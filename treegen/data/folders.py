"""Finds the tables below a folder, and the class that each file's path gives it."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from treegen.data.cells import Cells
from treegen.data.table import Table
from treegen.errors import InputError, caused_by
from treegen.model.flags import as_arguments
from treegen.model.identifiers import stem
from treegen.model.options import Options
from treegen.model.schema import Label
from treegen.text import listed, printable, quoted

STANDARD_INPUT = "-"
_TABLE = re.compile(
    r"[^.]+|.+\.(csv|[tp]sv|tab|txt|log|dat|data|asc|arff|parquet|pq|xls[xmb]?|ods|wav|\d+)(\.gz)?"
)
# A JSON file with one of these keys is a sample of Edge Impulse.
SAMPLE_KEY = re.compile(rb'"(?:protected|payload|interval_ms)"\s*:')
_HIDDEN = re.compile(r"\..*|~\$.*|__macosx|__pycache__|system volume information|\$recycle\.bin")
# treegen's own output and the usual files of any project are passed over without a note.
_IGNORED_SILENTLY = re.compile(
    r".*\.(tree\.json|h|hpp|c|cpp|rs|py|dot|png|svg|pdf|md|toml|d|ini|db)|cmakelists\.txt|makefile"
    r"|(readme|licen[cs]e|copying|changelog|requirements)\b.*"
)
# These patterns find a class in a path, for --label-pattern.
_WHOLE_FOLDER = r"([^/]+)/[^/]*$"
_FOLDER_WITHOUT_NUMBER = r"(?:\d+[-_])*([^/]+?)[-_\s()\d]*/[^/]*$"
_FOLDER_ABOVE = r"([^/]+)/[^/]+/[^/]*$"
_WHOLE_NAME = r"([^/.]+)[^/]*$"
_NAME_WITHOUT_NUMBER = r"(?:\d+[-_])*([^/]+?)[-_\s()\d]*(?:\.[^/]*)?$"


def tables_in(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The paths with each folder replaced by the tables below it, and the folders' other files."""
    found, others = [], []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        files = [
            each
            for each in _files_below(path, ())
            if not _IGNORED_SILENTLY.fullmatch(each.name.lower())
        ]
        tables = [each for each in files if _is_table(each)]
        others += sorted(set(files) - set(tables))
        if not tables:
            rest = f" To read a file such as {printable(files[0])}, name it." if files else ""
            raise InputError(
                f"{printable(path)} holds no table: no .csv, .txt, .xlsx or the like.{rest}"
            )
        found += tables
    return found, others


def _is_table(path: Path) -> bool:
    """Phone apps put a folder `meta` beside each export. It describes the device, not the data."""
    if path.suffix.lower() == ".json" and path.is_file():
        with path.open("rb") as file:
            head = file.read(4096)
        return bool(SAMPLE_KEY.search(head)) or head.startswith(b"version ")  # a Git LFS pointer
    is_meta = path.parts[-2:-1] == ("meta",) and any(path.parent.parent.glob("*.csv"))
    return bool(_TABLE.fullmatch(path.name.lower())) and not is_meta


def _files_below(folder: Path, above: tuple[str, ...]) -> Iterator[Path]:
    if (real := os.path.realpath(folder)) in above:  # a symbolic link to a folder above
        return
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if _HIDDEN.fullmatch(entry.name.lower()):
            continue
        if entry.is_dir():
            yield from _files_below(folder / entry.name, (*above, real))
        elif entry.is_file() or entry.is_symlink():
            yield folder / entry.name


def with_path_labels(table: Table, options: Options, name: str) -> Table:
    """The table with one more column, in which each row has the class of its file."""
    classes = Cells.of_texts(_classes(_paths(table), options))
    columns = {**table.columns, name: classes.take(table.source_of_rows)}
    return replace(table, columns=columns, added_label=name)


def _paths(table: Table) -> list[Path]:
    paths = [source.path for source in table.sources if source.path]
    if len(paths) < len(table.sources):
        raise InputError(f"{table.origin} has no path to take a class from. Use --label COLUMN.")
    return paths


def _classes(paths: Sequence[Path], options: Options) -> list[str]:
    if options.label_from_filename:
        return [printable(stem(path)) for path in paths]
    if options.label_pattern is None:
        names = (path.parent.name for path in paths)  # "." and ".." have no name
        return [
            printable(name if name.strip(".") else path.parent.resolve().name)
            for name, path in zip(names, paths, strict=True)
        ]
    return _found_in(paths, options.label_pattern, "--label-pattern", "class")


@caused_by("--group-pattern")
def groups_by_path(table: Table, pattern: str) -> Cells:
    """The group of each row's file, for --group-pattern."""
    paths = [source.path for source in table.sources if source.path]
    if len(paths) < len(table.sources):
        raise InputError(f"{table.origin} has no path to take a group from. Use --group COLUMN.")
    groups = _found_in(paths, pattern, "--group-pattern", "person or device")
    if len(set(groups)) == 1:
        raise InputError(
            f"--group-pattern finds {quoted(groups[0])} in every path, and one group cannot be "
            "held out. Put the ( ) around the part that differs, or leave the option out."
        )
    return Cells.of_texts(groups).take(table.source_of_rows)


def _found_in(paths: Sequence[Path], expression: str, option: str, what: str) -> list[str]:
    """For each path, what the first group of the regular expression matches."""
    try:
        pattern = re.compile(expression)
    except re.error as error:
        raise InputError(f"{option} is not a regular expression: {error}.", option) from None
    if not pattern.groups:
        raise InputError(f"{option} needs a group, in ( ), around the {what}.", option)
    texts = []
    for path in paths:
        if not (found := pattern.search(path.as_posix())) or not found[1]:
            raise InputError(f"{option} finds no {what} in {quoted(path.as_posix())}.", option)
        texts.append(printable(found[1]))
    return texts


def check_path_labels(table: Table, options: Options, known: Sequence[Label]) -> None:
    """Refuses classes such as walk1 and walk2, and a single class where the paths show several."""
    paths = _paths(table)
    classes = set(_classes(paths, options))
    if classes & set(map(str, known)):  # the existing model has these classes already
        return
    if len(classes) == 1 and (ways := ways_to_label(table)):
        raise InputError(f"Every file would be of the class {quoted(min(classes))}. Use {ways}.")
    if options.label_pattern is None and _are_numbered_takes(paths, options.label_from_folder):
        option, what, whole = "--label-from-filename", "files", _WHOLE_NAME
        if options.label_from_folder:
            option, what, whole = "--label-from-folder", "folders", _WHOLE_FOLDER
        if ways := ways_to_label(table):
            raise InputError(
                f"The {what}' names give {len(classes):,} classes that look like numbered takes: "
                f"{listed(sorted(classes), 4)}. In place of {option}, use {ways}. To keep all "
                f"{len(classes):,}, use {as_arguments({'label_pattern': whole})}"
            )


def _are_numbered_takes(paths: Sequence[Path], by_folder: bool) -> bool:
    """Whether the files or folders are numbered takes of fewer classes, as walk1, walk2 and run1.

    If speed1 and speed2 are the only names in one folder, they are classes in their own right.
    """
    named = [path.parent for path in paths] if by_folder else paths
    kinds = _found_by(paths, _FOLDER_WITHOUT_NUMBER if by_folder else _NAME_WITHOUT_NUMBER)
    if len(kinds) <= 1 or all(map(str.isdecimal, kinds)):
        return bool(kinds) and len({each.parent for each in named}) > 1
    if by_folder:
        return _are_numbered_folders(paths, kinds)
    return len(kinds) < len(set(map(stem, paths)))


def _are_numbered_folders(paths: Sequence[Path], kinds: list[str]) -> bool:
    """Whether walk2 stands beside walk, or else every folder is numbered and holds a single take.

    Otherwise the numbers more likely tell classes apart, as the sizes of faults do.
    """
    names = {path.parent.name for path in paths}
    bare, numbered = names.intersection(kinds), names.difference(kinds)
    if bare:
        beside = _found_by([Path(name, "file") for name in numbered], _FOLDER_WITHOUT_NUMBER)
        return not bare.isdisjoint(beside)
    takes = {(path.parent, re.sub(r"\d+", "", path.name)) for path in paths}
    return len(kinds) < len(names) and len(takes) == len(paths)


def _found_by(paths: Sequence[Path], pattern: str) -> list[str]:
    """The classes that the pattern finds, or none if it fails on some path."""
    try:
        return sorted(set(_found_in(paths, pattern, "", "")))
    except InputError:
        return []


def ways_to_label(table: Table) -> str:
    """Advice: the options that would find several classes in the paths. Empty if none would."""
    paths = [source.path for source in table.sources if source.path]
    if len(paths) < 2:
        return ""
    candidates = [Options(label_from_folder=True), Options(label_from_filename=True)]
    if _are_numbered_takes(paths, by_folder=True):
        kinds = _found_by(paths, _FOLDER_WITHOUT_NUMBER)
        has_words = len(kinds) > 1 and not all(map(str.isdecimal, kinds))
        candidates[0] = Options(
            label_pattern=_FOLDER_WITHOUT_NUMBER if has_words else _FOLDER_ABOVE
        )
    if _are_numbered_takes(paths, by_folder=False):
        candidates[1] = Options(label_pattern=_NAME_WITHOUT_NUMBER)
    ways = []
    for way in candidates:
        if way.label_pattern:
            classes = _found_by(paths, way.label_pattern)
        else:
            classes = sorted(set(_classes(paths, way)))
        if len(classes) > 1 and not (way.label_pattern and all(map(str.isdecimal, classes))):
            ways.append(f"{as_arguments(way.given())} (for {listed(classes, 4)})")
    return " or ".join(ways)
