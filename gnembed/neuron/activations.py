"""The activation functions, with the facts about each that quantising needs."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gnembed.arrays import Floats


@dataclass(frozen=True)
class Activation:
    value: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    # Bounds on the size of the first and second derivatives, for the deviation bound.
    max_slope: float
    max_curvature: float


def _sigmoid(net: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * net)


def _gaussian(net: Floats) -> Floats:
    return np.exp(-net * net)


ACTIVATIONS = {
    "sigmoid": Activation(_sigmoid, lambda net: 0.25 - 0.25 * np.tanh(0.5 * net) ** 2, 0.25, 3**0.5 / 18),
    "gaussian": Activation(_gaussian, lambda net: -2 * net * _gaussian(net), (2 / math.e) ** 0.5, 2.0),
    # Follows a sum of squares, so its net is never negative: the pair is a product of Gaussians.
    "decay": Activation(lambda net: np.exp(-net), lambda net: -np.exp(-net), 1.0, 1.0),
}
