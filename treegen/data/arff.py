"""Reads Weka's ARFF files."""

from __future__ import annotations

import csv
import io
import re
from dataclasses import replace

from treegen.data.delimited import read_delimited
from treegen.data.header import Expected
from treegen.data.records import lines
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.model.options import Options

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_CELL = re.compile(rf"\s*({_QUOTED}|[^,%]*)\s*(,|%.*|$)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def read_arff(text: bytes, origin: str) -> Table:
    """Rewrites the file as CSV, line for line, so that errors name the right lines."""
    rewritten = io.StringIO()
    writer = csv.writer(rewritten)
    names, nominal, in_data = [], set(), False
    for number, line in enumerate(map(str.strip, lines(text)), 1):
        cells: list[str] = []
        if in_data and line.startswith("{"):
            raise InputError(f"{origin}, line {number}: sparse ARFF is not read. Save it as CSV.")
        if in_data and not line.startswith("%"):
            cells = _cells(line)
        elif attribute := _ATTRIBUTE.match(line):
            names.append(_unquoted(attribute[1]))
            if attribute[2].startswith("{"):
                nominal.add(names[-1].strip())
        elif line.lower().startswith("@data"):
            cells, in_data = names, True
        writer.writerow(cells)
    if not in_data or not names:
        raise InputError(f"{origin} is an ARFF file without @attribute lines or without @data.")
    options = Options(sep=",", header=True)
    table = read_delimited(rewritten.getvalue().encode(), origin, options, Expected(names))
    return replace(table, categories=frozenset(nominal))


def _cells(line: str) -> list[str]:
    cells = []
    for cell in _CELL.finditer(line):
        cells.append(_unquoted(cell[1].strip()))
        if cell[2] != ",":
            break
    return cells


def _unquoted(text: str) -> str:
    if not re.fullmatch(_QUOTED, text):
        return text
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])
