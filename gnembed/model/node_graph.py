"""One call of a fusion node, written once. As it stands it is the float model; quantised, it is the C."""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import reduce
from typing import Literal

import numpy as np

from gnembed.arrays import Floats
from gnembed.fixed import node_ops, ops
from gnembed.fixed.builder import Builder, Value
from gnembed.fixed.exact import applied
from gnembed.fixed.ranges import LIMITS, CType, narrowest
from gnembed.model.node_parts import SHAPE_POINTS, Learned
from gnembed.model.node_tracker import TrackerGraph

NODE_FLAGS = {"DEGRADED": 2, "DISAGREE": 4, "NO_DATA": 8}
NARROW_REACH = 15000
"""Up to this reach, the difference of two levels and a tracker's step fit 16 bits."""
GATE = 15
"""A distance from the median is counted in this many parts of the sensor's gate."""
# A sensor's score forgets about a tenth at each call, and fits a byte.
SCORE_KEPT = 232
FULL_SCORE = GATE * 256 // (256 - SCORE_KEPT)
_WARINESS = 14
PROBATION = 255
"""A sensor that strayed, and is then left alone, counts again at this many readings."""
# Calibrations are trusted to agree within 1 / 2**3 of the distance that they are extrapolated by.
# A quarter of that is added to the uncertainty.
_SLACK_BITS, _DOUBT_BITS = 3, 2
EXTRAPOLATION_DOUBT = 2.0 ** -(_SLACK_BITS + _DOUBT_BITS)


class Fault(IntEnum):
    NONE = 0
    MISSING = 1
    STUCK = 2
    DRIFT = 3
    SPIKE = 4
    OFFSET = 5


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


class Graph(TrackerGraph):
    """In real numbers, for an ExactBuilder. To quantise it is to override the rounding and the curves."""

    score_lost = 0.0
    """What rounding down takes from a score, in gates."""

    def __init__(self, learned: Learned, builder: Builder) -> None:
        super().__init__(learned.grid, builder)
        self.learned = learned
        self._level_type: CType = "int16_t" if self.grid.reach <= NARROW_REACH else "int32_t"
        self._bits = builder.constant(1 << np.arange(len(learned.sensors)), "bit")

    def weights(self, part: Value, is_below: Value) -> Value:
        return applied(self.exact_weights, is_below.select(part.times(-1), part))

    def quotient(self, moment: Value, total: Value) -> Value:
        """Zero where the total is."""
        return moment.times(applied(lambda totals: 1 / np.maximum(totals, 1e-30), total))

    def deviation(self, total: Value) -> Value:
        return applied(self.exact_deviation, total)

    def exact_weights(self, parts: Floats) -> Floats:
        lanes = zip(self.learned.lanes, parts / GATE, strict=True)
        return np.array([it.weight * np.interp(at, SHAPE_POINTS, it.shape) for it, at in lanes])

    def exact_deviation(self, totals: Floats) -> Floats:
        least = min(sensor.weight for sensor in self.learned.live) / 2
        return self.learned.doubt.deviation(np.maximum(totals, least)) * self.grid.fineness / self.grid.step

    def call(self, levels: Value, given: Value) -> Outcome:
        """`levels` has each sensor's calibrated reading in steps. `given` marks those that count."""
        state, everyone, reach = self.builder.state, self.learned.live_mask, self.grid.reach
        overdue = self._overdue(levels, given)
        # Halving bounds any bits more cheaply than a clamp does.
        held = state("value", self._level_type, note="twice the last fused value")
        last = (held >> 1).named("last_value")
        last = last if self._level_type == "int16_t" else last.clamp(-reach, reach)
        mask_type = narrowest(0, (1 << len(self.learned.sensors)) - 1)
        was_stuck = state("stuck", mask_type, note="a bit for each sensor that is stuck")
        stuck = (was_stuck & overdue).named("still_stuck")
        strayed = state("strayed", mask_type, note="a bit for each that has long been far from the median")

        candidates = (given & self.others(stuck)).named("candidates")
        trusted = (candidates & self.others(strayed)).named("trusted")
        friends, doubted = self._count(trusted), self._count((candidates & strayed).named("doubted"))
        readings = self._count(given)
        # A minority can never shut the majority out.
        majority = friends.less(doubted).select(candidates, trusted).named("majority")
        voters = self._may_vote(readings, doubted).select(majority, trusted).named("voters")
        # Standing still is no fault until the others have moved away, or there is no majority to say.
        suspects = doubted.less(friends).select(strayed, everyone).named("suspects")
        is_calm = (given & self.others(overdue)).equals(0).named("is_calm")
        was_stuck.store(is_calm.select(stuck, stuck | overdue & suspects).named("now_stuck"))
        median = levels.then(node_ops.Median(), voters, last).named("median")

        trained = round(self.grid.trained / self.grid.step)
        beyond = (median.then(ops.Absolute()) - trained).then(ops.Maximum(), 0).named("beyond")
        slack = (beyond >> _SLACK_BITS).named("slack")
        distance = (levels - median).named("distance")
        is_below, size = distance.less(0).named("is_below"), distance.then(ops.Absolute()).named("size")
        part = self._part_of_gate(size, slack)
        is_used = part.less(GATE).select(voters & self._bits, 0).named("is_used")
        weights = is_used.select(self.weights(part, is_below), 0).named("weight")
        total, used = weights.reduce("sum").named("total_weight"), is_used.reduce("sum").named("used")
        moment = (
            (distance.window(-self._widest, self._widest) - self._widest)
            .times(weights)
            .reduce("sum")
            .named("moment")
        )
        masks = Masks(given, candidates, voters)
        self._name_faults(masks, is_used)
        strayed.store(self._strays(masks, part, (strayed | overdue).named("wary")))

        total = total.then(ops.Minimum(), math.ceil(sum(it.weight for it in self.learned.live)))
        correction = self.quotient(moment, total)
        # It never passes the widest distance, but the range analysis cannot see that.
        if self.learned.tracker or not (median + correction).times(2).range.fits(self._level_type):
            correction = correction.window(-self._widest, self._widest) - self._widest
        value = (median + correction.named("correction")).named("mean")
        widening = slack >> _DOUBT_BITS
        if self.learned.tracker:
            value, lag = self.tracked([self.learned.tracker], value, last, voters)
            widening += lag
        if not (value + value).range.fits(self._level_type):
            value = value.clamp(-reach, reach)
        value = voters.select(value, last).named("fused")
        held.store(value + value)

        agree = (readings >> 1).less(self._count(used))
        degraded, no_majority, no_data = NODE_FLAGS.values()
        flags = agree.named("agree").select(used.equals(everyone).select(0, degraded), degraded | no_majority)
        status = voters.select(flags, degraded | no_data).named("flags")
        deviation = self.deviation(total) + widening.times(self.grid.fineness)
        blind = round(self.learned.doubt.blind * self.grid.fineness / self.grid.step)
        return Outcome(value, agree.select(deviation, blind).named("doubt"), used, status, total)

    def others(self, mask: Value) -> Value:
        """The bits of the working sensors that are not in the mask."""
        everyone = self.learned.live_mask
        return (self.builder.constant(everyone) - (mask & everyone)).named(f"not_{mask.name}")

    @property
    def _widest(self) -> int:
        """The most that a distance counts for in the mean: past every gate that has a say."""
        return math.ceil(max(it.gate for it in self.learned.live if it.weight >= 0.5) / self.grid.step)

    def _count(self, mask: Value) -> Value:
        lanes = len(self.learned.sensors)
        width = lanes if lanes <= 6 else 4
        ones = ops.Interpolate(table=tuple(it.bit_count() for it in range(1 << width)), bits=0)
        pieces = [mask] if lanes == width else [(mask & 15 << low) >> low for low in range(0, lanes, 4)]
        return reduce(
            Value.__add__, (it.then(ones).named("ones", "The bits set in a number") for it in pieces)
        )

    def _may_vote(self, readings: Value, doubted: Value) -> Value:
        """Whether those that strayed may. One alone agrees only with itself, which proves nothing."""
        probation = self.builder.state("probation", "uint8_t", note="readings until a lone stray counts")
        sooner = doubted.select(probation.then(ops.Maximum(), 1) - 1, probation)
        left = readings.less(2).select(sooner, PROBATION).named("probation_left")
        probation.store(left)
        return left.outside(1, PROBATION - 1).named("may_vote")

    def _part_of_gate(self, size: Value, slack: Value) -> Value:
        """GATE for a reading beyond it."""
        excess = (size - slack).clamp(0, LIMITS["int16_t"][1]).named("excess")
        gains = np.array([256 * GATE * self.grid.step / it.gate for it in self.learned.lanes])
        shift: Literal[8, 16] = 8 if gains.min() > 0.99 else 16
        scaled = excess.times(self.by_lane("per_gate", gains * 2 ** (shift - 8)), shift).named("scaled")
        return scaled.then(ops.Minimum(), GATE).named("part")

    def _name_faults(self, masks: Masks, is_used: Value) -> None:
        fault = self.builder.state("fault", "uint8_t", len(self.learned.sensors), "why each was left out")
        # An offset begins as a spike, and a drift begins within the gate.
        lasting = fault.less(Fault.SPIKE.value).select(Fault.DRIFT.value, Fault.OFFSET.value).named("lasting")
        reason = (masks.voters & self._bits).select(Fault.SPIKE.value, lasting)
        reason = (masks.candidates & self._bits).select(reason, Fault.STUCK.value)
        reason = (masks.given & self._bits).select(reason, Fault.MISSING.value)
        fault.store(is_used.select(Fault.NONE.value, reason).named("reason"))

    def _strays(self, masks: Masks, part: Value, wary: Value) -> Value:
        """The sensors whose mean distance is past their limit. It is lower for those that `wary` marks."""
        sensors = self.learned.lanes
        score = self.builder.state("score", "uint8_t", len(sensors), "its recent distance from the median")
        updated = score.times(SCORE_KEPT, 8) + part
        # It waits through a gap, with no median, and while the sensor is stuck.
        judged = masks.voters.select(masks.candidates, 0).named("judged")
        updated = (judged & self._bits).select(updated, score)
        score.store(updated.named("next_score"))
        limit = self.by_lane("drift", [(it.drift - self.score_lost) * FULL_SCORE for it in sensors])
        limit = (wary & self._bits).select(limit - _WARINESS, limit).named("drift_limit")
        return limit.less(updated).select(self._bits, 0).reduce("sum").named("strays")

    def _overdue(self, levels: Value, given: Value) -> Value:
        """The sensors that have stood still for unusually many calls."""
        state, sensors = self.builder.state, self.learned.lanes
        last = state("last", self._level_type, len(sensors), "its last calibrated reading")
        waits = state("waits", "uint8_t", len(sensors), "calls for which it may yet stand still")
        latest = (given & self._bits).select(levels, last).named("latest")
        last.store(latest)
        patience = self.by_lane("patience", [it.patience + 1 for it in sensors])
        left = latest.equals(last).select(waits.then(ops.Maximum(), 1) - 1, patience).named("left")
        waits.store(left)
        return self.others(left.select(self._bits, 0).reduce("sum").named("lively")).named("overdue")
