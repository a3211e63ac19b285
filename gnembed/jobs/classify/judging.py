"""How a classifier's C ranks among others, and what its held-out rows say about it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gnembed.arrays import Floats
from gnembed.jobs.classify.labels import listed
from gnembed.jobs.classify.rows import Fit, Split
from gnembed.model.schema import Score
from gnembed.neuron.scorers import softmax
from gnembed.training.strata import row_weights


@dataclass(frozen=True)
class Judged:
    """`exact` and `fixed` are held rows x classes: the logits of the float model and of the C."""

    split: Split
    fit: Fit
    priors: Floats
    exact: Floats
    fixed: Floats

    def rounding_loss(self) -> float:
        """What rounding adds to the Brier score if the float model is right: it never wins by luck."""
        shift = np.log(self.split.priors / self.priors)
        squares = ((softmax(self.fixed + shift) - softmax(self.exact + shift)) ** 2).sum(axis=1)
        return float(np.mean(self.split.held_weights * squares) / 2)

    @cached_property
    def _wrong(self) -> Floats:
        """A row gets its held-out label, unless thinning and rounding have changed the C's answer there."""
        held_out, tested = (
            (it + np.log(self.priors)).argmax(axis=1) for it in (self.fit.held_out, self.fit.tested)
        )
        fixed = self.fixed.argmax(axis=1)
        return np.asarray(np.where(fixed == tested, held_out, fixed) != self.split.held_labels, np.float64)

    def score(self, column: str) -> Score:
        """Each class counts by its prior."""
        labels = self.split.held_labels
        error = float(np.mean(self._wrong * row_weights(labels, self.priors)))
        return Score(
            column, "error rate", error, float(1 - self.priors.max()), "the likeliest class", len(labels)
        )

    def remarks(self, classes: list[str]) -> list[str]:
        """An error rate hides the classes that are mostly missed, if they are rare."""
        labels, remarks = self.split.held_labels, []
        missed = 2 * np.bincount(labels, self._wrong) > np.bincount(labels)
        if names := [classes[number] for number in np.flatnonzero(missed)]:
            remarks.append(
                f"Most held-out rows of class {listed(names)} were missed. "
                "Log more of them, or raise their share with --priors."
            )
        if names := [classes[number] for number in np.flatnonzero(self.split.counts == 1)]:
            remarks.append(f"Class {listed(names)} has one row, so no held-out row tests it.")
        return remarks
