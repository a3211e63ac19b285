"""The density neuron: a cdf that is a convex mix of sigmoid parts, so its derivative is a valid pdf."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from gnembed.arrays import Floats
from gnembed.neuron.shapes import SHAPES, ShapeName

_LEAST_DENSITY = 1e-300


class MixturePart(Struct, frozen=True):
    """`weight * shape((x - centre) / width, bend)`."""

    shape: ShapeName
    weight: Annotated[float, Meta(gt=0, le=1)]
    centre: float
    width: Annotated[float, Meta(gt=0)]
    bend: float = 0.0

    def __post_init__(self) -> None:
        least, most = SHAPES[self.shape].bends
        if not least <= self.bend <= most:
            raise ValueError(f"the bend of a {self.shape} part must be within {least} and {most}")

    def cdf(self, x: Floats) -> Floats:
        return self.weight * SHAPES[self.shape].cdf((x - self.centre) / self.width, np.array(self.bend))

    def pdf(self, x: Floats) -> Floats:
        slope = SHAPES[self.shape].pdf((x - self.centre) / self.width, np.array(self.bend))
        return self.weight / self.width * slope


class Mixture(Struct, frozen=True, tag="mixture"):
    """In the readings' own units. The weights add up to one."""

    parts: Annotated[list[MixturePart], Meta(min_length=1)]

    def cdf(self, x: Floats) -> Floats:
        return sum((part.cdf(x) for part in self.parts), np.zeros(np.shape(x))).clip(0, 1)

    def pdf(self, x: Floats) -> Floats:
        return sum((part.pdf(x) for part in self.parts), np.zeros(np.shape(x)))

    def log_pdf(self, x: Floats) -> Floats:
        return np.log(np.maximum(self.pdf(x), _LEAST_DENSITY))

    def quantile(self, shares: Floats) -> Floats:
        return invert(self.cdf, shares, self.parts[0].centre, self.parts[0].width)


def invert(rising: Callable[[Floats], Floats], values: Floats, centre: float, width: float) -> Floats:
    """Where a rising function reaches the values. Halving a sinh spans far tails and a fine centre alike."""
    low, high = np.full(np.shape(values), -40.0), np.full(np.shape(values), 40.0)
    for _ in range(56):
        middle = (low + high) / 2
        short = rising(centre + width * np.sinh(middle)) < values
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return np.asarray(centre + width * np.sinh(high))
