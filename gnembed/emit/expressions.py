"""Each operation as a C expression that means the same whether `int` has 16 bits or 32."""

import re

from gnembed.emit import limits
from gnembed.emit.operands import Operand, common_type, compared
from gnembed.emit.products import product, shift_down
from gnembed.emit.table_reads import table_read
from gnembed.fixed import node_ops, ops
from gnembed.fixed.ranges import CType, Range

_INNERMOST_BRACKETS = re.compile(r"\([^()]*\)")


def expression(op: ops.Op, operands: list[Operand], result: Range, table: str = "") -> str:
    """Of the result's type."""
    text, ctype = _typed_expression(op, operands, result, table)
    if ctype == result.ctype:
        return text
    bare, found = text, 1
    while found:
        bare, found = _INNERMOST_BRACKETS.subn("", bare)
    return f"({result.ctype})({text})" if " " in bare else f"({result.ctype}){text}"


def median_type(*ranges: Range) -> CType:
    return "int16_t" if all(it.fits("int16_t") for it in ranges) else "int32_t"


def _typed_expression(
    op: ops.Op, operands: list[Operand], result: Range, table: str
) -> tuple[str, CType | None]:
    """The type is None where C's promotions decide it."""
    work = common_type(result, *(it.range for it in operands))
    texts = [it.promoted(work) for it in operands]
    known: CType | None = work if work == "int32_t" else None
    match op:
        case ops.Add() | ops.Subtract() | ops.Either():
            sign = "+" if isinstance(op, ops.Add) else "-" if isinstance(op, ops.Subtract) else "|"
            if sign != "|" and operands[1].is_literal and texts[1].startswith("-"):
                sign, texts[1] = "-" if sign == "+" else "+", texts[1][1:]
            return f"{texts[0]} {sign} {texts[1]}", known
        case ops.Multiply():
            return product(op.shift, operands)
        case ops.Shift():
            return shift_down(operands[0], op.bits)
        case ops.Absolute():
            return f"({texts[0]} < 0) ? -{texts[0]} : {texts[0]}", known
        case ops.Minimum() | ops.Maximum():
            sign = "<" if isinstance(op, ops.Minimum) else ">"
            return f"({texts[0]} {sign} {texts[1]}) ? {texts[0]} : {texts[1]}", known
        case ops.Less() | node_ops.Equal():
            return compared(operands[0], "<" if isinstance(op, ops.Less) else "==", operands[1]), None
        case node_ops.Both():
            return f"{texts[0]} & {texts[1]}", known
        case ops.Select():
            chosen, other = (it.promoted(common_type(result)) for it in operands[1:])
            zero = Operand.literal(0).converted(operands[0].range.ctype)
            return f"({operands[0].text} != {zero}) ? {chosen} : {other}", None
        case ops.Outside():
            return limits.outside(op, operands[0]), None
        case ops.Window():
            held = limits.can_hold(op, operands[0].range)
            return limits.window(op, operands[0], result), "int32_t" if held else None
        case ops.Blend():
            left, right = (it.converted("uint16_t") for it in operands[:2])
            fraction = f"(uint{op.bits}_t){operands[2].text}"
            return f"gn_between_{op.bits}({left}, {right}, {fraction})", "uint16_t"
        case ops.TableOp():
            return table_read(op, operands[0], table)
    raise NotImplementedError(op)
