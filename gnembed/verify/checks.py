"""The checks, on the host and on chips."""

import math
from collections.abc import Mapping
from dataclasses import replace

import msgspec
import numpy as np

from gnembed.arrays import Floats, Ints
from gnembed.chips import CHIPS
from gnembed.chips.replies import Replies, Runner, words
from gnembed.chips.simavr import Simavr
from gnembed.chips.tools import MissingTool
from gnembed.emit import c_sources
from gnembed.errors import CheckError
from gnembed.fixed.program import interpret
from gnembed.model.fields import EXHAUSTIVE_LIMIT
from gnembed.model.schema import Model
from gnembed.verify import sequences, vectors
from gnembed.verify.compare import Findings, compare
from gnembed.verify.host import as_library, as_program
from gnembed.verify.report import Cost, Report, judged
from gnembed.verify.simulated import Simulator, as_firmware

Sources = Mapping[str, str]

_SAMPLE_SIZE, _NODE_CALLS = 2**17, 2**15
# Of each kind, typical and hard, in a count of costs.
_FEWEST_CALLS, _MOST_CALLS = 12, 200
# A few seconds of either simulator. It is counted, not timed, so that a report is the same on any machine.
_SIMULATED_TICKS = 400_000_000
_HARNESS_TICKS_A_FIELD = 40
# The most that the longest call of a check is taken to exceed that of a short count.
_UNSEEN_TICKS = 1.15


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
            return _judged(model, chip, rows, plan.coverage, compare(model, run, plan))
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
        bounded = _with_bounds(model, found.deviations) if plan.coverage in ("types", "range") else model
        return bounded, _judged(bounded, "host", rows, plan.coverage, found)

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


def measure_within(
    model: Model, chip: str, rows: Ints | None, max_flash: int | None = None, max_ticks: int | None = None
) -> Cost | None:
    """None as soon as the C passes a limit. Else its cost, counted so that `verify` will agree."""
    with as_firmware(model, c_sources(model), chip) as firmware:
        if max_flash and firmware.alone.flash > max_flash:
            return None
        simulator = firmware.simulator()
        cost = _cost(model, chip, None, 0, simulator)
        if max_ticks and cost.worst > max_ticks:
            return None
        worst = max(cost.worst, _cost(model, chip, rows, 0, simulator).worst)
        # Only simavr counts every call of a check. That takes seconds, so it is left out far below the limit.
        if isinstance(simulator, Simavr) and worst * _UNSEEN_TICKS > (max_ticks or math.inf):
            blocks = _chip_plan(model, None, cost).blocks
            worst = max(worst, *(int(simulator.run(block()).ticks.max()) for block in blocks))
        return replace(cost, flash=firmware.audited_flash(), worst=worst)


def run_c(
    model: Model, inputs: Ints, chip: str = "host", *, sources: Sources | None = None, sanitize: bool = False
) -> Ints:
    """Rows x (outputs, status). With `sanitize`, undefined behaviour raises CheckError.

    A node's rows and results each end with its state: see `fixed.sequences.with_states`.
    """
    sources = sources or c_sources(model)
    if chip != "host":
        with as_firmware(model, sources, chip, traps=sanitize) as firmware:
            return firmware.simulator().run(inputs).results.astype(np.int64)
    with as_program(model, sources, sanitize=True) if sanitize else as_library(model, sources) as run:
        return run(inputs).results.astype(np.int64)


def _host_plan(model: Model, rows: Ints | None) -> vectors.Plan:
    return _plan(model, rows, EXHAUSTIVE_LIMIT, _SAMPLE_SIZE)


def _chip_plan(model: Model, rows: Ints | None, cost: Cost) -> vectors.Plan:
    fields = len(model.input_types) + len(model.program.results) + 2 * len(model.program.state_words)
    most = int(_SIMULATED_TICKS / (cost.mean + _HARNESS_TICKS_A_FIELD * fields))
    return _plan(model, rows, most, min(max(most // 2, _MOST_CALLS), _SAMPLE_SIZE))


def _plan(model: Model, rows: Ints | None, most: int, sample_size: int) -> vectors.Plan:
    if model.is_node:
        return sequences.plan(model, rows, min(sample_size, _NODE_CALLS))
    return vectors.plan(model.inputs, rows, most, sample_size)


def _judged(
    model: Model,
    chip: str,
    rows: Ints | None,
    coverage: vectors.Coverage,
    found: Findings,
    cost: Cost | None = None,
) -> Report:
    report = judged(model, chip, coverage, found, cost)
    return replace(report, sequence=sequences.differences(model, rows)) if model.is_node else report


def _on_chip(model: Model, chip: str, sources: Sources, rows: Ints | None) -> Report:
    with as_firmware(model, sources, chip) as firmware:
        flash, simulator = firmware.audited_flash(), firmware.simulator()
        cost = _cost(model, chip, rows, flash, simulator)
        plan = _chip_plan(model, rows, cost)
        found = compare(model, simulator.run, plan)
    cost = replace(cost, worst=max(cost.worst, found.worst_ticks), stack=max(cost.stack, found.stack))
    return _judged(model, chip, rows, plan.coverage, found, cost)


def _typical(model: Model, rows: Ints | None, count: int) -> Ints:
    return (
        sequences.typical(model, rows, count) if model.is_node else vectors.typical(model.inputs, rows, count)
    )


def _cost(model: Model, chip: str, rows: Ints | None, flash: int, simulator: Simulator) -> Cost:
    one_call = int(simulator.count(_typical(model, None, 1)).ticks[0])
    calls = min(max(simulator.countable_ticks // (2 * one_call), _FEWEST_CALLS), _MOST_CALLS)
    typical, rng = _typical(model, rows, calls), np.random.default_rng(0)
    hard = (
        sequences.hard_cases(model, rng, calls)
        if model.is_node
        else vectors.hard_cases(model.inputs, rng, calls)
    )
    replies = simulator.count(np.vstack([typical, hard]))
    mean = round(float(replies.ticks[: len(typical)].mean()), 1)
    return Cost(flash, replies.stack, CHIPS[chip].unit, mean, int(replies.ticks.max()))


def _with_bounds(model: Model, deviations: Floats) -> Model:
    outputs = [
        field.bounded_by(worst) for field, worst in zip(model.outputs, deviations.tolist(), strict=True)
    ]
    return msgspec.structs.replace(model, outputs=outputs)
