"""Finds and runs compilers."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from gnembed.chips import INSTALL_CHIPS_EXTRA, ZIG, Toolchain
from gnembed.errors import CheckError

# Zig builds its support library on first use, which is slow on a busy machine.
_MOST_SECONDS = 300


class MissingTool(CheckError):  # noqa: N818
    """The message gives the command that installs it."""


def host_compiler() -> Sequence[str]:
    if chosen := os.environ.get("CC", "").strip():
        command = [chosen] if shutil.which(chosen) else shlex.split(chosen, posix=os.name == "posix")
        if found := shutil.which(command[0].strip('"')):
            # Compilers run in a scratch folder.
            return [str(Path(found).absolute()), *command[1:]]
        raise MissingTool(f"CC is set to {chosen!r}, which was not found. Correct it, or unset it.")
    for name in ("cc", "gcc", "clang"):
        if found := shutil.which(name):
            return [str(Path(found).absolute())]
    if find_spec("ziglang"):
        return ZIG.command
    raise MissingTool(f"no C compiler was found. Install gcc or clang, or run: {INSTALL_CHIPS_EXTRA}")


def cross_compiler(toolchain: Toolchain) -> Sequence[str]:
    if not (find_spec if toolchain is ZIG else shutil.which)(toolchain.name):
        raise MissingTool(f"{toolchain.name} was not found. Run: {toolchain.install}")
    return toolchain.command


@contextmanager
def scratch_folder(files: Mapping[str, str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="gnembed-", ignore_cleanup_errors=True) as name:
        folder = Path(name).absolute()
        for file, text in files.items():
            (folder / file).write_bytes(text.encode(errors="surrogateescape"))
        yield folder


def run_tool(command: Sequence[str | Path], folder: Path, failure: str, seconds: int = _MOST_SECONDS) -> None:
    """Raises CheckError with `failure` and the most telling line that the tool printed."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise CheckError(f"{failure}: it did not finish in {seconds} seconds") from None
    except OSError as error:
        raise CheckError(f"{failure}: cannot run {command[0]}: {error.strerror}") from None
    if done.returncode:
        lines = [*done.stderr.strip().splitlines(), f"exit status {done.returncode}"]
        telling = (line for line in lines if re.search("error|undefined reference|not fit|cannot find", line))
        raise CheckError(f"{failure}: {next(telling, lines[0]).strip()[:200]}")
