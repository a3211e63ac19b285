"""A classifier's rows as training sees them, and what a method gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gnembed.arrays import Floats, Ints
from gnembed.neuron.scorers import ClassNetworks, RampBank
from gnembed.training.strata import at_most_of_each, row_weights, stratified_folds, working_priors

_HELD_ROWS = 6000
_MEASURED_ROWS = 20_000


class Split:
    """`x` is rows x inputs in -1..1, in file order. `y` numbers the classes, each of which has a row.

    `asked` is the priors in the field.
    """

    def __init__(self, x: Floats, y: Ints, rng: np.random.Generator, asked: Floats | None = None) -> None:
        self.x, self.y, self._rng = x, y, rng
        self.varying = np.ptp(x, axis=0) > 0
        self.counts = np.bincount(y)
        self.priors = working_priors(self.counts, asked)
        self._folds = stratified_folds(x[:, self.varying], y, rng)
        self.held = [at_most_of_each(_HELD_ROWS // len(self._folds), y, it, rng) for it in self._folds]
        self.held_rows = np.concatenate(self.held)
        seen = x[self.everything(_MEASURED_ROWS)][:, self.varying]
        self.mean, self.deviation = seen.mean(axis=0), np.maximum(seen.std(axis=0), 1e-3)
        self.standardised_ends = (-1 - self.mean) / self.deviation, (1 - self.mean) / self.deviation

    def standardised(self, rows: Ints) -> Floats:
        """Rows x the varying inputs."""
        return np.asarray((self.x[rows][:, self.varying] - self.mean) / self.deviation)

    def training(self, most: int) -> list[Ints]:
        """For each fold, at most this many of the other rows."""
        others = (np.delete(np.arange(len(self.y)), held) for held in self._folds)
        return [at_most_of_each(most, self.y, rows, self._rng) for rows in others]

    def everything(self, most: int) -> Ints:
        return at_most_of_each(most, self.y, np.arange(len(self.y)), self._rng)

    @cached_property
    def held_labels(self) -> Ints:
        return self.y[self.held_rows]

    @cached_property
    def held_weights(self) -> Floats:
        return row_weights(self.held_labels, self.priors)


@dataclass(frozen=True)
class Fit:
    """`sharpness` times a score is the log of the class's density, but for a term that all classes share.

    `held_out` is held rows x classes: those logs, each from a scorer that was trained without that row.
    `loss` is their Brier score under the working priors. `tested` is the same logs from the scorer that
    those stand for: the one trained on all rows, before any thinning.
    """

    scorer: RampBank | ClassNetworks
    sharpness: float
    held_out: Floats
    tested: Floats
    loss: float


@dataclass(frozen=True)
class Fits:
    """`poorer` trains smaller ones that could not have won."""

    offered: list[Fit]
    poorer: Callable[[], list[Fit]] = list
