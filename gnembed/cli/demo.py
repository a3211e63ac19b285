"""`gnembed demo`: a simulated thermistor, from log to checked C."""

import argparse
import shlex
from pathlib import Path

import numpy as np

from gnembed.cli import job
from gnembed.cli.parser import build_parser
from gnembed.errors import InputError
from gnembed.pipeline.folder import write_together


def run(arguments: argparse.Namespace) -> None:
    folder, log = Path(arguments.folder), _simulated_log()
    path = folder / "thermistor.csv"
    if path.exists() and path.read_bytes() != log.encode():
        raise InputError(
            f"{str(path)!r} is not the demo's log, so it will not be overwritten. Choose another -o."
        )
    write_together(folder, {path.name: log})
    command = ["regress", str(path), "--target", "celsius", "-o", str(folder)]
    print("A simulated sensor, not a measured one: a 10 kOhm NTC thermistor (B = 3950) in a divider,")
    print("read by a 12-bit ADC, beside a reference thermometer with 0.02 degrees of noise.\n")
    print(f"$ gnembed {shlex.join(command)}", flush=True)
    job.run(build_parser().parse_args(command))


def _simulated_log() -> str:
    rng = np.random.default_rng(0)
    counts = np.sort(rng.choice(np.arange(260, 3750), 400, replace=False))
    celsius = (
        1 / (1 / 298.15 + np.log(counts / (4096 - counts)) / 3950) - 273.15 + rng.normal(0, 0.02, len(counts))
    )
    return "adc,celsius\n" + "".join(
        f"{count},{value:.2f}\n" for count, value in zip(counts, celsius, strict=True)
    )
