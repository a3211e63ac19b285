"""Lines that look like rows and are none: totals, padding, and a last line cut short."""

import re
from itertools import pairwise, takewhile

from gnembed.reading.cells import READINGS, Kind, kind_of, number_of
from gnembed.reading.layout import Layout
from gnembed.reading.splitting import split, trimmed

_LINES_COMPARED = 200
_LONGEST_FOOTER = 10
_ROWS_THAT_SHOW_A_FORMAT = 10
_SUMMARY = re.compile(
    r"(?:(?:grand |sub)?totals?|sum(?:me)?|gesamt|mean|average|avg|mittelwert|median|min(?:imum)?"
    r"|max(?:imum)?|st(?:an)?d\w*\.? ?(?:dev\w*)?|count|samples|rows)[:.]?",
    re.I,
)


def footer_lines(layout: Layout) -> list[int]:
    """The last lines, where they are headed `Total`, `Mean` or the like and no row above them is."""
    lines, separator = layout.source.lines, layout.shape.separator
    footer: dict[int, str] = {}
    index = len(lines) - 1
    while index > layout.header.start and len(footer) < _LONGEST_FOOTER:
        if cells := [cell for cell in trimmed(split(lines[index], separator)) if cell]:
            if _SUMMARY.fullmatch(cells[0]):
                footer[index] = cells[0]
            elif any(kind_of(cell) in READINGS for cell in cells):
                break
        index -= 1
    above = lines[layout.header.start : index + 1]
    return [line for line, word in footer.items() if not any(word in row for row in above)]


def padding_lines(layout: Layout, keeps_doubtful: bool) -> list[int]:
    """Lines of bare separators that are no rows. A logger writes its time even where every sensor fails."""
    lines, shape, marks = layout.source.lines, layout.shape, layout.shape.separator + ' "'
    last_first = range(len(lines) - 1, layout.header.start - 1, -1)
    if Kind.STAMP in shape.kinds:
        return [index for index in last_first if not lines[index].strip(marks)]
    bare = list(takewhile(lambda index: not lines[index].strip(marks), last_first))
    # In one column, `""` is how a gap is written; and a lone line without its end may be a row cut short.
    are_rows = keeps_doubtful or shape.width == 1 or len(bare) <= layout.source.is_open_ended
    return [] if are_rows else bare


def is_cut_short(layout: Layout) -> bool:
    """Whether a last line without a line end stops in the middle of a cell, judging by the cells above."""
    source, separator = layout.source, layout.shape.separator
    last = trimmed(split(source.lines[-1], separator))
    if not source.is_open_ended or not last:
        return False
    recent = source.lines[max(layout.header.start, len(source.lines) - _LINES_COMPARED) : -1]
    rows = [split(line, separator) for line in recent if layout.shape.holds(line)]
    above = [cell for row in rows if len(row) >= len(last) and (cell := row[len(last) - 1].strip())]
    cell = last[-1]
    if not above or cell in above:
        return False
    if kind_of(cell) is Kind.NUMBER:
        above = [other for other in above if kind_of(other) is Kind.NUMBER]
        return _lacks_its_ending(cell, above) or _lacks_whole_digits(cell, above)
    return len(set(above)) < len(above) / 2 and any(other.startswith(cell) for other in above)


def _lacks_its_ending(cell: str, above: list[str]) -> bool:
    """A program printed every cell with the same decimals and unit, and this one has fewer."""
    endings = {_ending(other) for other in above}
    if len(endings) != 1 or (len(above) < _ROWS_THAT_SHOW_A_FORMAT and not cell.endswith(".")):
        return False
    [ending] = endings
    return ending != _ending(cell) and ending.startswith(_ending(cell))


def _ending(cell: str) -> str:
    return re.sub(r"[-+]", "", re.sub(r"\d", "0", cell.lstrip("+-0123456789")))


def _lacks_whole_digits(cell: str, above: list[str]) -> bool:
    """A whole number that leaps away from those above, and would be among them with more digits."""
    values = [abs(number[0]) for other in above[-20:] if (number := number_of(other))]
    if len(values) < 3 or not re.fullmatch(r"-?[1-9]\d{0,17}", cell):
        return False
    value, low, high = abs(int(cell)), min(values), max(values)
    step = max(abs(b - a) for a, b in pairwise(values))
    if low - value <= step:
        return False
    return any(value * 10**k <= high + step and (value + 1) * 10**k > low - step for k in range(1, 10))
