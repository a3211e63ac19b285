"""Where a few points lie on a polynomial, it knows what is between them better than their neighbours do."""

from itertools import pairwise

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from gnembed.arrays import Floats

_MOST_POINTS, _MOST_DEGREE = 60, 10
# The share of the neighbours' doubt that a polynomial's must stay under, so that none wins by luck.
_CLEAR_WIN = 0.02


def polynomial_guards(x: Floats, y: Floats, at: Floats, doubt: Floats) -> tuple[Floats, Floats] | None:
    """Values (targets x points) and variances at the points `at`, if a polynomial clearly beats `doubt`."""
    degrees = range(2, min(len(x) - 2, _MOST_DEGREE + 1) + 1) if len(x) <= _MOST_POINTS else ()
    fits = [_fit(x, y, at, degree) for degree in degrees]
    # What one more degree would change is in doubt too.
    found = [
        (values, noise + ((values - finer) ** 2).mean(axis=0) / 4)
        for (values, noise), (finer, _) in pairwise(fits)
    ]
    best = min(found, key=lambda fit: fit[1].sum(), default=None)
    return best if best and best[1].sum() < _CLEAR_WIN * doubt.sum() else None


def _fit(x: Floats, y: Floats, at: Floats, degree: int) -> tuple[Floats, Floats]:
    """The variance is the leave-one-out error, magnified where the points constrain the fit little."""
    design, between = (chebvander(2 * (it - x[0]) / (x[-1] - x[0]) - 1, degree) for it in (x, at))
    solver = np.linalg.pinv(design)
    residuals, freedom = y.T - design @ solver @ y.T, 1 - np.einsum("nk,kn->n", design, solver)
    misses = (residuals**2).mean(axis=1) / np.maximum(freedom, 1e-12) ** 2
    # A lone point far from the rest is always fitted, so its miss casts doubt on its own gaps alone.
    is_lone = freedom < min(0.05, freedom.max())
    spread = between @ solver
    variance = misses[~is_lone].mean() * (1 + (spread**2).sum(axis=1))
    return y @ spread.T, np.maximum(variance, np.interp(at, x, misses * is_lone))
