"""Finds the values that a sensor or logger writes in place of a reading."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gnembed.arrays import Floats, Ints
from gnembed.reading.notes import counted, quoted
from gnembed.reading.table import Column, name_key

Codes = Sequence[float] | Mapping[str, Sequence[float]]
"""For every column, or by column."""

_CUSTOMARY = np.array(
    [-99, -99.9, -99.99, -127, -200, -999, -999.9, -999.99, -9999, -9999.9, -99999, 9999, 9999.9, 99999]
)
_NEIGHBOURS = 5
_SPACINGS_OFF = 10
_SPANS_OFF = 3
_LEAST_DISTINCT = 16
_LARGEST_SHARE = 0.1


def without_codes(column: Column, known: Codes | None) -> Column:
    """Blanks the known codes, or else those that it finds. Codes by column leave other finds to a note."""
    may_have_codes = column.is_numeric and not column.is_clock
    found = missing_codes(column.values) if may_have_codes and not isinstance(known, Sequence) else []
    if isinstance(known, Mapping):
        known = {name_key(name): codes for name, codes in known.items()}.get(name_key(column.label), [])
    codes = found if known is None else known
    label, notes, blanked = quoted(column.name) if column.name else column.label, [], []
    for code in sorted({*codes, *found}):
        if count := int(np.count_nonzero(is_code := column.values == code)):
            verdict = f"taken as a reading (--missing {code:.10g} leaves it out)"
            if code in codes:
                column.values[is_code] = np.nan
                blanked.append(code)
                verdict = "taken as missing (--missing none keeps it)"
            notes.append(f"{label} has {code:.10g} in {counted(count, 'row')}: {verdict}")
    return replace(column, notes=column.notes + notes, codes=blanked)


def missing_codes(values: Floats) -> list[float]:
    """Repeated values that stand far off from all the rest."""
    distinct, counts = np.unique(values[np.abs(values) < 1e300], return_counts=True)
    is_customary = np.isin(distinct, _CUSTOMARY)
    rest = distinct[~is_customary]
    codes = [
        code
        for code, count in zip(distinct[is_customary].tolist(), counts[is_customary], strict=True)
        # One -9999 among many readings is a code as well.
        if (count > 1 or len(rest) >= _LEAST_DISTINCT) and _stands_apart(code, rest)
    ]
    is_left = ~np.isin(distinct, codes)
    return sorted(codes + _far_ends(distinct[is_left], counts[is_left]))


def _stands_apart(code: float, rest: Floats) -> bool:
    """The readings neither come near a customary code, nor step up to it as a table's do."""
    if len(rest) < 2:
        return False
    nearest = np.sort(rest[np.argsort(np.abs(rest - code))[:_NEIGHBOURS]])
    gap = np.abs(nearest - code).min()
    return bool(gap > abs(code) / 2 and gap > _SPACINGS_OFF * np.median(np.diff(nearest)))


def _far_ends(distinct: Floats, counts: Ints) -> list[float]:
    """Any other value must be far outside a well-filled range, and too rare to be a second state."""
    if len(distinct) <= _LEAST_DISTINCT:
        return []
    # Each end is judged without the other, which may be a code too.
    low, high = distinct[1], distinct[-2]
    return [
        float(distinct[end])
        for end, gap in ((0, low - distinct[0]), (-1, distinct[-1] - high))
        if distinct[end] != 0
        and 1 < counts[end] <= _LARGEST_SHARE * counts.sum()
        and gap > _SPANS_OFF * (high - low)
    ]
