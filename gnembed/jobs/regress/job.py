"""`regress`: fits banks, and lowers the promising ones at several precisions."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from gnembed.arrays import Floats
from gnembed.errors import InputError
from gnembed.fixed.program import interpret
from gnembed.fixed.sums import PRECISIONS
from gnembed.jobs.base import Candidate, Shortlist, Task
from gnembed.jobs.interface import plan_inputs, plan_output, wanted_outputs
from gnembed.jobs.regress.fit import fit_curves
from gnembed.jobs.regress.forms import Lowered, TableForms, neuron_forms
from gnembed.jobs.regress.judging import CLOSE, SHARE, Judged, rms
from gnembed.jobs.regress.outputs import slope_quantities, value_quantities
from gnembed.jobs.regress.paper import paper_trainer
from gnembed.jobs.regress.rows_used import directions, usable_rows
from gnembed.model.curve import Curve, normalised
from gnembed.model.fields import Output, to_steps
from gnembed.model.schema import Model

# The tolerances that tables are tried at, as multiples of the one that uses up the default allowance.
_NEAR = np.array([0.3, 0.5, 0.7, 0.85, 1.0, 1.2])
_FAR = 2 ** np.arange(-3, 14, 0.5)
_SIZES_TRIED = 3


def regress(task: Task) -> Shortlist:
    regression = _Regression(task)
    candidates = list(regression.candidates())
    return Shortlist(candidates, CLOSE * min(it.error for it in candidates), regression.smaller)


class _Regression:
    def __init__(self, task: Task) -> None:
        self.task, self.options = task, task.options
        kept, self.remarks = usable_rows(task)
        self.x, self.y = task.x[kept], task.y[kept]
        values = value_quantities(task)
        self.inputs = plan_inputs(task, self.x, [it.name for it in values])
        self.quantities = values + slope_quantities(values, [(it.column, it.name) for it in self.inputs])
        self.sources = wanted_outputs(task, self.quantities, ["value"])
        self.directions = directions(self.x, self.y)
        self.varying = np.flatnonzero(np.ptp(self.x, axis=0)).tolist()
        if self.options.form == "table" and len(self.varying) > 1:
            raise InputError(
                "--form table needs a single input. Use --form neuron, or choose one with --inputs."
            )

    @cached_property
    def fits(self) -> list[Judged]:
        low, high = [it.min for it in self.inputs], [it.max for it in self.inputs]
        # Rounding would break a rise that only cancelling terms add up to.
        termwise = self.directions if self.options.form == "neuron" and any(self.directions) else None
        fits = fit_curves(
            normalised(self.x, np.array(low), np.array(high)),
            self.y,
            seed=self.options.seed,
            paper=paper_trainer(self.options),
            direction=termwise,
            thorough=self.options.has_budget,
            progress=self.task.progress,
        )
        return [Judged(fit, Curve(fit.bank, low, high), self.x, self.y) for fit in fits]

    @cached_property
    def _least_errors(self) -> Floats:
        return np.asarray(np.min([fit.held_error for fit in self.fits], axis=0))

    def _float_error(self, fit: Judged) -> float:
        return float(np.sqrt(np.mean((fit.held_error / self._least_errors) ** 2)))

    @cached_property
    def best(self) -> Judged:
        return min(self.fits, key=self._float_error)

    @cached_property
    def serious(self) -> Floats:
        return self.best.serious_errors(self.sources)

    @property
    def _is_tabled(self) -> bool:
        return self.options.form != "neuron" and len(self.varying) == 1

    @cached_property
    def _lowered_fits(self) -> list[Judged]:
        if self._is_tabled:
            # A table beats any neuron of one input but a straight line.
            fits = self.fits if self.options.has_budget else [self.best]
            return [fit for fit in fits if not fit.curve.parts and self.options.form == "auto"]
        if self.options.has_budget:
            return self.fits
        close = [fit for fit in self.fits if self._float_error(fit) <= CLOSE * self._float_error(self.best)]
        # Where rounding outweighs the fit's own error, a smaller bank can do as well.
        return [fit for fit in self.fits if fit.curve.parts < close[0].curve.parts][-1:] + close[
            :_SIZES_TRIED
        ]

    def candidates(self) -> Iterator[Candidate]:
        self.task.progress("quantising")
        if self._is_tabled:
            yield from self._tables(_FAR if self.options.has_budget else _NEAR)
        for fit in self._lowered_fits:
            yield from self._neurons(fit)

    def smaller(self) -> list[Candidate]:
        if self._is_tabled:
            return list(self._tables(_FAR[_NEAR.max() < _FAR][::2]))
        fits = [fit for fit in self.fits if fit.curve.parts < self._lowered_fits[0].curve.parts]
        return [candidate for fit in fits for candidate in self._neurons(fit)]

    @cached_property
    def _table_forms(self) -> TableForms:
        worst = self.options.max_error is not None
        return TableForms(self.best.curve, self.inputs, self.varying[0], self.x, self.directions, worst=worst)

    def _tables(self, multiples: Floats) -> Iterator[Candidate]:
        for multiple in multiples:
            outputs = self._outputs(max(multiple, 1) if self.options.has_budget else 1)
            for lowered in self._table_forms.new_forms(outputs, SHARE * multiple * self.serious):
                yield self._candidate(self.best, lowered)

    def _neurons(self, fit: Judged) -> Iterator[Candidate]:
        outputs = self._outputs(1)
        allowance = SHARE * fit.serious_errors(list(range(self.y.shape[1])))
        if max(self.sources) >= self.y.shape[1]:
            allowance = np.minimum(allowance, 2e-3 * np.ptp(self.y, axis=0))
        for precision in PRECISIONS:
            # Narrow weights are no use where their rounding alone passes the allowance many times over.
            if precision.weights == 8 and (allowance < 1e-4 * np.ptp(self.y, axis=0)).any():
                continue
            for multiple in (0.12, 0.3, 0.7, *([3.0] * self.options.has_budget)) if fit.curve.parts else (1,):
                forms = neuron_forms(fit.curve, self.inputs, outputs, precision, multiple * allowance)
                yield from (self._candidate(fit, lowered) for lowered in forms)

    @cached_property
    def _reach(self) -> Floats:
        return self.best.reach(self.sources)

    def _outputs(self, multiple: float) -> list[Output]:
        """Steps of at most half the error, which is the best fit's own and `multiple` allowances."""
        outputs = []
        for source, ends, error in zip(self.sources, self._reach, self.serious, strict=True):
            quantity, is_value = self.quantities[source], source < self.y.shape[1]
            step = np.hypot(self.best.typical_error[source] if is_value else 0, SHARE * multiple * error) / 2
            step = min(step, (self.options.max_error or np.inf) / 4) if is_value else step
            scale = self.options.scales.get(quantity.column if is_value else quantity.name)
            outputs.append(plan_output(self.task, quantity, source, (ends[0], ends[1]), float(step), scale))
        return outputs

    def _fixed(self, lowered: Lowered, x: Floats) -> Floats:
        steps = interpret(lowered.program, to_steps(self.inputs, x))[:, :-1]
        return np.divide(steps, [field.scale for field in lowered.outputs], dtype=np.float64)

    def _candidate(self, fit: Judged, lowered: Lowered) -> Candidate:
        deviations = self._fixed(lowered, fit.points) - fit.exact(self.sources)
        targets = [source for source in self.sources if source < self.y.shape[1]]
        at_held_rows = np.zeros_like(fit.held_residuals)
        at_held_rows[:, targets] = deviations[: len(at_held_rows), : len(targets)]
        scores = fit.scores(self.task.targets, at_held_rows)
        worst = max(score.worst or 0.0 for score in scores)
        if self.options.max_error is not None and targets:
            residuals = self._fixed(lowered, self.x)[:, : len(targets)] - self.y[:, targets]
            worst = max(worst, float(np.abs(residuals).max()))
        model = Model(
            name=self.task.name,
            job="regress",
            options=self.options,
            rows_used=len(self.x),
            scores=scores,
            remarks=self.remarks,
            inputs=self.inputs,
            outputs=lowered.outputs,
            predicted=[it.name for it in self.quantities],
            neuron=fit.curve,
            form=lowered.form,
            program=lowered.program,
        )
        # Added as independent errors, so that no rounding wins by luck on the held-out rows.
        error = np.hypot(self._float_error(fit), (rms(deviations) / self.serious).max())
        return Candidate(model, lowered.derive_bounds, float(error), worst)
