"""The calibrations as integer steps: from each field to its level on the node's grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gnembed.arrays import Floats, Ints
from gnembed.fixed import ops
from gnembed.fixed.builder import Builder, Value
from gnembed.fixed.layouts import Bits, Layout
from gnembed.fixed.program import interpret
from gnembed.fixed.ranges import LIMITS
from gnembed.fixed.tables import Tabulator
from gnembed.model.fields import Input
from gnembed.model.node_graph import NARROW_REACH
from gnembed.model.node_parts import Calibration, Grid, Learned

_CELLS = 3, 4, 6, 8, 11, 15, 20, 28, 40, 56, 80, 120
_POINTS = 2000
_MOST_TRIED = 2**18


@dataclass(frozen=True)
class _Line:
    """The field, held within low..high and counted from the end that reads least, loses `dropped` bits.

    Its level is then `start + boost * that * gain / 2**16`.
    """

    low: int
    high: int
    falls: bool
    dropped: int
    boost: int
    gain: int
    start: int

    def offset(self, reading: Value) -> Value:
        held = reading.window(self.low, self.high)
        counted = reading.builder.constant(self.high - self.low) - held if self.falls else held
        return (counted >> self.dropped).times(self.boost).named(f"{reading.name}_offset")


def _line(field: Input, calibration: Calibration, grid: Grid, room: int) -> _Line:
    """Takes every reading whose level lies within `room` of the origin."""
    slope = calibration.slope / field.scale / grid.step
    at_zero = (calibration.offset - grid.origin) / grid.step
    least, most = sorted([(-room - at_zero) / slope, (room - at_zero) / slope])
    bottom, top = LIMITS[field.ctype]
    low = int(np.clip(math.ceil(least), bottom, top))
    high = int(np.clip(math.floor(most), low, min(top, low + 2**31 - 1)))
    widest = 2**16 if grid.reach <= NARROW_REACH else 2**23
    dropped = ((high - low) // widest).bit_length()
    boost = math.floor(abs(slope) * 2**dropped * (1 + 2**-15)) + 1
    gain = round(abs(slope) * 2**dropped / boost * 2**16)
    # The line is exact in the middle of the working range, and the start gives back what rounding down takes.
    middle = min(max((field.low + field.high) / 2, low), high)
    counted = ((high - middle if slope < 0 else middle - low) + 0.5) / 2**dropped - 0.5
    start = round(at_zero + slope * middle - counted * boost * gain / 2**16 + 0.5)
    return _Line(low, high, slope < 0, dropped, boost, gain, start)


class Levels:
    """`tolerance` is the RMS error, in steps, that a table of the bends may have."""

    def __init__(self, learned: Learned, inputs: Sequence[Input], tolerance: float) -> None:
        self._grid, self._inputs, self._tolerance = learned.grid, inputs, tolerance
        self._calibrations = [sensor.calibration if sensor else None for sensor in learned.sensors]
        self._bent = [it for it in self._calibrations if it and it.bend]
        ends = [self._in_steps(it.line(np.array(it.bent_range))) for it in self._bent] or [np.array([0, 1])]
        self._first, self._last = math.floor(np.min(ends)), math.ceil(np.max(ends))
        self._layout, self._rows = self._tables()
        room = max(self._grid.reach - int(np.abs(self._rows).max()) - 3, self._grid.reach // 4)
        self._lines = [
            _line(field, it, self._grid, room) if it else _Line(0, 0, False, 0, 1, 0, 0)
            for field, it in zip(inputs, self._calibrations, strict=True)
        ]

    def _in_steps(self, values: Floats) -> Floats:
        return (values - self._grid.origin) / self._grid.step

    def _tables(self) -> tuple[Layout, Ints]:
        """The fewest cells that will do, and a row of entries for each bend, over the lines' levels."""
        points = np.unique(np.linspace(self._first, self._last, _POINTS).round().astype(np.int64))
        if not self._bent:
            return Layout.even(1, 1, 8), np.zeros((1, 1), np.int64)

        def bend_at(calibration: Calibration, levels: Ints) -> Floats:
            readings = (self._grid.origin + self._grid.step * levels - calibration.offset) / calibration.slope
            return calibration.bent_by(readings) / self._grid.step

        bends = [bend_at(it, points) for it in self._bent]
        tabulators = [
            Tabulator(partial(bend_at, it), self._first, self._last, points=points) for it in self._bent
        ]
        for cells in _CELLS:
            stair = max(np.abs(np.diff(bends)).mean(axis=1)) * len(points) / cells / 256
            is_short = (cells + 1) * (len(bends) + 1) <= 256 and stair < 2 * self._tolerance
            bits: Bits = 8 if is_short else 16
            layout = Layout.even(self._last - self._first, cells, bits)
            rows = np.array([it.table(layout).entries for it in tabulators])
            place = layout.positions(points - self._first) / 2**bits
            errors = [
                np.interp(place, np.arange(len(row)), row) - it for row, it in zip(rows, bends, strict=True)
            ]
            if np.sqrt(np.mean(np.square(errors), axis=1).max()) <= self._tolerance:
                break
        return layout, rows

    def lowered(self, readings: Sequence[Value]) -> Value:
        builder, lines = readings[0].builder, self._lines

        def lanes(name: str) -> Value:
            return builder.constant(np.array([getattr(line, name) for line in lines]), name)

        # The table's entries are counted from the lowest.
        lowest = int(self._rows.min(initial=0))
        offsets = builder.gather(
            [line.offset(it) for line, it in zip(lines, readings, strict=True)], "offsets"
        )
        straight = (offsets.times(lanes("gain"), 16) + (lanes("start") + lowest)).named("straight")
        reach = self._grid.reach
        return (
            (straight + self._bend(straight, lowest) if self._bent else straight)
            .clamp(-reach, reach)
            .named("calibrated")
        )

    def _bend(self, straight: Value, lowest: int) -> Value:
        """The straight sensors share a row of zeros."""
        numbers = [self._bent.index(it) if it and it.bend else len(self._bent) for it in self._calibrations]
        rows = np.vstack([self._rows, 0 * self._rows[0]])[: max(numbers) + 1]
        starts = straight.builder.constant(np.array(numbers) * rows.shape[1] << self._layout.bits, "row")
        held = straight.window(self._first + lowest, self._last + lowest)
        position = self._layout.position(held, "bend") + starts
        table = tuple((rows - lowest).ravel().tolist())
        bend = position.then(ops.Interpolate(table=table, bits=self._layout.bits))
        return bend.named("bend", "A row for each sensor, in steps of the grid")

    def worst_error(self) -> float:
        """From the float calibrations, in steps, over every reading of each working range."""
        return max(self._worst_error(number, it) for number, it in enumerate(self._calibrations) if it)

    def _worst_error(self, number: int, calibration: Calibration) -> float:
        builder, field, line = Builder(), self._inputs[number], self._lines[number]
        readings = [builder.input(0, it.ctype) if it is field else builder.constant(0) for it in self._inputs]
        program = builder.finish([self.lowered(readings).lane(number)])
        # Readings that differ only in dropped bits share a level, so the first and last stand for all.
        size = 1 << line.dropped
        edge = line.high + 1 if line.falls else line.low
        worst = 0.0
        for start in range(field.low - (field.low - edge) % size, field.high + 1, _MOST_TRIED * size):
            firsts = np.arange(start, min(start + _MOST_TRIED * size, field.high + 1), size)
            at = np.unique(np.concatenate([firsts, firsts + size - 1]).clip(field.low, field.high))
            exact = self._in_steps(calibration(field.to_units(at))).clip(-self._grid.reach, self._grid.reach)
            worst = max(worst, float(np.abs(interpret(program, at[:, None])[:, 0] - exact).max()))
        # Between those two, a bend can bow a little further.
        bow = (
            calibration.bend.derivative_bound(0, 0, 2) * ((size - 1) / field.scale) ** 2 / 8
            if calibration.bend
            else 0
        )
        return worst + bow / self._grid.step
