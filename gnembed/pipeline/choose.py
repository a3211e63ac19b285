"""Picks one of a job's candidates: by default the cheapest of the good, else by the user's budgets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gnembed.arrays import Ints
from gnembed.chips import CHIPS
from gnembed.emit.text import figure
from gnembed.errors import CheckError, InputError
from gnembed.jobs.base import Candidate, Shortlist
from gnembed.model.options import Options
from gnembed.pipeline.cost import Size, estimate
from gnembed.verify import MissingTool, measure

# A candidate is measured unless its estimate, corrected by the last measurement, is this far over budget.
_DOUBT_AT_FIRST, _DOUBT = 1.25, 1.04


@dataclass(frozen=True)
class Priced:
    candidate: Candidate
    size: Size


def choose(shortlist: Shortlist, options: Options, rows: Ints, progress: Callable[[str], None]) -> Priced:
    """`rows` are inputs to measure with."""
    if options.max_error is not None:
        ranked = sorted(_priced(_within_error(shortlist.candidates, options.max_error)), key=_cheapest)
    elif options.has_budget:
        ranked = sorted(_priced(shortlist.candidates), key=lambda it: (it.candidate.error, it.size.price))
    else:
        limit = max(shortlist.good_enough, min(it.error for it in shortlist.candidates))
        return min(_priced([it for it in shortlist.candidates if it.error <= limit]), key=_cheapest)
    if options.max_flash is None and options.max_cycles is None:
        return ranked[0]
    progress(f"measuring on {options.chip}")
    return _first_that_fits(ranked, options, rows)


def _priced(candidates: list[Candidate]) -> Iterator[Priced]:
    return (Priced(candidate, estimate(candidate.model)) for candidate in candidates)


def _cheapest(priced: Priced) -> tuple[int, float]:
    return priced.size.price, priced.candidate.error


def _within_error(candidates: list[Candidate], limit: float) -> list[Candidate]:
    worsts = [candidate.worst_error for candidate in candidates if candidate.worst_error is not None]
    if not worsts:
        raise InputError(
            f"--max-error needs a target to compare with, and {candidates[0].model.job} has none."
        )
    if min(worsts) > limit:
        raise CheckError(
            f"no model meets --max-error {limit:g}: the least worst error is {figure(min(worsts))}.\n"
            "Allow that much, or log more rows or cleaner ones."
        )
    return [it for it in candidates if it.worst_error is not None and it.worst_error <= limit]


def _measured(priced: Priced, options: Options, rows: Ints) -> Priced:
    try:
        cost = measure(priced.candidate.model, options.chip, rows)
    except MissingTool:
        return priced
    except CheckError as error:
        # C that is too large to link for the chip cannot be measured on it.
        if priced.size.flash < 16_000:
            raise error from None
        return priced
    return Priced(priced.candidate, Size(cost.worst, cost.flash, is_measured=True))


def _overrun(ticks: float, flash: float, options: Options) -> float:
    """At most 1 within the budgets."""
    return max(ticks / (options.max_cycles or float("inf")), flash / (options.max_flash or float("inf")))


def _first_that_fits(ranked: list[Priced], options: Options, rows: Ints) -> Priced:
    tick_ratio, flash_ratio, doubt = 1.0, 1.0, _DOUBT_AT_FIRST
    smallest = min(ranked, key=lambda it: _overrun(it.size.ticks, it.size.flash, options))
    for priced in ranked:
        if _overrun(priced.size.ticks * tick_ratio, priced.size.flash * flash_ratio, options) > doubt:
            continue
        found = _measured(priced, options, rows)
        if _overrun(found.size.ticks, found.size.flash, options) <= 1:
            return found
        tick_ratio, flash_ratio = found.size.ticks / priced.size.ticks, found.size.flash / priced.size.flash
        doubt = _DOUBT
    found = _measured(smallest, options, rows)
    if _overrun(found.size.ticks, found.size.flash, options) <= 1:
        return found
    within = " that meets --max-error" if options.max_error is not None else ""
    raise CheckError(
        f"no model fits the budget on {options.chip}: the nearest{within} takes "
        f"{'' if found.size.is_measured else 'an estimated '}{found.size.flash} bytes and "
        f"{found.size.ticks} {CHIPS[options.chip].unit}.\nAllow that much, or use fewer inputs or outputs."
    )
