"""The numbers behind the pictures: the C's outputs, at few enough points to draw."""

import numpy as np

from gnembed.arrays import Bools, Floats, Ints
from gnembed.model.schema import Model
from gnembed.report.blocks import DATA, Mark

MOST_ROWS = 30_000
"""That a picture looks at."""

_GRID = 24


def sample(count: int, most: int = MOST_ROWS) -> Ints:
    """Row numbers in order. They are drawn at random, since a stride would alias a log that repeats."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def in_range(model: Model, x: Floats) -> Bools:
    kept = np.ones(len(x), bool)
    for field, values in zip(model.inputs, x.T, strict=True):
        steps = field.to_steps(values)
        kept &= (field.low <= steps) & (steps <= field.high)
    return kept


def computes(model: Model, source: int) -> bool:
    return any(field.source == source for field in model.outputs)


def author(model: Model, source: int) -> str:
    return "the C" if computes(model, source) else "the float model"


def outputs_at(model: Model, x: Floats, sources: list[int]) -> Floats:
    """Rows x outputs: the C's bits, or the float model's figures where --outputs left them out of the C."""
    if not all(computes(model, source) for source in sources):
        return model.neuron.predict(x, sources)
    present = [field.source for field in model.outputs]
    return model.predict_fixed(x)[:, [present.index(source) for source in sources]]


def dots(x: Floats, y: Floats, colour: str = DATA, label: str = "", most: int = 700) -> Mark:
    """A fair sample shows the bulk, and a point from each patch that it missed shows the strays."""
    if len(x) > most:
        places = _bins(x, _GRID) * _GRID + _bins(y, _GRID)
        fair = sample(len(x), most)
        found, firsts = np.unique(places, return_index=True)
        kept = np.union1d(fair, firsts[~np.isin(found, places[fair])])
        x, y = x[kept], y[kept]
    return Mark("dots", x, y, colour, label)


def trace(x: Floats, y: Floats, colour: str, label: str = "", most: int = 700) -> Mark:
    """A line through the least and greatest of each stretch, so that no spike is lost. NaN is a gap."""
    if len(x) > most:
        length = -(-2 * len(x) // most)
        stretches = np.pad(y, (0, -len(y) % length), "edge").reshape(-1, length)
        gaps, starts = np.isnan(stretches), np.arange(len(stretches)) * length
        least, greatest = np.where(gaps, np.inf, stretches), np.where(gaps, -np.inf, stretches)
        kept = np.union1d(starts + least.argmin(axis=1), starts + greatest.argmax(axis=1))
        x, y = x[kept], y[kept]
    return Mark("trace", x, y, colour, label)


def _bins(values: Floats, count: int) -> Ints:
    return np.asarray((values - values.min()) / (np.ptp(values) or 1) * (count - 0.5)).astype(np.int64)
