"""A gain and an offset for each built unit, from reference points."""

from dataclasses import dataclass

import numpy as np

from gnembed.arrays import Floats, Ints
from gnembed.emit.trim_record import Record
from gnembed.errors import InputError
from gnembed.model.schema import Model
from gnembed.trim.family import outsiders
from gnembed.trim.fit import Fit, fit_units
from gnembed.trim.points import points_of

OK = "ok"


@dataclass(frozen=True)
class Batch:
    """Unit by unit. A verdict is OK, or says what is wrong. A unit that cannot be trimmed has no record."""

    fits: list[Fit]
    verdicts: list[str]
    records: list[bytes]


def record_of(model: Model) -> Record:
    record = Record.of(model)
    if not record.entries:
        raise InputError(
            "a label has no gain or offset. Calibrate each input with `regress`, and trim those models."
            if model.classes
            else "this model's C computes no value to trim. Train it again with `--outputs value slope`."
        )
    return record


def trim_units(model: Model, x: Floats, references: Floats, units: Ints) -> Batch:
    """`x` is rows x inputs and `references` rows x entries, with NaN in the gaps. `units` count from 0."""
    record = record_of(model)
    fits = [fit_units(points, units) for points in points_of(model, record, x, references)]
    can_trim = np.all([fit.fault == "" for fit in fits], axis=0)
    remarks: dict[int, list[str]] = {}
    for fit in fits:
        found = {fault: fit.fault == fault for fault in sorted({*fit.fault.tolist()} - {""})}
        found["a reading outside the working range was left out"] = fit.has_stray
        for remark, holds in (found | outsiders(fit)).items():
            for unit in np.flatnonzero(holds).tolist():
                remarks.setdefault(unit, []).append(f"{fit.field.name}: " * (len(fits) > 1) + remark)
    entries = np.hstack([fit.entries for fit in fits]).astype(np.uint8)
    return Batch(
        fits,
        ["; ".join(remarks.get(unit, [OK])) for unit in range(len(entries))],
        [record.packed(it.tobytes()) if can else b"" for it, can in zip(entries, can_trim, strict=True)],
    )
