"""The results as Markdown."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import geometric_mean

import numpy as np

from benchmarks.peers.cases import Case
from benchmarks.peers.measuring import Result
from benchmarks.peers.page import table
from benchmarks.peers.tuning import CLOSE

Contest = tuple[Case, list[Result]]
"""The first result is gnembed's, with default options."""

_COMPARED = "Error", "AVR cycles", "AVR flash", "M0+ instructions", "M0+ flash"
_HEADLINE = (
    ("regress", "emlearn relu network"),
    ("regress", "float polynomial"),
    ("regress", "float formula"),
    ("regress", "look-up table"),
    ("density", "emlearn Gaussian mixture"),
    ("density", "look-up table"),
    ("classify", "emlearn relu network"),
    ("classify", "emlearn forest"),
    ("fuse", "calibrated median"),
)


def _digits(value: float, count: int) -> str:
    return np.format_float_positional(value, count, fractional=False, trim="-")


def _ratios(case: Case, results: list[Result]) -> Iterator[tuple[str, np.ndarray]]:
    """For each peer, its figures over gnembed's."""

    def figures(it: Result) -> list[float]:
        return [max(it.avr.error, case.least_error), it.avr.ticks, it.avr.flash, it.arm.ticks, it.arm.flash]

    peers = (it for it in results if not it.name.startswith("gnembed"))
    return ((it.name, np.divide(figures(it), figures(results[0]))) for it in peers)


def _headline(contests: list[Contest]) -> str:
    groups = defaultdict(list)
    for case, results in contests:
        for name, ratios in _ratios(case, results):
            groups[case.job, name].append(ratios)
    rows = (
        [
            f"`{job}`",
            name,
            str(len(groups[job, name])),
            *(f"{_digits(geometric_mean(it), 2)}x" for it in np.transpose(groups[job, name])),
        ]
        for job, name in _HEADLINE
        if (job, name) in groups
    )
    return table(["Job", "Peer, over gnembed", "Cases", *_COMPARED], rows, labels=2)


def _wins(contests: list[Contest]) -> str:
    rows = (
        [
            case.name,
            name,
            *(f"**{_digits(it, 2)}x**" if it * CLOSE < 1 else f"{_digits(it, 2)}x" for it in ratios),
        ]
        for case, results in contests
        for name, ratios in _ratios(case, results)
        if ratios.min() * CLOSE < 1
    )
    return table(["Case", "Peer, over gnembed", *_COMPARED], rows, labels=2)


def case_table(case: Case, results: list[Result]) -> str:
    rows = (
        [
            it.name,
            it.setting,
            _digits(it.avr.error, 3),
            *(f"{cost:,.0f}" for chip in (it.avr, it.arm) for cost in (chip.ticks, chip.flash, chip.ram)),
        ]
        for it in results
    )
    costs = "AVR cycles", "flash", "RAM", "M0+ instructions", "flash", "RAM"
    headings = ["Contender", "Setting", f"Error ({case.measure})", *costs]
    about = case.about[0].upper() + case.about[1:]
    return f"### `{case.job}`: {case.name}\n\n{about}.\n\n{table(headings, rows, labels=2)}"


def sections(contests: list[Contest]) -> dict[str, str]:
    """By the names of their markers in the page."""
    return {
        "cases": "\n\n".join(case_table(*contest) for contest in contests),
        "wins": _wins(contests),
        "headline": _headline(contests),
    }
