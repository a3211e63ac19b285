"""Chooses a peer's settings from the training rows."""

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score

from gnembed.arrays import Floats

CLOSE = 1.05
"""An error or a cost within this factor of another counts as equal to it."""


def tuned(
    estimator: BaseEstimator, key: str, values: list, x: Floats, y: Floats, folds: int
) -> BaseEstimator:
    """Fitted with the first of `values`, the cheapest, whose cross-validated error is close to the least."""
    choices = [clone(estimator).set_params(**{key: value}) for value in values]
    splitter, scoring, perfect = (
        (StratifiedKFold, "accuracy", 1)
        if is_classifier(estimator)
        else (KFold, "neg_root_mean_squared_error", 0)
    )
    splits = splitter(folds, shuffle=True, random_state=0)
    errors = np.array(
        [perfect - cross_val_score(it, x, y, cv=splits, scoring=scoring).mean() for it in choices]
    )
    return choices[np.argmax(errors <= CLOSE * errors.min())].fit(x, y)
