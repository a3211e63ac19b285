"""The node's graph, quantised."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from gnembed.arrays import Floats, Ints
from gnembed.fixed import ops
from gnembed.fixed.builder import Value
from gnembed.fixed.program import Program
from gnembed.fixed.ranges import LIMITS
from gnembed.fixed.tables import Tabulator
from gnembed.jobs.fuse.levels import Levels
from gnembed.jobs.interface import read_inputs, saturated
from gnembed.model.fields import Input, Output
from gnembed.model.node import UNCERTAINTY, VALUE
from gnembed.model.node_graph import GATE, Graph
from gnembed.model.node_parts import Learned

_CELL_BITS = 2
# The RMS error of the uncertainty's table, as a share of the uncertainty.
_DOUBT_TOLERANCE = 0.03


class _Quantised(Graph):
    def rounded(self, numbers: Floats | float) -> Any:
        return np.round(numbers).astype(np.int64)

    def half(self, divisor: Value) -> Value:
        return divisor >> 1

    def share(self, value: Value, zero: int, shares: Floats, name: str) -> Value:
        """Rounds to the nearest, since a filter would add up the bias of rounding down."""
        factor = round(256 * shares.item())
        nudge = min(range(256), key=lambda it: abs((zero + it) * factor % 256 - 127))
        return (value + nudge).times(factor, 8).named(name) - ((zero + nudge) * factor >> 8)

    def weights(self, place: Value) -> Value:
        middles = (np.arange(2 * GATE >> _CELL_BITS) + 0.5) * 2**_CELL_BITS
        rows = np.maximum(
            self.rounded(self.exact_weights(np.tile(middles, (len(self.learned.sensors), 1)))), 1
        )
        if (rows == rows[:, :1]).all():
            return self.builder.constant(rows[:, 0], "weight")
        starts = self.builder.constant(np.arange(len(rows)) * len(middles), "first_weight")
        read = ((place >> _CELL_BITS) + starts).then(
            ops.Interpolate(table=tuple(rows.ravel().tolist()), bits=0)
        )
        return read.named("weight", "A row for each sensor, across its gate")

    def deviation(self, total: Value) -> Value:
        def exact(totals: Ints) -> Floats:
            return self.exact_deviation(totals.astype(np.float64))

        low, high = 0, math.ceil(sum(it.weight for it in self.learned.live))
        least = float(exact(np.array([high]))[0])
        tabulator = Tabulator(
            exact,
            low,
            high,
            weight=lambda at: exact(at) ** -2 / (at + self.least_total),
            limits=(1, LIMITS["uint16_t"][1]),
        )
        typical = math.sqrt(least * float(exact(np.array([math.sqrt(high * self.least_total)]))[0]))
        layouts = tabulator.layouts(max(_DOUBT_TOLERANCE * typical, 0.4))
        # Finding a cell takes about 30 bytes more with regions, and as much again with 16 bits of fraction.
        layout = min(
            layouts, key=lambda it: 2 * it.entries + len(it.starts) + 30 * (bool(it.starts) + it.bits // 8)
        )
        return tabulator.table(layout).read(total, "deviation")


def lowered(
    learned: Learned, levels: Levels, inputs: Sequence[Input], outputs: Sequence[Output]
) -> tuple[list[Output], Program]:
    """The fields with the ranges that they then have, and the program."""
    readings, _ = read_inputs(inputs)
    builder, grid = readings[0].builder, learned.grid
    missing = builder.input(len(inputs), "uint16_t", "absent")
    graph = _Quantised(learned, builder)
    given = graph.others(missing).named("given")
    outcome = graph.call(levels.lowered(readings), given)
    flags = (
        it.outside(field.low, field.high).select(1 << n, 0)
        for n, (it, field) in enumerate(zip(readings, inputs, strict=True))
    )
    outside = (reduce(Value.__or__, flags).named("outside") & given).select(1, 0)
    results = []
    for field in outputs:
        per_step = grid.step * field.scale
        if field.source == VALUE:
            value = _rescaled(outcome.value, per_step) + round(grid.origin * field.scale)
        elif field.source == UNCERTAINTY:
            value = _rescaled(outcome.uncertainty, per_step / grid.fineness).then(ops.Maximum(), 1)
        else:
            value = outcome.used
        results.append(saturated(field, value))
    program = builder.finish([*(value for _, value in results), (outcome.status | outside).named("status")])
    return [field for field, _ in results], program


def _rescaled(value: Value, ratio: float) -> Value:
    """By a whole number, or by one over a power of two."""
    if ratio > 0.75:
        # An unsigned product is the cheaper.
        least = min(value.range.low, 0) if ratio > 1.5 and value.range.fits("int16_t") else 0
        return (value - least).times(round(ratio)) + least * round(ratio)
    bits = round(-math.log2(ratio))
    return (value + (1 << bits - 1)) >> bits
