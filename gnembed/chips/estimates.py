"""What a statement of generated C costs on each kind of chip, for when it is not measured."""

from dataclasses import dataclass

from gnembed.chips import Chip


@dataclass(frozen=True)
class Prices:
    """Cycles or instructions, and bytes. `plain` prices a step that calls nothing, for each byte of its width
    on an 8-bit chip."""

    word_bytes: int
    call: tuple[float, float]
    loop: tuple[float, float]
    field: tuple[float, float]
    plain: dict[str, tuple[float, float]]
    primitives: dict[str, tuple[float, float]]


_AVR = Prices(
    word_bytes=1,
    call=(10, 10),
    loop=(9, 24),
    field=(2.5, 3),
    plain={
        "add": (1.2, 2.4),
        "compare": (2.5, 6),
        "window": (1.5, 7),
        "shift_bit": (1.2, 1.5),
        "multiply": (3.5, 6),
        "long_multiply": (12, 18),
        "move": (3, 4),
        "sort": (8, 0),
    },
    primitives={
        "read_8": (6, 7),
        "read_16": (9, 9),
        "read_32": (15, 13),
        "multiply_u16_u8": (11, 18),
        "multiply_u24_u8": (15, 24),
        "high_8": (11, 19),
        "high_16": (22, 36),
        "high_32": (85, 130),
        "interpolate_u8_8": (19, 30),
        "interpolate_u16_8": (33, 46),
        "interpolate_u16_16": (47, 66),
        "interpolate_s32_8": (57, 80),
        "interpolate_s32_16": (70, 100),
        "interpolate_steep": (135, 190),
        "blend_8": (15, 26),
        "blend_16": (30, 50),
        "spread_8": (17, 22),
        "spread_16": (22, 30),
        "median_s16": (40, 150),
        "median_s32": (70, 240),
    },
)
_WIDE = Prices(
    word_bytes=4,
    call=(4, 12),
    loop=(4, 14),
    field=(1, 2),
    plain={
        "add": (1.6, 4),
        "compare": (4, 10),
        "window": (3, 10),
        "shift_bit": (0.3, 0.6),
        "multiply": (2, 5),
        "long_multiply": (2, 5),
        "move": (1.5, 3),
        "sort": (8, 0),
    },
    primitives={
        "read_8": (1.5, 3),
        "read_16": (1.5, 3),
        "read_32": (1.5, 3),
        "multiply_u16_u8": (2, 4),
        "multiply_u24_u8": (2, 4),
        "high_8": (2.5, 6),
        "high_16": (2.5, 6),
        "high_32": (7, 16),
        "interpolate_u8_8": (11, 26),
        "interpolate_u16_8": (12, 28),
        "interpolate_u16_16": (14, 32),
        "interpolate_s32_8": (14, 34),
        "interpolate_s32_16": (16, 38),
        "interpolate_steep": (19, 44),
        "blend_8": (7, 16),
        "blend_16": (8, 18),
        "spread_8": (9, 22),
        "spread_16": (9, 22),
        "median_s16": (20, 110),
        "median_s32": (20, 100),
    },
)


def prices_for(chip: Chip) -> Prices:
    return _AVR if chip.simulator == "simavr" else _WIDE
