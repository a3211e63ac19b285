"""Each job's own arguments, and the columns that they select. These import little until `select` runs."""

import argparse
import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from gnembed.model.schema import Model
    from gnembed.pipeline.selection import Selection
    from gnembed.reading import Table


class Face(Protocol):
    """A module of this package, named as its job. An argument named as a field of Options fills it."""

    SUMMARY: str
    EXAMPLE: str
    OUTPUTS: str

    def add_arguments(self, parser: argparse.ArgumentParser) -> None: ...

    def select(
        self, table: "Table", arguments: argparse.Namespace, shipped: "Model | None"
    ) -> "Selection": ...


def faces() -> dict[str, Face]:
    names = (module.name for module in pkgutil.iter_modules(__path__))
    return {name: cast(Face, import_module(f"{__name__}.{name}")) for name in names}
