"""Generated fusion problems: sensors with biases and noise of several kinds, and faults for them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gnembed.arrays import Floats

FAULTS = "missing", "stuck", "spiking", "offset", "drift"
FAULT_ROWS, TEST_ROWS = 100, 2000
_SPAN, _LEVEL = 20.0, 25.0


@dataclass(frozen=True)
class Setting:
    """`noise`, `bias` and `step` are in the signal's units. It swings by about 20 every `period` rows."""

    sensors: int = 4
    rows: int = 2000
    period: float = 400
    noise: float = 0.2
    noise_ratio: float = 3
    bias: float = 0.5
    gain: float = 0.03
    bend: float = 0.0
    wander: float = 0.0
    step: float = 0.01
    gaps: float = 0.0
    has_tails: bool = False
    has_jumps: bool = False
    has_units: bool = False
    is_dirty: bool = False


SETTINGS: dict[str, dict[str, Any]] = {
    "plain": {},
    "2 sensors": {"sensors": 2},
    "3 sensors": {"sensors": 3},
    "8 sensors": {"sensors": 8, "has_tails": True},
    "16 sensors": {"sensors": 16, "rows": 1000},
    "short log": {"rows": 60, "period": 100},
    "short and slow": {"rows": 150, "period": 3000, "sensors": 3},
    "near-identical": {"bias": 0.005, "gain": 0.0, "noise_ratio": 1, "sensors": 3},
    "identical, short": {"bias": 0.0, "gain": 0.0, "noise_ratio": 1, "rows": 80, "period": 30, "sensors": 5},
    "coarse steps": {"step": 1.0, "noise": 0.05, "sensors": 3, "period": 1500},
    "fast": {"period": 9},
    "slow": {"period": 4000, "rows": 4000},
    "jumps": {"has_jumps": True, "period": 2000},
    "heavy tails": {"has_tails": True, "sensors": 3},
    "curved": {"bend": 1.5, "noise": 0.1},
    "precise": {"noise": 0.002, "step": 0.001, "bend": 0.2, "sensors": 3},
    "wandering": {"wander": 0.25, "sensors": 5},
    "gaps": {"gaps": 0.4},
    "units": {"has_units": True, "bend": 0.5},
    "dirty log": {"is_dirty": True, "sensors": 5, "has_tails": True},
}


@dataclass(frozen=True)
class Problem:
    """The test rows follow the training rows. `reference` is the truth with a little noise of its own."""

    name: str
    setting: Setting
    train: Floats
    reference: Floats
    test: Floats
    truth: Floats
    units: Floats

    def plain_median(self, x: Floats) -> Floats:
        """After the data sheet's conversion of units. With no reading, it holds."""
        given = ~np.isnan(x).all(axis=1)
        medians = np.nanmedian((x[given] - self.units[0]) / self.units[1], axis=1)
        return np.asarray(medians[np.maximum(given.cumsum() - 1, 0)])

    def with_faults(self) -> tuple[Floats, list[tuple[str, int, int]]]:
        """The test rows with one sensor at a time broken, and each fault's kind, sensor and first row."""
        x, faults, rng = self.test.copy(), [], np.random.default_rng(1)
        for turn, start in enumerate(range(FAULT_ROWS, len(x), 2 * FAULT_ROWS)):
            kind, sensor = FAULTS[turn % len(FAULTS)], turn % x.shape[1]
            size = 0.3 * _SPAN * self.units[1, sensor] * rng.choice([-1, 1])
            rows = slice(start, start + FAULT_ROWS)
            x[rows, sensor] = broken(x[rows, sensor], kind, size, rng)
            faults.append((kind, sensor, start))
        return x, faults


def broken(readings: Floats, kind: str, size: float, rng: np.random.Generator) -> Floats:
    count = len(readings)
    return {
        "missing": readings * np.nan,
        "stuck": readings * 0 + readings[~np.isnan(readings)][0],
        "spiking": readings + 3 * size * (np.arange(count) % 4 == 0) * rng.choice([-1, 1], count),
        "offset": readings + size,
        "drift": readings + np.linspace(0, size, count),
    }[kind]


def _wave(rows: int, period: float, rng: np.random.Generator) -> Floats:
    """About -1 to 1."""
    turns = 2 * np.pi * np.arange(rows) / period
    return np.asarray(
        sum(size * np.sin(turns * rate + rng.uniform(0, 7)) for size, rate in ((0.7, 1), (0.3, 2.7)))
    )


def _noise(kind: int, rows: int, rng: np.random.Generator) -> Floats:
    gaussian = rng.normal(size=rows)
    echoes = 0.7 * gaussian + rng.exponential(12, rows) * (rng.random(rows) < 0.12)
    return (gaussian, 0.7 * rng.standard_t(2.5, rows), echoes)[kind]


def problem(name: str, seed: int) -> Problem:
    it, rng = Setting(**SETTINGS[name]), np.random.default_rng([seed, list(SETTINGS).index(name)])
    rows = it.rows + TEST_ROWS
    swing = _wave(rows, it.period, rng)
    if it.has_jumps:
        swing = 0.3 * swing + rng.uniform(-0.7, 0.7, rows // 70 + 1).repeat(70)[:rows]
    truth, units = _LEVEL + _SPAN / 2 * swing, np.array([[0.0], [1.0]]).repeat(it.sensors, axis=1)
    if it.has_units:
        units[:, -2:] = [[32, 3000], [1.8, -40]]
    x = np.empty((rows, it.sensors))
    for number in range(it.sensors):
        bias, gain, bend = rng.normal(size=3) * (it.bias, it.gain * _SPAN / 2, it.bend)
        noise = (
            it.noise * it.noise_ratio ** rng.uniform(-0.5, 0.5) * _noise(it.has_tails * number % 3, rows, rng)
        )
        wander = it.wander * _wave(rows, rng.uniform(200, 900), rng)
        values = truth + bias + gain * swing + bend * (swing**2 - 0.3) + wander + noise
        x[:, number] = ((units[0, number] + units[1, number] * values) / it.step).round() * it.step
    x[:, 1:][rng.random((rows, it.sensors - 1)) < it.gaps] = np.nan
    train, test = x[: it.rows].round(3), x[it.rows :].round(3)
    if it.is_dirty:
        for number, kind in enumerate(FAULTS[1:]):
            stretch = slice(number * it.rows // 5, (number + 1) * it.rows // 5)
            train[stretch, number] = broken(train[stretch, number], kind, 5.0, rng).round(2)
        train[:, -1] = test[:, -1] = 85.0
    reference = (truth[: it.rows] + rng.normal(0, it.noise / 10, it.rows)).round(4)
    return Problem(name, it, train, reference, test, truth[it.rows :], units)


def problems(seed: int) -> Iterator[Problem]:
    return (problem(name, seed) for name in SETTINGS)
