"""Files to columns. docs/files.md says what is read, and how."""

import unicodedata
from collections.abc import Sequence
from functools import partial

import numpy as np

from gnembed.reading.cells import Kind
from gnembed.reading.clocks import is_clock
from gnembed.reading.joining import match_columns
from gnembed.reading.layout import find_layout
from gnembed.reading.missing import Codes, without_codes
from gnembed.reading.rows import Cells, read_rows
from gnembed.reading.source import load
from gnembed.reading.table import Column, Table

__all__ = ["Column", "Table", "read_table"]

_composed = partial(unicodedata.normalize, "NFC")
"""One Unicode form, so that a name or label saved on macOS is the same one."""


def read_table(paths: Sequence[str], missing: Codes | None = None, *, keeps_padding: bool = False) -> Table:
    """Read files as one table; "-" is standard input. Without `missing`, missing-value codes are detected.

    Padding is the lines of bare separators that a spreadsheet leaves below a table. Without time
    stamps they may be rows of gaps, and `keeps_padding` takes them so.
    """
    files = [read_rows(find_layout(load(path)), keeps_padding) for path in paths]
    matched, notes = match_columns(files)
    places = [f"{file.name}: " * (len(files) > 1) for file in files]
    notes += [place + note for place, file in zip(places, files, strict=True) for note in file.notes]
    kinds = [{part.kind for part in parts} for parts in matched]
    numeric_columns = sum(Kind.NUMBER in found for found in kinds)
    columns = []
    for number, (parts, found) in enumerate(zip(matched, kinds, strict=True), 1):
        name = next((_composed(part.name) for part in parts if part.name), None)
        values = np.concatenate([part.values for part in parts]) if len(parts) > 1 else parts[0].values
        is_numeric = Kind.NUMBER in found
        keeps_time = Kind.STAMP in found or (is_numeric and is_clock(name, values, numeric_columns))
        own_notes = [place + note for place, part in zip(places, parts, strict=True) for note in part.notes]
        column = Column(number, name, values, is_numeric, keeps_time, partial(_texts, parts), own_notes)
        columns.append(without_codes(column, missing))
    return Table(
        columns,
        rows=sum(len(file.lines) for file in files),
        skipped=[line for file in files for line in file.skipped],
        file_notes=notes,
        origins=[(file.name, file.lines) for file in files],
    )


def _texts(parts: list[Cells]) -> list[str]:
    return [_composed(text) for part in parts for text in part.texts()]
