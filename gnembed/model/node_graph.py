"""One call of a fusion node, written once. As it stands it is the float model; quantised, it is the C."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import reduce
from typing import Any

import numpy as np

from gnembed.arrays import Floats
from gnembed.fixed import node_ops, ops
from gnembed.fixed.builder import Builder, Value
from gnembed.fixed.exact import applied
from gnembed.fixed.ranges import LIMITS, CType, narrowest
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
# A quarter of that is added to the uncertainty.
_SLACK_BITS, _DOUBT_BITS = 3, 2
EXTRAPOLATION_DOUBT = 2.0 ** -(_SLACK_BITS + _DOUBT_BITS)
_SPEED_BITS, _MOST_SPEED = 4, 15360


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
class Masks:
    """A bit for each sensor. Each mask is part of the one before: `candidates` are not stuck."""

    given: Value
    candidates: Value
    voters: Value
    used: Value


class Graph:
    """In real numbers, for an ExactBuilder. To quantise it is to override the rounding and the two curves."""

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
        """`levels` has each sensor's calibrated reading in steps. `given` marks those that count."""
        state, everyone = self.builder.state, self.learned.live_mask
        held = state("value", self._level_type, note="the last fused value")
        last = held if self._level_type == "int16_t" else held.clamp(-self.grid.reach, self.grid.reach)
        mask_type = narrowest(0, everyone)
        stuck = state("stuck", mask_type, note="a bit for each sensor that is stuck")
        strayed = state("strayed", mask_type, note="a bit for each that has long been far from the median")

        candidates = (given & self.others(stuck)).named("candidates")
        trusted = (candidates & self.others(strayed)).named("trusted")
        lead = self._lead(trusted, candidates).named("trusted_lead")
        # A minority can never shut the majority out.
        voters = lead.less(0).select(candidates, trusted).named("voters")
        is_split = trusted.equals(candidates).select(0, lead.less(1)).named("is_split")
        median = levels.then(node_ops.Median(), voters, last).named("median")

        distance = (levels - median).named("distance")
        trained = round(self.grid.trained / self.grid.step)
        slack = ((median.then(ops.Absolute()) - trained).then(ops.Maximum(), 0) >> _SLACK_BITS).named("slack")
        place, is_near = self._placed(distance, slack)
        is_used = is_near.select(voters & self._bits, 0).named("is_used")
        weights = is_used.select(self.weights(place), 0).named("weight")
        total, used = weights.reduce("sum").named("total_weight"), is_used.reduce("sum").named("used")
        disagree = self._lead(used, given).named("used_lead").less(1).named("disagree")
        value = self._mean(levels, distance, median, weights, total)
        if self.learned.tracker:
            value = self.tracked([self.learned.tracker], value, last, voters)
        value = voters.select(value, last).named("fused")
        held.store(value)

        masks = Masks(given, candidates, voters, used)
        self._name_faults(masks)
        strays = self._strays(masks, place, strayed)
        strayed.store(strays)
        # Standing still is no fault until the others have moved away.
        stuck.store(
            (self._overdue(levels, given) & is_split.select(everyone, strays | stuck)).named("now_stuck")
        )

        degraded, no_majority, no_data = NODE_FLAGS.values()
        flags = disagree.select(degraded | no_majority, used.equals(everyone).select(0, degraded))
        status = voters.select(flags, degraded | no_data).named("flags")
        deviation = self.deviation(total) + (slack >> _DOUBT_BITS).times(self.grid.fineness)
        blind = round(self.learned.doubt.blind * self.grid.fineness / self.grid.step)
        return Outcome(value, disagree.select(blind, deviation).named("doubt"), used, status, total)

    def others(self, mask: Value) -> Value:
        """The bits of the working sensors that are not in the mask."""
        everyone = self.learned.live_mask
        return (self.builder.constant(everyone) - (mask & everyone)).named(f"not_{mask.name}")

    def _by_sensor(self, name: str, numbers: Sequence[float] | Floats) -> Value:
        return self.builder.constant(self.rounded(np.array(numbers)), name)

    def _count(self, mask: Value) -> Value:
        lanes = len(self.learned.sensors)
        ones = ops.Interpolate(table=tuple(it.bit_count() for it in range(1 << min(lanes, 4))), bits=0)
        nibbles = [mask] if lanes <= 4 else [(mask & 15 << low) >> low for low in range(0, lanes, 4)]
        return reduce(
            Value.__add__, (it.then(ones).named("ones", "The bits set in a number") for it in nibbles)
        )

    def _lead(self, some: Value, among: Value) -> Value:
        """By how many the sensors of a mask outnumber the rest of a larger one."""
        return self._count(some).times(2) - self._count(among)

    def _placed(self, distance: Value, slack: Value) -> tuple[Value, Value]:
        """Each reading's place across its gate, and whether it lies within."""
        excess = (distance.then(ops.Absolute()) - slack).clamp(0, LIMITS["int16_t"][1]).named("excess")
        gains = [256 * GATE * self.grid.step / it.gate for it in self.learned.lanes]
        scaled = excess.times(self._by_sensor("per_gate", gains), 8).named("scaled")
        part = scaled.then(ops.Minimum(), GATE - 1).named("part")
        place = distance.less(0).select(self.builder.constant(GATE) - part, part + GATE)
        return place.named("place"), scaled.less(GATE).named("is_near")

    def _name_faults(self, masks: Masks) -> None:
        is_used = masks.used & self._bits
        fault = self.builder.state("fault", "uint8_t", len(self.learned.sensors), "why each was left out")
        # An offset begins as a spike, and a drift begins within the gate.
        has_jumped = fault.equals(Fault.SPIKE.value) | fault.equals(Fault.OFFSET.value)
        reason = has_jumped.select(Fault.OFFSET.value, Fault.DRIFT.value)
        reason = (masks.voters & self._bits).select(Fault.SPIKE.value, reason)
        reason = (masks.candidates & self._bits).select(reason, Fault.STUCK.value)
        reason = (masks.given & self._bits).select(reason, Fault.MISSING.value)
        fault.store(is_used.select(Fault.NONE.value, reason).named("reason"))

    def _strays(self, masks: Masks, place: Value, strayed: Value) -> Value:
        """The sensors whose mean place is past their limit. One that has strayed must halve it."""
        sensors = self.learned.lanes
        bias = self.builder.state(
            "bias", "int16_t", len(sensors), "each one's recent distance from the median"
        )
        updated = bias.times(_BIAS_KEPT, 8) + (place.times(_BIAS_GAIN) - GATE * _BIAS_GAIN)
        # A gap leaves it as it was. A stuck sensor starts afresh, so that it is back as soon as it moves.
        updated = (masks.candidates & self._bits).select(updated, (masks.given & self._bits).select(0, bias))
        bias.store(updated.named("next_bias"))
        limit = self._by_sensor("drift", [it.drift * FULL_BIAS / 256 for it in sensors])
        limit = (strayed & self._bits).select(limit >> 1, limit).named("drift_limit")
        return (
            limit.less((updated >> 8).then(ops.Absolute()))
            .select(self._bits, 0)
            .reduce("sum")
            .named("strays")
        )

    def _overdue(self, levels: Value, given: Value) -> Value:
        """The sensors that have stood still for unusually many calls in which another moved."""
        state, sensors = self.builder.state, self.learned.lanes
        last = state("last", self._level_type, len(sensors), "its last calibrated reading")
        still = state("still", "uint8_t", len(sensors), "calls in which it stood still while another moved")
        moved = state("moved", "uint8_t", note="whether any reading changed")
        latest = (given & self._bits).select(levels, last).named("latest")
        last.store(latest)
        same = latest.equals(last).named("is_same")
        count = same.select(still.then(ops.Minimum(), 254) + (moved & 1), 0).named("next_still")
        still.store(count)
        moved.store(same.select(0, 1).reduce("max").named("any_moved"))
        patience = self._by_sensor("patience", [it.patience for it in sensors])
        return patience.less(count).select(self._bits, 0).reduce("sum").named("overdue")

    def _mean(self, levels: Value, distance: Value, median: Value, weights: Value, total: Value) -> Value:
        """Of unsigned 16-bit terms: the levels where they fit, else their distances from the median."""
        reach = self.grid.reach
        is_narrow = reach <= NARROW_REACH
        terms = levels + reach if is_narrow else distance.window(-NARROW_REACH, NARROW_REACH)
        moment = terms.times(weights).reduce("sum").named("moment")
        quotient = (moment + self.half(total)).then(node_ops.Divide(), total).named("quotient")
        mean = quotient.then(ops.Minimum(), 2 * min(reach, NARROW_REACH)) - min(reach, NARROW_REACH)
        mean = mean if is_narrow else (median + mean).clamp(-reach, reach)
        return total.select(mean, median).named("mean")

    def half(self, divisor: Value) -> Value | int:
        """What makes a quotient round to the nearest."""
        return 0

    def tracked(self, trackers: Sequence[Tracker], mean: Value, held: Value, has_data: Value) -> Value:
        """Several trackers, of one jump, run side by side for training to choose among them."""
        speed = self.builder.state("speed", "int16_t", len(trackers), "the tracker's change a call")
        running = self.builder.state("running", "uint8_t", note="whether the last call had data")
        running.store(has_data.select(1, 0))
        reach, jump = self.grid.reach, min(round(trackers[0].jump / self.grid.step), MOST_JUMP)
        change = speed.window(-_MOST_SPEED, _MOST_SPEED).named("change")
        expected = (
            held.window(-reach, reach) + (change >> _SPEED_BITS) - (reach + (_MOST_SPEED >> _SPEED_BITS))
        )
        miss = (mean - expected.named("expected")).named("miss")
        follows = miss.outside(-jump, jump).select(0, running).named("follows")

        alphas, betas = np.array([(it.alpha, it.beta) for it in trackers]).T
        limited = miss.window(-jump, jump).named("limited")
        faster = self.share(limited.times(1 << _SPEED_BITS), jump << _SPEED_BITS, betas, "beta")
        speed.store(follows.select(change - _MOST_SPEED + faster, 0).named("next_speed"))
        return follows.select(mean - self.share(limited, jump, 1 - alphas, "lag"), mean).named("tracked")

    def share(self, value: Value, zero: int, shares: Floats, name: str) -> Value:
        """Of a value that is counted from `zero`, since an unsigned product is the cheaper."""
        return (value - zero).times(self._by_sensor(name, 256 * shares), 8)
