"""The range of a value, and the C types that can hold one."""

from dataclasses import dataclass
from functools import cache, cached_property, reduce
from typing import Literal, Self, get_args

import numpy as np

from gnembed.arrays import Ints

CType = Literal["uint8_t", "int8_t", "uint16_t", "int16_t", "int32_t"]
LIMITS: dict[CType, tuple[int, int]] = {
    ctype: (int(np.iinfo(ctype[:-2]).min), int(np.iinfo(ctype[:-2]).max)) for ctype in get_args(CType)
}


class ProgramError(ValueError):
    """A program could overflow, read outside a table, or is not well formed."""


def holds(ctype: CType, low: float, high: float) -> bool:
    return LIMITS[ctype][0] <= low and high <= LIMITS[ctype][1]


def narrowest(low: float, high: float) -> CType:
    for ctype in LIMITS:
        if holds(ctype, low, high):
            return ctype
    raise ProgramError(f"the range {low}..{high} needs more than 32 bits")


@cache
def size_of(ctype: CType) -> int:
    return np.dtype(ctype[:-2]).itemsize


@dataclass(frozen=True)
class Range:
    """The least and greatest value of each lane, as columns. A scalar is one lane."""

    lows: Ints
    highs: Ints

    @classmethod
    def of(cls, low: int, high: int, lanes: int = 1) -> Self:
        return cls(np.full((lanes, 1), low, np.int64), np.full((lanes, 1), high, np.int64))

    @classmethod
    def around(cls, *columns: Ints) -> Self:
        return cls(reduce(np.minimum, columns), reduce(np.maximum, columns))

    @property
    def lanes(self) -> int:
        return len(self.lows)

    @cached_property
    def low(self) -> int:
        return int(min(self.lows.flat))

    @cached_property
    def high(self) -> int:
        return int(max(self.highs.flat))

    @cached_property
    def ctype(self) -> CType:
        return narrowest(self.low, self.high)

    def fits(self, ctype: CType) -> bool:
        return holds(ctype, self.low, self.high)
