"""Writes files in nested folders without losing anything."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from gnembed.errors import InputError
from gnembed.pipeline.folder import is_ours, uninterrupted

_REMEDY = "Move it, or choose another folder with -o."


def write_tree(folder: Path, files: Mapping[str, str]) -> list[Path]:
    """Writes every file in full first, and only then puts them in place."""
    paths = [folder / name for name in files]
    for path in paths:
        _refuse_obstacles(path)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".gnembed-", dir=folder) as staging:
        staged = [Path(staging, str(number)) for number in range(len(paths))]
        for place, text in zip(staged, files.values(), strict=True):
            place.write_text(text, encoding="utf-8", newline="\n")
        with uninterrupted():
            for path in paths:
                path.parent.mkdir(parents=True, exist_ok=True)
            for place, path in zip(staged, paths, strict=True):
                place.replace(path)
    return paths


def _refuse_obstacles(path: Path) -> None:
    if os.path.lexists(path) and not is_ours(path):
        raise InputError(
            f"{str(path)!r} was not written by gnembed, so it will not be overwritten. {_REMEDY}"
        )
    nearest = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{str(nearest)!r} is not a folder that can be written to. {_REMEDY}")
