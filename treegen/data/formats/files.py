"""Opens a user's files, whatever their form, as one table."""

import codecs
import io
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import IO, cast
lazy import gzip

import pyarrow as pa
lazy import pyarrow.parquet

from treegen import limits
from treegen.data.folders import SAMPLE_KEY, STANDARD_INPUT
from treegen.data.formats.captures import Capture
from treegen.data.formats.cleaning import cleaned
from treegen.data.formats.context import ReadContext
from treegen.data.formats.decoding import as_utf8, binary_file_error
from treegen.data.formats.delimited import read_delimited
from treegen.data.table import Table, check_shape
from treegen.errors import InputError
from treegen.text import listed, printable
lazy from treegen.data.formats.arff import read_arff
lazy from treegen.data.formats.edge_impulse import read_sample
lazy from treegen.data.formats.series import as_series
lazy from treegen.data.formats.wav import read_wav
lazy from treegen.data.formats.workbook import read_workbook

_ARFF = re.compile(rb"\s*(?:%[^\r\n]*+\s*)*+@relation\b", re.IGNORECASE)
_OTHER_FORMATS = {
    "JSON": re.compile(rb"\s*(?:\{\s*(?:\"[^\"\n]*\"\s*:|\}\s*$)|\[\s*(?:[{\[]|[-\d.]+\s*,))"),
    "XML or HTML": re.compile(rb"\s*<(?:\?xml|!doctype|html)\b", re.IGNORECASE),
}
_LFS_POINTER = re.compile(rb"version https://\S+\s+oid sha256:")
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_BLOCK = 1 << 24


def read_files(paths: Sequence[Path], context: ReadContext) -> Table:
    """`paths` name no folders."""
    tables: list[Table] = []
    # Consecutive text files are parsed together, which is much faster for many small ones.
    for kind, opened in groupby((_opened(path, context) for path in paths), type):
        if kind is Capture:
            tables += read_delimited(cast(Iterator[Capture], opened), context)
        else:
            tables += cast(Iterator[Table], opened)
    if not tables:
        is_blank = all(path.is_file() and path.stat().st_size < 4 for path in paths)
        what = "is empty" if is_blank else "has a header and no rows of data, or is empty"
        raise InputError(f"{listed(context.log.empty_files, 3)} {what}.")
    return Table.joined(tables, partial(_is_unused, context))


def _is_unused(context: ReadContext, table: Table, name: str) -> bool:
    """Whether --drop leaves the column out, or an existing model that is to answer lacks it."""
    if context.known_classes:
        return table.has_header and name not in context.known_names
    position = name if table.has_header else str(table.positions.index(name) + 1)
    return any(each in (name, position) or fnmatchcase(name, each) for each in context.options.drop)


def read_text(path: Path, context: ReadContext) -> bytes:
    """A file that is text but no table, as UTF-8."""
    origin = printable(path)
    return _trimmed(as_utf8(_bytes(path, origin), origin, context))


def _opened(path: Path, context: ReadContext) -> Table | Capture:
    """The file's table, or for delimited text, the text that is still to be parsed."""
    is_named = str(path) != STANDARD_INPUT
    opened = _by_form(path, printable(path) if is_named else "standard input", context)
    if isinstance(opened, Capture):
        return opened._replace(path=path if is_named else None)
    return replace(opened, sources=(opened.sources[0]._replace(path=path if is_named else None),))


def _by_form(path: Path, origin: str, context: ReadContext) -> Table | Capture:
    raw = _bytes(path, origin)
    opened: Table | Capture
    if raw.startswith(b"RIFF") and raw[8:12] == b"WAVE":
        return read_wav(raw, origin)
    if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):  # .xlsx and .ods; .xls
        return read_workbook(raw, origin, context)
    if raw.startswith(b"PAR1") and raw.endswith(b"PAR1"):
        opened = _parquet(raw, origin)
    else:
        text = _trimmed(as_utf8(raw, origin, context))
        is_json = path.suffix.lower() == ".json" or _OTHER_FORMATS["JSON"].match(text)
        if is_json and SAMPLE_KEY.search(text):
            return read_sample(text, origin)
        _refuse_other_formats(text, origin)
        is_arff = _ARFF.match(text)
        opened = read_arff(text, origin) if is_arff else cleaned(Capture(origin, text), context)
    return as_series(opened, context) if context.series else opened


def _trimmed(text: bytes) -> bytes:
    """A logger that loses power leaves NUL bytes at the end of its file, and DOS leaves Ctrl-Z."""
    if text.endswith(b"\x1a") or (text.endswith(b"\0") and text.count(b"\n") > 2):
        text = text.rstrip(b"\0\x1a")
    return text.removeprefix(codecs.BOM_UTF8)


def _refuse_other_formats(text: bytes, origin: str) -> None:
    head = text[:4096]
    if len(_CONTROL_BYTES.findall(head)) > 4 + len(head) // 20:  # a serial line may add a few
        raise binary_file_error(origin)
    for name, start in _OTHER_FORMATS.items():
        if start.match(text):
            raise InputError(f"{origin} is {name}, not a table. Save its rows as CSV.")


def _bytes(path: Path, origin: str) -> bytes:
    what = f"The bytes of {origin}"
    if str(path) == STANDARD_INPUT:
        raw = _read_all(sys.stdin.buffer, what)
    else:
        limits.require(size := path.stat().st_size, limits.FILE_BYTES, what)
        with path.open("rb", buffering=0) as file:
            raw = file.readall() if size else _read_all(file, what)  # a pipe has no size
    if _LFS_POINTER.match(raw):
        raise InputError(
            f"{origin} is a Git LFS pointer, which stands in for a file that was not downloaded. "
            "Install Git LFS, and run `git lfs pull` in that repository."
        )
    return _gunzipped(raw, origin) if raw.startswith(b"\x1f\x8b") else raw


def _read_all(stream: IO[bytes], what: str) -> bytes:
    whole = io.BytesIO()
    while block := stream.read(_BLOCK):
        whole.write(block)
        limits.require(whole.tell(), limits.FILE_BYTES, what)
    return whole.getvalue()


def _gunzipped(raw: bytes, origin: str) -> bytes:
    try:
        with gzip.open(io.BytesIO(raw)) as stream:
            # Seeking decompresses and keeps nothing, so a file past the limit takes no memory.
            size = stream.seek(limits.FILE_BYTES + 1)
            limits.require(size, limits.FILE_BYTES, f"The decompressed bytes of {origin}")
            stream.seek(0)
            return stream.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{origin} is a damaged gzip file: {printable(error)}.") from None


def _parquet(raw: bytes, origin: str) -> Table:
    """A pandas index comes first, as in a CSV file, and only if it has a name or holds times."""
    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(raw))
        check_shape(file.metadata.num_rows, file.metadata.num_columns, origin)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        size = sum(group.total_byte_size for group in groups)
        limits.require(size, limits.FILE_BYTES, f"The decompressed bytes of {origin}")
        arrow = file.read()
        index = (arrow.schema.pandas_metadata or {}).get("index_columns", [])
        wanted = [
            (each.name not in index, at)
            for at, each in enumerate(arrow.schema)
            if not each.name.startswith("__index_level_") or pa.types.is_timestamp(each.type)
        ]
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{origin} is a damaged Parquet file: {printable(error)}.") from None
    return Table.from_arrow(arrow.select([at for _, at in sorted(wanted)]), origin)
