"""Builds the agent as whole firmware, and boots it in a simulator."""

import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from gnembed.chips import CHIPS
from gnembed.chips.build import Build
from gnembed.chips.tools import host_compiler, run_tool
from gnembed.emit import c_sources
from gnembed.emit.agent import agent_sources
from tests.tools import require

HIL = Path(str(files("gnembed.hil")))


@dataclass(frozen=True)
class Board:
    chip: str
    qemu: tuple[str, ...] = ()


# By the name of their port in hil/.
BOARDS = {
    "host": Board("host"),
    "atmega328p": Board("atmega328p"),
    "microbit": Board("cortex-m0plus", ("qemu-system-arm", "-M", "microbit")),
    "mps2": Board("cortex-m4", ("qemu-system-arm", "-M", "mps2-an386")),
    "virt": Board("rv32imc", ("qemu-system-riscv32", "-M", "virt", "-bios", "none")),
}


def write_sources(sources, folder):
    folder.mkdir(exist_ok=True)
    for name, text in sources.items():
        (folder / name).write_text(text)


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@cache
def pty_runner(folder):
    command = [*host_compiler(), "-O2", HIL / "simavr_pty.c", "-lsimavr", "-lelf", "-o", "simavr_pty"]
    run_tool(command, folder, "no runner")
    return folder / "simavr_pty"


class Firmware:
    """`changed` replaces some of the model's files. simavr's runner goes in the folder's parent."""

    def __init__(self, model, board, folder, changed=()):
        self._board, self._folder, self.elf = BOARDS[board], folder, folder / "firmware.elf"
        require(self._board.chip, *self._board.qemu[:1])
        write_sources(c_sources(model) | agent_sources(model) | dict(changed), folder)
        words = [f"-DMODEL={model.name}", "-I.", f"{model.name}.c", f"{model.name}_agent.c"]
        words += [str(HIL / "agent_main.c"), str(HIL / f"port_{board}.c")]
        if self._board.qemu:
            words += [str(HIL / "startup.c"), "-T", str(HIL / "startup.ld")]
        if board == "host":
            run_tool([*host_compiler(), "-std=c99", *words, "-o", self.elf], folder, "no firmware")
        else:
            Build(CHIPS[self._board.chip], folder).link(words)

    @contextmanager
    def booted(self):
        """The file descriptor of its serial line."""
        with ExitStack() as stack:
            if self._board.chip == "atmega328p":
                line = os.open(stack.enter_context(self.on_pty()), os.O_RDWR | os.O_NOCTTY)
                stack.callback(os.close, line)
                yield line
                return
            ours, its = map(stack.enter_context, socket.socketpair())
            stack.enter_context(
                self._in_qemu(its) if self._board.qemu else running([self.elf], stdin=its, stdout=its)
            )
            yield ours.fileno()

    @contextmanager
    def on_pty(self):
        """The path of simavr's pseudo-terminal."""
        command = [pty_runner(self._folder.parent), self.elf]
        with running(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
            yield process.stdout.readline().strip()

    @contextmanager
    def on_socket(self):
        """The URL of QEMU's serial port."""
        server = socket.create_server(("127.0.0.1", 0))
        with server, self._in_qemu(server, ",server=on,wait=off,nodelay=on"):
            yield f"socket://127.0.0.1:{server.getsockname()[1]}"

    def _in_qemu(self, line, options=""):
        serial = ["-chardev", f"socket,id=line,fd={line.fileno()}{options}", "-serial", "chardev:line"]
        command = [*self._board.qemu, "-nodefaults", "-display", "none", *serial, "-kernel", self.elf]
        return running(command, pass_fds=[line.fileno()], stdin=subprocess.DEVNULL)
