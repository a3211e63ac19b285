"""Columns as numbers that a model can take."""

from collections.abc import Sequence

import numpy as np

from gnembed.arrays import Floats
from gnembed.errors import InputError
from gnembed.reading.table import Column, Table

# Squares and products of such sizes stay far from the ends of a float's range.
_LARGEST = 1e60


def readings_in(table: Table, columns: Sequence[Column]) -> Floats:
    """Rows x columns, with NaN in the gaps."""
    for column in columns:
        if not column.is_numeric:
            raise InputError(
                f"{column.label!r} holds no numbers. `gnembed columns` shows how the file is read."
            )
        if (huge := np.abs(column.values) > _LARGEST).any():
            row = int(huge.argmax())
            fault = "infinite" if np.isinf(column.values[row]) else "too large"
            raise InputError(
                f"{column.label!r} is {fault} ({column.values[row]:g}) at {table.where(row)}. "
                "Correct that cell, or leave it empty."
            )
    return np.column_stack([column.values for column in columns]) if columns else np.empty((table.rows, 0))


def sensor_readings(table: Table, columns: Sequence[Column]) -> Floats:
    """Rows x sensors, with NaN in the gaps. A column of blanks or one error word is a sensor that is dead."""
    x = np.full((table.rows, len(columns)), np.nan)
    for number, column in enumerate(columns):
        if column.is_numeric or len({*column.texts()} - {""}) > 1:
            x[:, number] = readings_in(table, [column])[:, 0]
    return x
