"""Float arithmetic that an engineer would write: a polynomial, or the sensor's own formula."""

import math

import numpy as np
from scipy.optimize import least_squares
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures

from benchmarks.peers.cases import Case, Formula
from benchmarks.peers.contender import Code, Contender, peer
from benchmarks.peers.tuning import tuned
from gnembed.arrays import Floats

_MOST_DEGREE, _MOST_TERMS = 14, 130


def _horner(terms: dict[tuple[int, ...], float], place: int = 0) -> str:
    """`terms` has a coefficient for each tuple of powers of the inputs from `place` on."""
    if () in terms:
        return f"{terms[()]:.9e}f"
    factors = [
        _horner({powers[1:]: value for powers, value in terms.items() if powers[0] == power}, place + 1)
        for power in range(max(terms)[0] + 1)
    ]
    text = factors.pop()
    while factors:
        text = f"({text} * x[{place}] + {factors.pop()})"
    return text


def polynomial(case: Case) -> Contender:
    scaler, count = MinMaxScaler((-1, 1)).fit(case.x), case.x.shape[1]
    degrees = [it for it in range(1, _MOST_DEGREE + 1) if math.comb(it + count, count) <= _MOST_TERMS]
    untrained = make_pipeline(PolynomialFeatures(), Ridge(1e-12, fit_intercept=False, solver="svd"))
    fitted = tuned(
        untrained, "polynomialfeatures__degree", degrees, scaler.transform(case.x), case.y, folds=10
    )
    terms = dict(zip(map(tuple, fitted[0].powers_), fitted[1].coef_, strict=True))
    code = Code("float", count, "float", f"y = {_horner(terms)};")
    return peer("float polynomial", f"degree {fitted[0].degree}", code, scaler.transform)


def formula(case: Case, it: Formula) -> Contender:
    def misses(constants: Floats) -> Floats:
        return it.compute(case.x.T, constants) - case.y

    constants = least_squares(misses, it.first_guess, x_scale=np.abs(it.first_guess)).x
    body = it.c_code.format(*(f"{constant:.9e}f" for constant in constants))
    return peer("float formula", it.name, Code("float", case.x.shape[1], "float", body, "#include <math.h>"))
