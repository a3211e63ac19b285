"""A spreadsheet to tab-separated text, a line a row, so that one reader finds the table in both."""

import io
import re
import zipfile
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gnembed.errors import InputError
from gnembed.reading.notes import quoted

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_CELLS = 20_000_000

_BREAK = re.compile(r"[\t\r\n]+")


def sheet_text(data: bytes, name: str) -> tuple[str, list[str]]:
    """The visible sheet with the most numbers, and a note if others hold numbers too."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _refuse_oversized(data, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            sheet.name: _rows_of(book.get_sheet_by_name(sheet.name, load_merged_cells=False), name)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except (CalamineError, zipfile.BadZipFile):
        raise InputError(
            f"{name} is an archive, or a damaged, locked or oversized workbook. "
            "Unpack it, or save its table as .xlsx or CSV."
        ) from None
    numbers = {
        title: sum(type(cell) in (int, float) for row in rows for cell in row)
        for title, rows in sheets.items()
        if rows
    }
    if not numbers:
        return "", []
    title = max(numbers, key=numbers.__getitem__)
    notes = [f"read sheet {title!r}, which has the most numbers"] if len(numbers) > 1 else []
    return "".join("\t".join(map(_cell_text, row)) + "\n" for row in sheets[title]), notes


def _rows_of(sheet: "CalamineSheet", name: str) -> Sequence[Sequence[object]]:
    rows, columns = (last + 1 for last in sheet.end or (0, 0))
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"sheet {quoted(sheet.name)} of {name} spans {rows:,} rows and {columns:,} columns, and the "
            f"limit is {MAX_CELLS:,} cells. Delete stray cells far from the table, or save the table as CSV."
        )
    return sheet.to_python(skip_empty_area=False)


def _refuse_oversized(data: bytes, name: str) -> None:
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                limit = MAX_UNPACKED_BYTES // 10**6
                raise InputError(f"{name} unpacks to over {limit} MB, which is the limit. Save it as CSV.")


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal keeps 1.234 from being taken for thousands.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(cell, bool):
        return str(cell).upper()
    return _BREAK.sub(" ", str(cell))
