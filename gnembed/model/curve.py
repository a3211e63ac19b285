"""The float model of `regress`."""

import numpy as np
from msgspec import Struct

from gnembed.arrays import Floats
from gnembed.neuron.bank import Bank


def normalised(x: Floats, low: Floats, high: Floats) -> Floats:
    """-1..1 over low..high, and level beyond. An input that never varied is zero."""
    return (2 * x.clip(low, high) - (low + high)) / np.where(high > low, high - low, 1)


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

    def predict(self, x: Floats, sources: list[int]) -> Floats:
        """Rows x the outputs that `sources` numbers."""
        scaled = normalised(x, np.array(self.low), np.array(self.high))
        outputs = self.bank.values(scaled)
        if max(sources) >= outputs.shape[1]:
            slopes = self.bank.slopes(scaled) * self.input_gains()
            outputs = np.hstack([outputs, slopes.reshape(len(x), outputs.shape[1] * x.shape[1])])
        return outputs[:, sources]
