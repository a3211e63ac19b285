"""The hand-written primitives that a piece of C calls."""

import re
from functools import cache
from importlib.resources import files

_CALL = re.compile(r"\b(gn_\w+)\(")


@cache
def source_of(name: str) -> str:
    return files("gnembed.c_runtime").joinpath(f"{name}.c").read_text(encoding="ascii")


def called_by(code: str) -> list[str]:
    """The names of the primitives that the code needs, each after those that it calls."""
    ordered: dict[str, None] = {}

    def visit(text: str, defined: str) -> None:
        for name in _CALL.findall(text):
            if name != defined and name not in ordered:
                visit(source_of(name), name)
                ordered[name] = None

    visit(code, "")
    return list(ordered)
