"""One call of a fusion node, written once. As it stands it is the float model; quantised, it is the C."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from gnembed.arrays import Floats
from gnembed.fixed import node_ops, ops
from gnembed.fixed.builder import Builder, Value
from gnembed.fixed.exact import applied
from gnembed.fixed.ranges import LIMITS, CType
from gnembed.model.node_parts import SHAPE_POINTS, Learned, Tracker

NODE_FLAGS = {"DEGRADED": 2, "DISAGREE": 4, "NO_DATA": 8}
NARROW_REACH = 15800
"""Up to this reach, the difference of two levels and a tracker's step fit 16 bits."""
GATE = 32
"""A distance from the median is counted in this many parts of the sensor's gate."""
MOST_JUMP = 1000
# A sensor's bias forgets a sixteenth at each call. These fill 16 bits without ever passing them.
_BIAS_KEPT, _BIAS_GAIN = 240, 63
FULL_BIAS = GATE * _BIAS_GAIN * 256 // (256 - _BIAS_KEPT)
# Calibrations are trusted to agree within 1 / 2**3 of the distance that they are extrapolated by.
_SLACK_BITS = 3
_SPEED_BITS, _MOST_SPEED = 4, 16000


class Fault(IntEnum):
    NONE = 0
    MISSING = 1
    STUCK = 2
    SPIKE = 3
    OFFSET = 4
    DRIFT = 5


@dataclass(frozen=True)
class Outcome:
    """`value` and `uncertainty` are in the grid's steps. `total` is the sum of the weights used."""

    value: Value
    uncertainty: Value
    used: Value
    status: Value
    total: Value


@dataclass(frozen=True)
class _Screened:
    """Lane by lane, but for the masks: `candidates` are present and not stuck, and `voters` are trusted."""

    levels: Value
    bias: Value
    reason: Value
    candidates: Value
    voters: Value


class Graph:
    """In real numbers, for an ExactBuilder. To quantise it is to override `rounded` and the two curves."""

    def __init__(self, learned: Learned, builder: Builder) -> None:
        self.learned, self.builder, self.grid = learned, builder, learned.grid
        self._level_type: CType = "int16_t" if self.grid.reach <= NARROW_REACH else "int32_t"
        self._bits = builder.constant(1 << np.arange(len(learned.sensors)), "bit")
        self.least_total = min(sensor.weight for sensor in learned.live) / 2

    def rounded(self, numbers: Floats | float) -> Any:
        return numbers

    def weights(self, place: Value) -> Value:
        """`place` runs from 0 to 2 * GATE across the gate."""
        return applied(self.exact_weights, place)

    def deviation(self, total: Value) -> Value:
        return applied(self.exact_deviation, total)

    def exact_weights(self, places: Floats) -> Floats:
        lanes = zip(self.learned.lanes, places / GATE - 1, strict=True)
        return np.array([it.weight * np.interp(at, SHAPE_POINTS, it.shape) for it, at in lanes])

    def exact_deviation(self, totals: Floats) -> Floats:
        deviation = self.learned.doubt.deviation(np.maximum(totals, self.least_total))
        return deviation * self.grid.fineness / self.grid.step

    def call(self, levels: Value, given: Value) -> Outcome:
        """`levels` has each sensor's calibrated reading in steps, and `given` the bits of those that count."""
        reach = self.grid.reach
        kept = self.builder.state("value", self._level_type, note="the last fused value")
        held = kept.clamp(-reach, reach).named("held")
        seen = self._screened(levels, given)
        median = seen.levels.then(node_ops.Median(), seen.voters, held).named("median")
        distance = (seen.levels - median).named("distance")
        is_candidate = (seen.candidates & self._bits).named("is_candidate")
        place, is_outlier = self._placed(distance, median)
        used = is_outlier.select(0, seen.voters & self._bits).named("is_used")
        weights = used.select(self.weights(place), 0).named("weight")
        bias = seen.bias.times(_BIAS_KEPT, 8) + (place.times(_BIAS_GAIN) - GATE * _BIAS_GAIN)
        self._bias.store(is_candidate.select(bias, seen.bias).named("next_bias"))
        self._fault.store(used.select(Fault.NONE.value, seen.reason).named("next_fault"))
        majority = used.select(1, (given & self._bits).select(-1, 0)).reduce("sum").named("majority")
        spread = is_candidate.select(distance.then(ops.Absolute()), 0).reduce("max").named("spread")
        total = weights.reduce("sum").named("total_weight")

        value = self._mean(seen.levels, distance, median, weights, total)
        if self.learned.tracker:
            value = self.tracked([self.learned.tracker], value, held, seen.voters)
        kept.store(value)
        used, disagree = used.reduce("sum").named("used"), majority.less(1).named("disagree")
        deviation = self.deviation(total)
        widened = spread.window(0, self._in_fine_steps(self.learned.doubt.blind) // self.grid.fineness)
        doubt = disagree.select(widened.times(self.grid.fineness), 0).then(ops.Maximum(), deviation)
        uncertainty = seen.voters.select(doubt, self._in_fine_steps(self.learned.doubt.blind))
        degraded, split, no_data = NODE_FLAGS.values()
        flags = disagree.select(degraded | split, used.equals(self.learned.live_mask).select(0, degraded))
        status = seen.voters.select(flags, degraded | no_data).named("flags")
        return Outcome(value, uncertainty.named("doubt"), used, status, total)

    def _in_fine_steps(self, deviation: float) -> int:
        return round(deviation * self.grid.fineness / self.grid.step)

    def _by_sensor(self, name: str, numbers: Sequence[float]) -> Value:
        return self.builder.constant(self.rounded(np.array(numbers)), name)

    def _screened(self, levels: Value, given: Value) -> _Screened:
        """Sets aside the sensors that are missing, stuck, or have strayed over the last calls."""
        state, sensors = self.builder.state, self.learned.lanes
        last = state("last", self._level_type, len(sensors), "each sensor's last calibrated reading")
        self._bias = state("bias", "int16_t", len(sensors), "its recent distance from the median")
        still = state("still", "uint8_t", len(sensors), "calls in which it stood still while another moved")
        self._fault = fault = state("fault", "uint8_t", len(sensors), "why it was left out")
        moved = state("moved", "uint8_t", note="whether any reading changed")
        split = state("split", "uint8_t", note="whether the trusted sensors were no majority")

        present = (given & self._bits).named("is_present")
        levels = present.select(levels, last.clamp(-self.grid.reach, self.grid.reach)).named("level")
        same = levels.equals(last).named("is_same")
        count = same.select(still.then(ops.Minimum(), 254) + (moved & 1), 0).named("next_still")
        last.store(levels)
        still.store(count)
        moved.store(same.reduce("min").named("none_moved").equals(0))

        # A sensor that has strayed must come back to half its limit.
        limit = self._by_sensor("drift", [it.drift * FULL_BIAS / 256 for it in sensors])
        limit = fault.less(Fault.OFFSET.value).select(limit, limit >> 1).named("drift_limit")
        strays = limit.less((self._bias >> 8).then(ops.Absolute())).named("strays")
        # Standing still is no fault until the others have moved away.
        in_doubt = strays | fault.equals(Fault.STUCK.value) | split
        overdue = self._by_sensor("patience", [it.patience for it in sensors]).less(count)
        stuck = overdue.select(in_doubt, 0).named("is_stuck")
        how = fault.outside(Fault.SPIKE.value, Fault.OFFSET.value).select(
            Fault.DRIFT.value, Fault.OFFSET.value
        )
        reason = stuck.select(Fault.STUCK.value, strays.select(how.named("how"), Fault.SPIKE.value))
        reason = present.select(reason, Fault.MISSING.value).named("reason")

        candidate = stuck.select(0, present).named("candidate")
        candidates = candidate.reduce("sum").named("candidates")
        trusted = strays.select(0, candidate).reduce("sum").named("trusted")
        balance = candidate.select(strays.select(-1, 1), 0).reduce("sum").named("balance")
        split.store(trusted.equals(candidates).select(0, balance.less(1)))
        # A minority can never shut the majority out.
        voters = balance.less(0).select(candidates, trusted).named("voters")
        return _Screened(levels, stuck.select(0, self._bias).named("kept_bias"), reason, candidates, voters)

    def _placed(self, distance: Value, median: Value) -> tuple[Value, Value]:
        """Each reading's place across its gate, and whether it lies outside."""
        trained = round(self.grid.trained / self.grid.step)
        slack = (median.then(ops.Absolute()).window(trained, self.grid.reach) >> _SLACK_BITS).named("slack")
        excess = distance - distance.clamp(self.builder.constant(0) - slack, slack)
        gains = self._by_sensor(
            "per_gate", [256 * GATE * self.grid.step / it.gate for it in self.learned.lanes]
        )
        scaled = excess.clamp(*LIMITS["int16_t"]).times(gains, 8).named("scaled")
        return scaled.window(-GATE, GATE - 1).named("place"), scaled.outside(-GATE, GATE - 1).named(
            "is_outlier"
        )

    def _mean(self, levels: Value, distance: Value, median: Value, weights: Value, total: Value) -> Value:
        """Of unsigned 16-bit terms: the levels where they fit, else their distances from the median."""
        reach = self.grid.reach
        is_narrow = reach <= NARROW_REACH
        terms = levels + reach if is_narrow else distance.window(-NARROW_REACH, NARROW_REACH)
        moment = terms.times(weights).reduce("sum").named("moment")
        quotient = (moment + self.half(total)).then(node_ops.Divide(), total).named("quotient")
        mean = quotient.window(0, 2 * min(reach, NARROW_REACH)) - min(reach, NARROW_REACH)
        mean = mean if is_narrow else (median + mean).clamp(-reach, reach)
        return total.select(mean, median).named("mean")

    def half(self, divisor: Value) -> Value | int:
        """What makes a quotient round to the nearest."""
        return 0

    def tracked(self, trackers: Sequence[Tracker], mean: Value, held: Value, has_data: Value) -> Value:
        """Several trackers run side by side, for training to choose among them."""
        speed = self.builder.state("speed", "int16_t", len(trackers), "the tracker's change a call")
        running = self.builder.state("running", "uint8_t", note="whether the last call had data")
        running.store(has_data.select(1, 0))
        jump = self._by_sensor("jump", [min(it.jump / self.grid.step, MOST_JUMP) for it in trackers])
        back = self.builder.constant(0) - jump
        change = speed.clamp(-_MOST_SPEED, _MOST_SPEED).named("change")
        miss = (mean - (held + (change >> _SPEED_BITS))).named("miss")
        limited = miss.clamp(back, jump)
        follows = running.select(has_data.select(limited.equals(miss), 0), 0).named("follows")
        betas = self._by_sensor("beta", [256 * it.beta for it in trackers])
        lags = self._by_sensor("lag", [256 * (1 - it.alpha) for it in trackers])
        speed.store(
            follows.select(change + limited.times(1 << _SPEED_BITS).times(betas, 8), 0).named("next_speed")
        )
        return follows.select(mean - limited.times(lags, 8), mean).named("tracked")
