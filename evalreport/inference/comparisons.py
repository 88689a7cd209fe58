"""Differences between models, and the verdicts on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.inference.choices import CHOICES
from evalreport.inference.estimate import Estimate, NotEstimable, difference, with_most_runs
from evalreport.inference.intervals import Test
from evalreport.inference.methods.method import Options
from evalreport.inference.multiplicity import Adjusted, Pair, adjust
from evalreport.inference.power import next_step
from evalreport.inference.scores import Scorer
from evalreport.metrics.folds import FoldMetric
from evalreport.metrics.grades import GradeMetric
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Prediction
from evalreport.metrics.statistic import NotAvailable
from evalreport.results.scores import (
    Comparison,
    MethodInfo,
    Verdict,
    alpha_of,
)
from evalreport.stats.intervals import Interval

_UNTESTED = "none"
_UNTESTED_INFO = MethodInfo(
    title="Not tested", description="One of the two models has no score on this metric."
)


@dataclass(frozen=True)
class Family:
    """Pairs of models whose p-values are adjusted together."""

    name: str
    pairs: tuple[tuple[str, str], ...]
    metric: Metric
    method: str = "auto"
    margin: float | None = None
    n: int | None = None
    # Whether this is the default family of all pairs, used when the study lists no comparisons.
    is_contest: bool = False


@dataclass(frozen=True)
class Tested:
    """One pair's test, before it is adjusted for the size of its family."""

    method: str
    difference: float | None
    test: Test
    identical: bool = False


def compare(
    scorer: Scorer, family: Family, predictions: Mapping[str, Sequence[Prediction]]
) -> list[Comparison]:
    """One comparison for each pair, in order. A model with no `predictions` has failed."""
    models: dict[str, Estimate] = {}
    absent: dict[str, str] = {}
    for name in {name for pair in family.pairs for name in pair}:
        if name not in predictions:
            absent[name] = f'The model "{name}" failed.'
            continue
        try:
            models[name] = scorer.estimate(family.metric, predictions[name]).compared
        except NotAvailable as error:
            absent[name] = f'{family.metric.title} is not available for "{name}". {error}'

    tests = {}
    for a, b in family.pairs:
        if reason := absent.get(a) or absent.get(b):
            scorer.methods[_UNTESTED] = _UNTESTED_INFO
            tests[a, b] = Tested(_UNTESTED, None, Test(note=reason))
        else:
            tests[a, b] = _test(scorer, family, models[a], models[b])
    confidence = scorer.design.confidence
    adjusted = _adjust(family, models, tests, alpha_of(confidence))
    comparisons = []
    for (a, b), tested in tests.items():
        pair = comparison_of(family, (a, b), tested, adjusted.get((a, b)), confidence)
        if pair.verdict == "inconclusive" and tested.test.interval_at and not tested.identical:
            level = adjusted[a, b].alpha if (a, b) in adjusted else 1 - confidence
            method = CHOICES[family.method].pick(models[a])
            step = next_step(pair, models[a], models[b], method, tested.test, level)
            pair = pair.model_copy(update={"next_step": step})
        comparisons.append(pair)
    return comparisons


def _adjust(
    family: Family, models: Mapping[str, Estimate], tests: Mapping[Pair, Tested], alpha: float
) -> dict[Pair, Adjusted]:
    """Each pair's p-value and significance level, adjusted for multiple comparisons."""
    p_values = {pair: tested.test.p for pair, tested in tests.items() if tested.test.p is not None}
    influences = {}
    if len(p_values) > 1:
        names = {name for pair in p_values for name in pair}
        method = CHOICES[family.method].pick(models[min(names)])
        # A few splits' scores say too little about how the tests go together.
        if not method.wording.by_split:
            influences = {name: models[name].influences(method.measure) for name in names}
    return adjust(p_values, alpha, influences)


def comparison_of(
    family: Family, names: Pair, tested: Tested, adjusted: Adjusted | None, confidence: float
) -> Comparison:
    """The verdict on a tested pair, with its intervals and notes."""
    test = tested.test
    unadjusted = wide = test.interval(confidence)
    if adjusted and adjusted.alpha < alpha_of(confidence):
        wide = test.interval(1 - adjusted.alpha)
    significant = adjusted is not None and adjusted.p <= alpha_of(confidence)
    verdict = _verdict(family, tested, wide, confidence, significant)
    low, high = unadjusted or (None, None)
    low_adjusted, high_adjusted = wide if wide and adjusted else (None, None)
    return Comparison(
        a=names[0],
        b=names[1],
        metric=family.metric.name,
        difference=tested.difference,
        low=low,
        high=high,
        low_adjusted=low_adjusted,
        high_adjusted=high_adjusted,
        p=test.p,
        p_adjusted=adjusted.p if adjusted else None,
        family=family.name,
        margin=family.margin,
        verdict=verdict,
        method=tested.method,
        a_interval=test.a_interval,
        b_interval=test.b_interval,
        note=_note(family, tested, wide, verdict, significant),
        chances=test.chances,
        identical=tested.identical,
    )


def _test(scorer: Scorer, family: Family, a: Estimate, b: Estimate) -> Tested:
    method = CHOICES[family.method].pick(with_most_runs(a, b))
    scorer.methods[method.key] = method.info
    try:
        test = method.test(a, b, Options(family.margin, family.n))
    except NotEstimable as error:
        test = Test(note=str(error))
    gap = difference(a, b)
    return Tested(method.key, gap, test, identical=not gap and identical(a, b))


def identical(a: Estimate, b: Estimate) -> bool:
    """Whether two models' predictions are equal in the arrays that the metric reads."""
    if isinstance(a.metric, FoldMetric) and len(a.truth) == 1:
        # One equal score does not show that two models answered alike.
        return False
    reads = a.metric.reads
    return len(a.runs) == len(b.runs) and all(
        np.array_equal(np.asarray(reads(first)), np.asarray(reads(second)))
        for of_a, of_b in zip(a.predictions, b.predictions, strict=True)
        for first, second in zip(of_a.runs, of_b.runs, strict=True)
    )


def _verdict(
    family: Family, tested: Tested, interval: Interval | None, confidence: float, significant: bool
) -> Verdict:
    if chances := tested.test.chances:
        by_verdict: dict[Verdict, float] = {
            "equivalent": chances.within,
            "better": chances.better,
            "worse": chances.worse,
        }
        likeliest = max(by_verdict, key=by_verdict.__getitem__)
        return likeliest if by_verdict[likeliest] >= confidence else "inconclusive"
    margin = family.margin
    if interval and margin is not None and -margin <= interval[0] and interval[1] <= margin:
        return "equivalent"
    sign = tested.difference if significant else tested.test.sign
    if not sign:
        return "inconclusive"
    return "better" if sign * family.metric.sign > 0 else "worse"


def _note(
    family: Family, tested: Tested, interval: Interval | None, verdict: Verdict, significant: bool
) -> str | None:
    """The sentences that qualify a verdict, worded to be true whichever model is named first."""
    sentences = []
    if tested.identical:
        same = (
            f"scores on every {'fold' if isinstance(family.metric, FoldMetric) else 'item'}"
            if isinstance(family.metric, GradeMetric)
            else "predictions for every test row"
        )
        sentences.append(f"The two models gave the same {same}.")
    if tested.test.note:
        sentences.append(tested.test.note)
    if interval:
        low, high = interval
        if tested.test.chances and verdict != "inconclusive":
            sentences.append("The chances decide this verdict, not the interval.")
        elif verdict == "equivalent":
            sentences.append(f"The whole interval lies within the margin of {family.margin:g}.")
            if significant:
                sentences.append("There is a difference, but it is too small to matter.")
        elif verdict != "inconclusive" and min(abs(low), abs(high)) < (family.margin or 0):
            sentences.append(f"The difference may be smaller than the margin of {family.margin:g}.")
    return " ".join(sentences) or None
