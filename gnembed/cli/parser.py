"""The commands and their options."""

import argparse
import math
import re
from collections.abc import Callable
from typing import Any, NoReturn

from gnembed.chips import CHIPS
from gnembed.errors import InputError


class _Parser(argparse.ArgumentParser):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, formatter_class=argparse.RawDescriptionHelpFormatter, **kwargs)
        # Before Python 3.14, argparse takes -1e-3 for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}.\nSee `{self.prog} --help`.")


def _number(
    kind: Callable[[str], float], wanted: str, is_valid: Callable[[float], bool]
) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if is_valid(number := kind(text)):
                return number
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}")

    return parse


finite = _number(float, "a number", math.isfinite)
positive = _number(float, "a number above 0", lambda number: 1e-100 < number < 1e100)
_count = _number(int, "a whole number above 0", lambda number: 0 < number < 2**63)
_seed = _number(int, "a whole number from 0", lambda number: 0 <= number < 2**53)
_rate = _number(float, "a share between 0 and 1, such as 0.001", lambda number: 0 < number < 1)


class _MissingCodes(argparse.Action):
    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, words: Any, *_: Any
    ) -> None:  # type: ignore[override]
        try:
            namespace.missing = [] if words == ["none"] else [finite(word) for word in words]
        except argparse.ArgumentTypeError as error:
            raise argparse.ArgumentError(self, str(error)) from None


def _data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", metavar="DATA", help="log files, read as one; - is standard input")
    parser.add_argument(
        "--missing",
        nargs="+",
        action=_MissingCodes,
        metavar="CODE",
        help="the numbers that mean no reading, or `none` (default: found from the data)",
    )


def _model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="the NAME.json that a job wrote")


def _json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def _job_options(parser: argparse.ArgumentParser, outputs: str) -> None:
    add = parser.add_argument_group("output").add_argument
    add("-o", dest="folder", metavar="DIR", help="where to write (default: a folder named as the model)")
    add("--name", help="the files' name and the C prefix (default: from the log's name)")
    add("--outputs", nargs="+", metavar="FIELD", help=f"what the C computes: {outputs}")
    add = parser.add_argument_group(
        "budgets (default: the cheapest C that is close to the best)"
    ).add_argument
    add("--max-error", type=positive, metavar="E", help="the cheapest C whose worst error is at most E")
    add("--max-flash", type=_count, metavar="BYTES", help="the most accurate C of at most this size")
    add("--max-cycles", type=_count, metavar="N", help="likewise for the slowest call; instructions off AVR")
    add("--chip", choices=CHIPS, metavar="CHIP", help=f"{', '.join(CHIPS)} (default: the first)")
    add = parser.add_argument_group("fields (COL is a column's name, or its number from 1)").add_argument
    add("--range", nargs=3, action="append", metavar=("COL", "LOW", "HIGH"), help="an input's working range")
    add("--scale", nargs=2, action="append", metavar=("COL", "S"), help="its field holds the value times S")
    add("--field", nargs=2, action="append", metavar=("COL", "NAME"), help="its field's name in the C")
    add = parser.add_argument_group("model").add_argument
    add(
        "--neuron",
        choices=("bank", "paper"),
        help="a bank of parts (default), or the 2006 paper's one neuron",
    )
    add("--form", choices=("auto", "neuron", "table"), help="what the C evaluates (default: the cheaper)")
    add("--seed", type=_seed, metavar="N", help="for the swarm and the held-out rows (default: 0)")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="gnembed",
        description="Train a generalized neuron on a sensor log, and get checked fixed-point C.",
        epilog="example:\n  gnembed demo",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, module: str, summary: str, example: str) -> argparse.ArgumentParser:
        epilog = f"example:\n  gnembed {name} {example}".rstrip()
        added: argparse.ArgumentParser = commands.add_parser(
            name, help=summary, description=summary, epilog=epilog
        )
        added.set_defaults(module=module)
        return added

    demo = command("demo", "demo", "calibrate a simulated thermistor, from log to checked C", "-o demo")
    demo.add_argument(
        "-o", dest="folder", metavar="DIR", default="demo", help="where to write (default: demo)"
    )

    regress = command("regress", "job", "a calibration curve or soft sensor", "log.csv --target celsius")
    _data(regress)
    regress.add_argument(
        "--target", nargs="+", action="extend", required=True, metavar="COL", help="what to predict"
    )
    regress.add_argument(
        "--inputs",
        nargs="+",
        action="extend",
        metavar="COL",
        help="from what (default: the other columns of readings)",
    )
    _job_options(regress, "value (default), slope")

    density = command(
        "density", "job", "the pdf, cdf and anomalies of one reading", "log.csv --column current"
    )
    _data(density)
    density.add_argument(
        "--column", dest="inputs", nargs=1, metavar="COL", help="the reading (default: the only one)"
    )
    density.add_argument(
        "--false-alarm",
        type=_rate,
        metavar="P",
        help="the share of normal calls that raise the alarm (default: 0.001)",
    )
    density.add_argument(
        "--tail", choices=("low", "high", "both"), help="which readings raise it (default: both)"
    )
    density.set_defaults(target=[])
    _job_options(density, "log_pdf and anomaly (default), pdf, cdf")

    predict = command(
        "predict", "predict", "print a model's outputs for each row, as CSV", "log/log.json new.csv"
    )
    _model(predict)
    _data(predict)
    predict.add_argument("--fixed", action="store_true", help="the C's bits, in place of the float model")

    info = command("info", "info", "describe a model and its C interface", "log/log.json --json")
    _model(info)
    _json(info)

    verify = command("verify", "verify", "compile the C and check it", "log/log.json --chip atmega328p")
    _model(verify)
    chips = ("host", *CHIPS, "all")
    verify.add_argument("--chip", choices=chips, default="host", metavar="CHIP", help=", ".join(chips))
    _json(verify)

    columns = command("columns", "columns", "show how a file is read", "log.csv")
    _data(columns)
    _json(columns)
    return parser
