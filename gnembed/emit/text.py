"""Numbers and users' text, as they appear in generated files."""

import re


def comment(text: object) -> str:
    """Plain ASCII that cannot end a C comment, open one, join lines or form a trigraph."""
    spelled = re.sub(r"[^ -~]|\\", lambda match: f"<U+{ord(match[0]):04X}>", str(text))
    return re.sub(r"\*(?=/)|/(?=[*/])|\?(?=\?)", r"\g<0> ", spelled)


def macro_number(number: float) -> str:
    """An integer wherever 32 bits hold it."""
    text = str(int(number)) if number == int(number) and abs(number) <= 2**31 else repr(float(number))
    return "(-2147483647 - 1)" if number == -(2**31) else f"({text})" if number < 0 else text
