"""The 2006 paper's neuron, `W * sigmoid(sum) + (1 - W) * gaussian(product)`, as a bank.

Scaling and shifting the target to suit that neuron is the same as freeing its two weights and adding a bias.
"""

from collections.abc import Callable

import numpy as np

from gnembed.arrays import Ints
from gnembed.jobs.regress.rows import Rows
from gnembed.model.options import Options
from gnembed.neuron.bank import Bank
from gnembed.training.growth import Sample, grow, settle
from gnembed.training.least_squares import Solution
from gnembed.training.parts import PRODUCT, SUM, Parts
from gnembed.training.swarm import Search

Trainer = Callable[[Rows, Ints, Search, np.random.Generator], Bank]

# Two parts cannot make up for a poor start as a growing bank can, so each order is tried, twice.
_ORDERS = [(SUM, PRODUCT), (PRODUCT, SUM)] * 2


def _is_monotone(solution: Solution) -> bool:
    """Whether the Gaussian, whose weight has the target's sign, rises all the way to the input's top."""
    parts = solution.parts.anchored_at(np.ones((2, 1)))
    gaussian = parts.kinds == PRODUCT
    return bool((parts.offsets[gaussian] <= 0).all())


def _neuron(sample: Sample, inputs: int, search: Search, rng: np.random.Generator) -> Solution:
    found = []
    for first, second in _ORDERS:
        one = grow(sample, Parts.none(inputs), [first], search, rng)
        found.append(settle(sample, grow(sample, one.parts, [second], search, rng).parts, steps=40))
    signs = found[0].problem.signs
    if signs is not None and signs.any():
        found = [solution for solution in found if _is_monotone(solution)]
        # W = 1 is always monotone: its Gaussian is a constant.
        sigmoid = grow(sample, Parts.none(1), [SUM], search, rng)
        flat = Parts(np.array([PRODUCT]), *np.zeros((3, 1, 1)))
        found.append(Solution(sigmoid.problem, sigmoid.parts + flat, np.zeros(4)))
    return min(found, key=lambda solution: sample.problem(solution.parts)[1])


def paper_bank(rows: Rows, chosen: Ints, search: Search, rng: np.random.Generator) -> Bank:
    """One neuron for each target, side by side."""
    targets = len(rows.mean)
    banks = [
        rows.bank(_neuron(rows.sample(chosen, target), rows.inputs, search, rng), target)
        for target in range(targets)
    ]
    mix = np.eye(targets)[:, :, None] * np.array([bank.mix[0] for bank in banks])
    return Bank(
        [part for bank in banks for part in bank.parts],
        [bank.bias[0] for bank in banks],
        [bank.linear[0] for bank in banks],
        mix.reshape(targets, -1).tolist(),
    )


def paper_trainer(options: Options) -> Trainer | None:
    return paper_bank if options.neuron == "paper" else None
