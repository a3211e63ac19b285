"""What running a harness gives back, wherever it runs."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gnembed.arrays import Ints
from gnembed.errors import CheckError

Words = NDArray[np.int32]


@dataclass(frozen=True)
class Replies:
    """Rows x (outputs, status). Where counted: each call's cycles or instructions, and the peak stack."""

    results: Words
    ticks: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    stack: int = 0


Runner = Callable[[Ints], Replies]
"""Runs rows x inputs in order, on freshly started firmware. Several threads may call it at once."""


def words(inputs: Ints) -> Words:
    """As the harness reads them."""
    return np.ascontiguousarray(inputs, np.int32)


def halted(chip: str, how: str, vector: Ints) -> CheckError:
    return CheckError(f"the C {how} on {chip}, at the input {', '.join(map(str, vector))}")
