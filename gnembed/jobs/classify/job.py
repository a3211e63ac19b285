"""`classify`: fits scorers, and lowers the promising ones at several precisions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from gnembed.arrays import Floats, Ints
from gnembed.errors import InputError
from gnembed.fixed import ops
from gnembed.fixed.builder import Value, unrolled
from gnembed.jobs.base import Candidate, Shortlist, Task, rows_in_range
from gnembed.jobs.classify.bank_fit import fit_banks
from gnembed.jobs.classify.centroid_fit import fit_networks
from gnembed.jobs.classify.decide import Decision
from gnembed.jobs.classify.judging import Judged
from gnembed.jobs.classify.labels import classes_in_use, listed
from gnembed.jobs.classify.lower import WIDTHS, Widths, lowered_scores
from gnembed.jobs.classify.outputs import class_defines, output_field, quantities
from gnembed.jobs.classify.priors import class_priors
from gnembed.jobs.classify.ramp_banks import cost, exchange_rate, merit
from gnembed.jobs.classify.rows import Fit, Fits, Split
from gnembed.jobs.interface import plan_inputs, read_inputs, saturated, wanted_outputs
from gnembed.model.classifier import LABEL, Classifier
from gnembed.model.curve import normalised
from gnembed.model.fields import Input, to_steps
from gnembed.model.options import Options
from gnembed.model.schema import Model
from gnembed.neuron.scorers import RampBank

_FEW_MULTIPLIES = 60
_MOST_UNROLLED = 300  # multiplies: past this many, unrolled code outgrows any small chip
_MOST_NETWORK_INPUTS = 1024  # over all classes, for the 2015 methods: more would not fit a small chip
_NEGLIGIBLE_LOSS = 1e-4
_USEFUL_LEAD_ERROR = 1.0  # nats: `confidence` and `scores` get the bits to stay within this, if they can
_WILD_SHARE = 0.01
_FITS_SHOWN = 6
_NETWORKS_RATE = 0.002  # the 2015 methods are chosen for their accuracy, not for their cost



@dataclass(frozen=True)
class _Lowered:
    classifier: Classifier
    widths: Widths
    judged: Judged
    decision: Decision
    outside: Value


def classify(task: Task) -> Shortlist:
    _refuse_options(task.options)
    return _Classification(task).shortlist()


def _refuse_options(options: Options) -> None:
    if options.neuron == "paper":
        raise InputError(
            "--neuron paper has one output, and a classifier needs a score for each class.\n"
            "For the 2015 paper's classifier, use --method distance or --method kernel."
        )
    if options.form == "table":
        raise InputError("a classifier has no table form. Use --form neuron, or leave the option out.")
    if options.kernel != "gaussian" and options.method != "kernel":
        raise InputError("--kernel applies to --method kernel alone. Add that, or leave --kernel out.")


def _fences(fields: list[Input], x: Floats, y: Ints) -> tuple[Floats, Floats]:
    """The working ranges, less what only a few wild readings reach: those would take most of the bits."""
    shares = [_WILD_SHARE, 1 - _WILD_SHARE]
    ends = np.vstack([np.quantile(x[y == it], shares, axis=0, method="nearest") for it in range(y.max() + 1)])
    low, high = np.array([[field.min, field.max] for field in fields]).T
    least, most = ends.min(axis=0), ends.max(axis=0)
    span = most - least
    is_wild = (high - low > 3 * span) & (span > 0)
    fences = np.where(is_wild, np.clip([least - span / 4, most + span / 4], low, high), [low, high])
    low, high = to_steps(fields, fences) / np.array([field.scale for field in fields])
    return low, high


class _Classification:
    def __init__(self, task: Task) -> None:
        self.task, self.options = task, task.options
        kept = rows_in_range(task)
        self.classes, y = classes_in_use(task, task.y[kept, 0].astype(np.int64))
        self.x = task.x if kept.all() else task.x[kept]
        if self.options.method != "bank" and len(self.classes) * len(task.inputs) > _MOST_NETWORK_INPUTS:
            raise InputError(
                f"--method {self.options.method} has a network for each class, so classes times inputs may "
                f"be at most {_MOST_NETWORK_INPUTS}.\nUse the default method, or name fewer --inputs."
            )
        self.priors = class_priors(self.options, self.classes, np.bincount(y))
        self.quantities = quantities(task, self.classes)
        self.sources = wanted_outputs(task, self.quantities, ["label"])
        self.inputs = plan_inputs(task, self.x, [it.name for it in self.quantities])
        self.low, self.high = _fences(self.inputs, self.x, y)
        scaled = normalised(self.x, self.low, self.high)
        if not np.ptp(scaled, axis=0).any():
            raise InputError("every input is constant, so nothing tells the classes apart. Check --inputs.")
        self.rng = np.random.default_rng(self.options.seed)
        self.split = Split(scaled, y, self.rng, self.priors if self.options.method == "bank" else None)
        self.held_steps = to_steps(self.inputs, self.x[self.split.held_rows])
        fields = [it.name for it in self.inputs] + [it.name for it in self.quantities]
        self.defines = task.shipped.defines if task.shipped else class_defines(self.classes, fields)

    def shortlist(self) -> Shortlist:
        fits = self._fits()
        self.task.progress("quantising")
        least = min(fit.loss for fit in fits.offered)
        if self.options.has_budget:
            return Shortlist([it for fit in _front(fits.offered) for it in self._every_form(fit)], least)
        rate = exchange_rate(least) if self.options.method == "bank" else _NETWORKS_RATE
        best = min(fits.offered, key=lambda it: merit(it.loss, it.scorer, rate))
        candidates = list(self._forms(self._worthwhile(best, rate)))

        def others() -> list[Candidate]:
            rest = [it for it in _front(fits.offered + fits.poorer()) if it is not best]
            shown = rest[:: -(-len(rest) // _FITS_SHOWN) or 1]
            return [it for fit in shown for it in self._forms(self._worthwhile(fit, rate))]

        return Shortlist(candidates, max(it.error for it in candidates), others)

    def _fits(self) -> Fits:
        options, progress = self.options, self.task.progress
        if options.method == "bank":
            return fit_banks(self.split, self.rng, thorough=options.has_budget, progress=progress)
        kernel = options.kernel if options.method == "kernel" else "linear"
        return Fits(
            fit_networks(self.split, kernel, self.rng, thorough=options.has_budget, progress=progress)
        )

    def _classifier(self, fit: Fit) -> Classifier:
        scorer, shifts = fit.scorer, np.log(self.priors / self.priors.max()) / fit.sharpness
        if isinstance(scorer, RampBank):
            bias = np.add(scorer.bias, shifts)
            scorer, shifts = msgspec.structs.replace(scorer, bias=(bias - bias[0]).tolist()), 0 * shifts
        return Classifier(scorer, self.low.tolist(), self.high.tolist(), fit.sharpness, shifts.tolist())

    def _precisions(self, fit: Fit) -> Iterator[_Lowered]:
        """From the cheapest to the most exact."""
        classifier, has_ramps = self._classifier(fit), isinstance(fit.scorer, RampBank) and fit.scorer.parts
        exact = classifier.logits(self.x[self.split.held_rows])
        for widths in (it for it in WIDTHS if has_ramps or it.nets == it.scores):
            decision, outside = self._lowered(classifier, widths, self._loops(classifier)[0])
            judged = Judged(self.split, fit, self.priors, exact, decision.logits(self.held_steps))
            yield _Lowered(classifier, widths, judged, decision, outside)

    def _every_form(self, fit: Fit) -> Iterator[Candidate]:
        for lowered in self._precisions(fit):
            yield from self._forms(lowered)
            if lowered.judged.rounding_loss() < _NEGLIGIBLE_LOSS:
                return

    def _worthwhile(self, fit: Fit, rate: float) -> _Lowered:
        """At the precision that best trades rounding for cost, of those that keep the bounds useful."""

        def charge(lowered: _Lowered) -> float:
            return lowered.judged.rounding_loss() + rate * math.log(lowered.widths.cost)

        tried = []
        for lowered in self._precisions(fit):
            is_useful = self.sources == [LABEL] or lowered.decision.lead_error <= _USEFUL_LEAD_ERROR
            if is_useful or lowered.widths == WIDTHS[-1]:
                tried.append(lowered)
                if lowered.judged.rounding_loss() < rate * math.log(WIDTHS[1].cost):
                    break
        return min(tried, key=charge)

    def _forms(self, lowered: _Lowered) -> Iterator[Candidate]:
        classifier, judged = lowered.classifier, lowered.judged
        yield from self._candidates(classifier, judged, lowered.decision, lowered.outside)
        for looped in self._loops(classifier)[1:]:
            decision, outside = self._lowered(classifier, lowered.widths, looped)
            judged = replace(judged, fixed=decision.logits(self.held_steps))
            yield from self._candidates(classifier, judged, decision, outside)

    def _loops(self, classifier: Classifier) -> list[bool]:
        """Whether to loop over the classes: yes, no, or both ways."""
        if not isinstance(classifier.scorer, RampBank) or len(self.classes) == 2:
            return [False]
        if self._is_always_unrolled(classifier):
            return [False]
        is_small = classifier.scorer.multiplies + 2 * len(self.classes) <= _MOST_UNROLLED
        return [True, False] if is_small else [True]

    def _is_always_unrolled(self, classifier: Classifier) -> bool:
        """Loops save a small bank few bytes for many cycles, so only a budget asks for them."""
        return classifier.scorer.multiplies <= _FEW_MULTIPLIES and not self.options.has_budget

    def _lowered(self, classifier: Classifier, widths: Widths, looped: bool) -> tuple[Decision, Value]:
        readings, _ = read_inputs(self.inputs)
        # A reading that cannot sway the answer is not even checked.
        outside = readings[0].builder.constant(0, "outside")
        for index in np.flatnonzero(classifier.scorer.reads):
            field = self.inputs[index]
            flag = readings[index].outside(field.low, field.high).named(f"{field.name}_outside")
            outside = flag.builder.add(ops.Either(name="outside"), outside, flag)
        scores = lowered_scores(classifier, self.inputs, readings, widths, looped=looped)
        return Decision(classifier, scores), outside

    def _unread(self, classifier: Classifier) -> list[str]:
        names = [self.inputs[index].column for index in np.flatnonzero(~classifier.scorer.reads)]
        return [f"The C does without {listed(names)}: it neither reads nor checks them."] * bool(names)

    def _candidates(
        self, classifier: Classifier, judged: Judged, decision: Decision, outside: Value
    ) -> Iterator[Candidate]:
        fields = [output_field(self.task, self.quantities[it], it, decision.reach) for it in self.sources]
        values, bounds = zip(*map(decision.output, fields), strict=True)
        outputs, held = zip(*map(saturated, fields, values), strict=True)
        programs = [outside.builder.finish([*held, outside])]
        if classifier.parts > 1 and not decision.is_looped and classifier.scorer.multiplies <= _MOST_UNROLLED:
            kept = [] if self._is_always_unrolled(classifier) else programs
            programs = [*kept, unrolled(programs[0])]
        score, error = judged.score(self.task.targets[0]), judged.fit.loss + judged.rounding_loss()
        for program in programs:
            model = Model(
                name=self.task.name,
                job="classify",
                options=self.options,
                rows_used=len(self.x),
                scores=[score],
                remarks=[*self._unread(classifier), *judged.remarks(self.classes)],
                inputs=self.inputs,
                outputs=list(outputs),
                defines=self.defines,
                classes=self.classes,
                predicted=[it.name for it in self.quantities],
                neuron=classifier,
                form="neuron",
                program=program,
            )
            yield Candidate(model, list(bounds).copy, error, score.error)


def _front(fits: list[Fit]) -> list[Fit]:
    """From the cheapest, those that beat every cheaper one."""
    front: list[Fit] = []
    # A constant answer meets any budget, and is no classifier.
    useful = [it for it in fits if it.scorer.multiplies] or fits
    for fit in sorted(useful, key=lambda it: (cost(it.scorer), it.loss)):
        if not front or fit.loss < front[-1].loss - _NEGLIGIBLE_LOSS:
            front.append(fit)
    return front
