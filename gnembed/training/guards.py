"""What the neighbouring points of a curve say about it: which are wild, and what lies between them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gnembed.arrays import Bools, Floats

_WINDOW = 15


def _running_median(values: Floats, width: int) -> Floats:
    padded = np.pad(values, width // 2, mode="reflect")
    return np.asarray(np.partition(sliding_window_view(padded, width), width // 2, axis=1)[:, width // 2])


def spikes(y: Floats) -> Bools:
    """Marks values, given in the input's order, that stand far off a line of agreeing neighbours."""
    if len(y) < 2 * _WINDOW:
        return np.zeros(len(y), bool)
    steps = np.abs(np.diff(y, append=y[-2]))
    # The floor keeps the flicker of a coarse reading, whose usual step is zero.
    usual = np.maximum(_running_median(steps, _WINDOW), np.quantile(steps, 0.75) + 0.002 * np.ptp(y))
    wild: Bools = np.abs(y - _running_median(y, 5)) > 4 * usual
    wild[[0, 1, -2, -1]] = False
    return wild


def _end_slope(near: Floats, far: Floats, share: float) -> Floats:
    slope = near + (near - far) * share
    return np.asarray(np.sign(near) * np.clip(slope * np.sign(near), 0, 3 * np.abs(near)))


def _monotone_slopes(gaps: Floats, secants: Floats) -> Floats:
    """Slopes at the points for a cubic that never overshoots them: harmonic means, as in PCHIP."""
    if len(gaps) == 1:
        return secants.repeat(2, axis=1)
    left, right = secants[:, :-1], secants[:, 1:]
    share = (2 * gaps[1:] + gaps[:-1]) / (3 * (gaps[1:] + gaps[:-1]))
    agree = left * right > 0
    inner = agree * left * right / np.where(agree, share * right + (1 - share) * left, 1)
    first = _end_slope(secants[:, 0], secants[:, 1], gaps[0] / (gaps[0] + gaps[1]))
    last = _end_slope(secants[:, -1], secants[:, -2], gaps[-1] / (gaps[-1] + gaps[-2]))
    return np.column_stack([first, inner, last])


def guard_points(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Points between the rising `x`, with interpolated values (targets x points) and the variance of each.

    Wide gaps get several. Where the points are dense, only the gaps that stand out get any.
    """
    gaps = np.diff(x)
    counts = np.maximum(np.floor(gaps / (x[-1] - x[0]) * 60), 1 if len(x) <= 120 else 0).astype(np.int64)
    counts[(counts == 0) & (gaps > 4 * np.median(gaps))] = 1
    gap = np.arange(len(gaps)).repeat(counts)
    along = (np.arange(len(gap)) - (counts.cumsum() - counts)[gap] + 1) / (counts[gap] + 1)
    secants = np.diff(y) / gaps
    slopes = _monotone_slopes(gaps, secants)
    leaving, arriving = (slopes[:, :-1] - secants)[:, gap], (slopes[:, 1:] - secants)[:, gap]
    arch = gaps[gap] * along * (1 - along)
    values = (
        y[:, gap] + secants[:, gap] * gaps[gap] * along + arch * (leaving * (1 - along) - arriving * along)
    )
    # The more the slope changes across a gap, the less is known about its inside.
    doubt = (arch * (np.abs(leaving) + np.abs(arriving)) / 2) ** 2
    return x[gap] + along * gaps[gap], values, doubt.mean(axis=0) * counts[gap]
