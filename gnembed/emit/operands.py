"""Values as C text, converted so that they mean the same whether `int` has 16 bits or 32."""

from dataclasses import dataclass

from gnembed.fixed.ranges import LIMITS, CType, Range

SHORT_NAMES: dict[CType, str] = {
    "uint8_t": "u8",
    "int8_t": "s8",
    "uint16_t": "u16",
    "int16_t": "s16",
    "int32_t": "s32",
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


def common_type(*ranges: Range) -> CType:
    wide_enough: tuple[CType, ...] = ("int16_t", "uint16_t", "int32_t")
    if all(it.ctype.startswith("u") for it in ranges) and any(it.ctype == "uint16_t" for it in ranges):
        return "uint16_t"
    return next(ctype for ctype in wide_enough if all(it.fits(ctype) for it in ranges))


def shifted(operand: Operand, bits: int) -> str:
    if operand.range.ctype == "int32_t" or bits >= 16:
        # avr-gcc extends the sign of a signed shift even where it then drops those bytes.
        return f"({'uint32_t' if operand.range.low >= 0 else 'int32_t'}){operand.text} >> {bits}"
    return f"{operand.text} >> {bits}"


def compared(first: Operand, sign: str, second: Operand) -> str:
    work = common_type(first.range, second.range)
    return f"{first.promoted(work)} {sign} {second.promoted(work)}"
