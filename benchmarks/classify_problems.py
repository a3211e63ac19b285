"""Generated classification problems, each with fresh rows from the same source to test on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

FRESH_ROWS = 4000

Rows = tuple[np.ndarray, np.ndarray]
Source = Callable[[int], Rows]


@dataclass(frozen=True)
class Problem:
    name: str
    kinds: tuple[str, ...]
    x: np.ndarray
    y: np.ndarray
    fresh_x: np.ndarray
    fresh_y: np.ndarray


def half_rings(rng: np.random.Generator, noise: float = 0.12, share: float = 0.5) -> Source:
    def draw(rows: int) -> Rows:
        y, angle = (rng.random(rows) < share).astype(int), rng.uniform(0, np.pi, rows)
        x = np.column_stack([np.cos(angle) + y, (1 - 2 * y) * np.sin(angle) + y / 2])
        return x + rng.normal(0, noise, x.shape), y

    return draw


def spirals(rng: np.random.Generator, arms: int, turns: float) -> Source:
    def draw(rows: int) -> Rows:
        y, radius = rng.integers(arms, size=rows), rng.uniform(0.15, 1, rows)
        angle = 2 * np.pi * (turns * radius + y / arms)
        x = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
        return x + rng.normal(0, 0.12 / (arms * turns), x.shape), y

    return draw


def shells(rng: np.random.Generator, inputs: int, classes: int) -> Source:
    def draw(rows: int) -> Rows:
        y, x = rng.integers(classes, size=rows), rng.normal(size=(rows, inputs))
        radius = 0.6 + y + rng.normal(0, 0.2, rows)
        return x * (radius / np.linalg.norm(x, axis=1))[:, None], y

    return draw


def labelled_by(rng: np.random.Generator, inputs: int, rule: Callable[[np.ndarray], np.ndarray]) -> Source:
    def draw(rows: int) -> Rows:
        x = rng.random((rows, inputs))
        return x + rng.normal(0, 0.005, x.shape), rule(x).astype(int)

    return draw


def wave(rng: np.random.Generator, periods: float) -> Source:
    phase = rng.uniform(0, 6)
    return labelled_by(rng, 2, lambda x: x[:, 1] > 0.5 + 0.3 * np.sin(2 * np.pi * periods * x[:, 0] + phase))


def chessboard(rng: np.random.Generator, squares: int) -> Source:
    return labelled_by(rng, 2, lambda x: np.floor(x * squares).sum(axis=1) % 2)


def thresholds(rng: np.random.Generator, inputs: int) -> Source:
    """A controller's rules: the first input past its limit names the state."""
    limits = rng.uniform(0.6, 0.85, inputs)
    return labelled_by(rng, inputs, lambda x: np.column_stack([x > limits, np.ones(len(x))]).argmax(axis=1))


def bands(rng: np.random.Generator, count: int) -> Source:
    edges = (np.arange(1, count) + rng.uniform(-0.3, 0.3, count - 1)) / count
    return labelled_by(rng, 1, lambda x: np.searchsorted(edges, x[:, 0]) % 3)


def blobs(
    rng: np.random.Generator, inputs: int, classes: int, apart: float, each: int = 1, rarest: float = 1.0
) -> Source:
    """Gaussian clusters of their own shapes, `each` to a class. Shares fall from 1 to `rarest`."""
    centres = rng.normal(0, apart, (classes * each, inputs))
    shapes = np.eye(inputs) + rng.normal(0, 0.5 / np.sqrt(inputs), (classes * each, inputs, inputs))
    priors = np.geomspace(1, rarest, classes)

    def draw(rows: int) -> Rows:
        y = rng.choice(classes, rows, p=priors / priors.sum())
        cluster = y * each + rng.integers(each, size=rows)
        return centres[cluster] + np.einsum("nij,nj->ni", shapes[cluster], rng.normal(size=(rows, inputs))), y

    return draw


def altered(source: Source, change: Callable[[np.ndarray], np.ndarray]) -> Source:
    def draw(rows: int) -> Rows:
        x, y = source(rows)
        return change(x), y

    return draw


def with_noise_inputs(rng: np.random.Generator, source: Source, count: int) -> Source:
    return altered(source, lambda x: np.column_stack([rng.normal(size=(len(x), count)), x]))


def with_constant_inputs(source: Source) -> Source:
    return altered(source, lambda x: np.column_stack([np.full(len(x), 3.3), x, np.zeros(len(x))]))


def with_glitches(rng: np.random.Generator, source: Source) -> Source:
    return altered(source, lambda x: x * np.where(rng.random(x.shape) < 0.003, 100, 1))


def mixed(rng: np.random.Generator, source: Source, count: int) -> Source:
    """An array of sensors that all respond to the same few causes."""
    responses = rng.normal(size=(source(1)[0].shape[1], count))
    return altered(source, lambda x: x @ responses + rng.normal(0, 0.3, (len(x), count)))


def mislabelled(rng: np.random.Generator, source: Source, share: float) -> Source:
    def draw(rows: int) -> Rows:
        x, y = source(rows)
        return x, np.where(rng.random(rows) < share, rng.permutation(y), y)

    return draw


def drifting_log(rng: np.random.Generator, inputs: int, classes: int) -> Source:
    """States that last for a while, read by sensors whose offsets wander."""
    centres = rng.normal(0, 1.5, (classes, inputs))

    def draw(rows: int) -> Rows:
        y = rng.integers(classes, size=rows // 40 + 1).repeat(40)[:rows]
        wander = rng.normal(0, 0.14, (rows, inputs))
        for row in range(1, rows):
            wander[row] += 0.98 * wander[row - 1]
        return centres[y] + wander + rng.normal(0, 0.2, (rows, inputs)), y

    return draw


def _sources(rng: np.random.Generator) -> Iterator[tuple[str, str, int, Source]]:
    yield "half rings", "winding", 300, half_rings(rng)
    yield "noisy half rings", "winding", 20_000, half_rings(rng, 0.25)
    yield "two spirals", "winding", 1000, spirals(rng, 2, 1.5)
    yield "three spirals", "winding", 600, spirals(rng, 3, 0.8)
    yield "wave", "winding", 1500, wave(rng, 3)
    yield "chessboard", "winding", 1500, chessboard(rng, 3)
    yield "rings", "winding", 500, shells(rng, 2, 3)
    yield "shells", "winding", 1500, shells(rng, 4, 2)
    yield "thresholds", "rules", 2000, thresholds(rng, 4)
    yield "few thresholds", "rules", 100, thresholds(rng, 2)
    yield "bands", "rules", 400, bands(rng, 7)
    yield "blobs", "clusters", 60, blobs(rng, 3, 3, 2)
    yield "split blobs", "clusters", 800, blobs(rng, 4, 3, 2.5, each=3)
    yield "overlapping blobs", "clusters", 30_000, blobs(rng, 6, 4, 1)
    yield "two blobs", "clusters", 30, blobs(rng, 2, 2, 2)
    yield "10 classes", "many classes", 1000, blobs(rng, 5, 10, 2.5)
    yield "12 split classes", "many classes", 2400, blobs(rng, 3, 12, 6, each=2)
    yield "40 classes", "many classes", 2000, blobs(rng, 8, 40, 2.5)
    yield "200 classes", "many classes", 4000, blobs(rng, 6, 200, 6)
    yield "30 weak inputs", "many inputs", 400, blobs(rng, 30, 2, 0.5)
    yield "60 inputs", "many inputs", 1500, blobs(rng, 60, 8, 0.5)
    yield "sensor array", "many inputs", 600, mixed(rng, blobs(rng, 3, 4, 2.5, each=2), 24)
    yield "rings among noise", "many inputs", 600, with_noise_inputs(rng, half_rings(rng), 28)
    yield "chessboard among noise", "many inputs", 800, with_noise_inputs(rng, chessboard(rng, 2), 14)
    yield "constants and rings", "constant inputs", 400, with_constant_inputs(shells(rng, 2, 2))
    yield "constants and blobs", "constant inputs", 100, with_constant_inputs(blobs(rng, 3, 3, 2))
    yield "rare ring", "rare classes", 3000, half_rings(rng, share=0.01)
    yield "rare blobs", "rare classes", 2000, blobs(rng, 4, 5, 2.5, rarest=0.01)
    yield "very rare blob", "rare classes", 50_000, blobs(rng, 4, 3, 2.5, rarest=0.002)
    yield "glitches", "dirty", 1500, with_glitches(rng, half_rings(rng))
    yield "wrong labels", "dirty", 800, mislabelled(rng, blobs(rng, 3, 3, 2.5, each=2), 0.15)
    yield "skewed inputs", "dirty", 1000, altered(blobs(rng, 3, 3, 2, each=2), lambda x: np.exp(x / 2))
    yield "drifting log", "drifting logs", 2000, drifting_log(rng, 4, 3)
    yield "wide drifting log", "drifting logs", 1200, drifting_log(rng, 8, 5)


def problems(seed: int) -> Iterator[Problem]:
    for name, kind, rows, source in _sources(np.random.default_rng(seed)):
        size = ("up to 100 rows",) if rows <= 100 else ("20,000 rows or more",) if rows >= 20_000 else ()
        (x, y), (fresh_x, fresh_y) = source(rows), source(FRESH_ROWS)
        yield Problem(name, (kind, *size), x.round(3), y, fresh_x.round(3), fresh_y)
