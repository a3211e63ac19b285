"""Files to columns. docs/files.md says what is read, and how."""

import unicodedata
from collections.abc import Sequence
from functools import partial

import numpy as np

from gnembed.reading.cells import Kind
from gnembed.reading.clocks import is_clock
from gnembed.reading.joining import match_columns
from gnembed.reading.layout import find_layout
from gnembed.reading.missing import missing_codes
from gnembed.reading.notes import counted, quoted
from gnembed.reading.rows import Cells, read_rows
from gnembed.reading.source import load
from gnembed.reading.table import Column, Table

__all__ = ["Column", "Table", "read_table"]


def read_table(paths: Sequence[str], missing: Sequence[float] | None = None) -> Table:
    """Read files as one table; "-" is standard input. Without `missing`, missing-value codes are detected."""
    files = [read_rows(find_layout(load(path))) for path in paths]
    matched, notes = match_columns(files)
    notes += [f"{file.name}: {note}" if len(files) > 1 else note for file in files for note in file.notes]
    kinds = [{part.kind for part in parts} for parts in matched]
    numeric_columns = sum(Kind.NUMBER in found for found in kinds)
    columns = []
    for number, (parts, found) in enumerate(zip(matched, kinds, strict=True), 1):
        name = next((part.name for part in parts if part.name), None)
        values = np.concatenate([part.values for part in parts]) if len(parts) > 1 else parts[0].values
        is_numeric = Kind.NUMBER in found
        keeps_time = Kind.STAMP in found or (is_numeric and is_clock(name, values, numeric_columns))
        column = Column(number, name, values, is_numeric, keeps_time, partial(_texts, parts))
        if missing is not None or (is_numeric and not keeps_time):
            notes += _leave_out(column, missing_codes(values) if missing is None else missing)
        columns.append(column)
    return Table(
        columns,
        rows=sum(len(file.lines) for file in files),
        skipped=[line for file in files for line in file.skipped],
        notes=notes,
        origins=[(file.name, file.lines) for file in files],
    )


def _leave_out(column: Column, codes: Sequence[float]) -> list[str]:
    notes = []
    for code in codes:
        if count := int(np.count_nonzero(is_code := column.values == code)):
            column.values[is_code] = np.nan
            label = quoted(column.name) if column.name else column.label
            notes.append(
                f"{label} has {code:.10g} in {counted(count, 'row')}: "
                "taken as missing (--missing none keeps it)"
            )
    return notes


def _texts(parts: list[Cells]) -> list[str]:
    # One Unicode form, so that a label saved on macOS is the same label.
    return [unicodedata.normalize("NFC", text) for part in parts for text in part.texts()]
