"""Statistics that spikes, gaps and faulty stretches do not move. NaN is a gap throughout."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gnembed.arrays import Bools, Floats, Ints

BLOCKS = 5
"""A log is held out in this many stretches, one at a time."""


def present(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def scale_of(errors: Floats) -> float:
    """The standard deviation about zero that the nearest 80% would have, were the errors Gaussian."""
    sizes = np.abs(present(errors))
    return float(np.quantile(sizes, 0.8)) / 1.2816 if len(sizes) else 0.0


def core_of(errors: Floats) -> float:
    """Likewise for the nearest half, which frequent outliers do not widen."""
    return 1.4826 * float(np.median(np.abs(present(errors))))


def span_of(values: Floats) -> float:
    return float(np.ptp(np.nanquantile(values, [0.05, 0.95])))


def resolution_of(values: Floats) -> float:
    """The step between neighbouring readings."""
    steps = np.diff(np.unique(present(values)))
    return float(np.quantile(steps, 0.25, method="lower")) if len(steps) else 0.0


def row_medians(values: Floats) -> Floats:
    """As numpy's nanmedian, but quick, and silent about an empty row."""
    ordered, counts, rows = np.sort(values, axis=1), (~np.isnan(values)).sum(axis=1), np.arange(len(values))
    return np.asarray((ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2)


def running_median(values: Floats, width: int) -> Floats:
    return row_medians(sliding_window_view(np.pad(values, width // 2, constant_values=np.nan), width))


def despiked(values: Floats) -> Floats:
    """With a gap wherever a row or two leap further than the signal ever moves."""
    smooth = running_median(values, 7)
    return np.where(np.abs(values - smooth) > 2 * (span_of(smooth) or np.inf), np.nan, values)


def correlation(first: Floats, second: Floats) -> float:
    """Of the ranks, over the rows that both have; zero where that tells nothing."""
    both = ~np.isnan(first + second)
    if both.sum() < 5:
        return 0.0
    ranks = np.array([np.searchsorted(np.sort(it[both]), it[both]) for it in (first, second)], np.float64)
    return float(np.asarray(np.corrcoef(ranks))[0, 1]) if ranks.any(axis=1).all() else 0.0


def blocks_of(rows: Bools, count: int = BLOCKS) -> Ints:
    """For every row, which of `count` stretches it lies in. They share the marked rows evenly."""
    return np.asarray(np.minimum((rows.cumsum() - rows) * count // max(rows.sum(), 1), count - 1))


def solved(design: Floats, target: Floats, weights: Floats | Bools) -> Floats:
    """Weighted least squares."""
    root = np.sqrt(weights, dtype=np.float64)
    return np.asarray(np.linalg.lstsq(design * root[:, None], target * root, rcond=1e-9)[0])


def powers(values: Floats, degree: int) -> Floats:
    """Rows x Chebyshev polynomials over the values' range."""
    scaled = 2 * (values - values.min()) / (np.ptp(values) or 1) - 1
    return np.asarray(np.polynomial.chebyshev.chebvander(scaled, degree))


def trust(design: Floats, target: Floats, floor: float) -> Floats:
    """Each row's weight in a fit that ignores outliers: least deviations first, then Tukey's bisquare.

    `floor` is the least that the errors' scale can be, such as a reading's step.
    """
    weights, floor = np.ones(len(target)), max(floor, 1e-12 * float(np.abs(target).max()), 1e-300)
    for turn in range(16):
        errors = np.abs(target - design @ solved(design, target, weights))
        scale = max(core_of(errors), floor)
        if turn < 10:
            weights = 1 / np.maximum(errors / scale, 0.1)
        else:
            weights = np.maximum(1 - np.minimum(errors / (6 * scale), 1) ** 2, 0) ** 2
    return weights


def jackknife(replicates: Floats) -> float:
    """The variance of an estimate, from those that each leave out one block."""
    return float(replicates.var()) * (len(replicates) - 1)


def garrotted(estimate: float, prior: float, doubt: float) -> float:
    """Drawn to the prior, wholly so where the square of their difference is within `doubt`."""
    change = estimate - prior
    return prior + change * (1 - doubt / change**2) if change**2 > doubt else prior
