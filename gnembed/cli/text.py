"""Text from a user's file, made safe for a terminal or a spreadsheet."""

import re


def printable(text: str) -> str:
    """The text with control and direction characters spelled out, so that none acts on the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def spreadsheet_text(text: str) -> str:
    """A CSV cell that no spreadsheet runs as a formula. Numbers and lone signs are left as they are."""
    is_formula = re.match(r"\s*[=+\-@]", text) and not re.fullmatch(r"[+-]+|[+-][0-9.]+(e[+-]?[0-9]+)?", text)
    return printable(f"'{text}" if is_formula else text)
