"""Files to columns."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gnembed.errors import InputError
from gnembed.reading.table import Column, Table

__all__ = ["Column", "Table", "read_table"]


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan


def read_table(paths: Sequence[str], missing: Sequence[float] | None = None) -> Table:
    rows: list[list[str]] = []
    for path in paths:
        try:
            names, *body = csv.reader(Path(path).read_text(encoding="utf-8-sig").splitlines())
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read {path!r}: {error}.") from None
        rows += [row for row in body if len(row) == len(names)]
    columns = []
    for number, (name, cells) in enumerate(zip(names, zip(*rows, strict=True), strict=False), 1):
        values = np.array([_number(cell) for cell in cells])
        values[np.isin(values, missing or [])] = np.nan
        is_numeric = not np.isnan(values).all()
        columns.append(Column(number, name.strip(), values, is_numeric, False, list(cells).copy))
    return Table(columns, len(rows), [], [], lambda row: f"{paths[0]} line {row + 2}")
