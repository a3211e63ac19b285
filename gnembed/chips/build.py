"""Builds C for a chip, and reads what it costs from the ELF files."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gnembed.chips import Chip
from gnembed.chips.tools import cross_compiler, run_tool

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile

_IS_WRITTEN, _IS_LOADED = 1, 2  # an ELF section's flags
# Unwind tables come with zig's support library, and C firmware discards them. GNU ld pads the last for Arm.
_NOT_COUNTED = ".ARM.ex", ".eh_", ".persistent"
_FLAGS = ("-std=c99", "-Os", "-ffunction-sections", "-fdata-sections")
# The compilers' own integer routines, such as __umulhisi3 and __aeabi_lmul. The start-up code
# for static data is let through too, since static RAM has its own check and a clearer message.
_ALLOWED = re.compile(
    r"__\w+[qhsd]i[234]\w*|__aeabi_(u?[il]div(mod)?|lmul|llsl|llsr|lasr|u?lcmp|unwind_cpp_pr\d)"
    r"|__tablejump2?__|__do_copy_data|__do_clear_bss"
)


@dataclass(frozen=True)
class Image:
    """A linked program. `segments` holds its bytes by load address."""

    segments: dict[int, bytes]
    symbols: dict[str, int]
    flash: int
    static_ram: int


@dataclass(frozen=True)
class Build:
    """The sources in `folder`, for one chip. With `traps`, undefined behaviour stops the program."""

    chip: Chip
    folder: Path
    traps: bool = False

    def library_calls(self, source: str) -> list[str]:
        """What the source needs from libc or for float."""
        symbols = _symbols(self._compiled(["-c", source], "model.o"))
        wanted = (symbol.name for symbol in symbols if symbol["st_shndx"] == "SHN_UNDEF")
        return sorted(name for name in wanted if not _ALLOWED.fullmatch(name))

    def link(self, sources: Sequence[str], entry: str | None = None) -> Image:
        """With an `entry`, that function and all that it pulls in; else firmware that starts at main."""
        alone = [*self.chip.toolchain.bare, f"-Wl,-e,{entry}"] if entry else []
        elf = self._compiled([*sources, "-Wl,--gc-sections", *alone], "firmware.elf")
        kept = [
            section
            for section in elf.iter_sections()
            if section["sh_flags"] & _IS_LOADED and not section.name.startswith(_NOT_COUNTED)
        ]
        return Image(
            segments={segment["p_paddr"]: segment.data() for segment in elf.iter_segments("PT_LOAD")},
            symbols={symbol.name: symbol["st_value"] for symbol in _symbols(elf)},
            flash=sum(section["sh_size"] for section in kept if section["sh_type"] != "SHT_NOBITS"),
            static_ram=sum(section["sh_size"] for section in kept if section["sh_flags"] & _IS_WRITTEN),
        )

    def _compiled(self, arguments: Sequence[str], output: str) -> "ELFFile":
        # Imported late, since most jobs build for no chip.
        from elftools.elf.elffile import ELFFile

        toolchain = self.chip.toolchain
        flags = [*self.chip.flags, *_FLAGS, *(toolchain.traps if self.traps else ())]
        command = [*cross_compiler(toolchain), *flags, *arguments, "-o", output]
        run_tool(command, self.folder, f"{toolchain.name} could not build the C for {self.chip.name}")
        return ELFFile(BytesIO((self.folder / output).read_bytes()))


def _symbols(elf: "ELFFile") -> Iterator[Any]:
    table: Any = elf.get_section_by_name(".symtab")
    return (symbol for symbol in table.iter_symbols() if symbol.name)
