"""Particle swarm minimisation, vectorised over particles."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np

from gnembed.arrays import Floats

Fitness = Callable[[Floats], Floats]
"""Maps positions (particles x dimensions) to one loss a particle."""


class Search(Protocol):
    """Finds a position of low loss in the unit cube. Benchmarks swap the swarm for other searches."""

    def __call__(
        self, fitness: Fitness, dimensions: int, rng: np.random.Generator
    ) -> tuple[Floats, float]: ...


def swarm(
    fitness: Fitness,
    dimensions: int,
    rng: np.random.Generator,
    *,
    particles: int = 25,
    steps: int = 25,
    scouting: int = 0,
    inertia: float = 0.6,
    pull: float = 1.6,
    top_speed: float = 0.5,
) -> tuple[Floats, float]:
    """The best position found in the unit cube, and its loss. A NaN loss counts as infinite.

    The first `scouting` steps try fresh random positions, and the particles start from the best of those.
    """
    position = rng.random((particles * max(scouting, 1), dimensions))
    if scouting:
        position = position[fitness(position).argsort()[:particles]]
    velocity = (rng.random(position.shape) - position) * (0.1 if scouting else top_speed)
    own_best, own_loss = position.copy(), np.full(particles, np.inf)
    for _ in range(steps - scouting):
        loss = fitness(position)
        better = loss < own_loss
        own_best[better], own_loss[better] = position[better], loss[better]
        to_own, to_best = pull * rng.random((2, particles, dimensions))
        velocity *= inertia
        velocity += to_own * (own_best - position) + to_best * (own_best[own_loss.argmin()] - position)
        moved = (position + velocity.clip(-top_speed, top_speed)).clip(0, 1)
        position, velocity = moved, moved - position
    return own_best[own_loss.argmin()], float(own_loss.min())


# Where a part could go in many places, a swarm that converges at once settles on the first fair one.
scouting_swarm: Search = partial(swarm, scouting=4, steps=12)
