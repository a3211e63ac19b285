"""Writes files without losing anything: all or none, and over none but gnembed's own."""

import os
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from gnembed.emit import MARK
from gnembed.errors import InputError

ANOTHER_FOLDER = "Move it, or choose another folder with -o."


def is_marked(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return MARK.encode() in file.read(256)


def refuse_foreign(
    path: Path, remedy: str = ANOTHER_FOLDER, is_ours: Callable[[Path], bool] = is_marked
) -> None:
    if os.path.lexists(path) and not is_ours(path):
        raise InputError(f"{str(path)!r} was not written by gnembed, so it will not be overwritten. {remedy}")


def write_together(folder: Path, files: Mapping[str, str], stale: Sequence[Path] = ()) -> list[Path]:
    """Writes every file in full first, and only then removes the `stale` ones and puts the new in place.

    `files` gives each text by its path within `folder`.
    """
    paths = [folder / name for name in files]
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".gnembed-", dir=folder) as staging:
        staged = [Path(staging, name) for name in files]
        for place, text in zip(staged, files.values(), strict=True):
            place.parent.mkdir(parents=True, exist_ok=True)
            place.write_text(text, encoding="utf-8", newline="\n")
        with _uninterrupted():
            for path in paths:
                path.parent.mkdir(parents=True, exist_ok=True)
            for path in stale:
                path.unlink()
            for place, path in zip(staged, paths, strict=True):
                place.replace(path)
    return paths


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds back Ctrl-C and a request to terminate until the block is done."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM)
    handlers = [signal.signal(stop, lambda number, _: held.append(number)) for stop in stops]
    try:
        yield
    finally:
        for stop, handler in zip(stops, handlers, strict=True):
            signal.signal(stop, handler)
        for number in held:
            signal.raise_signal(number)
