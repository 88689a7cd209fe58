"""The corrected resampled t (Nadeau and Bengio, 2003): as published, capped, and Bayesian."""

import math
from dataclasses import replace

from evalreport.inference.estimate import Estimate, NotEstimable, difference, negligible
from evalreport.inference.influences import of_one_test_set
from evalreport.inference.intervals import Test, t_test, variance_of
from evalreport.inference.methods.method import Method, Options
from evalreport.results.scores import Chances, MethodInfo
from evalreport.stats import folds
from evalreport.stats.influence import Influences
from evalreport.stats.intervals import Floor

_PHRASE = "the corrected resampled t (Nadeau and Bengio, 2003)"


def _published(estimate: Estimate) -> Influences:
    design = estimate.design
    ratio = design.test_per_train if design.splits.kind == "time" else 1 / (design.splits.folds - 1)
    return folds.corrected(estimate.scores, ratio)


def _credited(estimate: Estimate) -> int:
    design = estimate.design
    return folds.credited_splits(len(design.rows), design.splits.folds, grouped=design.grouped)


def _capped(estimate: Estimate) -> Influences:
    ratio = 1 / (estimate.design.splits.folds - 1)
    return folds.corrected(estimate.scores, ratio, _credited(estimate))


def _of_pair_in_time(estimate: Estimate) -> Influences:
    splits = estimate.design.splits.splits
    tested = sum(len(split.test) for split in splits) / len(splits)
    return folds.corrected(estimate.scores, tested / max(len(split.train) for split in splits))


def _pooled(estimate: Estimate) -> Influences:
    """The first repeat as one test set, widened as the correction would widen a mean of folds."""
    design, influences = estimate.design, of_one_test_set(estimate)
    factor = design.splits.folds * (1 / _credited(estimate) + design.test_per_train)
    return replace(influences, by_unit=math.sqrt(factor) * influences.by_unit)


class _AsPublished(Method):
    """The test with no floor."""

    def test(self, a: Estimate, b: Estimate, options: Options) -> Test:
        gaps = a.influences(self.measure) - b.influences(self.measure)
        if not (variance := variance_of(gaps, negligible(a, b))).value:
            raise NotEstimable(
                "The difference is the same on every split, so this method cannot judge it."
            )
        return t_test(difference(a, b), variance, Floor(a.metric.width))


class _Bayesian(_AsPublished):
    """The same t distribution, read as a posterior (Corani and Benavoli, 2015)."""

    def test(self, a: Estimate, b: Estimate, options: Options) -> Test:
        test, gain = super().test(a, b, options), a.metric.sign * difference(a, b)
        assert test.variance is not None
        better, within, worse = folds.chances(gain, test.variance, options.margin or 0)
        return replace(test, p=None, chances=Chances(better=better, within=within, worse=worse))


CAPPED_T = Method(
    "capped_t",
    MethodInfo(
        title="Corrected t over folds",
        phrase=f"{_PHRASE}, modified to give little credit for repeats",
        by_split=True,
        description="Folds share most of their training rows, so their scores agree more than "
        "independent trials would. This is Nadeau–Bengio's corrected t, which allows for that, "
        "with two changes of our own: repeats count as at most five more splits (one, with "
        "groups), and the uncertainty is never less than the number of rows allows. It describes "
        "the training procedure, not one fitted model.",
    ),
    _capped,
)
TIME_T = Method(
    "time_t",
    MethodInfo(
        title="Corrected t over time folds",
        phrase=f"{_PHRASE}, adapted approximately to successive periods",
        by_split=True,
        description="Nadeau–Bengio's corrected t on the scores of successive periods, with a "
        "smaller correction for differences. It takes the periods to be alike, which they are not "
        "if the data drift.",
        approximate=True,
    ),
    _published,
)
TIME_T_OF_PAIRS = replace(TIME_T, measure=_of_pair_in_time)
POOLED_T = Method(
    "pooled_t",
    MethodInfo(
        title="Corrected t, folds pooled",
        phrase="the influences of the first repeat's rows, widened approximately for variation "
        "between fits (Nadeau and Bengio, 2003)",
        description="Some folds are too small or too uniform to score alone, so the score is taken "
        "on each repeat's predictions together. Its uncertainty comes from the first repeat's, "
        "widened by Nadeau–Bengio's factor to allow for the variation between fits.",
        approximate=True,
    ),
    _pooled,
)
CORRECTED_T = _AsPublished(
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
    _published,
)
BAYESIAN = _Bayesian(
    "bayesian",
    MethodInfo(
        title="Bayesian correlated t",
        phrase="the Bayesian correlated t test (Corani and Benavoli, 2015)",
        by_split=True,
        description="Turns the differences between split scores into three chances: that the "
        "first model is better by more than the margin, within it, or worse. One that reaches the "
        "confidence level decides, which asks for less than the interval does. The chances are "
        "not adjusted for the number of pairs. It describes the training procedure.",
    ),
    _published,
)
