"""Runs a model's C on a simulated chip."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from gnembed.chips import CHIPS, Chip
from gnembed.chips.build import Build, Image
from gnembed.chips.emulator import Emulator, load_unicorn
from gnembed.chips.simavr import Simavr, runner_program
from gnembed.chips.tools import cross_compiler
from gnembed.errors import CheckError, InputError
from gnembed.model.schema import Model
from gnembed.verify.harness import files_to_compile, harnessed, result_width

Simulator = Simavr | Emulator


def ready_chip(name: str) -> Chip:
    """Raises MissingTool unless all that the chip needs is installed."""
    if name not in CHIPS:
        raise InputError(f"there is no chip {name!r}. Choose from {', '.join(CHIPS)}.")
    chip = CHIPS[name]
    cross_compiler(chip.toolchain)
    (runner_program if chip.simulator == "simavr" else load_unicorn)()
    return chip


@dataclass(frozen=True)
class Firmware:
    model: Model
    build: Build

    @cached_property
    def alone(self) -> Image:
        """NAME_run and all that it pulls in."""
        return self.build.link([f"{self.model.name}.c"], entry=f"{self.model.name}_run")

    def audited_flash(self) -> int:
        """Raises CheckError unless the C stands alone."""
        source, chip = f"{self.model.name}.c", self.build.chip.name
        if calls := self.build.library_calls(source):
            raise CheckError(f"on {chip} the C needs float, the heap or libc: {', '.join(calls[:6])}")
        if self.alone.static_ram:
            raise CheckError(f"on {chip} the C takes {self.alone.static_ram} bytes of static RAM")
        return self.alone.flash

    def simulator(self) -> Simulator:
        kind = Simavr if self.build.chip.simulator == "simavr" else Emulator
        return kind(
            self.build, files_to_compile(self.model), f"{self.model.name}_run", result_width(self.model)
        )


@contextmanager
def as_firmware(
    model: Model, sources: Mapping[str, str], chip: str, *, traps: bool = False
) -> Iterator[Firmware]:
    ready = ready_chip(chip)
    with harnessed(model, sources) as folder:
        yield Firmware(model, Build(ready, folder, traps))
