"""Compiles generated C as strictly as a careful firmware team does."""

import subprocess

from tests.tools import require

WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]
AVR = ["-mmcu=atmega328p", "-Os"]
COMPILERS = {
    "gcc": ["gcc", "-std=c99", "-O2"],
    "clang": ["clang", "-std=c99"],
    "g++": ["g++", "-x", "c++", "-std=c++11"],
    "avr-gcc": ["avr-gcc", "-std=c99", *AVR],
    "avr-gcc portable": ["avr-gcc", "-std=c99", "-mmcu=attiny85", "-O0"],
    "avr-g++": ["avr-g++", "-x", "c++", "-std=c++11", *AVR],
}


def run(command, folder):
    require(command[0])
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:3000]


def assert_no_warnings(sources, folder, compilers=COMPILERS):
    for name, text in sources.items():
        (folder / name).write_text(text)
    for compiler in compilers:
        run(
            [*COMPILERS[compiler], *WARNINGS, "-c", *(name for name in sources if name.endswith(".c"))],
            folder,
        )
