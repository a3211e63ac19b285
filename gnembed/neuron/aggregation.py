"""How a part makes one net of its operands, which lie along the first axis."""

import numpy as np

from gnembed.arrays import Floats


def aggregated(how: str, operands: Floats, compensation: float) -> Floats:
    if how == "compensatory":
        return np.asarray(compensation * operands.min(axis=0) + (1 - compensation) * operands.max(axis=0))
    if how == "product":
        return np.asarray(operands.prod(axis=0))
    return np.asarray((operands if how == "sum" else operands * operands).sum(axis=0))


def operand_slopes(how: str, operands: Floats, compensation: float) -> Floats:
    """The net's derivative by each of operands x rows. Of equal extremes, the first counts."""
    if how == "compensatory":
        numbers = np.arange(len(operands))[:, None]
        is_least, is_greatest = numbers == operands.argmin(axis=0), numbers == operands.argmax(axis=0)
        return np.asarray(compensation * is_least + (1 - compensation) * is_greatest, np.float64)
    if how == "product":
        others = np.ones_like(operands)
        others[1:] *= operands[:-1].cumprod(axis=0)
        others[:-1] *= operands[:0:-1].cumprod(axis=0)[::-1]
        return others
    return np.ones_like(operands) if how == "sum" else 2 * operands
