"""Chooses as many inputs as the line can carry, runs them on the board, and judges the results."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gnembed.board.agent import Agent
from gnembed.board.link import BURST_BYTES, Link, line_seconds
from gnembed.board.port import open_port
from gnembed.emit.agent import Wire
from gnembed.errors import CheckError
from gnembed.model.schema import Model
from gnembed.verify import Report, plans
from gnembed.verify.checks import reported
from gnembed.verify.compare import compare
from gnembed.verify.vectors import Plan

RUN_SECONDS = 20.0
"""It is reckoned, not timed, so that a model meets the same inputs on any board."""
# An FTDI adapter holds a short reply back for this long, and most others for less.
_TURNAROUND_SECONDS = 0.016
_FEWEST_VECTORS = 100


@dataclass(frozen=True)
class BoardReport:
    """`resent` counts the requests that were sent again, once the board had first answered."""

    report: Report
    resent: int
    passes_self_test: bool | None = None


def verify_on_board(
    model: Model, port: str, baud: int, progress: Callable[[str], None] = lambda _: None
) -> BoardReport:
    """A port that does not open raises InputError. A board that fails in any way gives a failed report."""
    most = affordable_vectors(Wire.of(model), baud)
    plan = plans.within(model, None, most, most)
    inputs = np.vstack([block() for block in plan.blocks])
    with open_port(port, baud) as opened:
        line = Link(opened)
        agent = Agent(model, line, port)
        try:
            progress("Waiting for the board")
            passes_self_test = agent.greet()
            line.resent = 0
            replies = agent.run(inputs, lambda done: progress(f"Checked {done:,} of {len(inputs):,} inputs"))
        except CheckError as error:
            return BoardReport(Report(port, str(error)), line.resent)
        except OSError as error:
            failure = (
                f"lost the board on {port}: {str(error)[:120]}.\n"
                "Check that it is plugged in, and that no other program reads the port."
            )
            return BoardReport(Report(port, failure), line.resent)
    # The board ran first, in this thread, where Ctrl-C stops it at once.
    found = compare(model, lambda _: replies, Plan(plan.coverage, [inputs.view]))
    report = reported(model, port, None, plan.coverage, found)
    # The self-test sums every constant, so it catches a wrong one that no input of a sample reaches.
    if report.passed and passes_self_test is False:
        failure = (
            f"on {port} every result was right, but {model.name}_self_test fails.\n"
            f"The board's {model.name}.c was changed or badly flashed. Export it again, and flash it."
        )
        report = replace(report, failure=failure)
    return BoardReport(report, line.resent, passes_self_test)


def affordable_vectors(wire: Wire, baud: int) -> int:
    sizes = wire.batch * wire.vector.itemsize, wire.batch * wire.result.itemsize
    turnarounds = wire.frame_bytes // BURST_BYTES + 1
    a_request = sum(line_seconds(size, baud) for size in sizes) + turnarounds * _TURNAROUND_SECONDS
    return max(int(RUN_SECONDS / a_request) * wire.batch, _FEWEST_VECTORS)
