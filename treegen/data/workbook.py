"""Reads the table in an Excel workbook."""

from __future__ import annotations

import csv
import io
import zipfile
from collections.abc import Collection
from dataclasses import replace

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from treegen import limits
from treegen.data.delimited import read_delimited
from treegen.data.header import Expected
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.model.options import Options
from treegen.text import printable


def read_workbook(raw: bytes, origin: str, options: Options, expected: Expected) -> Table:
    """The sheet goes through the CSV reader, so that titles and headers are found alike."""
    try:
        if raw.startswith(b"PK"):
            size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(raw)).infolist())
            limits.require(size, limits.WORKBOOK_BYTES, f"The decompressed bytes of {origin}")
        sheet = _first_table(CalamineWorkbook.from_filelike(io.BytesIO(raw)), origin)
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, OSError) as error:
        raise InputError(
            f"{origin} is not a workbook that can be read ({printable(error)}). Save it as CSV."
        ) from None
    text = io.StringIO()
    csv.writer(text).writerows(map(_texts, sheet.iter_rows()))
    table = read_delimited(text.getvalue().encode(), origin, replace(options, sep=","), expected)
    return replace(table, sources=(table.sources[0]._replace(unit="row"),))


def _first_table(workbook: CalamineWorkbook, origin: str) -> CalamineSheet:
    """The first visible sheet with rows and columns; a cover sheet of notes has one column."""
    shown = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    found = None
    for name in shown:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        limits.require(sheet.width * sheet.height, limits.WORKBOOK_CELLS, f"The cells of {origin}")
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        if sheet.height and found is None:
            found = sheet
    if found is None:
        raise InputError(f"{origin} is empty.")
    return found


def _texts(row: Collection[object]) -> list[object]:
    """Excel has only floats, and shows the whole ones without a point."""
    return [int(c) if type(c) is float and c.is_integer() and abs(c) < 1e15 else c for c in row]
