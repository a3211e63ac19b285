"""The bank: a linear term plus weighted parts. The paper's neuron is a bank of two parts."""

from typing import Literal

import numpy as np
from msgspec import Struct

from gnembed.arrays import Floats
from gnembed.neuron.activations import ACTIVATIONS

Aggregation = Literal["sum", "product", "squares"]


class Part(Struct, frozen=True):
    """`activation(aggregation(gains * x + offsets))`, with a gain and an offset for each input."""

    aggregation: Aggregation
    activation: str
    gains: list[float]
    offsets: list[float]

    def net(self, x: Floats) -> Floats:
        terms = x * self.gains + self.offsets
        if self.aggregation == "product":
            return np.asarray(terms.prod(axis=1))
        return np.asarray((terms if self.aggregation == "sum" else terms * terms).sum(axis=1))

    def net_slopes(self, x: Floats) -> Floats:
        terms = x * self.gains + self.offsets
        if self.aggregation == "product":
            others = [np.delete(terms, i, axis=1).prod(axis=1) for i in range(terms.shape[1])]
            return np.asarray(np.column_stack(others) * self.gains)
        return np.asarray((np.ones_like(terms) if self.aggregation == "sum" else 2 * terms) * self.gains)


class Bank(Struct, frozen=True):
    """`bias + linear @ x + mix @ parts(x)`. Its inputs are rows, scaled to -1..1."""

    parts: list[Part]
    bias: list[float]
    linear: list[list[float]]
    mix: list[list[float]]

    def values(self, x: Floats) -> Floats:
        """Rows x outputs."""
        total: Floats = x @ np.transpose(self.linear) + self.bias
        for part, weights in zip(self.parts, np.transpose(self.mix), strict=True):
            total += ACTIVATIONS[part.activation].value(part.net(x))[:, None] * weights
        return total

    def slopes(self, x: Floats) -> Floats:
        """Rows x outputs x inputs."""
        total: Floats = np.tile(np.array(self.linear, np.float64), (len(x), 1, 1))
        for part, weights in zip(self.parts, np.transpose(self.mix), strict=True):
            by_input = ACTIVATIONS[part.activation].slope(part.net(x))[:, None] * part.net_slopes(x)
            total += weights[:, None] * by_input[:, None, :]
        return total
