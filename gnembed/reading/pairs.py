"""Logs of labelled values, like `temp:21.5,rh:40`, rewritten as a table."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from gnembed.reading.cells import UNIT, Kind, count_digits, kind_of
from gnembed.reading.source import Source, sample

_VALUE = (
    rf"[-+]?\.?\d(?:[\d.:/-]|[,eET][-+]?\d|x[0-9a-fA-F]+)*+(?: ?(?:{UNIT})(?![\w/]| ?[:=]))?|[-\w]*+(?![:=])"
)
_PAIR = re.compile(rf'(?<![^\W\d])([^\W\d][\w ()\[\]%°/#.-]{{0,40}}+)"? *[:=][ \t]?+ *+"?({_VALUE})')
_LEADING_NUMBER = re.compile(r"\s*(\d[\d.]*+)[\s,;|]")
# A key this much rarer than the commonest belongs to chatter.
_RARE = 0.1


def _pairs(line: str) -> list[tuple[str, str]]:
    """A number before the first pair, such as a clock, has an empty key."""
    pairs = _PAIR.findall(line)
    leading = _LEADING_NUMBER.match(line) if pairs else None
    return [("", leading[1]), *pairs] if leading else pairs


def digits_in_pairs(lines: list[str]) -> int:
    """How many digits are read as labelled numbers, under labels that come again."""
    pairs = [pair for line in lines for pair in _pairs(line)]
    counts = Counter(key for key, _ in pairs)
    least = 2 if len(lines) > 1 else 1
    numbers = (value for key, value in pairs if counts[key] >= least and kind_of(value) is Kind.NUMBER)
    return count_digits(numbers)


def pairs_as_table(source: Source) -> Source:
    """Tab-separated lines under a line of the keys. Lines without a key stay, to be reported as skipped."""
    sampled = [[key for key, _ in _pairs(line)] for line in sample(source.lines)]
    counts = Counter(key for keys in sampled for key in keys)
    most = max(counts.values())
    common = {key for key, count in counts.items() if count >= max(_RARE * most, min(most, 2))}
    # The fullest line gives the order, since the first may lack a key.
    ordered = sorted(sampled, key=lambda keys: -len(common.intersection(keys)))
    keys = list(dict.fromkeys(key for keys in ordered for key in keys if key in common))
    places = {key: place for place, key in enumerate(keys)}
    spans_lines = not common.issubset(ordered[0])

    rows: list[list[str] | str] = ["".join(key.strip() + "\t" for key in keys)]
    numbers = [0]
    row: list[str] = []
    latest = len(keys)
    for line, number in zip(source.lines, source.numbers.tolist(), strict=True):
        pairs = [(places[key], value) for key, value in _pairs(line) if key in places]
        if not pairs:
            rows.append(line.strip() and "text")
            numbers.append(number)
            continue
        if not spans_lines or pairs[0][0] <= latest:
            rows[-1:] = [_joined(rows[-1])]
            row = [""] * len(keys)
            rows.append(row)
            numbers.append(number)
        for latest, value in pairs:
            row[latest] = value
    return replace(source, lines=list(map(_joined, rows)), numbers=np.array(numbers))


def _joined(row: list[str] | str) -> str:
    return row if isinstance(row, str) else "\t".join(row) + "\t"
