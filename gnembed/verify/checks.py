"""The checks, on the host and on chips."""

from collections.abc import Mapping
from dataclasses import replace

import msgspec
import numpy as np

from gnembed.arrays import Floats, Ints
from gnembed.chips import CHIPS
from gnembed.chips.replies import Replies, Runner, words
from gnembed.chips.tools import MissingTool
from gnembed.emit import c_sources
from gnembed.errors import CheckError
from gnembed.fixed.program import interpret
from gnembed.model.fields import EXHAUSTIVE_LIMIT
from gnembed.model.schema import Model
from gnembed.verify import vectors
from gnembed.verify.compare import compare
from gnembed.verify.host import as_library, as_program
from gnembed.verify.report import Cost, Report, judged
from gnembed.verify.simulated import Simulator, as_firmware

Sources = Mapping[str, str]

_SAMPLE_SIZE = 2**17
# Of each kind, typical and hard, in a count of costs.
_FEWEST_CALLS, _MOST_CALLS = 12, 200
# A few seconds of either simulator. It is counted, not timed, so that a report is the same on any machine.
_SIMULATED_TICKS = 400_000_000
_HARNESS_TICKS_A_FIELD = 40


def verify(
    model: Model, chip: str = "host", *, sources: Sources | None = None, rows: Ints | None = None
) -> Report:
    """Checks `sources` (file name -> text), by default the model's C. `rows` are the data, in input steps.

    C that fails, or does not build, gives a failed report. A tool that is not installed raises MissingTool.
    """
    try:
        if chip != "host":
            return _on_chip(model, chip, sources or c_sources(model), rows)
        plan, emitted = _host_plan(model, rows), c_sources(model)
        # Only the model's own C is known not to crash or hang.
        build = as_library if sources in (None, emitted) else as_program
        with build(model, sources or emitted) as run:
            return judged(model, chip, plan.coverage, compare(model, run, plan))
    except MissingTool:
        raise
    except CheckError as error:
        return Report(chip, str(error))


def with_bounds_and_check(model: Model, rows: Ints | None) -> tuple[Model, Report | None]:
    """The model with exhaustively found bounds, where its working range allows, and its check on the host.

    One pass does both, since the bounds change only comments in the C. Without a compiler there is no report.
    """
    plan = _host_plan(model, rows)

    def checked(run: Runner) -> tuple[Model, Report]:
        found = compare(model, run, plan)
        bounded = model if plan.coverage == "sample" else _with_bounds(model, found.deviations)
        return bounded, judged(bounded, "host", plan.coverage, found)

    try:
        with as_library(model, c_sources(model)) as run:
            return checked(run)
    except MissingTool:
        bounded, report = checked(lambda inputs: Replies(words(interpret(model.program, inputs))))
        if report.failure:
            raise CheckError(report.failure) from None
        return bounded, None


def measure(model: Model, chip: str, rows: Ints | None) -> Cost:
    """The cost of the model's C, from at most a few hundred calls. The mean is over the data, where given."""
    with as_firmware(model, c_sources(model), chip) as firmware:
        return _cost(model, chip, rows, firmware.audited_flash(), firmware.simulator())


def run_c(
    model: Model, inputs: Ints, chip: str = "host", *, sources: Sources | None = None, sanitize: bool = False
) -> Ints:
    """Rows x (outputs, status). With `sanitize`, undefined behaviour raises CheckError."""
    sources = sources or c_sources(model)
    if chip != "host":
        with as_firmware(model, sources, chip, traps=sanitize) as firmware:
            return firmware.simulator().run(inputs).results.astype(np.int64)
    with as_program(model, sources, sanitize=True) if sanitize else as_library(model, sources) as run:
        return run(inputs).results.astype(np.int64)


def _host_plan(model: Model, rows: Ints | None) -> vectors.Plan:
    return vectors.plan(model.inputs, rows, EXHAUSTIVE_LIMIT, _SAMPLE_SIZE)


def _on_chip(model: Model, chip: str, sources: Sources, rows: Ints | None) -> Report:
    with as_firmware(model, sources, chip) as firmware:
        flash, simulator = firmware.audited_flash(), firmware.simulator()
        cost = _cost(model, chip, rows, flash, simulator)
        fields = len(model.inputs) + len(model.program.results)
        most = int(_SIMULATED_TICKS / (cost.mean + _HARNESS_TICKS_A_FIELD * fields))
        plan = vectors.plan(model.inputs, rows, most, min(max(most // 2, _MOST_CALLS), _SAMPLE_SIZE))
        found = compare(model, simulator.run, plan)
    cost = replace(cost, worst=max(cost.worst, found.worst_ticks), stack=max(cost.stack, found.stack))
    return judged(model, chip, plan.coverage, found, cost)


def _cost(model: Model, chip: str, rows: Ints | None, flash: int, simulator: Simulator) -> Cost:
    one_call = int(simulator.count(vectors.typical(model.inputs, None, 1)).ticks[0])
    calls = min(max(simulator.countable_ticks // (2 * one_call), _FEWEST_CALLS), _MOST_CALLS)
    typical = vectors.typical(model.inputs, rows, calls)
    hard = vectors.hard_cases(model.inputs, np.random.default_rng(0), calls)
    replies = simulator.count(np.vstack([typical, hard]))
    mean = round(float(replies.ticks[: len(typical)].mean()), 1)
    return Cost(flash, replies.stack, CHIPS[chip].unit, mean, int(replies.ticks.max()))


def _with_bounds(model: Model, deviations: Floats) -> Model:
    outputs = [
        field.bounded_by(worst) for field, worst in zip(model.outputs, deviations.tolist(), strict=True)
    ]
    return msgspec.structs.replace(model, outputs=outputs)
