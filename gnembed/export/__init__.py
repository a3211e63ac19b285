"""A model in the form that each firmware ecosystem expects."""

from pathlib import Path

from gnembed.errors import InputError
from gnembed.export.formats import FORMATS
from gnembed.export.tree import write_tree
from gnembed.model.names import check_model_name
from gnembed.model.schema import Model


def export(model: Model, folder: Path, format: str) -> list[Path]:
    """Writes every file of the format, or none. A library gets a folder of its own within `folder`."""
    if format not in FORMATS:
        raise InputError(f"there is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    check_model_name(model.name)
    return write_tree(folder, FORMATS[format].files(model))
