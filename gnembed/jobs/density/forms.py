"""The ways to compute the log-density in integers: tables of the whole, or the neuron's parts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np

from gnembed.arrays import Floats, Ints
from gnembed.fixed import ops
from gnembed.fixed.builder import Value
from gnembed.fixed.layouts import Layout
from gnembed.fixed.tables import Table, Tabulator
from gnembed.jobs.density.cells import (
    FEW_SPIKES,
    Cells,
    Lowering,
    Shifted,
    Window,
    chosen,
    evaluated,
    is_spike,
)
from gnembed.jobs.density.log_tables import LogTables, raised
from gnembed.jobs.density.paper import paper_form
from gnembed.model.density import step_density
from gnembed.neuron.clipped import ClippedBank
from gnembed.neuron.mixture import Mixture, MixturePart

_CORE_SHARES = (0.002, 0.02)
# In nats: a part this far below another adds nothing that shows.
_NEGLIGIBLE = 7.0


@dataclass(frozen=True)
class Forms:
    """`scale` is the log-density's steps to a nat. A tolerance is the probability that may be misplaced."""

    cells: Cells
    scale: float

    @property
    def floor(self) -> int:
        return round(self.cells.density.log_floor * self.scale)

    def tables(self, tolerances: Sequence[float]) -> Iterator[tuple[float, Shifted]]:
        """Each different program, with the tolerance that led to it."""
        plans: list[tuple[LogTables, list[Window]]] = [(self._whole_tables, [])]
        if 0 < len(self.cells.spikes) <= FEW_SPIKES:
            plans.append((self._smooth_tables, self.cells.spikes))
        for tables, spikes in plans:
            for layout, tolerance in {it: each for each in tolerances for it in tables.layouts(each)}.items():
                yield tolerance, partial(self._patched, tables.table(layout), None, spikes)
        for outer, inner, spikes in self._nested_tables:
            for each in tolerances:
                yield each, partial(self._patched, outer.smallest(each), inner.smallest(each), spikes)

    def neuron(self, tolerance: float) -> Shifted:
        source = self.cells.density.distribution
        if isinstance(source, ClippedBank):
            return paper_form(self.cells, source, self.scale, tolerance)
        tables = [it.smallest(tolerance / np.sqrt(len(self._part_tables))) for it in self._part_tables]

        def lowered(shift: int, cell: Value) -> Value:
            parts = [raised(it, shift, self.floor).read(cell, f"part{i + 1}") for i, it in enumerate(tables)]
            total = reduce(self._log_sum, parts)
            beyond = cell.outside(self.cells.reach[0], self.cells.reach[1])
            return self._with_spikes(chosen(beyond, self.floor, total), cell, self.cells.spikes, shift)

        return lowered

    @cached_property
    def _smooth_parts(self) -> list[MixturePart]:
        source = self.cells.density.distribution
        assert isinstance(source, Mixture)
        return [part for part in source.parts if not is_spike(part, self.cells.density)]

    def _pdf_of(self, parts: list[MixturePart]) -> Callable[[Ints], Floats]:
        return lambda at: step_density(Mixture(parts), self.cells.readings(at), self.cells.density.step)

    @cached_property
    def _whole_tables(self) -> LogTables:
        return LogTables(self.cells, self.cells.pdf, self.cells.reach, self.scale)

    @cached_property
    def _smooth_tables(self) -> LogTables:
        return LogTables(self.cells, self._pdf_of(self._smooth_parts), self.cells.reach, self.scale)

    @cached_property
    def _nested_tables(self) -> list[tuple[LogTables, LogTables, list[Window]]]:
        """Where outliers or long tails leave the bulk a sliver of the range, it gets a table of its own."""
        (low, high), nested = self.cells.reach, []
        for share in _CORE_SHARES:
            first, last = self.cells.quantiles(np.array([share, 1 - share])).tolist()
            core = (
                max(low + 1, first - (last - first) // 2 - 2),
                min(high - 1, last + (last - first) // 2 + 2),
            )
            if 0 < 8 * (core[1] - core[0]) < high - low:
                spikes = self.cells.spikes if core[1] - core[0] > 255 else []
                pdf = self._pdf_of(self._smooth_parts) if spikes else self.cells.pdf
                outer = LogTables(self.cells, pdf, self.cells.reach, self.scale, ignored=core)
                nested.append((outer, LogTables(self.cells, pdf, core, self.scale, closed=False), spikes))
        return nested

    @cached_property
    def _part_tables(self) -> list[LogTables]:
        """Each covers the cells where its part counts."""
        points = self.cells.points(self.cells.reach)[0]
        total, tables = self._pdf_of(self._smooth_parts)(points), []
        for pdf in (self._pdf_of([part]) for part in self._smooth_parts):
            if len(counts := np.flatnonzero(pdf(points) > total * np.exp(-_NEGLIGIBLE))):
                first, last = points[[max(counts[0] - 1, 0), min(counts[-1] + 1, len(points) - 1)]].tolist()
                margin = (last - first) // 8 + 2
                window = max(self.cells.reach[0], first - margin), min(self.cells.reach[1], last + margin)
                tables.append(LogTables(self.cells, pdf, window, self.scale))
        return tables

    def _patched(
        self, table: Table, core: Table | None, spikes: Sequence[Window], shift: int, cell: Value
    ) -> Value:
        value = raised(table, shift, self.floor).read(cell, "log_pdf")
        if core:
            outside = cell.outside(core.low, core.low + core.layout.span)
            value = chosen(outside, value, raised(core, shift, self.floor).read(cell, "bulk"))
        return self._with_spikes(value, cell, spikes, shift)

    def _with_spikes(self, value: Value, cell: Value, spikes: Sequence[Window], shift: int) -> Value:
        for low, high in spikes:
            level = round(float(np.log(self.cells.pdf(np.array([low, high])).mean())) * self.scale)
            value = chosen(cell.outside(low, high), value, level + shift)
        return value

    @cached_property
    def _log_sum_table(self) -> Table:
        span = round(_NEGLIGIBLE * self.scale)
        tabulator = Tabulator(lambda gap: np.log1p(np.exp(-gap / self.scale)) * self.scale, 0, span)
        table = tabulator.table(Layout.even(span, 28, 8))
        return replace(table, entries=(*table.entries[:-2], 0, 0))

    def _log_sum(self, first: Value, second: Value) -> Value:
        """log(exp(first) + exp(second)): the greater, plus a little where they are close."""
        greater = first.then(ops.Maximum(), second).named("greater")
        gap = (first - second).then(ops.Absolute()).named("gap")
        return (greater + self._log_sum_table.read(gap, "log_sum")).named("mix")

    def normalised(self, shifted: Shifted) -> tuple[Lowering, float, float]:
        """The lowering that adds up to one, the integral of its error, and the log loss that it adds."""
        points, stretches, pdf = self._quadrature

        def logs(shift: int) -> Floats:
            return evaluated(partial(shifted, shift), points) / self.scale

        shift = -round(float(np.log(np.exp(logs(0)) @ stretches)) * self.scale)
        # A table too coarse to hold the density is not worth mending, and might overflow the field.
        shift = int(np.clip(shift, -self.scale, self.scale))
        found = logs(shift)
        return (
            partial(shifted, shift),
            float(np.abs(np.exp(found) - pdf) @ stretches),
            float(pdf * (np.log(pdf) - found) @ stretches),
        )

    @cached_property
    def _quadrature(self) -> tuple[Ints, Floats, Floats]:
        points, stretches = self.cells.points(self.cells.reach)
        return points, stretches, self.cells.pdf(points)
