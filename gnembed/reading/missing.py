"""Finds the values that a sensor or logger writes in place of a reading."""

import numpy as np

from gnembed.arrays import Floats, Ints

_CUSTOMARY = np.array(
    [-99, -99.9, -99.99, -127, -200, -999, -999.9, -999.99, -9999, -9999.9, -99999, 9999, 9999.9, 99999]
)
_NEIGHBOURS = 5
_SPACINGS_OFF = 10
_SPANS_OFF = 3
_LEAST_DISTINCT = 16
_LARGEST_SHARE = 0.1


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
