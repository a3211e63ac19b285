"""A node's columns in a table: sensors that may have given nothing, and the clock."""

import re
from collections.abc import Sequence

import numpy as np

from gnembed.arrays import Floats
from gnembed.model.node_parts import CLOCK
from gnembed.reading import Column, Table
from gnembed.reading.clocks import seconds_in
from gnembed.reading.readings import readings_in

_CLOCK_ROWS = 2000
_UNITS = {
    r"[uµ]s|micros(econds)?": "microseconds",
    r"ms|msecs?|millis(econds)?": "ms",
    r"s|secs?|seconds": "s",
    r"min(ute)?s?": "minutes",
    r"h|hours": "hours",
}
_OF_TIME = re.compile(r"time|date|epoch|unix|utc|elapsed|zeit|ticks?|^ts?$")


def sensor_readings(table: Table, columns: Sequence[Column]) -> Floats:
    """Rows x sensors, with NaN in the gaps. A column of blanks or one error word is a sensor that is dead."""
    x = np.full((table.rows, len(columns)), np.nan)
    for number, column in enumerate(columns):
        if column.is_numeric or len({*column.texts()} - {""}) > 1:
            x[:, number] = readings_in(table, [column])[:, 0]
    return x


def clock_of(table: Table) -> dict[str, Floats]:
    """The first column that tells the time, under CLOCK and its unit; or nothing."""
    for column in table.columns:
        if column.is_numeric and column.is_clock:
            if unit := _unit_of(column):
                return {CLOCK + unit: column.values}
        elif not column.is_numeric and (seconds := seconds_in(column.texts()[:_CLOCK_ROWS])) is not None:
            return {f"{CLOCK}s": np.pad(seconds, (0, table.rows - len(seconds)), constant_values=np.nan)}
    return {}


def _unit_of(column: Column) -> str | None:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.label).lower())
    for pattern, unit in _UNITS.items():
        if any(re.fullmatch(pattern, word) for word in words):
            return unit
    level = np.nanmedian(column.values)
    for unit, per_second in (("s", 1), ("ms", 1000)):
        if 1e9 < level / per_second < 4e9:
            return unit
    return f"of {column.label!r}" if any(map(_OF_TIME.search, words)) else None
