"""Which rows to hold out: blocks of a log, single points of a curve or a table."""

import math

import numpy as np

from gnembed.arrays import Bools, Floats, Ints

LEAVE_ONE_OUT_ROWS = 14
FEW_ROWS = 60  # up to here, a fifth of the rows is too much to train without
LOG_BLOCKS = 20
ENOUGH_HELD_ROWS = 400


def is_log(x: Floats) -> bool:
    """Whether the rows of `x` follow a wandering signal, so that neighbours share their errors."""
    if len(x) < 5 * LOG_BLOCKS:
        return False
    # A table sweeps its one input once, or visits each combination of its inputs' levels once.
    if x.shape[1] == 1:
        ranks = np.searchsorted(np.sort(x[:, 0]), x[:, 0])
        is_table = abs(np.corrcoef(ranks, np.arange(len(x)))[0, 1]) > 0.95
    else:
        combinations = math.prod(len(np.unique(column)) for column in x.T)
        is_table = np.diff(x, axis=0).any(axis=1).sum() < combinations <= 2 * len(x)
    return not is_table and any(np.mean(np.diff(column) ** 2) < 0.5 * column.var() for column in x.T)


def _far_rows(x: Floats) -> Bools:
    """Those with a glitch in an input. One wild guess at such a row would outweigh all the others."""
    lows, highs = np.quantile(x, [0.01, 0.99], axis=0)
    is_far = np.abs(x - (lows + highs) / 2) > 1.5 * (highs - lows)
    return np.asarray((is_far & (highs > lows)).any(axis=1))


def held_out_folds(x: Floats, rng: np.random.Generator) -> list[Ints]:
    """Disjoint sets of rows, each to be predicted by a model trained on all other rows."""
    rows = len(x)
    count = rows if rows <= LEAVE_ONE_OUT_ROWS else 10 if rows <= FEW_ROWS else 5
    order = np.argsort(x[:, 0], kind="stable") if x.shape[1] == 1 else rng.permutation(rows)
    fold = np.empty(rows, np.int64)
    if is_log(x):
        fold[:], wanted = np.arange(rows) * LOG_BLOCKS // rows % count, count
    else:
        fold[order], wanted = np.arange(rows) % count, min(count, -(-ENOUGH_HELD_ROWS * count // rows))
    # The C never extrapolates, so a curve's ends and a grid's corners are no test of it.
    if x.shape[1] == 1:
        fold[order[[0, -1]]] = -1
    elif (corners := ((x == x.min(axis=0)) | (x == x.max(axis=0))).all(axis=1)).mean() < 0.3:
        fold[corners] = -1
    if x.shape[1] > 1:
        fold[_far_rows(x)] = -1
    folds = [np.flatnonzero(fold == i) for i in range(wanted)]
    return [held for held in folds if len(held)]


def at_most(count: int, rows: Ints, rng: np.random.Generator) -> Ints:
    """The rows, or a random `count` of them, in order."""
    return rows if len(rows) <= count else np.sort(rng.choice(rows, count, replace=False))
