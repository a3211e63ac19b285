"""The limits beyond which a reading is an anomaly."""

import math

import numpy as np

from gnembed.arrays import Floats
from gnembed.fixed.ranges import LIMITS
from gnembed.jobs.density.histogram import independent_rows
from gnembed.model.density import Distribution
from gnembed.model.fields import Input
from gnembed.model.options import Options
from gnembed.neuron.mixture import invert

# With this many rows beyond a limit, counting them is surer than any model.
_ROWS_TO_COUNT = 10
_TAIL_ROWS = 12


def alarm_limits(
    distribution: Distribution, samples: Floats, field: Input, options: Options
) -> tuple[int, int]:
    """The least and greatest normal reading, in steps. A limit is itself normal, so ties are safe."""
    share = options.false_alarm / (2 if options.tail == "both" else 1)
    # A drifting log visits its extremes far less often than it renews its bulk.
    ordered, rows = np.sort(samples), max(independent_rows(samples) ** 2 / len(samples), _TAIL_ROWS)
    modelled = invert(
        distribution.cdf, np.array([share, 1 - share]), float(np.median(samples)), float(np.ptp(samples))
    )
    least, most = LIMITS[field.ctype]
    low = _lower_limit(ordered, rows, share, modelled[0]) * field.scale
    high = -_lower_limit(-ordered[::-1], rows, share, -modelled[1]) * field.scale
    return (
        least if options.tail == "high" else max(least, round(low)),
        most if options.tail == "low" else min(most, round(high)),
    )


def _lower_limit(ordered: Floats, rows: float, share: float, modelled: float) -> float:
    # On average, k / (n + 1) of fresh readings lie below the k-th of n.
    counted = float(ordered[max(0, math.floor(share * (len(ordered) + 1)) - 1)])
    if share * rows >= _ROWS_TO_COUNT:
        return counted
    if share * rows >= 1:
        return min(counted, modelled)
    # The log is too short to show the limit, so its last rows are continued as an exponential tail.
    tail = ordered[: round(min(_TAIL_ROWS / rows, 0.3) * len(ordered)) + 1]
    continued = tail[-1] - (tail[-1] - tail[:-1].mean()) * math.log(len(tail) / len(ordered) / share)
    return float(min(counted, modelled, continued))
