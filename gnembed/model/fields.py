"""A field of the C's input or output structure."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context
from typing import Annotated, Self

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from gnembed.arrays import Floats, Ints
from gnembed.fixed.ops import Identifier, Int32
from gnembed.fixed.ranges import LIMITS, CType

EXHAUSTIVE_LIMIT = 2**24
"""Up to this many inputs, checking tries them all."""


def round_half_away(values: Floats) -> Floats:
    # A decimal tie such as 1.005 * 100 is a hair short of the half in binary.
    return np.copysign(np.floor(np.abs(values) * (1 + 2.0**-50) + 0.5), values)


class Field(Struct, frozen=True, kw_only=True):
    """Holds `value * scale`. `low` and `high` are in those integer steps."""

    name: Identifier
    column: str
    ctype: CType
    scale: Annotated[float, Meta(gt=0)]
    low: Int32
    high: Int32

    def to_steps(self, values: Floats) -> Ints:
        """What firmware should pass for these readings: rounded, and held within the type."""
        largest = 2.0**32 / self.scale
        return (
            round_half_away(values.clip(-largest, largest) * self.scale)
            .clip(*LIMITS[self.ctype])
            .astype(np.int64)
        )

    def to_units(self, steps: Ints) -> Floats:
        return steps / self.scale


class Input(Field, frozen=True, kw_only=True):
    """`low..high` is the working range."""

    @property
    def min(self) -> float:
        return self.low / self.scale

    @property
    def max(self) -> float:
        return self.high / self.scale


class Output(Field, frozen=True, kw_only=True):
    """The C returns nothing outside `low..high`.

    `source` numbers the float model's output that it stands for. Within the working range it is at most
    `deviation_bound` from that output, in the file's units; a discrete output has no bound.
    """

    source: Annotated[int, Meta(ge=0)]
    meaning: str
    is_discrete: bool = False
    deviation_bound: float | None = None

    def bounded_by(self, deviation: float | None) -> Self:
        """Rounded up to three digits, with a thousandth of a step for another machine's libm."""
        if deviation is None or self.is_discrete or not math.isfinite(deviation):
            return self
        bound = Context(3, ROUND_CEILING).create_decimal_from_float(deviation + 1e-3 / self.scale)
        return replace(self, deviation_bound=float(bound))


def can_try_all(inputs: Sequence[Input]) -> bool:
    return math.prod(field.high - field.low + 1 for field in inputs) <= EXHAUSTIVE_LIMIT


def to_steps(inputs: Sequence[Input], x: Floats) -> Ints:
    """Rows x inputs, from the file's units to the fields'."""
    return np.column_stack([field.to_steps(values) for field, values in zip(inputs, x.T, strict=True)])
