"""Simulated sensors for the fusion tests."""

from functools import cache

import numpy as np

from gnembed import pipeline
from gnembed.jobs.base import Task
from gnembed.model.options import Options

NOISE = 0.1


def wave(rows=600, start=0):
    return 25 + 5 * np.sin(np.arange(start, start + rows) / 40)


def readings(truth, count=3, seed=0, noise=NOISE):
    """Each sensor has a gain, an offset and noise of its own."""
    gains, offsets = np.resize([1.03, 0.98, 1.0], count), np.resize([-1.0, 0.4, 1.2, -0.3], count)
    return (
        truth[:, None] * gains + offsets + np.random.default_rng(seed).normal(0, noise, (len(truth), count))
    ).round(2)


def fused(x, reference=None, **options):
    names = [f"s{number + 1}" for number in range(x.shape[1])]
    targets, y = ([], x[:, :0]) if reference is None else (["truth"], reference[:, None])
    return pipeline.train("fuse", Task("room", Options(**options), names, x, targets, y))


@cache
def node(count=3, tracker="auto"):
    return fused(readings(wave(), count), wave(), tracker=tracker).model


class Run:
    """The C's bits for a sequence."""

    def __init__(self, model, x):
        words = model.input_words(x)
        results = model.run(words)
        self.value, self.uncertainty = (results[:, it] / model.outputs[it].scale for it in (0, 1))
        self.used, self.status, self.faults = results[:, 2], results[:, 3], model.faults(words)


def rms(errors):
    return np.sqrt(np.mean(errors**2))
