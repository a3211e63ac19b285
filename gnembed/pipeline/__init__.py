"""From columns to written files: fit, choose, verify, emit, write.

`train` gives a model whose `predict_fixed` is the C's bits; `check` adds its bounds; `write` saves it.
"""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from gnembed.arrays import Ints
from gnembed.emit import c_sources
from gnembed.errors import CheckError
from gnembed.jobs import job_named
from gnembed.jobs.base import Task
from gnembed.model.fields import can_try_all, to_steps
from gnembed.model.schema import Model
from gnembed.model.store import to_json
from gnembed.pipeline.choose import choose
from gnembed.pipeline.cost import Size
from gnembed.pipeline.folder import shipped_model, write_together
from gnembed.verify import Report, with_bounds_and_check


@dataclass(frozen=True)
class Trained:
    """`rows` is the data in the input fields' steps. `report` is None until the compiled C is checked."""

    model: Model
    size: Size
    rows: Ints
    report: Report | None = None


def train(job: str, task: Task) -> Trained:
    shortlist = job_named(job)(task)
    rows = to_steps(shortlist.candidates[0].model.inputs, task.x)
    chosen = choose(shortlist, task.options, rows, task.progress)
    model = chosen.candidate.model
    if not can_try_all(model.inputs):
        bounds = zip(model.outputs, chosen.candidate.derive_bounds(), strict=True)
        model = replace(model, outputs=[field.bounded_by(bound) for field, bound in bounds])
    return Trained(model, chosen.size, rows)


def check(trained: Trained) -> Trained:
    """Without a C compiler, the report stays None."""
    model, report = with_bounds_and_check(trained.model, trained.rows)
    if report and not report.passed:
        raise CheckError(
            f"{report.failure}\nNothing was written. This is a fault in gnembed or the compiler."
        )
    return Trained(model, trained.size, trained.rows, report)


def write(model: Model, folder: Path) -> list[Path]:
    # Training takes time, in which a file may have appeared.
    shipped_model(folder, model.name, model.job)
    files = {f"{model.name}.json": to_json(model), **c_sources(model)}
    write_together(folder, files)
    return [folder / name for name in files]
