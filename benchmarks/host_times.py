"""Times every command and estimator method, on a small log and a large one.

python -m benchmarks.host_times [--rows N] [--write]

Every time goes to stderr; the tables keep each estimator's `fit` and its slowest other method.
"""

# A child's peak memory starts from its parent's, so numpy and gnembed are imported in children only.
import argparse
import compileall
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.peers import page

_SMALL_ROWS, _SMALL_RUNS, _ROWS_A_UNIT = 1000, 2, 50
_SCRIPT = Path(__file__).parent / "peers" / "host_script.py"
_SCRIPTS = {"regressor": "flow.csv 1", "classifier": "modes.csv 0"}
_JOBS = {
    "regress": "flow.csv --target flow --inputs drop inlet heat damp",
    "density": "flow.csv --column drop",
    "classify": "modes.csv --target mode",
    "fuse": "room.csv --reference lab",
}
_COMMANDS = {
    "`--help`": "--help",
    "`info`": "info regress/model.json",
    "`columns`": "columns flow.csv",
    "`predict`, a curve": "predict regress/model.json flow.csv",
    "`predict --fixed`, a curve": "predict regress/model.json flow.csv --fixed",
    "`predict`, a node": "predict fuse/model.json room.csv",
    "`predict --fixed`, a node": "predict fuse/model.json room.csv --fixed",
    "`verify`": "verify regress/model.json",
    "`verify --chip atmega328p`": "verify regress/model.json --chip atmega328p",
    "`export`": "export regress/model.json --format arduino",
    "`trim`": "trim regress/model.json flow.csv --by unit",
}
# The log, its input columns, and the methods that take X.
_ESTIMATORS = {
    "GNRegressor": ("flow", slice(1, 5), ["predict", "slope"]),
    "GNDensity": ("flow", slice(1, 2), ["score_samples", "pdf", "cdf", "anomaly"]),
    "GNClassifier": ("modes", slice(0, 5), ["predict", "predict_proba", "decision_function"]),
    "GNFusion": ("room", slice(0, 5), ["predict"]),
}


class Usage(NamedTuple):
    cpu: float
    megabytes: int


def write_logs(folder: Path, rows: int) -> None:
    """Three logs of 6 columns: a flow meter's units, a motor's modes, and five thermometers."""
    import numpy as np

    rng = np.random.default_rng(0)

    def save(name: str, header: str, formats: str, *columns: Any) -> None:
        np.savetxt(folder / f"{name}.csv", np.column_stack(columns), formats, header=header, comments="")

    drop, inlet, heat, damp = rng.gamma(5, 80, rows), *rng.uniform((90, 0, 10), (130, 60, 90), (rows, 3)).T
    flow = np.sqrt(drop * inlet / (273 + heat)) * (1 - damp / 2000) + rng.normal(0, 0.05, rows)
    unit = 1 + np.arange(rows) // _ROWS_A_UNIT
    header, formats = "unit,drop,inlet,heat,damp,flow", "%d,%.1f,%.2f,%.1f,%.1f,%.3f"
    save("flow", header, formats, unit, drop, inlet, heat, damp, flow)

    cluster = rng.integers(8, size=rows)
    features = 1.3 * rng.normal(size=(8, 5))[cluster] + rng.normal(size=(rows, 5))
    save("modes", "rms,peak,tilt,hum,load,mode", "%.2f," * 5 + "%d", features, cluster % 4)

    truth = 21 + 6 * np.sin(np.arange(rows) / 70) + 2 * np.sin(np.arange(rows) / 23)
    sensors = truth[:, None] * rng.normal(1, 0.02, 5) + rng.normal(rng.normal(0, 0.5, 5), 0.15, (rows, 5))
    save("room", "s1,s2,s3,s4,s5,lab", "%.2f," * 5 + "%.3f", sensors, truth + rng.normal(0, 0.01, rows))


def process_usage(words: list[str], folder: Path) -> Usage:
    """Of a Python process and the compilers that it runs."""
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            [sys.executable, *words], cwd=folder, stdout=subprocess.DEVNULL, stderr=errors
        ) as child,
    ):
        _, status, used = os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(f"{' '.join(words)} failed:\n{errors.read()}")
    return Usage(used.ru_utime + used.ru_stime, used.ru_maxrss >> 10)


def call_usage(call: Callable[[], object]) -> Usage:
    """The peak is that of the process so far."""
    cpu = sum(os.times()[:4])
    call()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Usage(sum(os.times()[:4]) - cpu, peak >> 10)


def method_usages(name: str, folder: Path) -> dict[str, Usage]:
    import numpy as np

    import gnembed

    log, inputs, methods = _ESTIMATORS[name]
    rows, estimator = np.loadtxt(folder / f"{log}.csv", delimiter=",", skiprows=1), getattr(gnembed, name)()
    x, y, file = rows[:, inputs], rows[:, -1], folder / f"{name}.json"
    calls = {"fit": partial(estimator.fit, x, y)}
    calls |= {method: partial(getattr(estimator, method), x) for method in [*methods, "predict_fixed"]}
    calls["score"] = partial(estimator.score, x, y)
    if hasattr(estimator, "sample"):
        calls["sample"] = partial(estimator.sample, len(x), 0)
    calls |= {
        "save": partial(estimator.save, file),
        "export": partial(estimator.export, folder / name),
        "verify": estimator.verify,
    }
    usages = {f"{name}.{method}": call_usage(call) for method, call in calls.items()}
    return usages | {f"load {name}": call_usage(partial(gnembed.load, file))}


def in_child(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as child:
        return child.submit(function, *arguments).result()


def usages(folder: Path, rows: int) -> Iterator[tuple[str, Usage]]:
    def process(*words: str) -> Usage:
        return min(
            process_usage(list(words), folder) for _ in range(_SMALL_RUNS if rows == _SMALL_ROWS else 1)
        )

    def command(line: str) -> Usage:
        return process("-m", "gnembed", *line.split())

    in_child(write_logs, folder, rows)
    for kind, line in _SCRIPTS.items():
        yield f"script {kind}", process(str(_SCRIPT), kind, *line.split())
    for job, line in _JOBS.items():
        yield job, command(f"{job} {line} --name model -o {job} --no-report")
        if rows == _SMALL_ROWS:
            yield f"{job} with its report", command(f"{job} {line} --name model -o {job}-report")
    for label, line in _COMMANDS.items():
        yield label, command(line)
    for name in _ESTIMATORS:
        yield from in_child(method_usages, name, folder).items()


def measured(rows: int) -> dict[str, Usage]:
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for label, usage in usages(Path(folder), rows):
            print(f"{rows:,} rows: {label}: {usage.cpu:.2f} s, {usage.megabytes} MB", file=sys.stderr)
            found[label] = usage
    return found


def tables(small: dict[str, Usage], large: dict[str, Usage], large_rows: int) -> str:
    sizes = f"{_SMALL_ROWS:,} rows", f"{large_rows:,} rows"

    def beside_script(job: str, found: dict[str, Usage]) -> list[str]:
        script = found["script classifier" if job == "classify" else "script regressor"]
        return [f"{found[job].cpu:.2f}", f"{found[job].cpu / script.cpu:.2f}x"]

    def row(label: str, key: str) -> list[str]:
        return [label, f"{small[key].cpu:.2f}", f"{large[key].cpu:.2f}", str(large[key].megabytes)]

    def estimator_rows(name: str) -> Iterator[list[str]]:
        others = [key for key in large if key.startswith(f"{name}.") and key != f"{name}.fit"]
        return (row(f"`{key}`", key) for key in (f"{name}.fit", max(others, key=large.__getitem__)))

    jobs = page.table(
        ["Job", sizes[0], "over the script's", sizes[1], "over the script's", "MB", "The report adds"],
        (
            [
                f"`{job}`",
                *beside_script(job, small),
                *beside_script(job, large),
                str(large[job].megabytes),
                f"{small[f'{job} with its report'].cpu - small[job].cpu:.2f}",
            ]
            for job in _JOBS
        ),
    )
    rest = [
        *(row(f"The script, {kind}", f"script {kind}") for kind in _SCRIPTS),
        *(row(label, label) for label in _COMMANDS),
        *(it for name in _ESTIMATORS for it in estimator_rows(name)),
    ]
    machine = (
        f"Measured on {os.cpu_count()} {os.uname().machine} cores, with Python {sys.version.split()[0]}."
    )
    return "\n\n".join([jobs, page.table(["Command or method", *sizes, "MB"], rest), machine])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000, help="of the large logs")
    parser.add_argument("--write", action="store_true", help="rewrite the tables in docs/benchmarks.md")
    options = parser.parse_args()
    # Threads that spin while they wait would count as CPU time.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    # pip compiles an installed package, as it did the script's libraries, but not an editable one.
    compileall.compile_dir(Path(__file__).parents[1] / "gnembed", quiet=1)
    text = tables(measured(_SMALL_ROWS), measured(options.rows), options.rows)
    print(text)
    if options.write:
        page.rewrite({"host": text})


if __name__ == "__main__":
    main()
