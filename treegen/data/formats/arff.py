"""Reads Weka's ARFF files."""

import re

import numpy as np

from treegen.data.cells import Cells
from treegen.data.formats.records import lines
from treegen.data.table import Source, Table, check_shape, column_names
from treegen.errors import InputError
from treegen.model.schema import MISSING_TEXT
from treegen.text import counted, quoted

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_CELL = re.compile(rf"\s*({_QUOTED}|[^,\t%]*) *(\s*,|\t\s*(?=[^\s%])|\s*%.*|$)")
_WORD = re.compile(rf"{_QUOTED}|%.*|\S+")
_WEIGHT = re.compile(r"[,\s]\s*\{([^{}'\"]*)\}\s*(?:%.*)?$")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def read_arff(text: bytes, origin: str) -> Table:
    source = ((at, line.strip()) for at, line in enumerate(lines(text), 1))
    source = ((at, line) for at, line in source if line and not line.startswith("%"))
    attributes = []
    for _, line in source:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.match(line):
            attributes.append((_unquoted(attribute[1]), attribute[2].lower()))
    names = column_names([name for name, _ in attributes], origin)
    rows = {at: _row(line, len(names), f"{origin}, line {at}") for at, line in source if names}
    if not rows:
        raise InputError(f"{origin} is an ARFF file without @attribute lines or without @data.")
    check_shape(len(rows), len(names), origin)

    def declared(start: str) -> frozenset[str]:
        kinds = zip(names, attributes, strict=True)
        return frozenset(name for name, (_, kind) in kinds if kind.startswith(start))

    if nested := declared("relational"):
        raise InputError(f"{origin}: {quoted(min(nested))} is relational, which is not read.")
    return Table(
        dict(zip(names, map(Cells.of_texts, zip(*rows.values(), strict=True)), strict=True)),
        np.array(list(rows)),
        (Source(origin, len(rows)),),
        categories=declared("{"),
        dates=declared("date"),
        keeps_case=True,
    )


def _row(line: str, width: int, place: str) -> list[str]:
    if line.startswith("{"):
        raise InputError(f"{place}: sparse ARFF is not read. Save it as CSV.")
    if "}" in line and (weight := _WEIGHT.search(line)):
        if not re.fullmatch(r"\s*1(\.0*)?\s*", weight[1]):
            raise InputError(
                f"{place}: {quoted(weight[0].strip(', '))} is an instance weight, and those are "
                "not read. Remove the weights; repeat a row to give it more."
            )
        line = line[: weight.start()].rstrip(", ")
    cells = []
    for cell in _CELL.finditer(line):
        cells.append(cell[1].strip())
        if not cell[2] or "%" in cell[2]:
            break
    if len(cells) == 1 < width:  # spaces separate the cells
        cells = [word for word in _WORD.findall(line) if not word.startswith("%")]
    if len(cells) < width or any(cell not in MISSING_TEXT for cell in cells[width:]):
        raise InputError(
            f"{place}: this row has {counted(len(cells), 'cell')} where there are {width} "
            "attributes. Write ? for a missing value, and quote a cell that holds a comma."
        )
    return list(map(_unquoted, cells[:width]))


def _unquoted(text: str) -> str:
    if text[:1] not in "'\"" or not re.fullmatch(_QUOTED, text):
        return text
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])
