"""An integer look-up table as written by hand: even steps of a power of two, and linear interpolation."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import RegularGridInterpolator

from benchmarks.peers.cases import Case
from benchmarks.peers.contender import Code, Contender, peer
from benchmarks.peers.tuning import CLOSE
from gnembed.arrays import Floats, Ints
from gnembed.fixed.ranges import LIMITS
from gnembed.model.fields import Input
from gnembed.model.schema import Model

MOST_INPUTS = 2
_MOST_ENTRIES, _SAMPLES = 4200, 600

_DEFINITIONS = """#ifdef __AVR__
#include <avr/pgmspace.h>
#define READ(i) (({ctype})pgm_read_{word}(&table[i]))
#else
#define PROGMEM
#define READ(i) table[i]
#endif
static const {ctype} table[] PROGMEM = {{ {entries} }};
"""
_LOCATE = """{ctype} x{n} = x[{n}];
    {guard}
    const uint16_t u{n} = (uint16_t)x{n} - (uint16_t){low};
    const uint{bits}_t f{n} = (uint{bits}_t)(u{n} << {spare});
    i = i * {knots} + (u{n} >> {shift});
"""
_HOLD = "if (x{n} < {low}) x{n} = {low}; if (x{n} > {high}) x{n} = {high};"
_FLOOR = "if (x{n} < {low} || x{n} > {high}) {{ out->y = {floor}; return 1; }}"
_BLEND = """static inline {ctype} blend{n}({ctype} a, {ctype} b, uint{bits}_t f)
{{
    return a + ((({product})({rise})(b - a) * f + {half}) >> {bits});
}}
"""


@dataclass(frozen=True)
class _Axis:
    field: Input
    shift: int

    @property
    def knots(self) -> Ints:
        return self.field.low + (
            np.arange((self.field.high - self.field.low >> self.shift) + 2) << self.shift
        )

    @property
    def fraction_bits(self) -> int:
        """Whole bytes, since an AVR shifts by anything else a bit at a time."""
        return 8 if self.shift <= 8 else 16


def _layouts(model: Model) -> Iterator[list[_Axis]]:
    """The smallest first."""
    choices = [
        [_Axis(it, shift) for shift in range((it.high - it.low).bit_length() + 1)] for it in model.inputs
    ]
    sizes = {axes: math.prod(len(axis.knots) for axis in axes) for axes in itertools.product(*choices)}
    return (list(axes) for axes in sorted(sizes, key=sizes.get) if sizes[axes] <= _MOST_ENTRIES)


def _entries(axes: list[_Axis], samples: list[Floats], values: Floats) -> Ints:
    """By least squares, which halves the error of plain samples of the curve."""
    for number, (axis, points) in enumerate(zip(axes, samples, strict=True)):
        hats = np.maximum(0, 1 - np.abs(points[:, None] - axis.knots) / 2**axis.shift)
        values = np.moveaxis(np.tensordot(np.linalg.pinv(hats), values, (1, number)), 0, number)
    return values.round().astype(np.int64)


def _narrowest(low: int, high: int, *ctypes: str) -> str:
    return next(it for it in ctypes if LIMITS[it][0] <= low and high <= LIMITS[it][1])


def _code(axes: list[_Axis], entries: Ints, floor: int | None) -> Code:
    """Outside its range the table gives `floor`, or with none holds the edge value."""
    least = entries.min() if floor is None else min(entries.min(), floor)
    ctype = _narrowest(least, entries.max(), "uint8_t", "int16_t", "uint16_t", "int32_t")
    word = {"uint8_t": "byte", "int32_t": "dword"}.get(ctype, "word")
    definitions = _DEFINITIONS.format(ctype=ctype, word=word, entries=", ".join(map(str, entries.flat)))
    body, value = "uint16_t i = 0;\n", "READ(i@)"
    for n, axis in enumerate(axes):
        bits, rise = axis.fraction_bits, int(np.abs(np.diff(entries, axis=n)).max()) + 2
        common, low, high = {"n": n, "bits": bits}, axis.field.low, axis.field.high
        definitions += _BLEND.format(
            **common,
            ctype=ctype,
            rise=_narrowest(0, rise, "int16_t", "int32_t"),
            product=_narrowest(0, rise << bits, "int16_t", "int32_t"),
            half=1 << bits - 1,
        )
        body += _LOCATE.format(
            **common,
            ctype=axis.field.ctype,
            guard=(_HOLD if floor is None else _FLOOR).format(n=n, low=low, high=high, floor=floor),
            low=low,
            spare=bits - axis.shift,
            knots=len(axis.knots),
            shift=axis.shift,
        )
        stride = math.prod(entries.shape[n + 1 :])
        value = f"blend{n}({value}, {value.replace('@', f' + {stride}@')}, f{n})"
    lowest, highest = min(it.field.low for it in axes), max(it.field.high for it in axes)
    in_type = _narrowest(lowest, highest, "uint16_t", "int16_t")
    return Code(in_type, len(axes), ctype, f"{body}y = {value.replace('@', '')};", definitions)


def lookup_table(case: Case, model: Model) -> Contender:
    """The smallest table of gnembed's float model that is as accurate as gnembed's C, else the best table."""
    fields, output = model.inputs, model.outputs[0]
    samples = [np.linspace(it.low, it.high, min(it.high - it.low + 1, _SAMPLES)).round() for it in fields]
    grid = np.stack(np.meshgrid(*samples, indexing="ij"), axis=-1)
    exact = model.neuron.predict(grid.reshape(-1, len(fields)) / [it.scale for it in fields], [output.source])
    values = (exact * output.scale).clip(output.low, output.high).reshape(grid.shape[:-1])
    words = model.input_words(case.test)
    test = words.clip([it.low for it in fields], [it.high for it in fields])
    # A density that held its edge value would put mass on every reading beyond.
    floor = output.low if case.job == "density" else None
    goal, tried = CLOSE * case.error(model.predict_fixed(case.test)[:, 0]), []
    for axes in _layouts(model):
        if any(len(axis.knots) > len(points) for axis, points in zip(axes, samples, strict=True)):
            continue
        entries = _entries(axes, samples, values)
        answers = RegularGridInterpolator([axis.knots for axis in axes], entries.astype(float))(test).round()
        if floor is not None:
            answers[(words != test).any(axis=1)] = floor
        tried.append((case.error(output.to_units(answers)), axes, entries))
        if tried[-1][0] <= goal:
            break
    _, axes, entries = min(tried, key=lambda it: it[0])
    setting = f"{' by '.join(map(str, entries.shape))} entries"
    return peer("look-up table", setting, _code(axes, entries, floor), model.input_words, output.to_units)
