"""Tells the span files of --label-spans from the logs that they lie beside."""

import contextlib
import glob
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from treegen.data.folders import tables_in
from treegen.data.formats.context import ReadContext
from treegen.errors import InputError
from treegen.model.flags import as_arguments
from treegen.model.options import Options
from treegen.text import printable, quoted
lazy from treegen.data.formats.spans import read_spans

# A number, as in LOG.001, tells a log from the next, so it is part of the name.
_LOG_SUFFIX = re.compile(r"(?<=.)(\.[a-z][a-z0-9]*)??(\.gz)?$", re.IGNORECASE)
# Advice looks beside only so many logs, and into files of only so many bytes.
_FEW_LOGS, _SMALL = 10, 1_000_000


class Found(NamedTuple):
    logs: list[Path]
    others: list[Path]  # in a folder, and neither tables nor span files
    strays: list[Path]  # span files of none of the logs


def logs_in(paths: Sequence[Path], suffix: str | None) -> Found:
    """The tables among the paths and below their folders, without the span files."""
    tables, others = tables_in(paths)
    if suffix is None:
        return Found(tables, others, [])
    ending = _ending(suffix).lower()
    span_files = {path for path in (*tables, *others) if path.name.lower().endswith(ending)}
    logs = [path for path in tables if path not in span_files]
    if not logs:  # the logs themselves have the suffix, which is fine if they need no spans
        return Found(tables, others, [])
    paired = {span_file(log, suffix).resolve() for log in logs}
    strays = sorted(path for path in span_files if path.resolve() not in paired)
    return Found(logs, [path for path in others if path not in span_files], strays)


def span_file(log: Path, suffix: str) -> Path:
    """Where the log's spans should be. A memory card may spell the suffix in capitals."""
    ending = _ending(suffix)
    paths = [log.parent / (_name(log) + each) for each in (ending, ending.upper(), ending.lower())]
    return next(filter(Path.exists, paths), paths[0])


def refuse_as_logs(paths: Sequence[Path], suffix: str) -> None:
    """Refuses any of the paths that is named like a span file."""
    ending = _ending(suffix)
    for path in paths:
        if path.name.lower().endswith(ending.lower()):
            raise InputError(
                f"{printable(path)} ends in {quoted(ending)}, so --label-spans takes it for a "
                "file of spans. If it is one, give its log. If it is a log, give the span files a "
                f"suffix of their own, as with {as_arguments({'label_spans': '.spans' + ending})}.",
                "--label-spans",
            )


def advice_on_spans(logs: Sequence[Path]) -> str:
    """A sentence that offers --label-spans, if a file beside a log holds spans. Else nothing."""
    for log in logs[:_FEW_LOGS]:
        name = _name(log)
        for path in sorted(log.parent.glob(f"{glob.escape(name)}[-._]*"))[:_FEW_LOGS]:
            if path != log and _holds_spans(path):
                option = as_arguments({"label_spans": path.name[len(name) :]})
                return f"If {printable(path)} holds the labels of {printable(log)}, use {option}"
    return ""


def _holds_spans(path: Path) -> bool:
    """A log of three columns also reads as spans, but their classes are numbers."""
    with contextlib.suppress(InputError, OSError):
        if path.is_file() and path.stat().st_size < _SMALL:
            spans = read_spans(path, ReadContext(Options()))
            return any(span.label[0].isalpha() for span in spans)
    return False


def _name(log: Path) -> str:
    return _LOG_SUFFIX.sub("", log.name, count=1)


def _ending(suffix: str) -> str:
    """What follows a log's name. The dot may be left out, as in --label-spans txt."""
    if not suffix.strip(". ") or re.search(r"[/\\*?\0]", suffix):
        raise InputError(
            f"--label-spans takes the end of a file's name, such as .txt, not {quoted(suffix)}.",
            "--label-spans",
        )
    return f".{suffix}" if suffix[0].isalnum() else suffix
