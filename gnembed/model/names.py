"""From users' names to C identifiers that compile in any firmware."""

import re
import unicodedata
from collections.abc import Collection

from gnembed.errors import InputError

_KEYWORDS = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t
char16_t char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
constinit continue decltype default delete do double dynamic_cast else enum explicit export extern false
float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or
or_eq private protected public register reinterpret_cast requires restrict return short signed sizeof
static static_assert static_cast struct switch template this thread_local throw true try typedef typeid
typename typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq"""
# Lower-case macros of the C library, of compilers and of the Arduino core.
_MACROS = """abs assert bit cli complex constrain degrees errno i386 imaginary interrupts linux max min
noreturn offsetof radians round sei sq stderr stdin stdout unix word"""
_OTHERS = "missing ptrdiff_t size_t"
RESERVED = frozenset(f"{_KEYWORDS} {_MACROS} {_OTHERS}".split())

# A NAME.h of one of these names would hide a system header.
_HEADERS = """alloca arduino assert complex ctype eeprom endian errno features fenv float inttypes io
limits locale main malloc math memory print setjmp signal spi stdarg stdbool stddef stdint stdio stdlib
stream string strings threads time unistd wchar wire"""
_SYSTEM_FILES = frozenset(_HEADERS.split())

_SPELLED = str.maketrans({"%": " percent ", "µ": "u", "μ": "u", "Ω": " ohm ", "\u2126": " ohm ", "ß": "ss"})
_LONGEST = 40


def snake_case(text: str, fallback: str) -> str:
    """Lower-case ASCII words, led by `fallback` where the text does not start with a letter."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.translate(_SPELLED)))
    words = re.findall("[a-z0-9]+", re.sub("(?<=[a-z]{2})(?=[A-Z])", " ", plain).lower())
    if not words or words[0][0].isdigit():
        words.insert(0, fallback)
    return "_".join(words)[:_LONGEST].rstrip("_")


def is_reserved(name: str) -> bool:
    return name in RESERVED or re.fullmatch(r"u?int\w*_t", name) is not None


class Scope:
    """Hands out names. Macros are in upper case, so names may not differ by case alone."""

    def __init__(self, taken: Collection[str]) -> None:
        self._used = {name.lower() for name in taken}
        self._last_numbers: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        """The name, numbered if need be."""
        name, number = wanted, self._last_numbers.get(wanted, 1)
        while name.lower() in self._used:
            number += 1
            name = f"{wanted}_{number}"
        self._used.add(name.lower())
        self._last_numbers[wanted] = number
        return name


def unique(name: str, taken: Collection[str]) -> str:
    return Scope(taken).claim(name)


def field_name(column: str, taken: Collection[str]) -> str:
    name = snake_case(column, "column")
    return unique(f"{name}_value" if is_reserved(name) else name, taken)


def model_name(file_stem: str) -> str:
    name = snake_case(file_stem, "model")
    return f"{name}_model" if name in _SYSTEM_FILES else name


def check_model_name(name: str) -> None:
    """The name leads C identifiers, and names files."""
    is_identifier = re.fullmatch("[A-Za-z](_?[A-Za-z0-9])*", name) and len(name) <= _LONGEST + len("_model")
    if not is_identifier or name.lower() in _SYSTEM_FILES:
        fault = "would hide a system header" if is_identifier else "is not a short C identifier"
        raise InputError(f"the name {name!r} {fault}. Try --name {model_name(name)}.")


def check_field_name(name: str) -> None:
    if not re.fullmatch("[a-z](_?[a-z0-9])*", name) or len(name) > _LONGEST or is_reserved(name):
        raise InputError(
            f"a field's name is in lower snake case and no keyword. For {name!r}, try {field_name(name, [])}."
        )
