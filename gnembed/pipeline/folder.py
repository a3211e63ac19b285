"""The output folder: what was shipped from it, and writing to it without losing anything."""

import os
import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from gnembed.emit import MARK, c_sources
from gnembed.errors import InputError
from gnembed.model.schema import Model
from gnembed.model.store import load, to_json

_REMEDY = "Move it, or choose another --name or -o."


def shipped_model(folder: Path, name: str, job: str, *, with_report: bool = False) -> Model | None:
    """The model that a run would replace. Refuses now, before any training, what it could not write later."""
    path = folder / f"{name}.json"
    for kind in ["h", "c", *["html"] * with_report]:
        _refuse_foreign(folder / f"{name}.{kind}")
    if not os.path.lexists(path):
        return None
    try:
        model = load(path)
    except InputError as error:
        raise InputError(f"{error}\nIt will not be overwritten. {_REMEDY}") from None
    if model.job != job:
        raise InputError(f"{str(path)!r} holds a {model.job} model, which would be lost. {_REMEDY}")
    return model


def is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return MARK.encode() in file.read(256)


def _refuse_foreign(path: Path) -> None:
    if os.path.lexists(path) and not is_ours(path):
        raise InputError(
            f"{str(path)!r} was not written by gnembed, so it will not be overwritten. {_REMEDY}"
        )


def write(model: Model, folder: Path, page: str | None = None) -> list[Path]:
    """`page` is the report. Without one, an earlier report is removed, since it describes another model."""
    # Training takes time, in which a file may have appeared.
    shipped_model(folder, model.name, model.job, with_report=page is not None)
    files = {f"{model.name}.json": to_json(model), **c_sources(model)}
    report = folder / f"{model.name}.html"
    if page is not None:
        files[report.name] = page
    write_together(folder, files, stale=[report] if page is None and is_ours(report) else [])
    return [folder / name for name in files]


def write_together(folder: Path, files: Mapping[str, str], stale: Sequence[Path] = ()) -> None:
    """Writes every file in full first, and only then removes the `stale` ones and puts the new in place."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".gnembed-", dir=folder) as staging:
        for name, text in files.items():
            Path(staging, name).write_text(text, encoding="utf-8", newline="\n")
        with uninterrupted():
            for path in stale:
                path.unlink()
            for name in files:
                Path(staging, name).replace(folder / name)


@contextmanager
def uninterrupted() -> Iterator[None]:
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
