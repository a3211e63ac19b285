"""Fusion by hand: the median of the sensors that answered, with or without a gain and offset for each."""

import numpy as np
from scipy.optimize import least_squares

from benchmarks.peers.cases import Case
from benchmarks.peers.contender import Code, Contender, peer
from gnembed.arrays import Floats

_SCALE = 100

# The last input has a bit for each missing sensor.
_MEDIAN = """int16_t sorted[{count}];
    uint8_t given = 0, missing = (uint8_t)x[{count}];
    for (uint8_t i = 0; i < {count}; i++, missing >>= 1) {{
        if (missing & 1) continue;
        const int16_t value = {reading};
        int16_t *place = sorted + given++;
        for (; place != sorted && place[-1] > value; place--) place[0] = place[-1];
        *place = value;
    }}
    if (!given) return 1;
    y = (sorted[(uint8_t)(given - 1) >> 1] + sorted[given >> 1]) >> 1;
"""
_CALIBRATED = "x[i] + (int16_t)(((int32_t)x[i] * gains[i]) >> 16) + offsets[i]"


def _median(name: str, count: int, reading: str, definitions: str = "") -> Contender:
    def to_inputs(x: Floats) -> Floats:
        return np.column_stack([np.nan_to_num(x) * _SCALE, np.isnan(x) @ 2 ** np.arange(count)])

    code = Code("int16_t", count + 1, "int16_t", _MEDIAN.format(count=count, reading=reading), definitions)
    return peer(name, "", code, to_inputs, lambda steps: steps / _SCALE)


def plain_median(case: Case) -> Contender:
    return _median("median", case.x.shape[1], "x[i]")


def _robust_line(reference: Floats, readings: Floats) -> Floats:
    """Readings from the reference, since noise in the readings would flatten the opposite line."""
    differences = readings - reference
    noise = np.median(np.abs(differences - np.median(differences)))
    return least_squares(
        lambda line: np.polyval(line, reference) - readings, [1, 0], loss="cauchy", f_scale=noise
    ).x


def calibrated_median(case: Case) -> Contender:
    slopes, intercepts = np.transpose([_robust_line(case.y, readings) for readings in case.x.T])
    # Half a step makes up for the shift, which rounds down.
    constants = {"gains": (1 / slopes - 1) * 2**16, "offsets": 0.5 - intercepts / slopes * _SCALE}
    definitions = "".join(
        f"static const int16_t {name}[] = {{ {', '.join(f'{it:.0f}' for it in values)} }};\n"
        for name, values in constants.items()
    )
    return _median("calibrated median", case.x.shape[1], _CALIBRATED, definitions)
