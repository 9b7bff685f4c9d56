"""Reads the table in an Excel workbook."""

import contextlib
import csv
import io
import re
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from treegen import limits
from treegen.data.formats.captures import Capture
from treegen.data.formats.context import ReadContext
from treegen.data.formats.delimited import read_delimited
from treegen.data.formats.series import as_series
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.text import printable

_ERRORS = (CalamineError, zipfile.BadZipFile, ElementTree.ParseError, NotImplementedError, OSError)
# A formula whose result is an empty text has t="str"; one that was never worked out has no value.
_NO_RESULT = re.compile(
    rb'<c (?![^>]*t="str")[^>]*?r="(\w+)"[^>]*>\s*<f(?: [^>]*)?(?:/>|>[^<]*</f>)\s*'
    rb"(?:<v ?/>|<v></v>)?\s*</c>"
)
_HEADER_ROWS = 30  # a sheet's header is among this many first rows


def read_workbook(raw: bytes, origin: str, context: ReadContext) -> Table:
    """The sheet goes through the CSV reader, so that titles and headers are found alike."""
    try:
        parts = zipfile.ZipFile(io.BytesIO(raw)) if raw.startswith(b"PK") else None
        size = sum(part.file_size for part in parts.infolist()) if parts else 0
        limits.require(size, limits.WORKBOOK_BYTES, f"The decompressed bytes of {origin}")
        sheet = _first_table(CalamineWorkbook.from_filelike(io.BytesIO(raw)), origin)
        if parts and (formula := _NO_RESULT.search(_xml(parts, sheet.name))):
            raise InputError(
                f"{origin}, cell {formula[1].decode()}: its formula has no stored value. Open the "
                "workbook in a spreadsheet and save it, which works the formulas out."
            )
        rows = [list(map(_plain, row)) for row in sheet.iter_rows(preserve_errors=True)]
    except _ERRORS as error:
        raise InputError(
            f"{origin} is not a workbook that can be read ({printable(error)}). Save it as CSV."
        ) from None
    with contextlib.suppress(CalamineError):  # OpenDocument's merged cells are not reported
        _fill_merged(rows, sheet)
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    as_csv = replace(context, options=replace(context.options, sep=","))
    opened = as_series(Capture(origin, text.getvalue().encode()), context)
    for table in read_delimited([opened], as_csv) if isinstance(opened, Capture) else [opened]:
        return replace(table, sources=(table.sources[0]._replace(unit="row"),))
    raise InputError(f"{origin} has a header and no rows of data.")


def _first_table(workbook: CalamineWorkbook, origin: str) -> CalamineSheet:
    """The first visible sheet with rows and columns; a cover sheet of notes has one column."""
    shown = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    found = None
    for name in shown:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        limits.require(sheet.width * sheet.height, limits.WORKBOOK_CELLS, f"The cells of {origin}")
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        if sheet.height and found is None:
            found = sheet
    if found is None:
        raise InputError(f"{origin} is empty.")
    return found


def _xml(parts: zipfile.ZipFile, sheet: str) -> bytes:
    """The XML of a sheet of an .xlsx file, if it has formulas. Otherwise empty."""
    with contextlib.suppress(KeyError, StopIteration):
        sheets = ElementTree.fromstring(parts.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        links = ElementTree.fromstring(parts.read("xl/_rels/workbook.xml.rels"))
        entry = next(each for each in sheets if each.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        text = parts.read(target[1:] if target.startswith("/") else f"xl/{target}")
        return text if b"<f" in text else b""
    return b""


def _plain(cell: object) -> object:
    """The cell as the sheet shows it. Excel stores floats, but shows whole ones with no point."""
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    return cell.value if isinstance(cell, CellError) else cell


def _fill_merged(rows: list[list[object]], sheet: CalamineSheet) -> None:
    """Each merged cell gets its range's value. A title across the columns stays one cell."""
    first_column = sheet.start[1] if sheet.start else 0
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        left, right = left - first_column, right - first_column + 1
        if top >= len(rows) or not 0 <= left < len(rows[top]):
            continue
        if not any("" not in row[left:right] for row in rows[: min(top, _HEADER_ROWS)]):
            right = left + 1
        for row in rows[top : bottom + 1]:
            row[left:right] = [rows[top][left]] * len(row[left:right])
