"""The corrected t as published and its Bayesian form, which run only when a study names them."""

from dataclasses import replace

from evalreport.inference.estimate import Estimate, NotEstimable, difference
from evalreport.inference.intervals import Test, t_test
from evalreport.inference.methods import CAPPED_T, Method, Options
from evalreport.inference.variance import CorrectedFolds
from evalreport.results.scores import Chances, MethodInfo
from evalreport.stats import folds
from evalreport.stats.intervals import Variance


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
