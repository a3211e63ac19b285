"""Text from a user's file, made safe to show."""


def printable(text: str) -> str:
    """The text with control and direction characters spelled out, so that none acts on what shows it."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
