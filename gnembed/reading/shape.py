"""The shape of a table's rows under one separator, judged from a sample of lines."""

from collections import Counter
from dataclasses import dataclass

from gnembed.errors import InputError
from gnembed.reading.cells import READINGS, Kind, count_digits, kind_of
from gnembed.reading.splitting import ONE_COLUMN, split, trimmed

MAX_COLUMNS = 2000


@dataclass(frozen=True)
class Shape:
    separator: str
    rows: list[list[str]]
    """The sampled lines that hold a number, of any width."""
    kinds: list[Kind]
    digits: int
    """How many of the sample's digits it reads as numbers or times: the right separator explains the most."""

    @property
    def width(self) -> int:
        return len(self.kinds)

    @property
    def used(self) -> int:
        """The width less empty columns at the end."""
        return max(place + 1 for place, kind in enumerate(self.kinds) if kind is not Kind.GAP)

    def holds(self, line: str) -> bool:
        """Whether the line is plainly a row: a number or time stamp, and no text where those belong."""
        cells = split(line, self.separator)
        if len(cells) < self.used or len(trimmed(cells)) > self.width:
            return False
        found = [kind_of(cell) for cell, kind in zip(cells, self.kinds, strict=False) if kind in READINGS]
        return Kind.TEXT not in found and any(kind in READINGS for kind in found)


def shape_of(sample: list[str], separator: str, name: str) -> Shape | None:
    rows = []
    digits: Counter[int] = Counter()
    for line in sample:
        cells = split(line, separator)
        if separator == ONE_COLUMN and "," in line and '"' not in line:
            continue
        if separator != ONE_COLUMN and len(cells) < 2:
            continue
        readings = [cell for cell in cells[: MAX_COLUMNS + 1] if kind_of(cell) in READINGS]
        if any(kind_of(cell) is Kind.NUMBER for cell in readings):
            rows.append(cells)
            digits[len(cells)] += count_digits(readings) or 1
    if not rows:
        return None
    [(width, explained)] = digits.most_common(1)
    if width > MAX_COLUMNS:
        raise InputError(
            f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Put each sample on a line of its own."
        )
    columns = zip(*(row for row in rows if len(row) == width), strict=True)
    return Shape(separator, rows, [_column_kind(column) for column in columns], explained)


def _column_kind(cells: tuple[str, ...]) -> Kind:
    counts = Counter(map(kind_of, cells))
    kind = max(READINGS, key=counts.__getitem__)
    # A third is enough, since a preamble of the table's width may be longer than the table.
    if counts[kind] and 2 * counts[kind] >= counts[Kind.TEXT]:
        return kind
    return Kind.TEXT if any(cell.strip() for cell in cells) else Kind.GAP
