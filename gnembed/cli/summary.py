"""A model in a screen of text."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gnembed.chips import CHIPS, INSTALL_CHIPS_EXTRA
from gnembed.cli.text import printable
from gnembed.emit.text import figure
from gnembed.model.schema import Model, Score

if TYPE_CHECKING:
    from gnembed.pipeline import Trained
    from gnembed.verify import Report

Line = tuple[str, str]


def model_summary(model: Model) -> str:
    return _laid_out([*_about(model), *(("note", remark) for remark in model.remarks)], model)


def job_summary(trained: "Trained", notes: Sequence[str], written: Sequence[Path]) -> str:
    model, size = trained.model, trained.size
    chip = CHIPS[model.options.chip]
    cost = f"{size.flash} bytes and {size.ticks} {chip.unit} on {chip.name}"
    measuring = f"gnembed verify {shlex.quote(str(written[0]))} --chip {chip.name}"
    lines = [
        *_about(model),
        (
            "size",
            f"{cost}, measured" if size.is_measured else f"{cost}, an estimate. To measure: {measuring}",
        ),
        ("check", _checked(trained)),
        *(("log", line) for line in (sequence_lines(trained.report) if trained.report else ())),
        *(("note", note) for note in [*notes, *model.remarks]),
        ("wrote", ", ".join(map(str, written))),
    ]
    return _laid_out(lines, model)


def sequence_lines(report: "Report") -> Iterator[str]:
    """How a node's C differs from its float model over a log."""
    for name, it in (report.sequence or {}).items():
        if it.rms is None or it.worst is None:
            yield f"{name} differs from the float model on {it.share:.2%} of rows"
        else:
            sizes = f"{figure(it.rms)} RMS and {figure(it.worst)} at worst"
            often = f"by more than one uncertainty on {it.share:.2%} of rows"
            yield f"{name} differs from the float model by {sizes}; {often}"


def _about(model: Model) -> Iterator[Line]:
    parts = f"{model.neuron.parts} part{'s' * (model.neuron.parts != 1)}"
    yield "model", f"{model.name}: {model.job} on {model.rows_used:,} rows, {parts}, {model.form} form"
    for field in model.inputs:
        working = f"{field.min:.10g} to {field.max:.10g}"
        yield "input", f"{field.column!r}, {working} -> {field.ctype} {field.name}, scale {field.scale:g}"
    for output in model.outputs:
        text = f"{output.meaning} -> {output.ctype} {output.name}" + f", scale {output.scale:g}" * (
            not output.is_discrete
        )
        if output.deviation_bound is not None:
            text += f", within {figure(output.deviation_bound)} of the float model"
            text += " for one sensor alone" * model.is_node
        yield "output", text
    yield from (("error", _scored(score)) for score in model.scores)


def _scored(score: Score) -> str:
    worst = "" if score.worst is None else f", worst {figure(score.worst)}"
    text = f"{score.column!r}: {score.measure} {figure(score.error)}{worst}, on {score.rows:,} held-out rows"
    verdict = "" if score.error < score.baseline - 0.01 * abs(score.baseline) else "no better than "
    return f"{text} ({verdict}{score.baseline_name}: {figure(score.baseline)})"


def _checked(trained: "Trained") -> str:
    if trained.report is None:
        return f"UNCHECKED: no C compiler was found. Install gcc or clang, or run: {INSTALL_CHIPS_EXTRA}"
    covered = (
        "the whole working range included"
        if trained.report.exhaustive
        else "the data, corners and random bits" + " of inputs and state" * trained.model.is_node
    )
    return f"the compiled C gave the expected bits for {trained.report.vectors:,} inputs ({covered})"


def _laid_out(lines: Iterable[Line], model: Model) -> str:
    return "\n".join([*(f"{label:<7}{printable(text)}" for label, text in lines), "", *_call(model)])


def _call(model: Model) -> list[str]:
    name = model.name
    values = ", ".join(f".{field.name} = {(field.low + field.high) // 2}" for field in model.inputs)
    values += ", .missing = 0" * model.is_node
    return [
        f'    #include "{name}.h"',
        *[f"    static {name}_state state;"] * model.is_node,
        f"    {name}_input in = {{ {values} }};",
        f"    {name}_output out;",
        f"    {name}_status status = {name}_run({'&state, ' * model.is_node}&in, &out);",
    ]
