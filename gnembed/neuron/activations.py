"""The activation functions. An entry here is all that the options, the training and the C need.

`--help` lists their names, so numpy is imported only when one is evaluated, and passed to its formula.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gnembed.arrays import Floats


@dataclass(frozen=True)
class Activation:
    formula: Callable[[Any, Floats], Floats]
    derivative: Callable[[Any, Floats], Floats]
    # Bounds on the size of the first and second derivatives, for the deviation bound.
    max_slope: float
    max_curvature: float
    # Whether the paper's gain multiplies the net's square rather than the net.
    squares_its_net: bool = False
    takes_any_net: bool = True

    def value(self, net: Floats) -> Floats:
        import numpy

        return self.formula(numpy, net)

    def slope(self, net: Floats) -> Floats:
        import numpy

        return self.derivative(numpy, net)


ACTIVATIONS = {
    "sigmoid": Activation(
        lambda np, net: 0.5 + 0.5 * np.tanh(0.5 * net),
        lambda np, net: 0.25 - 0.25 * np.tanh(0.5 * net) ** 2,
        0.25,
        3**0.5 / 18,
    ),
    "gaussian": Activation(
        lambda np, net: np.exp(-net * net),
        lambda np, net: -2 * net * np.exp(-net * net),
        (2 / math.e) ** 0.5,
        2.0,
        squares_its_net=True,
    ),
    "sine": Activation(lambda np, net: np.sin(net), lambda np, net: np.cos(net), 1.0, 1.0),
    "cosine": Activation(lambda np, net: np.cos(net), lambda np, net: -np.sin(net), 1.0, 1.0),
    "tanh": Activation(lambda np, net: np.tanh(net), lambda np, net: 1 - np.tanh(net) ** 2, 1.0, 4 / 27**0.5),
    "linear": Activation(lambda np, net: np.copy(net), lambda np, net: np.ones_like(net), 1.0, 0.0),
    # Follows a sum of squares, so its net is never negative: the pair is a product of Gaussians.
    "decay": Activation(
        lambda np, net: np.exp(-net), lambda np, net: -np.exp(-net), 1.0, 1.0, takes_any_net=False
    ),
}


def activation_choices() -> list[str]:
    """Those that can follow any aggregation."""
    return [name for name, activation in ACTIVATIONS.items() if activation.takes_any_net]
