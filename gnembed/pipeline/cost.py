"""Estimates what a model's C costs, from its statements."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from gnembed.chips import CHIPS
from gnembed.chips.estimates import Prices, prices_for
from gnembed.emit import c_function
from gnembed.emit.function import Function
from gnembed.fixed import node_ops, ops
from gnembed.fixed.ranges import size_of
from gnembed.model.schema import Model


@dataclass(frozen=True)
class Size:
    """Of one call: `ticks` are cycles on AVR, and instructions elsewhere."""

    ticks: int
    flash: int
    is_measured: bool = False

    @property
    def price(self) -> int:
        """A tenth fewer cycles is worth a tenth more bytes."""
        return self.ticks * self.flash


def estimate(model: Model) -> Size:
    prices, function = prices_for(CHIPS[model.options.chip]), c_function(model)
    fields = sum(_words(size_of(field.ctype), prices) for field in [*model.inputs, *model.outputs])
    total = np.add(prices.call, np.multiply(prices.field, fields))
    for section in function.sections:
        by_step = groupby(section.body, lambda statement: statement.step)
        codes = {step: " ".join(statement.code for statement in group) for step, group in by_step}
        costs = [cost for step, code in codes.items() for cost in _costs(step, code, model, function, prices)]
        once = np.sum([*costs, prices.loop if section.lanes > 1 else (0, 0)], axis=0)
        total = total + once * (section.lanes, 1)
    arrays = [*function.tables, *(member for section in function.sections for member in section.members)]
    return Size(round(total[0]), round(total[1]) + sum(len(it.entries) * size_of(it.ctype) for it in arrays))


def _words(size: int, prices: Prices) -> int:
    return -(-size // prices.word_bytes)


def _costs(
    step: int, code: str, model: Model, function: Function, prices: Prices
) -> Iterator[tuple[float, float]]:
    called = re.findall(r"\bgn_(\w+)\(", code)
    for name in called:
        # Reads and multiply-highs cost by their width, whatever their signs.
        by_width = re.sub(r"^high_s32_u16$", "high_32", name) + "_32" * ("GN_S32" in code)
        yield prices.primitives[re.sub(r"^(read|next|high)_(?:[us]16_)?[us]", r"\1_", by_width)]
    op = model.program.steps[step]
    if isinstance(op, node_ops.Median):
        lanes, (ticks, _) = function.ranges[op.args[0]].lanes, prices.plain["sort"]
        yield ticks * _words(size_of(function.ranges[step].ctype), prices) * lanes * (lanes + 7) / 4, 0
    if isinstance(op, ops.Input | ops.TableOp) or any(not name.startswith("read") for name in called):
        return
    size = max(size_of(function.ranges[it].ctype) for it in (step, *op.args))
    count = _words(size, prices)
    match op:
        case ops.Multiply():
            kind = "long_multiply" if size == 4 or op.shift == 16 else "multiply"
        case ops.Shift():
            kind, count = "shift_bit", count * max(1, op.bits % 8)
        case ops.Gather():
            kind, count = "add", 2 * count * len(op.args)
        case node_ops.State() | node_ops.Store():
            kind = "move"
        case ops.Window():
            kind = "window"
        case ops.Add() | ops.Subtract() | ops.Either() | node_ops.Both() | ops.Reduce(how="sum") | ops.Lane():
            kind = "add"
        case _:
            kind = "compare"
    ticks, flash = prices.plain[kind]
    yield ticks * count, flash * count
