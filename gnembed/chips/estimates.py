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
        "interpolate_u16_8": (29, 38),
        "interpolate_u16_16": (47, 66),
        "interpolate_s32_8": (57, 80),
        "interpolate_s32_16": (70, 100),
        "interpolate_steep": (135, 190),
        "between_8": (15, 26),
        "between_16": (30, 50),
        "spread_8": (17, 22),
        "spread_16": (22, 30),
        "next_8": (3, 2),
        "next_16": (6, 4),
        "next_32": (12, 8),
        "window": (7, 22),
        "hold": (7, 24),
        "watch": (8, 44),
        "window_32": (11, 32),
        "hold_32": (11, 34),
        "watch_32": (12, 64),
        "add_product": (7, 12),
        "add_high_8": (11, 19),
        "add_high_16": (22, 36),
        "high_byte": (8, 12),
        "middle": (2, 4),
        "shift_up": (8, 13),
        "multiply_u16_u24": (22, 36),
        "interpolate_s16_8": (29, 38),
        "interpolate_s16_16": (47, 66),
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
        "between_8": (7, 16),
        "between_16": (8, 18),
        "spread_8": (9, 22),
        "spread_16": (9, 22),
        "next_8": (1.5, 3),
        "next_16": (1.5, 3),
        "next_32": (1.5, 3),
        "window": (7, 18),
        "hold": (10, 24),
        "watch": (13, 34),
        "window_32": (7, 24),
        "hold_32": (10, 30),
        "watch_32": (13, 42),
        "add_product": (3.5, 8),
        "add_high_8": (4, 9),
        "add_high_16": (4, 11),
        "high_byte": (3, 6),
        "middle": (1, 2),
        "shift_up": (1, 2),
        "multiply_u16_u24": (2, 8),
        "interpolate_s16_8": (13, 30),
        "interpolate_s16_16": (15, 34),
        "median_s16": (20, 110),
        "median_s32": (20, 100),
    },
)


def prices_for(chip: Chip) -> Prices:
    return _AVR if chip.simulator == "simavr" else _WIDE
