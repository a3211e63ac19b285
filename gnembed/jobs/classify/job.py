"""`classify`: fits scorers, and lowers the promising ones at several precisions."""

from collections.abc import Iterator

import msgspec
import numpy as np

from gnembed.arrays import Floats, Ints
from gnembed.errors import InputError
from gnembed.fixed.builder import Value, unrolled
from gnembed.jobs.base import Candidate, Shortlist, Task, rows_in_range
from gnembed.jobs.classify.bank_fit import fit_banks, good_enough
from gnembed.jobs.classify.centroid_fit import fit_networks
from gnembed.jobs.classify.decide import Decision
from gnembed.jobs.classify.judging import Judged
from gnembed.jobs.classify.labels import classes_in_use
from gnembed.jobs.classify.lower import WIDTHS, Widths, lowered_scores
from gnembed.jobs.classify.outputs import class_defines, output_field, quantities
from gnembed.jobs.classify.priors import class_priors
from gnembed.jobs.classify.rows import Fit, Split
from gnembed.jobs.interface import plan_inputs, read_inputs, saturated, wanted_outputs
from gnembed.model.classifier import LABEL, Classifier
from gnembed.model.curve import normalised
from gnembed.model.fields import Input, to_steps
from gnembed.model.options import Options
from gnembed.model.schema import Model
from gnembed.neuron.scorers import RampBank

_MOST_UNROLLED = 300  # multiplies: past this many, unrolled code outgrows any small chip
_MOST_NETWORK_INPUTS = 1024  # over all classes, for the 2015 methods: more would not fit a small chip
_NEGLIGIBLE_LOSS = 1e-4
_USEFUL_LEAD_ERROR = 1.0  # nats: `confidence` and `scores` get the bits to stay within this, if they can
_WILD_SHARE = 0.01


def classify(task: Task) -> Shortlist:
    _refuse_options(task.options)
    candidates = list(_Classification(task).candidates())
    return Shortlist(candidates, good_enough(min(candidate.error for candidate in candidates)))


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
        self.split = Split(scaled, y, self.rng)
        self.held_steps = to_steps(self.inputs, self.x[self.split.held_rows])
        fields = [it.name for it in self.inputs] + [it.name for it in self.quantities]
        self.defines = task.shipped.defines if task.shipped else class_defines(self.classes, fields)

    def candidates(self) -> Iterator[Candidate]:
        options, progress = self.options, self.task.progress
        if options.method == "bank":
            fits = fit_banks(self.split, self.rng, thorough=options.has_budget, progress=progress)
        else:
            kernel = options.kernel if options.method == "kernel" else "linear"
            fits = fit_networks(self.split, kernel, self.rng, thorough=options.has_budget, progress=progress)
        progress("quantising")
        limit = np.inf if options.has_budget else good_enough(min(fit.loss for fit in fits))
        for fit in fits:
            if fit.loss <= limit:
                yield from self._precisions(fit)

    def _classifier(self, fit: Fit) -> Classifier:
        scorer, shifts = fit.scorer, np.log(self.priors / self.priors.max()) / fit.sharpness
        if isinstance(scorer, RampBank):
            bias = np.add(scorer.bias, shifts)
            scorer, shifts = msgspec.structs.replace(scorer, bias=(bias - bias[0]).tolist()), 0 * shifts
        return Classifier(scorer, self.low.tolist(), self.high.tolist(), fit.sharpness, shifts.tolist())

    def _precisions(self, fit: Fit) -> Iterator[Candidate]:
        classifier, has_ramps = self._classifier(fit), isinstance(fit.scorer, RampBank) and fit.scorer.parts
        exact = classifier.logits(self.x[self.split.held_rows])
        wants_precision = self.sources != [LABEL] and not self.options.has_budget
        for widths in (it for it in WIDTHS if has_ramps or it.nets == it.scores):
            forms = [self._lowered(classifier, widths, looped) for looped in self._loops(classifier)]
            decision = forms[0][0]
            if wants_precision and decision.lead_error > _USEFUL_LEAD_ERROR and widths != WIDTHS[-1]:
                continue
            for form in forms:
                judged = Judged(self.split, fit, self.priors, exact, form[0].logits(self.held_steps))
                yield from self._candidates(classifier, judged, *form)
            if judged.rounding_loss() < _NEGLIGIBLE_LOSS:
                return

    def _loops(self, classifier: Classifier) -> list[bool]:
        """Whether to loop over the classes: yes, no, or both ways."""
        if not isinstance(classifier.scorer, RampBank) or len(self.classes) == 2:
            return [False]
        is_small = _multiplies(classifier) + 2 * len(self.classes) <= _MOST_UNROLLED
        return [True, False] if is_small else [True]

    def _lowered(self, classifier: Classifier, widths: Widths, looped: bool) -> tuple[Decision, Value]:
        readings, outside = read_inputs(self.inputs)
        scores = lowered_scores(classifier, self.inputs, readings, widths, looped=looped)
        return Decision(classifier, scores), outside

    def _candidates(
        self, classifier: Classifier, judged: Judged, decision: Decision, outside: Value
    ) -> Iterator[Candidate]:
        fields = [output_field(self.task, self.quantities[it], it, decision.reach) for it in self.sources]
        values, bounds = zip(*map(decision.output, fields), strict=True)
        outputs, held = zip(*map(saturated, fields, values), strict=True)
        programs = [outside.builder.finish([*held, outside])]
        if classifier.parts > 1 and not decision.is_looped and _multiplies(classifier) <= _MOST_UNROLLED:
            programs.append(unrolled(programs[0]))
        score, error = judged.score(self.task.targets[0]), judged.fit.loss + judged.rounding_loss()
        for program in programs:
            model = Model(
                name=self.task.name,
                job="classify",
                options=self.options,
                rows_used=len(self.x),
                scores=[score],
                remarks=judged.remarks(self.classes),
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


def _multiplies(classifier: Classifier) -> int:
    scorer = classifier.scorer
    if isinstance(scorer, RampBank):
        return sum(int(np.count_nonzero(it)) for it in (scorer.gains, scorer.linear, scorer.mix))
    return scorer.parts * (len(classifier.low) + 8)
