"""A trained model: the float neuron, and the integer program that the C is printed from."""

import numpy as np
from msgspec import Struct

from gnembed.arrays import Floats
from gnembed.fixed.ops import Identifier, Int32
from gnembed.fixed.program import Program, interpret
from gnembed.model.classifier import Classifier
from gnembed.model.curve import Curve
from gnembed.model.density import Density
from gnembed.model.fields import Input, Output, to_steps
from gnembed.model.options import Form, Options

# Each has `parts` and `predict(x, sources)`.
FloatModel = Classifier | Curve | Density

STATUS_FLAGS = {"OK": 0, "OUT_OF_RANGE": 1}


class Score(Struct, frozen=True):
    """The C's error on rows that training did not see, beside that of a simple model."""

    column: str
    measure: str
    error: float
    baseline: float
    baseline_name: str
    rows: int
    worst: float | None = None


class Define(Struct, frozen=True):
    """A number that the header gives firmware, as NAME_<name>."""

    name: Identifier
    value: Int32
    meaning: str


class Model(Struct, frozen=True, kw_only=True):
    """`predicted` names every output of the float model; `outputs` are those that the C computes.

    `remarks` are sentences for the summary and the header.
    """

    name: Identifier
    job: Identifier
    options: Options
    rows_used: int
    scores: list[Score]
    remarks: list[str] = []
    inputs: list[Input]
    outputs: list[Output]
    defines: list[Define] = []
    classes: list[str] | None = None
    predicted: list[str]
    neuron: FloatModel
    form: Form
    program: Program

    def predict(self, x: Floats) -> Floats:
        """The float model's outputs, from rows x inputs in the file's units."""
        return self.neuron.predict(x, list(range(len(self.predicted))))

    def predict_fixed(self, x: Floats) -> Floats:
        """The C's outputs, in the file's units."""
        results = interpret(self.program, to_steps(self.inputs, x))
        return np.column_stack([field.to_units(results[:, i]) for i, field in enumerate(self.outputs)])
