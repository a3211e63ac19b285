"""`gnembed export`: a model as a library."""

import argparse
from pathlib import Path

from gnembed.export import export
from gnembed.export.formats import FORMATS
from gnembed.model.store import load
from gnembed.text import printable


def run(arguments: argparse.Namespace) -> None:
    model = load(arguments.model)
    folder = Path(arguments.folder or Path(arguments.model).parent / arguments.format)
    written = export(model, folder, arguments.format)
    use = FORMATS[arguments.format].use.format(folder=written[0].parent, name=model.name)
    print("\n".join(map(printable, [*(f"wrote  {path}" for path in written), "", use])))
