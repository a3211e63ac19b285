"""`gnembed predict`: a model's outputs for each row, as CSV."""

import argparse
import csv
import io
import sys

import msgspec
import numpy as np

from gnembed.arrays import Floats
from gnembed.cli.logs import read_for
from gnembed.cli.text import spreadsheet_text
from gnembed.model.store import load
from gnembed.reading.readings import readings_in, sensor_readings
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
    labels = np.array([_csv_cell(spreadsheet_text(it)) for it in model.classes or ()], object)
    # A lone empty cell is quoted, or readers would skip its line.
    empty = "," * (len(names) - 1) or '""'
    print(",".join(map(_csv_cell, names)))
    # A node takes gaps, and its state runs through all the rows.
    sequence = predict(x) if model.is_node else None
    for start in range(0, len(x), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        whole = np.asarray(np.isfinite(x[block]).all(axis=1) | model.is_node)
        outputs = predict(x[block][whole]) if sequence is None else sequence[block]
        cells = [
            labels[values.astype(int)] if len(labels) and name == "label" else _exact(values)
            for name, values in zip(names, outputs.T, strict=True)
        ]
        lines = np.array([empty] * len(whole), object)
        lines[whole] = list(map(",".join, zip(*cells, strict=True)))
        print("\n".join(lines))


def _exact(values: Floats) -> list[str]:
    """The shortest texts that read back as the same numbers. msgspec finds them far faster than repr."""
    text = msgspec.json.encode((values + 0.0).tolist()).decode()
    texts = f"{text[1:-1]},".replace(".0,", ",").split(",")[: len(values)]
    for place in np.flatnonzero(~np.isfinite(values)):
        texts[place] = str(values[place])
    return texts


def _csv_cell(text: str) -> str:
    line = io.StringIO()
    csv.writer(line).writerow([text])
    return line.getvalue().removesuffix("\r\n")
