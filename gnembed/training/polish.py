"""The gradient polish: Levenberg-Marquardt on the normal equations, within bounds."""

from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

from gnembed.arrays import Floats


class Point(Protocol):
    """A model evaluated at one set of parameters."""

    @property
    def loss(self) -> float: ...

    def normal_equations(self) -> tuple[Floats, Floats]:
        """The Gauss-Newton matrix and the downhill gradient, both of half the loss."""


P = TypeVar("P", bound=Point)


def polish(
    evaluate: Callable[[Floats], P], start: Floats, low: Floats, high: Floats, *, steps: int, tolerance: float
) -> P:
    """Descends until two steps running each gain less than `tolerance` of the loss."""
    position = start.clip(low, high)
    point, damping, idle = evaluate(position), 1e-2, 0
    scale = np.zeros_like(position)
    for _ in range(steps):
        matrix, downhill = point.normal_equations()
        free = ~(((position <= low) & (downhill <= 0)) | ((position >= high) & (downhill >= 0)))
        if not downhill[free].any():
            break
        # The largest curvature seen so far: a parameter that has gone flat must not run away.
        scale = np.maximum(0.5 * scale, np.abs(matrix.diagonal()))
        matrix, diagonal = matrix[free][:, free], np.diag(scale[free] + 1e-6 * scale.max())
        while True:
            moved = position.copy()
            moved[free] += np.linalg.solve(matrix + damping * diagonal, downhill[free])
            moved = moved.clip(low, high)
            trial = evaluate(moved)
            if trial.loss < point.loss:
                break
            damping *= 6
            if damping > 1e4:
                return point
        idle = idle + 1 if point.loss - trial.loss < tolerance * point.loss else 0
        position, point, damping = moved, trial, max(damping / 4, 1e-9)
        if idle == 2:
            break
    return point
