"""A straight-line integer program, its range analysis, and the interpreter that defines it."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from gnembed.arrays import Ints
from gnembed.fixed.ops import AnyOp, Input, Op
from gnembed.fixed.ranges import ProgramError, Range

# Few enough rows at a time for every intermediate array to stay in the processor's cache.
_ROWS_AT_ONCE = 4096


class Program(Struct, frozen=True):
    """`results` numbers the steps that give each output field and, last, the status."""

    steps: list[AnyOp]
    results: list[int]


def range_of(op: Op, earlier: Sequence[Range]) -> Range:
    """The range of one more step. Raises ProgramError unless it is safe for any input bits."""
    if op.arity not in (None, len(op.args)) or not all(0 <= arg < len(earlier) for arg in op.args):
        raise ProgramError(f"{op.name} has the wrong operands")
    operands = [earlier[arg] for arg in op.args]
    if len({operand.lanes for operand in operands} - {1}) > 1:
        raise ProgramError(f"the operands of {op.name} differ in lanes")
    found = op.bounds(*operands)
    if not found.fits("int32_t"):
        raise ProgramError(f"{op.name} needs more than 32 bits")
    return found


def analyse(program: Program) -> list[Range]:
    """The range of every step."""
    ranges: list[Range] = []
    for op in program.steps:
        ranges.append(range_of(op, ranges))
    if not all(0 <= result < len(ranges) and ranges[result].lanes == 1 for result in program.results):
        raise ProgramError("a result is missing or has several lanes")
    return ranges


def interpret(program: Program, inputs: Ints) -> Ints:
    """From rows x input fields to rows x results."""
    results = np.empty((len(inputs), len(program.results)), np.int64)
    for start in range(0, len(inputs), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        values: list[Ints] = []
        for op in program.steps:
            if isinstance(op, Input):
                values.append(inputs[None, rows, op.index].astype(np.int64))
            else:
                values.append(op.evaluate(*(values[arg] for arg in op.args)))
        for column, result in enumerate(program.results):
            results[rows, column] = values[result][0]
    return results
