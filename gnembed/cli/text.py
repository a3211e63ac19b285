"""Text from a user's file, made safe for a terminal."""


def printable(text: str) -> str:
    """The text with control and direction characters spelled out, so that none acts on the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
