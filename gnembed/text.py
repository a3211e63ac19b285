"""Users' text and measured figures, as they are shown."""


def printable(text: str) -> str:
    """The text with control and direction characters spelled out, so that none acts on what shows it."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def figure(number: float) -> str:
    """An error or a bound, to three digits."""
    return f"{number:.3g}" if abs(number) < 999.5 else f"{float(f'{number:.3g}'):.10g}"
