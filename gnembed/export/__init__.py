"""A model in the form that each firmware ecosystem expects."""

import os
from pathlib import Path

from gnembed.errors import InputError
from gnembed.export.formats import FORMATS
from gnembed.model.names import check_model_name
from gnembed.model.schema import Model
from gnembed.pipeline.writing import ANOTHER_FOLDER, refuse_foreign, write_together


def export(model: Model, folder: Path, format: str) -> list[Path]:
    """Writes every file of the format, or none. A library gets a folder of its own within `folder`."""
    if format not in FORMATS:
        raise InputError(f"there is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    check_model_name(model.name)
    files = FORMATS[format].files(model)
    for name in files:
        _refuse_obstacles(folder / name)
    return write_together(folder, files)


def _refuse_obstacles(path: Path) -> None:
    refuse_foreign(path)
    nearest = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{str(nearest)!r} is not a folder that can be written to. {ANOTHER_FOLDER}")
