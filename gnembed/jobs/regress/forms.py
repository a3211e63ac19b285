"""A curve as an integer program, in table form and in neuron form."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gnembed.arrays import Floats
from gnembed.errors import CheckError
from gnembed.fixed.builder import Value, unrolled
from gnembed.fixed.layouts import Layout
from gnembed.fixed.program import Program, interpret
from gnembed.fixed.sums import PRECISIONS, Precision
from gnembed.fixed.tables import Tabulator
from gnembed.jobs.interface import read_inputs, saturated
from gnembed.jobs.one_input import OneInputFunction
from gnembed.jobs.regress.lower import LoweredBank, normalised_input
from gnembed.model.curve import Curve
from gnembed.model.fields import Input, Output
from gnembed.model.options import Form

# Past this many multiplies, unrolled code outgrows any small chip.
_MOST_UNROLLED = 48


@dataclass(frozen=True)
class Lowered:
    form: Form
    program: Program
    outputs: list[Output]
    derive_bounds: Callable[[], list[float | None]]


def _finished(
    form: Form,
    fields: Sequence[Output],
    values: Sequence[Value],
    outside: Value,
    derive_bounds: Callable[[], list[float | None]],
) -> Lowered:
    outputs, held = zip(*map(saturated, fields, values), strict=True)
    return Lowered(form, outside.builder.finish([*held, outside]), list(outputs), derive_bounds)


def neuron_forms(
    curve: Curve, inputs: Sequence[Input], outputs: Sequence[Output], precision: Precision, tolerances: Floats
) -> Iterator[Lowered]:
    """As loops, and unrolled. `tolerances` is the RMS error that tables may add to each target.

    Where this precision would break the bank's directions, the most exact one that keeps them stands in.
    """
    tried = (
        _looped(curve, inputs, outputs, it, tolerances)
        for it in dict.fromkeys([precision, *PRECISIONS[::-1]])
    )
    looped = next((it for it in tried if _keeps_directions(it, inputs, curve.bank.directions)), None)
    if looped is None:
        raise CheckError(
            "the data only rise or only fall, but in --form neuron this neuron's C would turn back.\n"
            "Use --form table, which cannot."
        )
    yield looped
    if 1 < curve.parts <= _MOST_UNROLLED / (len(inputs) + len(outputs)):
        yield replace(looped, program=unrolled(looped.program))


def _keeps_directions(lowered: Lowered, inputs: Sequence[Input], directions: Sequence[int]) -> bool:
    """At every step of a curve's input. The neuron reads it in 16 bits, and these readings give them all."""
    signs = [directions[it.source] if it.source < len(directions) else 0 for it in lowered.outputs]
    if not any(signs):
        return True
    count = min(max(it.high - it.low for it in inputs), 2**18) + 1
    readings = np.linspace([it.low for it in inputs], [it.high for it in inputs], count)
    results = interpret(lowered.program, readings.round().astype(np.int64))[:, :-1]
    return bool((np.diff(results, axis=0) * signs >= 0).all())


def _looped(
    curve: Curve, inputs: Sequence[Input], outputs: Sequence[Output], precision: Precision, tolerances: Floats
) -> Lowered:
    readings, outside = read_inputs(inputs)
    scaled = [normalised_input(*pair, precision.values) for pair in zip(inputs, readings, strict=True)]
    bank, targets = LoweredBank(curve.bank, scaled, precision, tolerances), len(curve.bank.bias)
    reals = []
    for field in outputs:
        if field.source < targets:
            total = bank.value(field.source, field.name)
        else:
            target, by = divmod(field.source - targets, len(inputs))
            total = bank.slope(target, by, curve.input_gains()[by], field.name)
        reals.append(total.in_steps_of(1 / field.scale))
    bounds: list[float | None] = [float(np.max(real.error)) for real in reals]
    return _finished("neuron", outputs, [real.value for real in reals], outside, bounds.copy)


class TableForms:
    """Tables of a curve that depends on the input numbered `by` alone.

    `x` is the data, where accuracy counts as much as over the rest of the working range.
    """

    def __init__(
        self,
        curve: Curve,
        inputs: Sequence[Input],
        by: int,
        x: Floats,
        directions: Sequence[int],
        *,
        worst: bool,
    ) -> None:
        self._curve, self._inputs, self._by = curve, inputs, by
        self._directions, self._worst = directions, worst
        self._quantiles = np.quantile(
            np.unique(x[:, by]), np.linspace(0, 1, min(len(np.unique(x[:, by])), 65))
        )
        self._tabulators: dict[Output, Tabulator] = {}
        self._seen: set[tuple[tuple[Output, Layout], ...]] = set()

    def new_forms(self, outputs: Sequence[Output], tolerances: Floats) -> Iterator[Lowered]:
        """A form for each style of table that meets each output's tolerance, unless given before."""
        choices = [
            self._tabulator(field).layouts(tolerance * field.scale)
            for field, tolerance in zip(outputs, tolerances, strict=True)
        ]
        for rank in range(max(map(len, choices)), 0, -1):
            layouts = tuple(
                (field, it[-min(rank, len(it))]) for field, it in zip(outputs, choices, strict=True)
            )
            if layouts not in self._seen:
                self._seen.add(layouts)
                yield self._form(layouts)

    def _form(self, layouts: Sequence[tuple[Output, Layout]]) -> Lowered:
        readings, outside = read_inputs(self._inputs)
        tables = [(self._function(field), self._tabulator(field).table(layout)) for field, layout in layouts]
        values = [function.read(table, readings[self._by]) for function, table in tables]
        fields = [field for field, _ in layouts]

        def derive_bounds() -> list[float | None]:
            return [it.bound(table) + self._jumps(it.output) for it, table in tables]

        return _finished("table", fields, values, outside, derive_bounds)

    def _target(self, field: Output) -> tuple[int, bool]:
        """The target that a field is about, and whether it is a slope of it."""
        slope = field.source - len(self._directions)
        return (field.source, False) if slope < 0 else (slope // len(self._inputs), True)

    def _jumps(self, field: Output) -> float:
        """What a slope can jump by, unseen, between two of the inputs that are tried."""
        target, is_slope = self._target(field)
        return self._curve.slope_jumps(target, self._by) if is_slope else 0.0

    def _function(self, field: Output) -> OneInputFunction:
        read, (target, is_slope) = self._inputs[self._by], self._target(field)
        steepest = self._curve.derivative_bound(target, self._by, 1 + is_slope)
        return OneInputFunction(
            partial(self._along, field.source), steepest, read, field, read.low, read.high
        )

    def _along(self, source: int, readings: Floats) -> Floats:
        return self._curve.predict(np.repeat(readings[:, None], len(self._inputs), axis=1), [source])[:, 0]

    def _weight(self, readings: Floats) -> Floats:
        gaps = np.diff(self._quantiles)
        gap = gaps[np.searchsorted(self._quantiles[1:-1], readings)]
        return np.asarray(1 + gaps.mean() / gap)

    def _tabulator(self, field: Output) -> Tabulator:
        if field not in self._tabulators:
            direction = self._directions[field.source] if field.source < len(self._directions) else 0
            tabulator = self._function(field).tabulator(
                weight=self._weight, worst=self._worst, direction=direction
            )
            self._tabulators[field] = tabulator
        return self._tabulators[field]
