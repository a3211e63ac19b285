"""What the pipeline gives a job, and what it gets back."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gnembed.arrays import Floats
from gnembed.model.options import Options
from gnembed.model.schema import Model


@dataclass(frozen=True)
class Task:
    """Rows in file order, finite and without gaps. `shipped` is the model whose C interface must be kept."""

    name: str
    options: Options
    inputs: list[str]
    x: Floats
    targets: list[str]
    y: Floats
    shipped: Model | None = None
    progress: Callable[[str], None] = field(default=lambda _: None)


@dataclass(frozen=True)
class Candidate:
    """One way to write the C. `error` ranks it; `worst_error` is what --max-error limits."""

    model: Model
    error: float
    worst_error: float | None = None


@dataclass(frozen=True)
class Shortlist:
    """Without a budget, the cheapest candidate whose error is `good_enough` wins, else the most accurate."""

    candidates: list[Candidate]
    good_enough: float


Job = Callable[[Task], Shortlist]
