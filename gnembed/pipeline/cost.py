"""Estimates what a model's C costs, from what it holds and the chip's prices."""

from dataclasses import dataclass

from gnembed.chips.prices import prices_for
from gnembed.model.schema import Model
from gnembed.pipeline.features import features


@dataclass(frozen=True)
class Size:
    """Of the longest call: `ticks` are cycles on AVR, and instructions elsewhere."""

    ticks: int
    flash: int
    is_measured: bool = False

    @property
    def price(self) -> int:
        """A tenth fewer cycles is worth a tenth more bytes."""
        return self.ticks * self.flash


def estimate(model: Model) -> Size:
    prices, found = prices_for(model.options.chip), features(model)
    ticks = sum(prices.ticks.get(term, 0) * count for term, count in found.run.items())
    code = sum(prices.flash.get(term, 0) * count for term, count in found.written.items())
    return Size(round(ticks), round(code) + found.data)
