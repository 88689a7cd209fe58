"""The methods that a study may name for a comparison, and where each of them may run.

The corrected t as published and its Bayesian form are defined here, as they never run by default.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from evalreport.core.errors import Refused, unknown
from evalreport.inference.estimate import Design, Estimate, NotEstimable, difference
from evalreport.inference.intervals import Test, t_test
from evalreport.inference.methods import (
    BOOTSTRAP,
    CAPPED_T,
    DELONG,
    MCNEMAR,
    OVERLAP,
    PASSES,
    Method,
    Options,
    by_folds,
    for_pair,
)
from evalreport.inference.variance import CorrectedFolds
from evalreport.metrics.grades import has_runs
from evalreport.metrics.metric import Metric
from evalreport.results.scores import Chances, MethodInfo
from evalreport.stats import folds
from evalreport.stats.intervals import Variance


@dataclass(frozen=True)
class Need:
    """A method's precondition. `unmet` completes the error 'The method "NAME" ...' if it fails."""

    holds: Callable[[Metric, Design], bool]
    unmet: str


@dataclass(frozen=True)
class Choice:
    """One value of a comparison's `method`: how it picks a `Method`, and what it needs."""

    pick: Callable[[Estimate], Method]
    needs: tuple[Need, ...] = ()

    def obstacle(self, metric: Metric, design: Design) -> str | None:
        return next((need.unmet for need in self.needs if not need.holds(metric, design)), None)


def _variance(a: Estimate, b: Estimate) -> Variance:
    if not (variance := CorrectedFolds().of(a, b)).value:
        raise NotEstimable(
            "The difference is the same on every split, so this method cannot judge it."
        )
    return variance


def _corrected(a: Estimate, b: Estimate, options: Options) -> Test:
    return t_test(difference(a, b), _variance(a, b), a.metric.width)


def _bayesian(a: Estimate, b: Estimate, options: Options) -> Test:
    gain = a.metric.sign * difference(a, b)
    better, within, worse = folds.chances(gain, _variance(a, b), options.margin or 0)
    chances = Chances(better=better, within=within, worse=worse)
    return replace(_corrected(a, b, options), p=None, chances=chances)


CORRECTED_T = Method(
    "corrected_t",
    MethodInfo(
        title="Corrected t as published",
        phrase="the corrected resampled t as published (Nadeau and Bengio, 2003)",
        by_split=True,
        description="Nadeau–Bengio's corrected t on the differences between split scores. Every "
        "repeat counts as evidence and the uncertainty has no floor, so it finds more differences "
        "than the default does, false ones included. It describes the training procedure, not "
        "one fitted model.",
    ),
    CAPPED_T.interval,
    _corrected,
)
BAYESIAN = Method(
    "bayesian",
    MethodInfo(
        title="Bayesian correlated t",
        phrase="the Bayesian correlated t test (Corani and Benavoli, 2015)",
        description="Turns the differences between split scores into three chances: that the "
        "first model is better by more than the margin, within it, or worse. One that reaches the "
        "confidence level decides, which asks for less than the interval does. The chances are "
        "not adjusted for the number of pairs. It describes the training procedure.",
    ),
    CAPPED_T.interval,
    _bayesian,
)


_ACCURACY = Need(
    lambda metric, _: metric.kind in ("accuracy", "passes"),
    "compares only accuracy, or one pass or fail for each item",
)
_AUC = Need(lambda metric, _: metric.kind == "auc", "compares ROC AUC only")
_NO_EXTREME = Need(
    lambda metric, _: metric.kind != "extreme", "cannot show how large an unseen error may be"
)
_FOLDS = (
    Need(lambda _, design: design.splits.folds > 1, "needs several folds, not one test set"),
    Need(
        lambda metric, design: not design.is_pooled(metric),
        "needs a score for each fold, and some test folds are too small or lack a class",
    ),
)
_UNWEIGHTED = Need(
    lambda _, design: not design.truth.weighted, "counts rows, so it cannot weigh them"
)
_ROWS = (
    Need(lambda _, design: len(design.splits.splits) == 1, "needs one test set, not several folds"),
    Need(lambda _, design: not design.grouped, "needs independent rows, not groups of them"),
    Need(lambda metric, _: not has_runs(metric), "leaves out the spread between runs"),
)

CHOICES = {
    "auto": Choice(for_pair),
    "capped_t": Choice(by_folds, _FOLDS[:1]),
    "corrected_t": Choice(lambda _: CORRECTED_T, _FOLDS),
    "bayesian": Choice(lambda _: BAYESIAN, _FOLDS),
    "mcnemar": Choice(
        lambda model: PASSES if model.metric.kind == "passes" else MCNEMAR,
        (_ACCURACY, *_ROWS, _UNWEIGHTED),
    ),
    "delong": Choice(lambda _: DELONG, (_AUC, *_ROWS)),
    "bootstrap": Choice(lambda _: BOOTSTRAP, (_NO_EXTREME, *_ROWS)),
    "overlap": Choice(lambda _: OVERLAP, (_ACCURACY,)),
}


def check_choice(method: str, metric: Metric, design: Design) -> None:
    """Refuses a method that cannot compare this metric on these splits."""
    obstacles = {name: choice.obstacle(metric, design) for name, choice in CHOICES.items()}
    fitting = [name for name, obstacle in obstacles.items() if obstacle is None]
    if method not in CHOICES:
        raise unknown(f'There is no method "{method}".', method, fitting)
    if method not in fitting:
        choices = " or ".join(", ".join(f'"{name}"' for name in fitting).rsplit(", ", 1))
        raise Refused(
            f'The method "{method}" {obstacles[method]}. '
            f'For "{metric.name}" on these splits, use {choices}.'
        )
