"""Choosing and weighting rows class by class, so that a rare class is never lost."""

import numpy as np

from gnembed.arrays import Floats, Ints
from gnembed.training.holdout import LOG_BLOCKS, at_most, is_log

FOLDS = 5
ENOUGH_HELD_ROWS = 1000
ENOUGH_OF_A_CLASS = 20
MOST_EMPHASIS = 8.0


def by_class(y: Ints, rows: Ints) -> list[Ints]:
    return np.split(rows[np.argsort(y[rows], kind="stable")], np.bincount(y[rows]).cumsum()[:-1])


def stratified_folds(x: Floats, y: Ints, rng: np.random.Generator) -> list[Ints]:
    """Disjoint sets of rows to hold out, each with its share of every class: in blocks, if `x` is a log.

    A class's only row is never held out. Where the rows are many, fewer folds are enough.
    """
    fold, in_blocks, dealt = np.full(len(y), -1), is_log(x), 0
    classes = [rows for rows in by_class(y, np.arange(len(y))) if len(rows) > 1]
    for rows in classes:
        # A block of a few rows would have neighbours in training that are nearly its copies.
        blocks = min(len(rows), LOG_BLOCKS if len(rows) >= 20 * LOG_BLOCKS else FOLDS)
        order = rows if in_blocks else rng.permutation(rows)
        fold[order] = (dealt + np.arange(len(rows)) * blocks // len(rows)) % FOLDS
        dealt += blocks
    share = max(ENOUGH_HELD_ROWS / len(y), ENOUGH_OF_A_CLASS / min(map(len, classes)))
    # A log's blocks differ more than its rows do.
    wanted = min(max(int(np.ceil(share * FOLDS)), 2 if in_blocks else 1), FOLDS)
    return [held for number in range(wanted) if len(held := np.flatnonzero(fold == number))]


def at_most_of_each(count: int, y: Ints, rows: Ints, rng: np.random.Generator) -> Ints:
    """The rows, or about `count` of them in order, thinned from the largest classes first."""
    if len(rows) <= count:
        return rows
    classes = by_class(y, rows)
    sizes = np.sort([len(it) for it in classes])
    cap = int(((count - (sizes.cumsum() - sizes)) / np.arange(len(sizes), 0, -1)).max())
    return np.sort(np.concatenate([at_most(max(cap, 1), it, rng) for it in classes]))


def working_priors(counts: Ints, asked: Floats | None) -> Floats:
    """Half way from the data's priors to equal ones. Under them a rare class is worth getting right.

    No class counts for much less than it is `asked` to, or its border would be sold for a few cycles.
    """
    mass = counts * np.minimum(np.sqrt(counts.max() / counts), MOST_EMPHASIS)
    if asked is not None:
        mass = np.maximum(mass / mass.sum(), asked / 3)
    return np.asarray(mass / mass.sum())


def row_weights(y: Ints, priors: Floats) -> Floats:
    """Weights of mean 1 that give each class its prior."""
    weights = priors[y] / np.bincount(y)[y]
    return np.asarray(weights / weights.mean())
