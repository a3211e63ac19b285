"""Small simulated logs."""

import csv
from pathlib import Path

import numpy as np


def write_log(path, columns):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [columns, *zip(*(np.asarray(it).tolist() for it in columns.values()), strict=True)]
        )
    return path


def thermistor(rows=120, noise=0.02, seed=0):
    rng = np.random.default_rng(seed)
    adc = np.linspace(300, 3700, rows).round().astype(int)
    celsius = 1 / (1 / 298.15 + np.log(adc / (4096 - adc)) / 3950) - 273.15
    return {"adc": adc, "celsius": (celsius + rng.normal(0, noise, rows)).round(3)}


def surface(rows=300, seed=0):
    """Two inputs, with too many pairs of steps to try them all."""
    rng = np.random.default_rng(seed)
    volts, heat = rng.uniform(0, 5, rows).round(4), rng.uniform(-20, 60, rows).round(2)
    flow = 10 * np.tanh(volts / 2) * (1 + heat / 200) + rng.normal(0, 0.02, rows)
    return {"volts": volts, "heat": heat, "flow": flow.round(3)}


def currents(rows=800, seed=0):
    return {"current": np.random.default_rng(seed).gamma(4, 25, rows).round().astype(int) + 200}
