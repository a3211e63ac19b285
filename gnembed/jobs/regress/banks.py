"""The banks that a regression grows, and how they compare before any rounding."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gnembed.arrays import Floats
from gnembed.fixed.tables import direction_of
from gnembed.jobs.base import Task
from gnembed.jobs.regress.fit import fit_curves
from gnembed.jobs.regress.judging import CLOSE, Judged
from gnembed.jobs.regress.paper import paper_trainer
from gnembed.jobs.regress.pieces import groups_of
from gnembed.model.curve import Curve, normalised
from gnembed.model.fields import Input
from gnembed.training.bridges import levels_and_gaps
from gnembed.training.grouped import Group, paired
from gnembed.training.principal_axes import PrincipalAxes

_CLEAR_WIN = 0.9
_FEW_LEVELS = 4


def _directions(readings: Floats, y: Floats) -> list[int]:
    """For each target of a one-input curve: 1 where its data rise throughout, -1 where they fall, else 0."""
    _, level, counts = np.unique(readings, return_inverse=True, return_counts=True)
    means = (np.bincount(level, target - target.min()) / counts / np.ptp(target) for target in y.T)
    # Equal targets must have equal means, whatever the rounding in their sums.
    return [direction_of(mean.round(12)) for mean in means]


class Banks:
    """In the `general` ones, every part reads every input. `all` adds those that suit tables."""

    def __init__(self, task: Task, inputs: Sequence[Input], x: Floats, y: Floats) -> None:
        self.task, self.options, self.inputs, self.x, self.y = task, task.options, inputs, x, y
        self._varies = np.ptp(x, axis=0) > 0
        self.varying: list[int] = np.flatnonzero(self._varies).tolist()
        self.is_curve = len(self.varying) == 1
        self.directions = _directions(x[:, self.varying[0]], y) if self.is_curve else [0] * y.shape[1]
        self._ends = [it.min for it in inputs], [it.max for it in inputs]
        self._normalised = normalised(x, *np.array(self._ends))
        self._steps = np.array([2 / max(it.high - it.low, 1) for it in inputs])

    def remarks(self) -> list[str]:
        """On inputs logged at so few levels that the held-out error says little of most readings."""
        if self.is_curve:
            return []
        found = zip(self.task.inputs, map(levels_and_gaps, self._normalised.T, self._steps), strict=True)
        return [
            f"{column!r} was logged at only {len(levels)} levels. The held-out error does not test the model "
            "between them: log more levels to be sure."
            for column, (levels, places) in found
            if len(places) and len(levels) <= _FEW_LEVELS
        ]

    def _fitted(self, groups: Sequence[Group] = (), *, turned: bool = False) -> list[Judged]:
        # Rounding would break a rise that only cancelling terms add up to.
        termwise = self.directions if self.options.form == "neuron" and any(self.directions) else None
        fits = fit_curves(
            self._normalised,
            self.y,
            seed=self.options.seed,
            paper=paper_trainer(self.options),
            direction=termwise,
            groups=groups,
            turned=turned,
            steps=self._steps,
            thorough=self.options.has_budget,
            progress=self.task.progress,
        )
        return [Judged(fit, Curve(fit.bank, *self._ends), self.inputs, self.x, self.y) for fit in fits]

    @cached_property
    def general(self) -> list[Judged]:
        """From the smallest up."""
        fits = self._fitted()
        if self.is_curve or self.options.neuron != "bank":
            return fits
        if not PrincipalAxes(self._normalised, self._varies).is_thin:
            return fits
        turned = [fit for fit in self._fitted(turned=True) if fit.curve.parts]
        # Their steep parts need dearer arithmetic, so they have to win clearly.
        least = np.min([fit.held_error for fit in fits], axis=0)
        return fits + [fit for fit in turned if (fit.held_error < _CLEAR_WIN * least).any()]

    @cached_property
    def all(self) -> list[Judged]:
        if self.is_curve or self.options.neuron != "bank" or self.options.form == "neuron":
            return self.general
        (additive,) = self._fitted([(it,) for it in range(len(self.varying))])
        if len(self.varying) == 2:  # their one pair is the general bank
            return [*self.general, additive]
        groups = paired(
            self.x[:, self.varying], self.y - additive.curve.predict(self.x, list(range(self.y.shape[1])))
        )
        has_pairs = len(groups) < len(self.varying)
        return [*self.general, additive, *(self._fitted(groups) if has_pairs else [])]

    @cached_property
    def _least_errors(self) -> Floats:
        return np.asarray(np.min([fit.held_error for fit in self.all], axis=0))

    def error(self, fit: Judged) -> float:
        """On held-out rows, as a multiple of the least."""
        ratios = fit.held_error / self._least_errors
        if fit not in self.general:
            # Outliers that every bank misses would hide what a simpler one misses on the other rows.
            ratios = np.maximum(ratios, fit.ordinary_error / self.general[-1].ordinary_error / CLOSE)
        return float(np.sqrt(np.mean(ratios**2)))

    @cached_property
    def best(self) -> Judged:
        return min(self.all, key=self.error)

    def is_close(self, fit: Judged) -> bool:
        return self.error(fit) <= CLOSE * self.error(self.best)

    def groups(self, fit: Judged, widest: int) -> tuple[Group, ...]:
        """The inputs of each of the fit's tables. It has none where a table would need more than `widest`."""
        if self.is_curve:
            return ((self.varying[0],),)
        if self.options.neuron != "bank":
            return ()
        groups = groups_of(fit.curve)
        if not groups and self.options.form == "table":
            return ((self.varying[0],),)
        return groups if all(len(it) <= widest for it in groups) else ()
