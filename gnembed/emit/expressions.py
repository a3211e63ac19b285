"""Each operation as a C expression that means the same whether `int` has 16 bits or 32."""

from dataclasses import dataclass

import numpy as np

from gnembed.fixed import node_ops, ops
from gnembed.fixed.ranges import LIMITS, CType, Range, holds, narrowest

SHORT_NAMES: dict[CType, str] = {
    "uint8_t": "u8",
    "int8_t": "s8",
    "uint16_t": "u16",
    "int16_t": "s16",
    "int32_t": "s32",
}

# The multiply-high primitives, by shift and cheapest first: the operands' types, then the result's.
_HIGH_PRODUCTS: dict[int, list[tuple[CType, CType, CType]]] = {
    0: [],
    8: [
        ("uint16_t", "uint8_t", "uint16_t"),
        ("uint16_t", "int8_t", "int16_t"),
        ("int16_t", "uint8_t", "int16_t"),
    ],
    16: [
        ("uint16_t", "uint16_t", "uint16_t"),
        ("uint16_t", "int16_t", "int16_t"),
        ("int16_t", "int16_t", "int16_t"),
        ("int32_t", "uint16_t", "int32_t"),
    ],
}


@dataclass(frozen=True)
class Operand:
    """A variable, a read of a constant, or a literal. Its C type is its range's."""

    text: str
    range: Range

    @classmethod
    def literal(cls, number: int) -> "Operand":
        return cls(literal(number), Range.of(number, number))

    @property
    def is_literal(self) -> bool:
        return self.text.lstrip("(-")[0].isdigit() and "&" not in self.text

    def converted(self, ctype: str) -> str:
        if self.is_literal:
            return f"{self.text}u" if ctype.startswith("u") else self.text
        return self.text if self.range.ctype == ctype else f"({ctype}){self.text}"

    def promoted(self, ctype: CType) -> str:
        """For arithmetic in `ctype`. Bytes become `int` unaided."""
        return self.text if ctype == "int16_t" and self.range.ctype != "uint16_t" else self.converted(ctype)


def literal(number: int) -> str:
    # 2147483648 alone is no int32_t.
    return "(-2147483647 - 1)" if number == LIMITS["int32_t"][0] else str(number)


def read(address: str, ctype: CType) -> str:
    return f"gn_read_{SHORT_NAMES[ctype]}(&{address})"


def table_type(op: ops.TableOp) -> CType:
    ctype = narrowest(min(op.table), max(op.table))
    if op.bits == 0 or isinstance(op, ops.Spread) or (ctype, op.bits) == ("uint8_t", 8):
        return ctype
    return "uint16_t" if ctype.startswith("u") else "int32_t"


def expression(op: ops.Op, operands: list[Operand], result: Range, table: str = "") -> str:
    """Of the result's type."""
    text, ctype = _typed_expression(op, operands, result, table)
    if ctype == result.ctype:
        return text
    is_call = text.startswith("gn_") and text.count("(") == 1 and text.endswith(")")
    return f"({result.ctype}){text}" if is_call else f"({result.ctype})({text})"


def median_type(*ranges: Range) -> CType:
    return "int16_t" if all(it.fits("int16_t") for it in ranges) else "int32_t"


def _common_type(*ranges: Range) -> CType:
    wide_enough: tuple[CType, ...] = ("int16_t", "uint16_t", "int32_t")
    if all(it.ctype.startswith("u") for it in ranges) and any(it.ctype == "uint16_t" for it in ranges):
        return "uint16_t"
    return next(ctype for ctype in wide_enough if all(it.fits(ctype) for it in ranges))


def _typed_expression(
    op: ops.Op, operands: list[Operand], result: Range, table: str
) -> tuple[str, CType | None]:
    """The type is None where C's promotions decide it."""
    work = _common_type(result, *(it.range for it in operands))
    texts = [it.promoted(work) for it in operands]
    known: CType | None = work if work == "int32_t" else None
    match op:
        case ops.Add() | ops.Subtract() | ops.Either():
            sign = "+" if isinstance(op, ops.Add) else "-" if isinstance(op, ops.Subtract) else "|"
            if sign != "|" and operands[1].is_literal and texts[1].startswith("-"):
                sign, texts[1] = "-" if sign == "+" else "+", texts[1][1:]
            return f"{texts[0]} {sign} {texts[1]}", known
        case ops.Multiply():
            return _product(op.shift, operands)
        case ops.Shift():
            return _shifted(operands[0], op.bits), None
        case ops.Absolute():
            return f"{texts[0]} < 0 ? -{texts[0]} : {texts[0]}", known
        case ops.Minimum() | ops.Maximum():
            sign = "<" if isinstance(op, ops.Minimum) else ">"
            return f"{texts[0]} {sign} {texts[1]} ? {texts[0]} : {texts[1]}", known
        case ops.Less():
            return f"{texts[0]} < {texts[1]}", None
        case node_ops.Equal():
            return f"{texts[0]} == {texts[1]}", None
        case node_ops.Both():
            return f"{texts[0]} & {texts[1]}", known
        case ops.Select():
            chosen, other = (it.promoted(_common_type(result)) for it in operands[1:])
            return f"{operands[0].text} != 0 ? {chosen} : {other}", None
        case ops.Outside():
            return f"{RangeTest(op, operands[0]).offset} > {op.high - op.low}u", None
        case ops.Window():
            test = RangeTest(op, operands[0])
            return f"{test.offset} > {op.high - op.low}u ? ({test.edge}) : {test.offset}", None
        case ops.Blend():
            left, right = (it.converted("uint16_t") for it in operands[:2])
            fraction = f"(uint{op.bits}_t){operands[2].text}"
            return f"gn_blend_{op.bits}({left}, {right}, {fraction})", "uint16_t"
        case ops.TableOp():
            return _table_read(op, operands[0], table)
    raise NotImplementedError(op)


def _shifted(operand: Operand, bits: int) -> str:
    if operand.range.ctype == "int32_t" or bits >= 16:
        # avr-gcc extends the sign of a signed shift even where it then drops those bytes.
        return f"({'uint32_t' if operand.range.low >= 0 else 'int32_t'}){operand.text} >> {bits}"
    return f"{operand.text} >> {bits}"


def _product(shift: int, operands: list[Operand]) -> tuple[str, CType | None]:
    whole = ops.full_product(*(it.range for it in operands))
    shifted = f" >> {shift}" if shift else ""
    if whole.fits("int32_t") and whole.ctype != "int32_t" and shift < 16:
        work = _common_type(whole, *(it.range for it in operands))
        text = " * ".join(it.promoted(work) for it in operands)
        return f"({text}){shifted}" if shift else text, None
    orders = operands, operands[::-1]
    for wide, byte in orders:
        is_high_word = shift == 8 and wide.range.fits("uint16_t")
        is_unsigned = wide.range.low >= 0 and wide.range.high < 2**24 and byte.range.fits("uint8_t")
        if is_unsigned and whole.fits("int32_t") and not is_high_word:
            name, ctype = ("u16", "uint16_t") if wide.range.fits("uint16_t") else ("u24", "int32_t")
            call = f"gn_multiply_{name}_u8({wide.converted(ctype)}, {byte.converted('uint8_t')})"
            return (f"(uint32_t){call}{shifted}", None) if shift else (call, "int32_t")
    for first_type, second_type, result in _HIGH_PRODUCTS[shift]:
        for first, second in orders:
            if first.range.fits(first_type) and second.range.fits(second_type):
                name = f"gn_high_{SHORT_NAMES[first_type]}_{SHORT_NAMES[second_type]}"
                return f"{name}({first.converted(first_type)}, {second.converted(second_type)})", result
    text = " * ".join(it.converted("int32_t") for it in operands)
    return f"({text}){shifted}" if shift else text, "int32_t"


@dataclass(frozen=True)
class RangeTest:
    """Unsigned subtraction is modular, so one comparison of the offset tests both ends of a range."""

    op: ops.Limited
    operand: Operand

    @property
    def ctype(self) -> str:
        op, found = self.op, self.operand.range
        reach = max(op.high, found.high) - min(op.low, found.low)
        return "uint16_t" if found.ctype != "int32_t" and max(reach, abs(op.low)) <= 0xFFFF else "uint32_t"

    @property
    def offset(self) -> str:
        value, low = self.operand.converted(self.ctype), self.op.low
        return f"({self.ctype})({value} {'-' if low > 0 else '+'} {abs(low)}u)" if low else value

    @property
    def edge(self) -> str:
        """The offset of the nearer end, for a value outside the range."""
        op, found = self.op, self.operand.range
        top = f"{op.high - op.low}u"
        if found.low < op.low and found.high > op.high:
            return f"{self.operand.text} < {Operand.literal(op.low).promoted(found.ctype)} ? 0u : {top}"
        return "0u" if found.low < op.low else top


def _table_read(op: ops.TableOp, position: Operand, table: str) -> tuple[str, CType]:
    entries = table_type(op)
    if op.bits == 0:
        return read(f"{table}[{position.text}]", entries), entries
    index = f"({narrowest(0, position.range.high >> op.bits)})({_shifted(position, op.bits)})"
    entry, fraction = f"&{table}[{index}]", f"(uint{op.bits}_t){position.text}"
    if isinstance(op, ops.Spread):
        return f"gn_spread_{op.bits}({entry}, {fraction})", "uint16_t" if op.bits == 8 else "int32_t"
    rises = np.diff(op.table)
    if entries == "int32_t" and not holds("int16_t", rises.min(), rises.max()):
        fraction = fraction if op.bits == 16 else f"(uint16_t)((unsigned){fraction} << 8)"
        return f"gn_interpolate_steep({entry}, {fraction})", entries
    return f"gn_interpolate_{SHORT_NAMES[entries]}_{op.bits}({entry}, {fraction})", entries
