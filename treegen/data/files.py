"""Opens a user's files, whatever their form, as one table."""

from __future__ import annotations

import codecs
import io
import re
import sys
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

import chardet
import pyarrow as pa

from treegen import limits
from treegen.data.delimited import read_delimited
from treegen.data.folders import STANDARD_INPUT, tables_in
from treegen.data.header import Expected
from treegen.data.table import Table, check_shape
from treegen.errors import InputError
from treegen.model.options import Options
from treegen.text import printable, quoted

# What spreadsheets and loggers write. A longer list makes the guess worse on small files.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1251", "gb18030", "cp932"),
)
_ARFF = re.compile(rb"\s*(?:%[^\r\n]*+\s*)*+@relation\b", re.IGNORECASE)
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_ASCII_SAMPLE = 1 << 16
_BLOCK = 1 << 24


def read_files(paths: Sequence[Path], options: Options, expected: Expected) -> Table:
    paths, notes = tables_in(paths)
    table = Table.joined([_read_file(path, options, expected) for path in paths])
    sources = (
        source._replace(path=None if str(path) == STANDARD_INPUT else path)
        for source, path in zip(table.sources, paths, strict=True)
    )
    return replace(table, sources=tuple(sources), notes=(*notes, *table.notes))


def _read_file(path: Path, options: Options, expected: Expected) -> Table:
    origin = "standard input" if str(path) == STANDARD_INPUT else printable(path)
    raw = _bytes(path, origin)
    if raw.startswith(b"PAR1") and raw.endswith(b"PAR1"):
        return _parquet(raw, origin)
    if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from treegen.data.workbook import read_workbook

        return read_workbook(raw, origin, options, expected)
    raw = _utf8(raw, origin, options.encoding)
    if _ARFF.match(raw):
        from treegen.data.arff import read_arff

        return read_arff(raw, origin)
    return read_delimited(raw, origin, options, expected)


def _bytes(path: Path, origin: str) -> bytes:
    what = f"The bytes of {origin}"
    if str(path) == STANDARD_INPUT:
        raw = _read_all(sys.stdin.buffer, what)
    else:
        limits.require(path.stat().st_size, limits.FILE_BYTES, what)
        with path.open("rb") as file:
            raw = file.read() if path.is_file() else _read_all(file, what)
    return _gunzipped(raw, origin) if raw.startswith(b"\x1f\x8b") else raw


def _read_all(stream: IO[bytes], what: str) -> bytes:
    whole = io.BytesIO()
    while block := stream.read(_BLOCK):
        whole.write(block)
        limits.require(whole.tell(), limits.FILE_BYTES, what)
    return whole.getvalue()


def _gunzipped(raw: bytes, origin: str) -> bytes:
    import gzip

    try:
        with gzip.open(io.BytesIO(raw)) as stream:
            # Seeking decompresses and keeps nothing, so a file past the limit takes no memory.
            size = stream.seek(limits.FILE_BYTES + 1)
            limits.require(size, limits.FILE_BYTES, f"The decompressed bytes of {origin}")
            stream.seek(0)
            return stream.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{origin} is a damaged gzip file: {printable(error)}.") from None


def _utf8(raw: bytes, origin: str, encoding: str | None) -> bytes:
    binary = InputError(f"{origin} is a binary file, not a table. Save it as CSV.")
    is_ascii = raw.isascii()
    if encoding is None:
        enough = _ASCII_SAMPLE if is_ascii else len(raw) + 1  # the only accent may come last
        encoding = chardet.detect(
            raw, max_bytes=enough, include_encodings=_ENCODINGS, prefer_superset=False
        )["encoding"]  # None for binary data, and for a short file with one escape character
    try:
        text = raw if is_ascii and encoding == "ascii" else raw.decode(encoding or "utf-8").encode()
    except LookupError:
        raise InputError(f"--encoding: there is no text encoding {quoted(encoding)}.") from None
    except UnicodeError as error:
        if encoding is None:
            raise binary from None
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{origin}, line {line}: this is not {encoding} text. If it is text at all, name its "
            "encoding with --encoding."
        ) from None
    head = text[:4096]
    if len(_CONTROL_BYTES.findall(head)) > 4 + len(head) // 20:
        raise binary
    if (at := text.find(b"\0")) >= 0:  # as a logger leaves them when it loses power
        line = text.count(b"\n", 0, at) + 1
        raise InputError(
            f"{origin}, line {line}: a NUL byte. Remove it, or if this is a binary file, use CSV."
        )
    return text.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")


def _parquet(raw: bytes, origin: str) -> Table:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(raw))
        check_shape(file.metadata.num_rows, file.metadata.num_columns, origin)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        size = sum(group.total_byte_size for group in groups)
        limits.require(size, limits.FILE_BYTES, f"The decompressed bytes of {origin}")
        arrow = file.read()
        names = [name for name in arrow.column_names if not name.startswith("__index_level_")]
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{origin} is a damaged Parquet file: {printable(error)}.") from None
    return Table.from_arrow(
        arrow if len(names) == arrow.num_columns else arrow.select(names), origin
    )
