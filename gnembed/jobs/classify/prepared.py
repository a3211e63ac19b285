"""A classifier's task, made ready: its classes, fields, priors and held-out rows."""

import numpy as np

from gnembed.arrays import Floats, Ints
from gnembed.errors import InputError
from gnembed.jobs.base import Task, rows_in_range
from gnembed.jobs.classify.labels import classes_in_use
from gnembed.jobs.classify.outputs import class_defines, quantities
from gnembed.jobs.classify.priors import class_priors
from gnembed.jobs.classify.rows import Split
from gnembed.jobs.interface import plan_inputs, wanted_outputs
from gnembed.model.curve import normalised
from gnembed.model.fields import Input, to_steps

_MOST_NETWORK_INPUTS = 1024  # over all classes, for the 2015 methods: more would not fit a small chip
_WILD_SHARE = 0.01


def _fences(fields: list[Input], x: Floats, y: Ints) -> tuple[Floats, Floats]:
    """The working ranges, less what only a few wild readings reach: those would take most of the bits."""
    shares = [_WILD_SHARE, 1 - _WILD_SHARE]
    ends = np.vstack([np.quantile(x[y == it], shares, axis=0, method="nearest") for it in range(y.max() + 1)])
    low, high = np.array([[field.min, field.max] for field in fields]).T
    least, most = ends.min(axis=0), ends.max(axis=0)
    span = most - least
    is_wild = (high - low > 3 * span) & (span > 0)
    fences = np.where(is_wild, np.clip([least - span / 4, most + span / 4], low, high), [low, high])
    low, high = to_steps(fields, fences) / np.array([field.scale for field in fields])
    return low, high


class Prepared:
    def __init__(self, task: Task) -> None:
        self.task, self.options = task, task.options
        kept = rows_in_range(task)
        self.classes, y = classes_in_use(task, task.y[kept, 0].astype(np.int64))
        self.x = task.x if kept.all() else task.x[kept]
        if self.options.method != "bank" and len(self.classes) * len(task.inputs) > _MOST_NETWORK_INPUTS:
            raise InputError(
                f"--method {self.options.method} has a network for each class, so classes times inputs may "
                f"be at most {_MOST_NETWORK_INPUTS}.\nUse the default method, or name fewer --inputs."
            )
        self.priors = class_priors(self.options, self.classes, np.bincount(y))
        self.quantities = quantities(task, self.classes)
        self.sources = wanted_outputs(task, self.quantities, ["label"])
        self.inputs = plan_inputs(task, self.x, [it.name for it in self.quantities])
        self.low, self.high = _fences(self.inputs, self.x, y)
        scaled = normalised(self.x, self.low, self.high)
        if not np.ptp(scaled, axis=0).any():
            raise InputError("every input is constant, so nothing tells the classes apart. Check --inputs.")
        self.rng = np.random.default_rng(self.options.seed)
        self.split = Split(scaled, y, self.rng, self.priors if self.options.method == "bank" else None)
        self.held_steps = to_steps(self.inputs, self.x[self.split.held_rows])
        fields = [it.name for it in self.inputs] + [it.name for it in self.quantities]
        self.defines = task.shipped.defines if task.shipped else class_defines(self.classes, fields)
