"""Measures gnembed beside its peers on a simulated ATmega328P and Cortex-M0+.

python -m benchmarks.peers [--write | --only TEXT] [--processes N]
"""

import argparse
import contextlib
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

from threadpoolctl import threadpool_limits

from benchmarks.peers import formulas, learned, lookup, medians, page, tables
from benchmarks.peers.cases import Case, cases
from benchmarks.peers.contender import Contender, of_model, trained
from benchmarks.peers.measuring import Result, measure, tool_versions
from gnembed.errors import CheckError, InputError


def contenders(case: Case) -> Iterator[Contender]:
    model, inputs = trained(case), case.x.shape[1]
    yield of_model("gnembed", model)
    if case.job in ("regress", "density"):
        other = "neuron" if model.form == "table" else "table"
        # A model of many inputs has no table form.
        with contextlib.suppress(InputError):
            yield of_model(f"gnembed `--form {other}`", trained(case, other))
        if inputs <= lookup.MOST_INPUTS:
            yield lookup.lookup_table(case, model)
    if case.formula:
        yield formulas.formula(case, case.formula)
    match case.job:
        case "regress":
            yield from (
                formulas.polynomial(case),
                learned.network(case, "relu"),
                learned.network(case, "tanh"),
            )
        case "density":
            yield learned.mixture(case)
        case "classify":
            yield from (learned.forest(case), learned.network(case, "relu"), learned.network(case, "tanh"))
        case "fuse":
            yield from (medians.plain_median(case), medians.calibrated_median(case))


def results(case: Case) -> list[Result]:
    # The matrices are too small to gain from threads.
    with threadpool_limits(1):
        return [measure(case, contender) for contender in contenders(case)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--write", action="store_true", help="rewrite the tables in docs/benchmarks.md")
    choice.add_argument("--only", default="", metavar="TEXT", help="the cases whose job or name holds this")
    parser.add_argument("--processes", type=int, default=os.cpu_count(), metavar="N")
    options = parser.parse_args()
    versions, contests = tool_versions(), []
    chosen = [case for case in cases() if options.only in f"{case.job} {case.name}"]
    with ProcessPoolExecutor(options.processes) as pool:
        for contest in zip(chosen, pool.map(results, chosen), strict=True):
            contests.append(contest)
            print(tables.case_table(*contest), end="\n\n", flush=True)
    sections = tables.sections(contests) | {"tools": versions}
    print(
        "Where a peer wins:", sections["wins"], "Geometric means:", sections["headline"], versions, sep="\n\n"
    )
    if options.write:
        page.rewrite(sections)


if __name__ == "__main__":
    try:
        main()
    except CheckError as error:
        sys.exit(str(error))
