"""The default method: banks of growing size, each with honest held-out scores."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gnembed.arrays import Floats, Ints
from gnembed.jobs.classify.rows import Fit, Split
from gnembed.neuron.scorers import RampBank, softmax
from gnembed.training.calibration import brier, sharpness
from gnembed.training.likelihood import LabelledRows, Likelihood, Prior, Ramps, polished
from gnembed.training.ramp_growth import grown, settled
from gnembed.training.strata import row_weights
from gnembed.training.swarm import Search, swarm
from gnembed.training.thinning import priced, thinned

GROWTH_ROWS, FINAL_ROWS = 3000, 20_000
MOST_ROUNDS = 32
PATIENCE = 3
# Most logs have a few inputs that matter. Where many matter a little, and rows are few, they must share.
SPARSE = Prior(gain=1.0, linear=3.0, mix=10.0, tail=1.0, price=0.5)
DENSE = Prior(gain=3.0, linear=5.0, mix=30.0, tail=10.0, price=0.1)
PRICES, BUDGET_PRICES = (2, 6), (2, 6, 20, 75, 300)  # of a weight, for cheaper versions of a bank


def good_enough(least_loss: float) -> float:
    """By default, a loss up to this counts as just as good as the least."""
    return 1.02 * least_loss + 0.001


@dataclass(frozen=True)
class _Round:
    """Each fold's bank after some rounds of growth, and their calibrated held-out logits."""

    prior: Prior
    banks: list[Ramps]
    sharpness: float
    held_out: Floats
    loss: float


class _Growth:
    def __init__(self, split: Split) -> None:
        self._split, self._classes = split, len(split.counts)
        final = split.everything(max(FINAL_ROWS * 4 // max(self._classes, 4), 30 * self._classes))
        seen = split.x[final][:, split.varying]
        self._mean, self._deviation = seen.mean(axis=0), np.maximum(seen.std(axis=0), 1e-3)
        self._whole = self._sample(final, SPARSE)
        self._training = split.training(max(GROWTH_ROWS, 20 * self._classes))
        self._held = [self._z(rows) for rows in split.held]

    def _z(self, rows: Ints) -> Floats:
        z = (self._split.x[rows][:, self._split.varying] - self._mean) / self._deviation
        return np.vstack([np.ones(len(rows)), z.T])

    def _sample(self, rows: Ints, prior: Prior) -> LabelledRows:
        y = self._split.y[rows]
        return LabelledRows(self._z(rows), y, row_weights(y, self._split.priors), prior)

    def rounds(self, prior: Prior, search: Search, rng: np.random.Generator) -> Iterator[_Round]:
        split, start = self._split, Ramps.linear(len(self._mean), self._classes)
        points = [settled(Likelihood(self._sample(rows, prior), start)) for rows in self._training]
        while True:
            logits = np.concatenate([it.ramps.logits(z) for it, z in zip(points, self._held, strict=True)])
            factor = sharpness(logits, split.held_labels, split.held_weights)
            loss = brier(softmax(factor * logits), split.held_labels, split.held_weights)
            yield _Round(prior, [it.ramps for it in points], factor, factor * logits, loss)
            points = [grown(point, search, rng) for point in points]

    def fits(self, found: _Round, prices: tuple[int, ...]) -> Iterator[Fit]:
        """The best of the folds' banks, trained on all rows; then thinner versions of it."""
        starts = (polished(replace(self._whole, prior=found.prior), ramps, 3) for ramps in found.banks)
        point = full = settled(min(starts, key=lambda it: priced(it, found.prior.price)))
        bank, held_out = self._bank(full.ramps, found), found.held_out - np.log(self._split.priors)
        fit = Fit(bank, 1.0, held_out, bank.values(self._split.x[self._split.held_rows]), found.loss)
        yield fit
        for price in prices:
            before, point = point, thinned(point, price)
            if point is not before:
                # What thinning loses on the training rows, it is taken to lose on others.
                lost = max(0.0, self._own_loss(point, found) - self._own_loss(full, found))
                yield replace(fit, scorer=self._bank(point.ramps, found), loss=found.loss + lost)

    def _own_loss(self, point: Likelihood, found: _Round) -> float:
        chances = softmax(found.sharpness * point.ramps.logits(self._whole.z))
        return brier(chances, self._whole.y, self._whole.weights)

    def _bank(self, ramps: Ramps, found: _Round) -> RampBank:
        output, width = found.sharpness * ramps.output, ramps.hidden.shape[1]
        # Only differences count, so where every class has a weight, one of them can do without.
        shared = output.all(axis=0)
        output[:, shared] -= output[np.abs(output[:, shared][:, 1:]).sum(axis=1).argmin(), shared]
        (offsets, gains), (bias, linear) = map(self._unstandardised, (ramps.hidden, output[:, :width]))
        bias = bias - np.log(self._split.priors)
        return RampBank(*(it.tolist() for it in (gains, offsets, bias, linear, output[:, width:])))

    def _unstandardised(self, weights: Floats) -> tuple[Floats, Floats]:
        gains = np.zeros((len(weights), len(self._split.varying)))
        gains[:, self._split.varying] = weights[:, 1:] / self._deviation
        return weights[:, 0] - gains[:, self._split.varying] @ self._mean, gains


def fit_banks(
    split: Split,
    rng: np.random.Generator,
    *,
    thorough: bool,
    search: Search = swarm,
    progress: Callable[[str], None] = lambda _: None,
) -> list[Fit]:
    """The banks worth offering. `thorough` grows for longer, and offers small and poor ones too."""
    growth = _Growth(split)
    dense, path = next(growth.rounds(DENSE, search, rng)), []
    for found in growth.rounds(SPARSE, search, rng):
        path.append(found)
        if _finished([it.loss for it in path], PATIENCE + 2 * thorough):
            break
        progress(f"placing part {len(path)}")
    progress("polishing on all rows")
    limit = np.inf if thorough else good_enough(min(it.loss for it in [dense, *path]))
    offered = _contenders([dense], limit, thorough) + _contenders(path, limit, thorough)
    return [fit for it in offered for fit in growth.fits(it, BUDGET_PRICES if thorough else PRICES)]


def _contenders(path: list[_Round], limit: float, thorough: bool) -> list[_Round]:
    """Of the rounds within the limit that beat all before them: all, or the first two and the last."""
    losses = np.array([it.loss for it in path])
    records = [path[i] for i in np.flatnonzero(losses == np.minimum.accumulate(losses)) if losses[i] <= limit]
    return records if thorough else records[:2] + records[2:][-1:]


def _finished(losses: list[float], patience: int) -> bool:
    patience += len(losses) // 8
    if len(losses) > MOST_ROUNDS or losses[-1] < good_enough(0):
        return True
    return len(losses) > patience and min(losses[:-patience]) <= good_enough(min(losses[-patience:]))
