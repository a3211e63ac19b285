"""How a table finds its cell, and which layout meets a tolerance with the fewest cells."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Literal

import numpy as np

from gnembed.arrays import Floats, Ints
from gnembed.fixed import ops
from gnembed.fixed.builder import Builder, Value
from gnembed.fixed.program import interpret

Bits = Literal[0, 8, 16]

_MOST_CELLS: dict[Bits, int] = {0: 256, 8: 255, 16: 1023}
_CELL_COUNTS = sorted({round(2 ** (sixth / 6)) for sixth in range(60)} - {256} | {255, 1023})
_REGION_COUNTS = (4, 8, 16, 32, 64)
_CELLS_A_REGION = np.array([1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 26, 32, 48, 64, 96, 128])
_PROBES = np.array([[0.125], [0.375], [0.5], [0.625], [0.875]])
# Against a parabola's chord, the least-squares line has a sixth of the mean square error and
# two thirds of the worst error.
_FIT_GAIN, _WORST_FIT_GAIN = 1 / 6, 4 / 9


@dataclass(frozen=True)
class Layout:
    """Multiplies 0..span into a position with `bits` bits of fraction.

    With `starts`, that is a position among regions, each of which is cut into its own number of cells.
    """

    span: int
    factor: int
    shift: Bits
    bits: Bits
    starts: tuple[int, ...] = ()
    cell_bits: Bits = 0

    @classmethod
    def even(cls, span: int, cells: int, bits: Bits) -> "Layout":
        ratio = ((cells << bits) - (bits > 0)) / (span + (bits == 0))
        # A factor of one byte is the cheapest to multiply by.
        shift: Bits = 0 if ratio >= 1 else 8 if ratio >= 1 / 256 and span < 2**23 else 16
        return cls(span, max(1, int(ratio * (1 << shift))), shift, bits, cell_bits=bits)

    @property
    def width(self) -> float:
        """Of an even cell or region, in input steps."""
        return (1 << (self.bits + self.shift)) / self.factor

    @property
    def regions(self) -> int:
        return (self.span * self.factor >> (self.shift + self.bits)) + 1

    @property
    def entries(self) -> int:
        return (self.starts[-1] if self.starts else self.regions) + (self.bits > 0)

    @property
    def multiplies(self) -> int:
        """Of bytes by words in a read, roughly: a measure of its time."""
        return self.cell_bits // 8 + (self.shift == 16) + (1 + self.bits // 16 if self.starts else 0)

    def position(self, offset: Value, name: str) -> Value:
        position = offset.times(self.factor, self.shift)
        if self.starts:
            if position != offset:
                position.named(f"{name}_region", f"a region, then {self.bits} bits of its width")
            position = position.then(ops.Spread(table=self.starts, bits=self.bits)) >> (
                self.bits - self.cell_bits
            )
        if position == offset:
            return offset
        return position.named(f"{name}_cell", f"a cell, then {self.cell_bits} bits of its width")

    def positions(self, offsets: Ints) -> Ints:
        builder = Builder()
        position = self.position(builder.input(0, "int32_t").window(0, self.span), "table")
        return interpret(builder.finish([position]), offsets[:, None])[:, 0]


Rung = tuple[Layout, float]
"""A layout and its squared error. A ladder is rungs of growing size."""


class LayoutSearch:
    """Estimates, from samples of a function, the squared error that each layout would leave.

    `values` may hold several functions, a row each, that are to share the layout.
    """

    def __init__(self, offsets: Ints, values: Floats, weights: Floats, *, worst: bool) -> None:
        self._span, self._offsets = int(offsets[-1]), offsets.astype(np.float64)
        self._values = np.atleast_2d(values)
        self._mass = np.cumsum(weights) / weights.sum()
        self._worst = worst
        self._even_errors: dict[Layout, float] = {}

    def even(self, tolerance: float) -> list[Layout]:
        """The fewest even cells for each width of fraction, narrowest first."""
        return _first_within(map(self._even_ladder, _MOST_CELLS), tolerance)

    def uneven(self, tolerance: float) -> list[Layout]:
        return _first_within(self._uneven_ladders, tolerance)

    def finest(self, *, even: bool = False) -> Layout:
        rungs = chain(*map(self._even_ladder, _MOST_CELLS), *([] if even else self._uneven_ladders))
        return min(rungs, key=lambda rung: rung[1])[0]

    def _even_ladder(self, bits: Bits) -> Iterator[Rung]:
        for count in _CELL_COUNTS:
            layout = Layout.even(self._span, min(count, self._span + 1), bits)
            if layout.regions > _MOST_CELLS[bits]:
                return
            if layout not in self._even_errors:
                self._even_errors[layout] = self._total(self._region_errors(layout, 1, bits))
            yield layout, self._even_errors[layout]

    @cached_property
    def _uneven_ladders(self) -> list[list[Rung]]:
        styles: list[tuple[Bits, Bits]] = [(8, 8), (16, 8), (16, 16)]
        ladders = [
            [rung for count in _REGION_COUNTS for rung in self._allotments(count, *it)] for it in styles
        ]
        # An entry takes about two bytes, and a region one.
        return [sorted(it, key=lambda rung: 2 * rung[0].entries + len(rung[0].starts)) for it in ladders]

    def _allotments(self, regions: int, bits: Bits, cell_bits: Bits) -> Iterator[Rung]:
        """Gives cells, a few at a time, to the region that gains most by them."""
        coarse = Layout.even(self._span, regions, bits)
        if coarse.width < 2:
            return
        errors = np.column_stack([self._region_errors(coarse, count, cell_bits) for count in _CELLS_A_REGION])
        # Wide cells can step over a narrow peak that finer ones find.
        errors = np.maximum.accumulate(errors[:, ::-1], axis=1)[:, ::-1]
        gains = errors[:, :-1] if self._worst else -np.diff(errors) / np.diff(_CELLS_A_REGION)
        gains = np.maximum.accumulate(gains[:, ::-1], axis=1)[:, ::-1]
        rungs, rows = np.zeros(len(errors), np.int64), np.arange(len(errors))
        for region in np.argsort(-gains.ravel(), kind="stable") // gains.shape[1]:
            rungs[region] += 1
            starts = (0, *np.cumsum(_CELLS_A_REGION[rungs]).tolist())
            if starts[-1] > _MOST_CELLS[8]:
                return
            layout = Layout(coarse.span, coarse.factor, coarse.shift, bits, starts, cell_bits)
            yield layout, self._total(errors[rows, rungs])

    def _total(self, errors: Floats) -> float:
        return float(errors.max() if self._worst else errors.sum())

    def _region_errors(self, layout: Layout, cells: int, cell_bits: Bits) -> Floats:
        """The squared error in each region, were it cut into this many cells."""
        if layout.width <= 1:
            return np.zeros(layout.regions)
        edges = np.minimum(np.arange(layout.regions * cells + 1) * (layout.width / cells), self._span)
        points = np.vstack([edges[:-1], edges[1:], edges[:-1] + _PROBES * np.diff(edges)])
        found = np.array([np.interp(points, self._offsets, it) for it in self._values])
        rises = found[:, 1] - found[:, 0]
        bend = (found[:, 2:] - found[:, :1] - _PROBES * rises[:, None]) ** 2
        # A position that has dropped bits of the input climbs in stairs.
        stair = max((layout.shift > 0) * cells / 2**layout.bits, (cell_bits < layout.bits) / 2**cell_bits)
        if self._worst:
            errors = _WORST_FIT_GAIN * bend.max(axis=(0, 1)) + (rises**2).max(axis=0) * stair**2 / 4
            return np.asarray(errors.reshape(-1, cells).max(axis=1))
        mass = np.diff(np.interp(edges, self._offsets, self._mass))
        errors = mass * (_FIT_GAIN * bend.mean(axis=(0, 1)) + (rises**2).mean(axis=0) * stair**2 / 12)
        return np.asarray(errors.reshape(-1, cells).sum(axis=1))


def _first_within(ladders: Iterable[Iterable[Rung]], tolerance: float) -> list[Layout]:
    firsts = (next((layout for layout, error in ladder if error <= tolerance**2), None) for ladder in ladders)
    return [layout for layout in firsts if layout]
