"""The float model of `regress`."""

import numpy as np
from msgspec import Struct

from gnembed.arrays import Floats
from gnembed.neuron.activations import ACTIVATIONS
from gnembed.neuron.bank import Bank


def normalised(x: Floats, low: Floats, high: Floats) -> Floats:
    """-1..1 over low..high, and level beyond. An input that never varied is zero."""
    return np.asarray((2 * x.clip(low, high) - (low + high)) / np.where(high > low, high - low, 1))


class Curve(Struct, frozen=True, tag="curve"):
    """A bank over the working range `low..high`. Its outputs are each target, then each target's slopes."""

    bank: Bank
    low: list[float]
    high: list[float]

    @property
    def parts(self) -> int:
        return len(self.bank.parts)

    def input_gains(self) -> Floats:
        """The change in the bank's input for each of the file's units."""
        spans = np.subtract(self.high, self.low)
        return np.asarray(2 / np.where(spans > 0, spans, np.inf))

    def derivative_bound(self, target: int, by: int, order: int) -> float:
        """On the size of a target's first or second derivative, where only the input `by` varies."""
        bound = abs(self.bank.linear[target][by]) if order == 1 else 0.0
        for part, weight in zip(self.bank.parts, self.bank.mix[target], strict=True):
            # The other inputs are zero, so each part is a sigmoid or at most a Gaussian of this one.
            activation = ACTIVATIONS["gaussian" if part.aggregation == "squares" else part.activation]
            others = np.delete(part.offsets, by).prod() if part.aggregation == "product" else 1.0
            steepest = activation.max_slope if order == 1 else activation.max_curvature
            bound += abs(weight) * steepest * abs(part.gains[by] * others) ** order
        return float(bound * self.input_gains()[by] ** order)

    def predict(self, x: Floats, sources: list[int]) -> Floats:
        """Rows x the outputs that `sources` numbers."""
        scaled = normalised(x, np.array(self.low), np.array(self.high))
        outputs = self.bank.values(scaled)
        if max(sources) >= outputs.shape[1]:
            slopes = self.bank.slopes(scaled) * self.input_gains()
            outputs = np.hstack([outputs, slopes.reshape(len(x), outputs.shape[1] * x.shape[1])])
        return outputs[:, sources]
