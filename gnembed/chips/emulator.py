"""Runs Arm and RISC-V code in unicorn, which counts instructions."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from gnembed.arrays import Ints
from gnembed.chips import INSTALL_CHIPS_EXTRA
from gnembed.chips.build import Build
from gnembed.chips.replies import Replies, Words, halted, words
from gnembed.chips.tools import MissingTool

_RAM, _STACK_BYTES, _PAGE = 0x2000_0000, 0x1_0000, 0x1000
# Nothing runs here: the harness returns to it, and that ends the run.
_FINISH = 0x1000_0000
_ROWS_AT_ONCE = 128
# For all those rows together. A hung call uses it up in about a second.
_MOST_INSTRUCTIONS = 250_000_000
# No status has this value, so a row that still holds it was not reached.
_UNWRITTEN = -1


@dataclass(frozen=True)
class _Family:
    """unicorn's names for an architecture's mode and for the registers of its calling convention."""

    mode: str
    arguments: tuple[str, str, str]
    link: str


_FAMILIES = {
    "ARM": _Family("THUMB", ("R0", "R1", "R2"), "LR"),
    "RISCV": _Family("RISCV32", ("A0", "A1", "A2"), "RA"),
}


def load_unicorn() -> Any:
    if not find_spec("unicorn"):
        raise MissingTool(f"unicorn was not found. Run: {INSTALL_CHIPS_EXTRA}")
    import unicorn

    return unicorn


class _Tracer:
    """Sees every instruction, and keeps the length of each call of one function and the deepest stack."""

    def __init__(self, entry: int, link: int, stack_pointer: int) -> None:
        self._entry, self._link, self._stack_pointer = entry, link, stack_pointer
        self._returns_to: int | None = None
        self._top = 0
        self.ticks: list[int] = []
        self.stack = 0

    def step(self, core: Any, address: int, *_: Any) -> None:
        if self._returns_to is None:
            if address != self._entry:
                return
            self._returns_to, self._top = core.reg_read(self._link) & ~1, core.reg_read(self._stack_pointer)
            self.ticks.append(1)  # the call itself
        if address == self._returns_to:
            self._returns_to = None
        else:
            self.ticks[-1] += 1
            self.stack = max(self.stack, self._top - core.reg_read(self._stack_pointer))


class Emulator:
    """Calls the harness in `sources`. `timed` is the function whose calls are counted."""

    # About a second's worth: each instruction is a call into Python.
    countable_ticks = 500_000

    def __init__(self, build: Build, sources: list[str], timed: str, width: int) -> None:
        self._unicorn, self._chip, self._width = load_unicorn(), build.chip, width
        self._architecture = next(name for name in _FAMILIES if build.chip.core.startswith(name))
        self._family = _FAMILIES[self._architecture]
        self._constants = getattr(self._unicorn, f"{self._architecture.lower()}_const")
        self._image = build.link(sources, entry="harness")
        self._timed = self._image.symbols[timed] & ~1

    def run(self, inputs: Ints) -> Replies:
        return Replies(self._results(self._started(), inputs))

    def count(self, inputs: Ints) -> Replies:
        """Far slower than `run`, which therefore goes first and catches a call that never returns."""
        self.run(inputs)
        core, tracer = self._started(), _Tracer(self._timed, *map(self._register, (self._family.link, "SP")))
        core.hook_add(self._unicorn.UC_HOOK_CODE, tracer.step)
        return Replies(self._results(core, inputs), np.array(tracer.ticks, np.int64), tracer.stack)

    def _register(self, name: str) -> int:
        return int(getattr(self._constants, f"UC_{self._architecture}_REG_{name}"))

    def _started(self) -> Any:
        unicorn, segments = self._unicorn, self._image.segments
        architecture = getattr(unicorn, f"UC_ARCH_{self._architecture}")
        core = unicorn.Uc(architecture, getattr(unicorn, f"UC_MODE_{self._family.mode}"))
        core.ctl_set_cpu_model(getattr(self._constants, f"UC_CPU_{self._chip.core}"))
        first = min(segments) // _PAGE * _PAGE
        end = max(address + len(content) for address, content in segments.items())
        core.mem_map(first, _whole_pages(end + self._image.static_ram - first) + _PAGE)
        core.mem_map(_FINISH, _PAGE)
        for address, content in segments.items():
            core.mem_write(address, content)
        return core

    def _results(self, core: Any, inputs: Ints) -> Words:
        inbox = _RAM + _STACK_BYTES
        outbox = inbox + 4 * _ROWS_AT_ONCE * inputs.shape[1]
        ram_bytes = _whole_pages(outbox + 4 * _ROWS_AT_ONCE * self._width - _RAM)
        core.mem_map(_RAM, ram_bytes, self._unicorn.UC_PROT_READ | self._unicorn.UC_PROT_WRITE)
        results = np.full((len(inputs), self._width), _UNWRITTEN, "<i4")
        for start in range(0, len(inputs), _ROWS_AT_ONCE):
            rows, answers = inputs[start : start + _ROWS_AT_ONCE], results[start : start + _ROWS_AT_ONCE]
            core.mem_write(inbox, words(rows).astype("<i4").tobytes())
            core.mem_write(outbox, answers.tobytes())
            trouble = self._call(core, inbox, outbox, len(rows))
            answers[:] = np.frombuffer(core.mem_read(outbox, answers.nbytes), "<i4").reshape(answers.shape)
            if trouble:
                raise halted(self._chip.name, trouble, rows[np.argmax((answers == _UNWRITTEN).all(axis=1))])
        return results

    def _call(self, core: Any, *arguments: int) -> str | None:
        """Calls the harness, and says what went wrong."""
        entry = self._image.symbols["harness"]
        registers = dict(zip(self._family.arguments, arguments, strict=True))
        # The low bit of an Arm code address selects Thumb.
        registers |= {"SP": _RAM + _STACK_BYTES, self._family.link: _FINISH | entry & 1}
        for name, value in registers.items():
            core.reg_write(self._register(name), value)
        try:
            core.emu_start(entry, _FINISH, count=_MOST_INSTRUCTIONS)
        except self._unicorn.UcError as error:
            return f"crashed or trapped ({str(error).partition(' (')[0].lower()})"
        return None if core.reg_read(self._register("PC")) == _FINISH else "hung"


def _whole_pages(size: int) -> int:
    return -(-size // _PAGE) * _PAGE
