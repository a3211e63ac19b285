"""The clock of a node's log."""

import re

import numpy as np

from gnembed.arrays import Floats
from gnembed.model.node_parts import CLOCK
from gnembed.reading import Column, Table
from gnembed.reading.clocks import seconds_in

_CLOCK_ROWS = 2000
_UNITS = {
    r"[uµ]s|micros(econds)?": "microseconds",
    r"ms|msecs?|millis(econds)?": "ms",
    r"s|secs?|seconds": "s",
    r"min(ute)?s?": "minutes",
    r"h|hours": "hours",
}
_OF_TIME = re.compile(r"time|date|epoch|unix|utc|elapsed|zeit|ticks?|^ts?$")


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
