"""From calibrated sensors to a whole node: weights, gates, fault limits, tracker and uncertainty."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from gnembed.arrays import Floats
from gnembed.jobs.fuse import noise, robust
from gnembed.jobs.fuse.calibrate import Calibrated
from gnembed.jobs.fuse.fields import Plan
from gnembed.jobs.fuse.log import Log
from gnembed.jobs.fuse.rows import still_runs
from gnembed.jobs.fuse.tracking import Tracking, best_tracking
from gnembed.jobs.fuse.uncertainty import fitted_doubt
from gnembed.model.node import Node
from gnembed.model.node_graph import FULL_BIAS, GATE
from gnembed.model.node_parts import Doubt, Grid, Sensor

_DRIFTS = 0.3, 0.75
_PATIENCES = 5, 250
Planner = Callable[[tuple[float, float], float, float], Plan]


@dataclass(frozen=True)
class Fitted:
    """`held_out` is the node's value for each row of the log, and `error` ranks it."""

    node: Node
    held_out: Floats
    error: float


class NodeFit:
    """Arrays have a column for each sensor that works."""

    def __init__(self, log: Log, calibrated: list[Calibrated], planner: Planner, seed: int) -> None:
        self._log, self._seed, self._numbers = log, seed, list(log.fits)
        self._calibrated = calibrated
        self._weigh()
        if log.reference is not None and not log.is_flat:
            self._calibrated = [it.then(*self._common_line(log.reference)) for it in calibrated]
            self._weigh()
        self._distances = noise.distances(self._clean)
        self._least_scales = np.maximum(
            np.hypot(self._steps, np.median(self._steps)) / 4, np.sqrt(self._own) / 4
        )
        self._gates = [
            noise.gate_for(*it) for it in zip(self._distances.T, 2 * self._least_scales, strict=True)
        ]
        ends = np.concatenate(
            [
                it.calibration(log.x[fit.rows, n])
                for (n, fit), it in zip(log.fits.items(), self._calibrated, strict=True)
            ]
        )
        middle = robust.row_medians(self._clean)
        self._ends = float(max(np.nanmin(middle), ends.min())), float(min(np.nanmax(middle), ends.max()))
        self.plan = planner(self._ends, float(np.sqrt(self._variance)), min(self._gates))

    def _weigh(self) -> None:
        slopes = np.abs([it.calibration.slope for it in self._calibrated])
        self._steps = slopes * [fit.resolution for fit in self._log.fits.values()]
        self._clean = noise.without_faults(
            np.column_stack([it.held_out for it in self._calibrated]), self._steps
        )
        self._own = noise.own_variances(self._clean, self._steps)
        reference = self._log.reference
        self._weights = noise.best_weights(
            self._own, None if reference is None else self._clean - reference[:, None]
        )
        self._variance = float(self._weights**2 @ self._own)

    def _common_line(self, reference: Floats) -> tuple[float, float]:
        """The gain and shift that suit the sensors' mean, which errs less than any one of them."""
        median = robust.row_medians(self._clean)
        limits = 4 * np.sqrt(self._own + np.median(self._own))
        mean = median + np.nan_to_num(self._clean - median[:, None]).clip(-limits, limits) @ self._weights
        rows = ~np.isnan(mean + reference)
        centre = float(mean[rows].mean())
        design, errors = np.column_stack([np.ones(rows.sum()), mean[rows] - centre]), (reference - mean)[rows]
        weights = robust.trust(design, errors, np.sqrt(self._variance))
        blocks = robust.blocks_of(rows, 2 * robust.BLOCKS)[rows]
        slopes = np.array(
            [
                robust.solved(design, errors, weights * (blocks != it))[1]
                for it in range(-1, 2 * robust.BLOCKS)
            ]
        )
        slope = max(robust.garrotted(float(slopes[0]), 0.0, slopes[1:]), -0.9)
        return 1 + slope, -slope * centre

    def _spread_out(self, z: Floats) -> Floats:
        """With a column for every sensor."""
        wide = np.full(self._log.x.shape, np.nan)
        wide[:, self._numbers] = z
        return wide

    @cached_property
    def held_out(self) -> Floats:
        """The log's calibrated readings, faults and all."""
        shifts = [
            it.held_out - it.calibration(self._log.x[:, n])
            for n, it in zip(self._numbers, self._calibrated, strict=True)
        ]
        values = [
            it.calibration(self._log.raw[:, n]) for n, it in zip(self._numbers, self._calibrated, strict=True)
        ]
        return self._spread_out(np.transpose(values) + np.nan_to_num(np.transpose(shifts)))

    def _sensor(self, column: int, weight: float, grid: Grid) -> Sensor:
        distance, least = self._distances[:, column], float(self._least_scales[column])
        # A distance is scaled by one byte, so only some gates can be had.
        per_gate = 256 * GATE * grid.step
        gate = per_gate / float(np.clip(np.floor(per_gate / self._gates[column]), 1, 255))
        density = noise.noise_density(distance, least, gate, np.random.default_rng([self._seed, column]))
        shape = noise.shape_of(density, float(np.hypot(robust.scale_of(distance), least)), gate)
        runs = still_runs(self._log.x[:, self._numbers[column]])
        patience = int(
            np.clip(2 * np.quantile([last + 1 - first for first, last in runs], 0.995), *_PATIENCES)
        )
        return Sensor(self._calibrated[column].calibration, density, shape, weight, gate, 1.0, patience)

    def _with_sensors(self, node: Node, sensors: list[Sensor]) -> Node:
        by_number = dict(zip(self._numbers, sensors, strict=True))
        return replace(node, sensors=[by_number.get(number) for number in range(self._log.x.shape[1])])

    @cached_property
    def _untracked(self) -> Node:
        """With limits that the clean log never passes, and the uncertainty that the noise predicts."""
        grid, shares = self.plan.grid, self._weights / self._weights.max()
        # A byte is the cheapest weight, unless it is so coarse that a poor sensor would spoil a good one.
        top = 255 if np.maximum(shares, 1 / 255) ** 2 @ self._own < 1.05 * shares**2 @ self._own else 2000
        weights = np.maximum((top * shares).round(), 1)
        sensors = [self._sensor(column, weight, grid) for column, weight in enumerate(weights.tolist())]
        doubt = Doubt(self._unknown_bias, self._variance * float(weights.sum()), self.plan.blind)
        node = self._with_sensors(Node([], grid, doubt), sensors)
        trace = node.trace(self._spread_out(self._clean))
        strays = np.quantile(np.abs(trace.state["bias"][:, self._numbers]), 0.999, axis=0) / FULL_BIAS
        shift = 0.0
        if (reference := self._log.reference) is not None:
            errors = robust.present(np.where(trace.total_weight > 0, reference - trace.value, np.nan))
            shift = float(np.median(errors) + noise.clipped(errors - np.median(errors)).mean())
            self._calibrated, self._clean = (
                [it.then(1.0, shift) for it in self._calibrated],
                self._clean + shift,
            )
        drifts = (1.5 * strays).clip(*_DRIFTS).round(3).tolist()
        pairs = zip(sensors, self._calibrated, drifts, strict=True)
        return self._with_sensors(
            node, [replace(it, calibration=fit.calibration, drift=drift) for it, fit, drift in pairs]
        )

    @property
    def _unknown_bias(self) -> float:
        """Without a reference: the variance of the mean of the sensors' biases, were those independent."""
        alike = [
            it
            for number, it in zip(self._numbers, self._calibrated, strict=True)
            if number in self._log.alike
        ]
        at = np.nanquantile(self._log.target, [0.1, 0.5, 0.9])
        return (
            float(np.mean([(it.calibration(at) - at) ** 2 for it in alike])) / (len(alike) - 1)
            if len(alike) > 1
            else 0.0
        )

    @cached_property
    def tracking(self) -> Tracking:
        trace = self._untracked.trace(self._spread_out(self._clean))
        changes = noise.own_variances(np.diff(self._clean, axis=0), 0 * self._steps) / 2
        white = float(self._weights**2 @ np.minimum(changes, self._own))
        means = np.where(trace.total_weight > 0, trace.value, np.nan)
        return best_tracking(self._untracked, means, self._log.reference, white, self._variance)

    def fitted(self, *, tracked: bool) -> Fitted:
        node, reference = self._untracked, self._log.reference
        kept = self.tracking.kept if tracked else 1.0
        if tracked:
            node = replace(
                node, tracker=self.tracking.tracker, doubt=replace(node.doubt, own=node.doubt.own * kept)
            )
        if reference is not None:
            doubt = fitted_doubt(
                node, self._spread_out(self._clean), reference, np.random.default_rng(self._seed)
            )
            node = replace(node, doubt=doubt)
        # Rounding to the grid and to the field adds its share, and the doubt of no data is the greatest.
        rounding = (node.grid.step**2 + self.plan.outputs[0].scale ** -2) / 12
        node = replace(node, doubt=replace(node.doubt, shared=node.doubt.shared + rounding))
        value = node.trace(self.held_out).value
        if reference is None:
            return Fitted(node, value, float(np.sqrt(self._variance * kept)))
        return Fitted(node, value, float(np.sqrt(np.nanmean(noise.clipped(value - reference) ** 2))))
