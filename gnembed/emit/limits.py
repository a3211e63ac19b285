"""Prints the tests of a range, and the windows that hold a value within one."""

from gnembed.emit.operands import Operand, common_type, compared
from gnembed.fixed import ops
from gnembed.fixed.ranges import Range

_TYPES = {"int16_t": "GN_S16", "uint16_t": "GN_U16", "int32_t": "GN_S32"}


def outside(op: ops.Limited, value: Operand) -> str:
    """Compilers turn the two comparisons into one, and an analyser can follow them as they stand."""
    tests = list(_tests(op, value).values()) or ["0"]
    return tests[0] if len(tests) == 1 else " || ".join(f"({test})" for test in tests)


def window(op: ops.Limited, value: Operand, result: Range) -> str:
    if can_hold(op, value.range):
        return f"gn_window({_arguments(op, value)})"
    low = Operand.literal(op.low)
    work = common_type(value.range, low.range, result)
    text = f"({result.ctype})({value.promoted(work)} - {low.promoted(work)})"
    text = text if op.low else value.converted(result.ctype)
    for edge, test in _tests(op, value).items():
        text = f"(({test}) ? ({result.ctype}){edge} : {text})"
    return text


def can_hold(op: ops.Limited, value: Range) -> bool:
    """Whether the primitives serve. A byte, or a value that can pass only one end, is cheaper without."""
    return value.ctype in _TYPES and value.low < op.low and op.high < value.high


def flagged_window(op: ops.Limited, test: ops.Limited, value: Operand, flags: str, bit: int) -> str:
    """A window that also sets a bit of `flags` where the value lies outside `test`, which it encloses."""
    if (test.low, test.high) == (op.low, op.high):
        return f"gn_hold({_arguments(op, value)}, &{flags}, {bit}u)"
    return f"gn_watch({_arguments(op, value)}, {test.low}, {test.high}, &{flags}, {bit}u)"


def _arguments(op: ops.Limited, value: Operand) -> str:
    return f"{value.converted('int32_t')}, {_TYPES[value.range.ctype]}, {op.low}, {op.high}"


def _tests(op: ops.Limited, value: Operand) -> dict[str, str]:
    """The test of each end that the value can pass, by that end's offset."""
    tests = {}
    if value.range.low < op.low:
        tests["0u"] = compared(value, "<", Operand.literal(op.low))
    if value.range.high > op.high:
        tests[str(op.high - op.low)] = compared(value, ">", Operand.literal(op.high))
    return tests
