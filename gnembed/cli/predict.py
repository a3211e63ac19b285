"""`gnembed predict`: a model's outputs for each row, as CSV."""

import argparse
import csv
import sys
from collections.abc import Callable
from operator import call

import numpy as np

from gnembed.cli.logs import read_for
from gnembed.cli.sensors import sensor_readings
from gnembed.cli.text import spreadsheet_text
from gnembed.model.store import load
from gnembed.reading.readings import readings_in
from gnembed.text import printable

_ROWS_AT_ONCE = 1 << 15


def run(arguments: argparse.Namespace) -> None:
    model = load(arguments.model)
    table = read_for(model, arguments)
    read = sensor_readings if model.is_node else readings_in
    x = read(table, columns := [table.find(field.column) for field in model.inputs])
    for note in table.notes_on(columns):
        print("gnembed:", printable(note), file=sys.stderr)
    predict = model.predict_fixed if arguments.fixed else model.predict
    names = [field.name for field in model.outputs] if arguments.fixed else model.predicted
    formats = [_label_format(model.classes) if model.classes and it == "label" else _exact for it in names]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(names)
    # A node takes gaps, and its state runs through all the rows.
    sequence = predict(x) if model.is_node else None
    for start in range(0, len(x), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        if sequence is not None:
            writer.writerows(map(_exact, row) for row in sequence[block].tolist())
            continue
        rows = x[block]
        whole = np.asarray(np.isfinite(rows).all(axis=1))
        outputs = (map(call, formats, row) for row in predict(rows[whole]).tolist())
        writer.writerows(next(outputs) if is_whole else [""] * len(names) for is_whole in whole)


def _exact(number: float) -> str:
    return repr(number + 0.0).removesuffix(".0")


def _label_format(classes: list[str]) -> Callable[[float], str]:
    texts = [spreadsheet_text(label) for label in classes]
    return lambda index: texts[int(index)]
