"""The pictures of a fusion node: its trace and faults, and each sensor's calibration and noise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gnembed.arrays import Floats, Ints
from gnembed.emit.text import figure
from gnembed.fixed.sequences import with_states
from gnembed.jobs.base import Task
from gnembed.model.node import VALUE, Node
from gnembed.model.node_graph import Fault
from gnembed.model.node_parts import Sensor
from gnembed.model.schema import Model
from gnembed.report.blocks import ALERT, DATA, FAINT, INK, MODEL, Cell, Chart, Mark, Section, Table, short
from gnembed.report.points import author, dots, outputs_at, trace

# A node carries state, so its rows cannot be picked at random.
_ROWS = 10_000
_FAULT_COLOURS = {
    Fault.MISSING: FAINT,
    Fault.STUCK: "#7a62c4",
    Fault.SPIKE: ALERT,
    Fault.OFFSET: MODEL,
    Fault.DRIFT: "#2f9469",
}
# The points of one kind that all sensors share.
_POINTS = 2400


def sections(model: Model, task: Task) -> list[Section]:
    assert isinstance(model.neuron, Node)
    run = _Run(model, model.neuron, task.x[:_ROWS], task.y[:_ROWS, 0] if task.targets else None)
    rows = f"the log's first {_ROWS:,} rows" if len(task.x) > _ROWS else "the log's rows"
    about = f"The node run over {rows} in order. Training saw them, so trust the held-out error above."
    charts = [
        it for number, sensor in enumerate(run.node.sensors) if sensor for it in run.sensor(number, sensor)
    ]
    calibration = (
        f"Each sensor is corrected to agree with the {run.truth_name}. What is then left is its noise, "
        "which sets its weight. The lines are the float model's."
    )
    return [
        Section("The fused trace", about, [*run.traces(), *run.fault_charts()]),
        Section("Sensors", calibration, [run.table(), *charts]),
    ]


@dataclass(frozen=True)
class _Run:
    model: Model
    node: Node
    x: Floats
    reference: Floats | None

    @cached_property
    def names(self) -> list[str]:
        return [short(field.column) for field in self.model.inputs]

    @cached_property
    def rows(self) -> Floats:
        return np.arange(1, len(self.x) + 1, dtype=np.float64)

    @cached_property
    def fused(self) -> Floats:
        return outputs_at(self.model, self.x, [VALUE])[:, 0]

    @cached_property
    def calibrated(self) -> Floats:
        return self.node.calibrated(self.x)

    @cached_property
    def faults(self) -> Ints:
        """Rows x sensors: what NAME_fault says after each call, from the state that the next one meets."""
        words, members = self.model.input_words(self.x), list(self.model.program.state_words)
        states = with_states(self.model.program, np.vstack([words, words[-1]]))[1:, words.shape[1] :]
        return states[:, [members.index(f"fault[{number}]") for number in range(len(self.names))]]

    @property
    def truth(self) -> Floats:
        return self.fused if self.reference is None else self.reference

    @property
    def truth_name(self) -> str:
        return "fused value" if self.reference is None else "reference"

    def traces(self) -> list[Chart]:
        most, by = min(700, _POINTS * 2 // len(self.names)), author(self.model, VALUE)
        marks = [
            trace(self.rows, values, FAINT, "calibrated sensors" * (number == 0), most)
            for number, values in enumerate(self.calibrated.T)
        ]
        if self.reference is not None:
            marks.append(trace(self.rows, self.reference, DATA, "reference"))
        marks.append(trace(self.rows, self.fused, MODEL, by))
        # A wild sensor must not flatten the trace.
        low, high = np.nanmin([self.fused, self.truth]), np.nanmax([self.fused, self.truth])
        limits = (low - (high - low) / 6, high + (high - low) / 6) if high > low else None
        charts = [Chart("Fused value", "row", "value", marks, y_limits=limits, shape="wide")]
        if self.reference is not None:
            errors = [Mark("level", y=[0], colour=INK), trace(self.rows, self.fused - self.reference, MODEL)]
            charts.append(Chart("Error", "row", f"{by} less the reference", errors, shape="strip"))
        return charts

    def fault_charts(self) -> list[Chart]:
        # A dot for each stretch of rows that is narrower than the dot itself.
        stretch = -(-len(self.x) // min(400, _POINTS * 2 // len(self.names)))
        marks = [Mark("line", [1, len(self.x)], [-1, -1], FAINT)]
        for fault, colour in _FAULT_COLOURS.items():
            rows, sensors = np.nonzero(self.faults == fault)
            firsts = np.unique(rows // stretch * len(self.names) + sensors, return_index=True)[1]
            if len(firsts):
                places = self.rows[rows[firsts]], sensors[firsts].astype(np.float64)
                marks.append(Mark("spots", *places, colour, fault.name.lower()))
        caption = "" if self.faults.any() else "The C left no sensor out of any row."
        return [
            Chart(
                "Faults",
                "row",
                "why the C left a sensor out",
                marks,
                caption,
                y_names=self.names,
                shape="strip",
            )
        ]

    def table(self) -> Table:
        total = sum(sensor.weight for sensor in self.node.live)
        rows: list[list[Cell | str]] = []
        for name, sensor, faults in zip(self.names, self.node.sensors, self.faults.T, strict=True):
            if sensor is None:
                rows.append([name, "never used", "", "", "0%", "100%"])
                continue
            line, noise = sensor.calibration, figure(_deviation(sensor))
            gain = f"{line.slope:.4g}" + ", bent" * bool(line.bend)
            shares = f"{sensor.weight / total:.0%}", f"{np.mean(faults != Fault.NONE):.1%}"
            rows.append([name, gain, f"{line.offset:.4g}", noise, *shares])
        caption = "Noise is half the width of the middle 68% of its density, in the fused value's units."
        return Table("Overview", ["Sensor", "Gain", "Offset", "Noise", "Weight", "Left out"], rows, caption)

    def sensor(self, number: int, sensor: Sensor) -> list[Chart]:
        name, is_known = self.names[number], np.isfinite(self.x[:, number] + self.truth)
        readings, truth = self.x[is_known, number], self.truth[is_known]
        if not len(readings):
            return []
        grid = np.linspace(readings.min(), readings.max(), 120)
        fit = [
            dots(readings, truth, DATA, "rows", min(700, _POINTS // len(self.names))),
            Mark("line", grid, sensor.calibration(grid), MODEL, "calibration"),
        ]
        errors = self.calibrated[is_known, number] - truth
        reach = max(np.quantile(np.abs(errors), 0.9) * 2.5, 4 * _deviation(sensor))
        counts, edges = np.histogram(errors, int(np.clip(np.sqrt(len(errors)), 9, 41)), (-reach, reach))
        grid = np.linspace(-reach, reach, 161)
        noise = [
            Mark("bars", edges, counts / len(errors) / np.diff(edges), DATA, "rows"),
            Mark("line", grid, sensor.noise.pdf(grid), MODEL, "learned"),
        ]
        return [
            Chart(f"{name}: calibration", name, self.truth_name, fit),
            Chart(f"{name}: noise", f"calibrated, less the {self.truth_name}", "density", noise),
        ]


def _deviation(sensor: Sensor) -> float:
    return float(np.ptp(sensor.noise.quantile(np.array([0.1587, 0.8413]))) / 2)
