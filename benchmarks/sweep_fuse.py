"""The C's bits against the truth, beside a plain median, on generated problems with and without a reference.

python -m benchmarks.sweep_fuse [--seeds 0 1] [--only TEXT]
"""

import argparse
import time
from dataclasses import dataclass

import numpy as np

from benchmarks.fuse_problems import FAULT_ROWS, FAULTS, Problem, problems
from gnembed.arrays import Bools, Floats
from gnembed.jobs.base import Task
from gnembed.model.node_graph import Fault
from gnembed.model.options import Options
from gnembed.pipeline import train


@dataclass(frozen=True)
class Result:
    """`clean` and `faulty` are RMS errors over the median's. The rates are shares of rows, or of readings."""

    name: str
    clean: float
    faulty: float
    covered: float
    spikes: float
    lasting: float
    is_tracked: bool
    seconds: float
    delays: list[tuple[str, float, float]]


def first_of(rows: Bools) -> float:
    return float(np.argmax(rows)) if rows.any() else np.inf


def run(problem: Problem, has_reference: bool) -> Result:
    start, names = time.process_time(), [f"s{number}" for number in range(problem.train.shape[1])]
    y = problem.reference[:, None][:, : int(has_reference)]
    model = train("fuse", Task("model", Options(), names, problem.train, ["truth"] * has_reference, y)).model
    seconds, (broken, faults) = time.process_time() - start, problem.with_faults()

    def ratio(x: Floats, values: Floats) -> float:
        return float(
            np.linalg.norm(values - problem.truth) / np.linalg.norm(problem.plain_median(x) - problem.truth)
        )

    value, uncertainty, _ = model.predict_fixed(problem.test).T
    works = np.array([sensor is not None for sensor in model.node.sensors])
    # The last fault ends with the log, so the clean rows are played backwards after it.
    mended = np.vstack([broken, problem.test[: -FAULT_ROWS - 1 : -1]])
    flags, named = (model.faults(model.input_words(x)) for x in (problem.test, mended))
    flags = flags[:, works]
    delays = []
    # Of two sensors that disagree, either may be at fault.
    for kind, sensor, first in faults if works.sum() > 2 else ():
        during, after = (named[row : row + FAULT_ROWS, sensor] for row in (first, first + FAULT_ROWS))
        is_out = during == Fault.MISSING if kind == "missing" else during > Fault.MISSING
        if works[sensor]:
            delays.append((kind, first_of(is_out), first_of(after == Fault.NONE)))
    return Result(
        problem.name,
        ratio(problem.test, value),
        ratio(broken, model.predict_fixed(broken)[:, 0]),
        float(np.mean(np.abs(value - problem.truth) <= 2 * uncertainty)),
        float(np.mean(flags == Fault.SPIKE)),
        float(np.isin(flags, [Fault.STUCK, Fault.OFFSET, Fault.DRIFT]).mean()),
        model.node.tracker is not None,
        seconds,
        delays,
    )


def print_row(name: str, results: list[Result]) -> None:
    def column(key: str) -> Floats:
        return np.array([getattr(it, key) for it in results])

    ratios = "".join(
        f"{np.exp(np.log(it).mean()):7.2f}{it.max():7.2f}" for it in map(column, ("clean", "faulty"))
    )
    print(
        f"{name:18}{ratios}{column('covered').mean():9.1%}{column('spikes').mean():8.2%}"
        f"{column('lasting').mean():8.2%}{column('is_tracked').mean():8.0%}{column('seconds').max():7.1f}",
        flush=True,
    )


def print_delays(results: list[Result]) -> None:
    print(f"\nCalls until a fault is left out, and until the sensor is back after its {FAULT_ROWS} calls:")
    print("fault     count  caught  median    90%    back, median    90%")
    for kind in FAULTS:
        out, back = np.array([delay[1:] for it in results for delay in it.delays if delay[0] == kind]).T
        figures = [np.quantile(it, share, method="higher") for it in (out, back) for share in (0.5, 0.9)]
        print(
            f"{kind:9}{len(out):6}{np.isfinite(out).mean():8.0%}",
            "{:7.0f}{:7.0f}{:16.0f}{:7.0f}".format(*figures),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", default="", help="the settings whose name holds this")
    options = parser.parse_args()
    print("RMS errors of the C are over a plain median's. `covered`: the truth is within two uncertainties.")
    print("`spike` and `lasting` (stuck, offset or drift) are the shares of clean readings so named.")
    everything: list[Result] = []
    for has_reference in (True, False):
        heading = "with a reference" if has_reference else "without"
        print(f"\n{heading:18}  clean  worst faulty  worst  covered   spike lasting tracked  max s")
        results: list[Result] = []
        for alike in zip(*map(problems, options.seeds), strict=True):
            if options.only in alike[0].name:
                results += [run(it, has_reference) for it in alike]
                print_row(alike[0].name, results[-len(alike) :])
        print_row("all", results)
        everything += results
    if any(it.delays for it in everything):
        print_delays(everything)


if __name__ == "__main__":
    main()
