"""The `verify --port` command."""

import argparse
import json

from gnembed.board.check import verify_on_board
from gnembed.cli.progress import progress_line
from gnembed.cli.verify import report_lines
from gnembed.errors import CheckError
from gnembed.model.store import fingerprint, load
from gnembed.text import printable

_SELF_TEST = {True: "passed", False: "FAILED", None: "not in this firmware"}


def run(arguments: argparse.Namespace) -> None:
    model = load(arguments.model)
    with progress_line() as progress:
        checked = verify_on_board(model, arguments.port, arguments.baud, progress)
    report = checked.report
    if arguments.json:
        extras = {
            "files": None,
            "fingerprint": fingerprint(model),
            "self_test": checked.passes_self_test,
            "resent": checked.resent,
        }
        print(json.dumps(report.to_builtins() | extras, indent=2))
    elif report.coverage:
        print(*map(printable, report_lines(report)), sep="\n")
        print(f"  {'Agent':<13}{model.name}, fingerprint {fingerprint(model)}")
        print(f"  {'Self-test':<13}{_SELF_TEST[checked.passes_self_test]}")
        print(f"  {'Line':<13}{arguments.baud} baud; requests sent again: {checked.resent:,}")
    if report.failure:
        raise CheckError(report.failure)
