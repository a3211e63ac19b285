"""Which missing-value codes a command reads its logs with."""

from argparse import Namespace
from typing import TYPE_CHECKING

from gnembed.cli.arguments import DETECT
from gnembed.reading import Table, read_table

if TYPE_CHECKING:
    from gnembed.model.schema import Model


def given_codes(arguments: Namespace, model: "Model | None" = None) -> list[float] | None:
    """Those of --missing, now or when the model was trained. None leaves them to be detected."""
    given = model.missing if arguments.missing is None and model else arguments.missing
    return given if isinstance(given, list) else None


def read_for(model: "Model", arguments: Namespace) -> Table:
    """With the codes that training had and no new ones: a far-off value may be the very anomaly to score."""
    given, found = given_codes(arguments, model), model.missing if isinstance(model.missing, dict) else {}
    codes = found if given is None and arguments.missing != DETECT else given
    return read_table(arguments.data, codes, keeps_padding=True)
