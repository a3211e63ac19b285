"""Picks the cheapest way to print each multiplication."""

from collections.abc import Sequence

from gnembed.emit.operands import SHORT_NAMES, Operand, common_type, shifted
from gnembed.fixed import ops
from gnembed.fixed.ranges import CType, Range, size_of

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
# The primitives that add a product to a 16-bit sum, by shift: the operand's type, and the weight's limits.
_ADDED_PRODUCTS: dict[int, tuple[str, CType, int, int]] = {
    0: ("gn_add_product", "uint8_t", -0xFFFF, 0xFFFF),
    8: ("gn_add_high_8", "uint16_t", -0x100, 0xFF),
    16: ("gn_add_high_16", "uint16_t", -0x8000, 0xFFFF),
}
# At -Os, avr-gcc shifts 16 bits by these counts in a loop.
_LOOPED_SHIFTS = 3, 5, 6
_LOOPED_FACTORS = {1 << bits: bits for bits in _LOOPED_SHIFTS}


def product(shift: int, operands: list[Operand]) -> tuple[str, CType | None]:
    operands = sorted(operands, key=lambda it: it.is_literal)
    whole = ops.full_product(*(it.range for it in operands))
    tail = f" >> {shift}" if shift else ""
    if whole.fits("int32_t") and whole.ctype != "int32_t" and shift < 16:
        work = common_type(whole, *(it.range for it in operands))
        if shift == 8 and whole.low >= 0 and _is_word_by_byte(*operands):
            return f"gn_high_byte({operands[0].text}, {operands[1].converted('uint8_t')})", "uint8_t"
        bits = _LOOPED_FACTORS.get(operands[1].range.low) if operands[1].is_literal else None
        if bits and whole.ctype == "uint16_t" and (operands[0].range.ctype == "uint16_t" or bits == 3):
            return f"gn_shift_up({operands[0].converted('uint16_t')}, {bits}u){tail}", None
        return f"GN_TIMES({', '.join(it.promoted(work) for it in operands)}){tail}", None
    orders = operands, operands[::-1]
    for wide, byte in orders:
        is_high_word = shift == 8 and wide.range.fits("uint16_t")
        is_unsigned = wide.range.low >= 0 and wide.range.high < 2**24 and byte.range.fits("uint8_t")
        if is_unsigned and shift == 8 and whole.high < 2**24 and not is_high_word:
            return f"gn_high_u24_u8({wide.text}, {byte.converted('uint8_t')})", "uint16_t"
        if is_unsigned and whole.fits("int32_t") and not is_high_word:
            name, ctype = ("u16", "uint16_t") if wide.range.fits("uint16_t") else ("u24", "int32_t")
            call = f"gn_multiply_{name}_u8({wide.converted(ctype)}, {byte.converted('uint8_t')})"
            return _unsigned_shift(call, whole, shift)
    for first_type, second_type, result in _HIGH_PRODUCTS[shift]:
        for first, second in orders:
            if first.range.fits(first_type) and second.range.fits(second_type):
                name = f"gn_high_{SHORT_NAMES[first_type]}_{SHORT_NAMES[second_type]}"
                return f"{name}({first.converted(first_type)}, {second.converted(second_type)})", result
    word, factor = operands
    if word.range.fits("uint16_t") and factor.is_literal and 0 < factor.range.low < 2**24:
        return _unsigned_shift(
            f"gn_multiply_u16_u24({word.converted('uint16_t')}, {factor.text})", whole, shift
        )
    return f"GN_TIMES({', '.join(it.converted('int32_t') for it in operands)}){tail}", "int32_t"


def shift_down(operand: Operand, bits: int) -> tuple[str, CType | None]:
    if bits in _LOOPED_SHIFTS and size_of(operand.range.ctype) == 2:
        return product(8, [operand, Operand.literal(256 >> bits)])
    if operand.range.ctype == "int32_t" and operand.range.low >= 0:
        return _unsigned_shift(operand.text, operand.range, bits)
    return shifted(operand, bits), None


def _unsigned_shift(text: str, found: Range, bits: int) -> tuple[str, CType | None]:
    if bits == 8 and found.high < 2**24:
        return f"gn_middle({text})", "uint16_t"
    return (f"(uint32_t){text} >> {bits}", None) if bits else (text, "int32_t")


def _is_word_by_byte(word: Operand, byte: Operand) -> bool:
    """Doubling is cheaper as a shift."""
    return word.range.ctype == "uint16_t" and byte.range.fits("uint8_t") and byte.range.high > 2


def can_add_product(shift: int, operand: Range, weight: int) -> bool:
    _, ctype, least, most = _ADDED_PRODUCTS[shift]
    is_short = abs(operand.high * weight) <= 0xFFFF
    return operand.fits(ctype) and least <= weight <= most and is_short == (shift == 0)


def added_products(shift: int, operands: Sequence[Operand], weights: Sequence[int]) -> str:
    """The first operand, plus each other times its weight. Right once it is cast to a type of 16 bits."""
    (name, ctype, *_), (total, *factors) = _ADDED_PRODUCTS[shift], operands
    terms = ", ".join(f"{it.converted(ctype)}, {weight}" for it, weight in zip(factors, weights, strict=True))
    return f"{name}{'s' * (len(weights) > 1)}({total.converted('int32_t')}, {terms})"
