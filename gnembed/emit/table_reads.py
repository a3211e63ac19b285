"""Picks the type of a table's entries, and the primitive that reads it."""

import numpy as np

from gnembed.emit.operands import SHORT_NAMES, Operand, read, shifted
from gnembed.fixed import ops
from gnembed.fixed.ranges import CType, holds, narrowest


def table_type(op: ops.TableOp) -> CType:
    ctype = narrowest(min(op.table), max(op.table))
    if op.bits == 0 or isinstance(op, ops.Spread) or (ctype, op.bits) == ("uint8_t", 8):
        return ctype
    if ctype == "int32_t" or _is_steep(op):
        return "int32_t"
    return "uint16_t" if ctype.startswith("u") else "int16_t"


def table_read(
    op: ops.TableOp, position: Operand, table: str, *, is_narrowed: bool = False
) -> tuple[str, CType]:
    entries = table_type(op)
    if op.bits == 0:
        return read(f"{table}[{position.text}]", entries), entries
    cell = f"({narrowest(0, position.range.high >> op.bits)})({shifted(position, op.bits)})"
    fraction = f"(uint{op.bits}_t){position.text}"
    if is_narrowed:
        return f"gn_spread_16_to_8({table}, {cell}, {fraction})", "uint16_t"
    if isinstance(op, ops.Spread):
        return f"gn_spread_{op.bits}({table}, {cell}, {fraction})", "uint16_t" if op.bits == 8 else "int32_t"
    if _is_steep(op):
        fraction = fraction if op.bits == 16 else f"(uint16_t)({fraction} * 256u)"
        return f"gn_interpolate_steep({table}, {cell}, {fraction})", entries
    return f"gn_interpolate_{SHORT_NAMES[entries]}_{op.bits}({table}, {cell}, {fraction})", entries


def with_proof_hint(statement: str, op: ops.Spread, position: Operand) -> str:
    """The last region may end early, and its cells with it. Frama-C sees that only if it takes it apart."""
    last = f"{position.text} >= {position.range.high >> op.bits << op.bits}"
    return f"/*@ split {last}; */; {statement} /*@ merge {last}; */;"


def _is_steep(op: ops.TableOp) -> bool:
    rises = np.diff(op.table)
    return not holds("int16_t", rises.min(), rises.max())
