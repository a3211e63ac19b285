"""`gnembed predict`: a model's outputs for each row, as CSV."""

import argparse
import sys

import numpy as np

from gnembed.model.store import load
from gnembed.reading import read_table
from gnembed.reading.readings import readings_in

_ROWS_AT_ONCE = 1 << 15


def run(arguments: argparse.Namespace) -> None:
    model, table = load(arguments.model), read_table(arguments.data, arguments.missing)
    x = readings_in(table, [table.find(field.column) for field in model.inputs])
    predict = model.predict_fixed if arguments.fixed else model.predict
    names = [field.name for field in model.outputs] if arguments.fixed else model.predicted
    # A lone empty cell is quoted, or CSV readers would skip its row.
    empty = ("," * (len(names) - 1) or '""') + "\n"
    print(",".join(names))
    for start in range(0, len(x), _ROWS_AT_ONCE):
        rows = x[start : start + _ROWS_AT_ONCE]
        whole = ~np.isnan(rows).any(axis=1)
        lines = (",".join(map(_exact, row)) + "\n" for row in predict(rows[whole]).tolist())
        sys.stdout.write("".join(next(lines) if is_whole else empty for is_whole in whole))


def _exact(number: float) -> str:
    return repr(number + 0.0).removesuffix(".0")
