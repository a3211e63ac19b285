"""`fuse`: calibrates the sensors, fits nodes with and without curves and a tracker, and lowers each."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec.structs import replace

from gnembed.arrays import Floats
from gnembed.errors import InputError
from gnembed.fixed.builder import unrolled
from gnembed.fixed.program import interpret
from gnembed.jobs.base import Candidate, Shortlist, Task
from gnembed.jobs.fuse import fields
from gnembed.jobs.fuse.fit import Fitted, NodeFit
from gnembed.jobs.fuse.levels import Levels
from gnembed.jobs.fuse.log import Log
from gnembed.jobs.fuse.lower import lowered
from gnembed.jobs.fuse.remarks import defines, remarks
from gnembed.jobs.fuse.robust import despiked, row_medians
from gnembed.jobs.interface import plan_inputs, wanted_outputs
from gnembed.jobs.regress.paper import paper_trainer
from gnembed.model.fields import Input
from gnembed.model.node import VALUE
from gnembed.model.node_graph import EXTRAPOLATION_DOUBT
from gnembed.model.schema import Model, Score

_CLOSE = 1.03
# The error that the tables of the bends may add, as a share of the node's own.
_TABLE_SHARE = 0.2


def fuse(task: Task) -> Shortlist:
    if task.options.form == "neuron":
        raise InputError(
            "a node reads its neurons from tables, so --form neuron does not apply. Leave it out."
        )
    candidates = list(_Fusion(task).candidates())
    return Shortlist(candidates, _CLOSE * min(candidate.error for candidate in candidates))


class _Fusion:
    def __init__(self, task: Task) -> None:
        self.task, self.options, self.log = task, task.options, Log(task)
        self.quantities = fields.quantities(task, self.log.reference_name)
        self.sources = wanted_outputs(task, self.quantities, [it.kind for it in self.quantities])
        self.inputs = self._inputs()

    def _inputs(self) -> list[Input]:
        """A working range holds the readings that agreed with the others, so a spike lies outside it."""
        log, columns = self.log, {}
        lines = np.column_stack([fit.line.held_out for fit in log.fits.values()])
        distances = np.abs(lines - despiked(row_medians(lines))[:, None])
        for (number, fit), distance in zip(log.fits.items(), distances.T, strict=True):
            agreed = fit.rows | np.isnan(log.target) & (distance <= distance[fit.rows].max())
            columns[number] = np.resize(log.x[agreed, number], len(log.x))
        # A dead sensor keeps the field that it has. A new one, once mended, is likely like its neighbour.
        stand_in = np.zeros(len(log.x)) if self.task.shipped else next(iter(columns.values()))
        x = np.column_stack([columns.get(number, stand_in) for number in range(log.x.shape[1])])
        return plan_inputs(self.task, x, [it.name for it in self.quantities], headroom=fields.HEADROOM)

    def candidates(self) -> Iterator[Candidate]:
        task, options, fits = self.task, self.options, self.log.fits.values()
        task.progress("calibrating")
        paper = paper_trainer(options)
        lines, curves = [fit.line for fit in fits], [fit.curve(options.seed, paper) for fit in fits]
        is_bent = any(it.calibration.bend for it in curves)
        for calibrated in [curves, *[lines] * (is_bent and not paper)]:
            task.progress("learning each sensor's noise")
            fit = NodeFit(self.log, calibrated, partial(fields.plan, task, self.quantities), options.seed)
            tracked = options.tracker == "on" or (options.tracker == "auto" and fit.tracking.helps)
            may_do_without = tracked and options.tracker == "auto" and options.has_budget
            for fitted in (fit.fitted(tracked=it) for it in [tracked, *[False] * may_do_without]):
                candidate = self._candidate(fit, fitted)
                yield candidate
                if options.max_cycles is not None:
                    flat = replace(candidate.model, program=unrolled(candidate.model.program))
                    yield Candidate(flat, candidate.derive_bounds, candidate.error, candidate.worst_error)

    def _candidate(self, fit: NodeFit, fitted: Fitted) -> Candidate:
        node, log = fitted.node, self.log
        levels = Levels(node, self.inputs, max(_TABLE_SHARE * fitted.error / node.grid.step, 0.5))
        outputs, program = lowered(node, levels, self.inputs, [fit.plan.outputs[it] for it in self.sources])
        model = Model(
            name=self.task.name,
            job="fuse",
            options=self.options,
            rows_used=len(log.raw),
            scores=[],
            remarks=list(remarks(self.task, log, node)),
            inputs=self.inputs,
            outputs=outputs,
            defines=defines(self.inputs),
            predicted=[it.name for it in self.quantities],
            neuron=node,
            form="table",
            program=program,
        )
        score = self._score(model, fit, fitted)
        worst = None if log.reference is None else score.worst
        return Candidate(replace(model, scores=[score]), partial(_bounds, model, levels), fitted.error, worst)

    def _score(self, model: Model, fit: NodeFit, fitted: Fitted) -> Score:
        """Against the reference. Without one, the best sensor stands in, and is left out of the node."""
        log, node, raw, z = self.log, fitted.node, self.log.raw, fit.held_out
        column, measure, truth, value = log.reference_name, "RMSE", log.reference, fitted.held_out
        if truth is None or column is None:
            best = int(np.argmax([sensor.weight if sensor else 0 for sensor in node.sensors]))
            column, measure, truth = self.task.inputs[best], "RMSE from the other sensors", z[:, best]
            raw, z = (np.where(np.arange(it.shape[1]) == best, np.nan, it) for it in (raw, z))
            value = node.trace(z).value
        if VALUE in self.sources:
            value = value + model.predict_fixed(raw)[:, 0] - model.predict(raw)[:, VALUE]
        # A row with no sensor is judged by the value that it holds, once there has been one.
        median, rows = row_medians(z), ~np.isnan(truth) & np.logical_or.accumulate(~np.isnan(z).all(axis=1))
        median = median[np.maximum.accumulate(np.arange(len(z)) * ~np.isnan(median))]
        errors, baseline = (value - truth)[rows], (median - truth)[rows]
        return Score(
            column,
            measure,
            _rms(errors),
            _rms(baseline),
            "the calibrated median",
            len(errors),
            float(np.abs(errors).max()),
        )


def _rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _bounds(model: Model, levels: Levels) -> list[float | None]:
    """For a first call with one sensor alone, whose value is that sensor's calibration."""
    node, step, level_error = model.node, model.node.grid.step, levels.worst_error()
    # Within the trained range a sensor's uncertainty is constant, so one reading of each tries the table.
    middles = [(it.min + it.max) / 2 for it in model.inputs]
    alone = np.where(np.eye(len(model.inputs)), middles, np.nan)
    words = np.pad(model.input_words(alone), ((0, 0), (0, len(model.program.state_words))))
    results, exact = interpret(model.program, words), node.predict_first(alone)
    bounds: list[float | None] = []
    for field, steps in zip(model.outputs, results.T, strict=False):
        rounding = 1 / field.scale if step * field.scale < 0.75 else 0
        if field.source == VALUE:
            bounds.append(level_error * step + rounding / 2)
        else:
            table_error = float(np.abs(field.to_units(steps) - exact[:, field.source]).max())
            bounds.append(table_error + 2 * (1 + level_error * EXTRAPOLATION_DOUBT) * step + 2 * rounding)
    return bounds
