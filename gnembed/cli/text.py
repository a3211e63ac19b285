"""Text laid out for a terminal, or made safe for a spreadsheet."""

import re
import shutil
import textwrap
from collections.abc import Iterable

from gnembed.text import printable

Line = tuple[str, str]
"""A label of a few letters, and its text."""

_NARROWEST, _WIDEST = 80, 100
_LABEL_WIDTH = 7


def wrapped(text: str, first: str = "", rest: str = "") -> str:
    """As wide as the terminal, within limits. Paths and names stay whole, so that they can be copied."""
    width = min(max(shutil.get_terminal_size((_WIDEST, 0)).columns, _NARROWEST), _WIDEST)
    # A full line would make some terminals add an empty one.
    return textwrap.fill(
        printable(text),
        width - 1,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def labelled(lines: Iterable[Line]) -> str:
    return "\n".join(wrapped(text, label.ljust(_LABEL_WIDTH), " " * _LABEL_WIDTH) for label, text in lines)


def spreadsheet_text(text: str) -> str:
    """A CSV cell that no spreadsheet runs as a formula. Numbers and lone signs are left as they are."""
    is_formula = re.match(r"\s*[=+\-@]", text) and not re.fullmatch(r"[+-]+|[+-][0-9.]+(e[+-]?[0-9]+)?", text)
    return printable(f"'{text}" if is_formula else text)
