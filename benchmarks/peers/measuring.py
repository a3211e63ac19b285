"""Builds a contender for each chip, and runs it in gnembed's simulators."""

import math
import subprocess
from dataclasses import dataclass, replace
from importlib.metadata import version

from benchmarks.peers.cases import Case
from benchmarks.peers.contender import FUNCTION, HARNESS, SOURCE, Contender
from benchmarks.peers.learned import INCLUDE_FOLDER
from benchmarks.peers.tuning import CLOSE
from gnembed.chips import CHIPS, Chip, Toolchain
from gnembed.chips.build import Build
from gnembed.chips.emulator import Emulator
from gnembed.chips.simavr import Simavr
from gnembed.chips.tools import cross_compiler, scratch_folder
from gnembed.errors import CheckError
from gnembed.verify.vectors import evenly

_TIMED_CALLS = 40

# The peers need a libm, which zig's bare targets lack, so here GCC builds for Arm too.
_ARM_GCC = Toolchain(
    "arm-none-eabi-gcc",
    ("arm-none-eabi-gcc",),
    install="sudo apt-get install gcc-arm-none-eabi libnewlib-arm-none-eabi",
    bare=("-nostartfiles",),
    traps=(),
)
# emlearn has double constants, which would pull in double arithmetic.
_ARM_FLAGS = "-mcpu=cortex-m0plus", "-mthumb", "--specs=nano.specs", "-fsingle-precision-constant"
_AVR = CHIPS["atmega328p"]
_ARM = replace(CHIPS["cortex-m0plus"], toolchain=_ARM_GCC, flags=_ARM_FLAGS)


@dataclass(frozen=True)
class OnChip:
    error: float
    ticks: float
    flash: int
    ram: int


@dataclass(frozen=True)
class Result:
    name: str
    setting: str
    avr: OnChip
    arm: OnChip


def _on_chip(case: Case, contender: Contender, chip: Chip) -> OnChip:
    libraries = [f"-I{INCLUDE_FOLDER}", "-lm"]
    with scratch_folder(contender.files) as folder:
        build = Build(chip, folder)
        alone = build.link([SOURCE, *libraries], entry=FUNCTION)
        kind = Simavr if chip.simulator == "simavr" else Emulator
        simulator = kind(build, [HARNESS, SOURCE, *libraries], FUNCTION, contender.results)
        answers = contender.answers(simulator.run(contender.words(case.test)).results[:, 0])
        ticks = simulator.count(evenly(contender.words(case.x), _TIMED_CALLS)).ticks
    return OnChip(case.error(answers), float(ticks.mean()), alone.flash, alone.static_ram + contender.state)


def measure(case: Case, contender: Contender) -> Result:
    avr, arm = (_on_chip(case, contender, chip) for chip in (_AVR, _ARM))
    # A stack that runs into the AVR's data gives wrong answers and no other sign.
    if not math.isclose(avr.error, arm.error, rel_tol=CLOSE - 1):
        raise CheckError(
            f"{case.name}, {contender.name}: the error is {avr.error} on AVR and {arm.error} on Arm"
        )
    return Result(contender.name, contender.setting, avr, arm)


def tool_versions() -> str:
    """Raises MissingTool unless both compilers are installed."""
    versions = {
        it.name: subprocess.check_output([*cross_compiler(it), "-dumpversion"], text=True).strip()
        for it in (_AVR.toolchain, _ARM.toolchain)
    } | {package: version(package) for package in ("emlearn", "scikit-learn")}
    return f"Measured with {', '.join(f'{name} {number}' for name, number in versions.items())}."
