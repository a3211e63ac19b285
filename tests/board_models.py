"""A small model of each job, trained once for all the board's tests."""

from functools import cache

import numpy as np
import pytest

from gnembed.board import agent, check, link
from gnembed.model.store import load
from tests import logs
from tests.board_firmware import Firmware
from tests.conftest import attempt


def _machine_states(rows=240):
    rng = np.random.default_rng(0)
    kinds = rng.integers(3, size=rows)
    readings = np.array([[200, 900], [500, 300], [800, 700]])[kinds] + rng.normal(0, 60, (rows, 2))
    shake, hum = readings.round().astype(int).T
    return {"shake": shake, "hum": hum, "state": np.array(["idle", "run", "fault"])[kinds]}


def _room(rows=400):
    rng, truth = np.random.default_rng(0), 21 + 3 * np.sin(np.arange(rows) / 40)
    sensors = {f"s{i}": truth * (1 + i / 50) - i / 2 + rng.normal(0, 0.05 * i, rows) for i in (1, 2, 3)}
    return {name: values.round(2) for name, values in sensors.items()} | {"truth": truth.round(3)}


def _spectrum(rows=200):
    """64 inputs that each need an int32_t."""
    rng = np.random.default_rng(0)
    counts = rng.integers(-(10**6), 10**6, (64, rows))
    level = counts.sum(axis=0) / 1e6 + rng.normal(0, 0.05, rows)
    return {f"band{i}": values for i, values in enumerate(counts)} | {"level": level.round(3)}


JOBS = ["regress", "density", "classify", "fuse"]
_RECIPES = {
    "regress": (logs.thermistor, "regress --target celsius --form table"),
    "density": (logs.currents, "density --outputs log_pdf anomaly cdf"),
    "classify": (_machine_states, "classify --target state --outputs label scores"),
    "fuse": (_room, "fuse --reference truth --tracker on"),
    "wide": (_spectrum, "regress --target level"),
}


@cache
def _trained(name, folder):
    columns, command = _RECIPES[name]
    job, *options = command.split()
    outcome = attempt(
        job, logs.write_log(folder / f"{name}.csv", columns()), *options, "--no-report", "-o", folder / name
    )
    assert outcome.status == 0, outcome.err
    return load(folder / name / f"{name}.json")


class Bench:
    """The models, their firmware, and the command."""

    def __init__(self, shared, own):
        self._shared, self._own = shared, own

    def model(self, name):
        return _trained(name, self._shared)

    def path(self, name):
        return self._shared / self.model(name).name / f"{name}.json"

    def firmware(self, name, board="host", changed=()):
        return Firmware(self.model(name), board, self._own, changed)

    def verify(self, name, port, *options):
        return attempt("verify", self.path(name), "--port", port, *options)

    def verify_through(self, cable, name, firmware, *options):
        with cable.plugged_into(firmware) as port:
            return self.verify(name, port, *options)


@pytest.fixture
def bench(tmp_path_factory, tmp_path, monkeypatch):
    """Runs are short, start at once, and outwait a busy machine."""
    monkeypatch.setattr(agent, "BOOT_SECONDS", 0)
    monkeypatch.setattr(check, "RUN_SECONDS", 2)
    monkeypatch.setattr(link, "PATIENCE_SECONDS", 30)
    shared = tmp_path_factory.getbasetemp() / "board-models"
    shared.mkdir(exist_ok=True)
    return Bench(shared, tmp_path)
