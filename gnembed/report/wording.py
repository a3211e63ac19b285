"""What the terminal summary and the page both say. Importing it must stay quick."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gnembed.chips import CHIPS, INSTALL_CHIPS_EXTRA
from gnembed.emit.text import figure
from gnembed.model.schema import Model, Score

if TYPE_CHECKING:
    from gnembed.pipeline import Trained
    from gnembed.verify import Report


def described(model: Model) -> str:
    parts = f"{model.neuron.parts} part{'s' * (model.neuron.parts != 1)}"
    return f"{model.job} on {model.rows_used:,} rows, {parts}, {model.form} form"


def beats_baseline(score: Score) -> bool:
    return score.error < score.baseline - 0.01 * abs(score.baseline)


def sized(trained: "Trained", model_file: str) -> str:
    size, chip = trained.size, CHIPS[trained.model.options.chip]
    cost = f"{size.flash} bytes and {size.ticks} {chip.unit} on {chip.name}"
    if size.is_measured:
        return f"{cost}, measured"
    return f"{cost}, an estimate. To measure: gnembed verify {shlex.quote(model_file)} --chip {chip.name}"


def checked(trained: "Trained") -> str:
    if trained.report is None:
        return f"UNCHECKED: no C compiler was found. Install gcc or clang, or run: {INSTALL_CHIPS_EXTRA}"
    covered = (
        "the whole working range included"
        if trained.report.exhaustive
        else "the data, corners and random bits" + " of inputs and state" * trained.model.is_node
    )
    return f"the compiled C gave the expected bits for {trained.report.vectors:,} inputs ({covered})"


def sequence_lines(report: "Report") -> Iterator[str]:
    """How a node's C differs from its float model over a log."""
    for name, it in (report.sequence or {}).items():
        differs, share = f"{name} differs from the float model", f"on {it.share:.2%} of rows"
        if it.rms is None or it.worst is None:
            yield f"{differs} {share}"
        else:
            sizes = f"{figure(it.rms)} RMS and {figure(it.worst)} at worst"
            yield f"{differs} by {sizes}; by more than one uncertainty {share}"


def call(model: Model) -> list[str]:
    name = model.name
    values = ", ".join(f".{field.name} = {(field.low + field.high) // 2}" for field in model.inputs)
    values += ", .missing = 0" * model.is_node
    return [
        f'#include "{name}.h"',
        *[f"static {name}_state state;"] * model.is_node,
        f"{name}_input in = {{ {values} }};",
        f"{name}_output out;",
        f"{name}_status status = {name}_run({'&state, ' * model.is_node}&in, &out);",
    ]


def printable(text: str) -> str:
    """The text with control and direction characters spelled out, so that none acts on what shows it."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
