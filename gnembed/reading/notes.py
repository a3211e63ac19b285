"""Wording for notes and messages."""

_LONGEST_QUOTE = 40
_LINES_LISTED = 3


def quoted(text: str) -> str:
    """Text from a file, shortened, and with its control characters spelled out."""
    text = text.strip()
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def lines_named(numbers: list[int]) -> str:
    listed = ", ".join(map(str, numbers[:_LINES_LISTED]))
    more = f" and {len(numbers) - _LINES_LISTED:,} more" if len(numbers) > _LINES_LISTED else ""
    return f"line{'s' * (len(numbers) > 1)} {listed}{more}"
