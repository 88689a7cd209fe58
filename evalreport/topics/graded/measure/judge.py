"""How a judge's grades compare with the gold labels: its own score, its agreement and its bias."""

import math
from contextlib import suppress

from evalreport.analysis.testset import TestSet
from evalreport.inference.choices import for_interval
from evalreport.inference.estimate import Estimate, NotEstimable
from evalreport.inference.gold import correction_of, labelled_units, of_bias, of_mean
from evalreport.metrics.gold import Correction
from evalreport.metrics.grades import GradeMetric, correction, uncorrected
from evalreport.metrics.prediction import Array
from evalreport.results.graded import Judge, JudgedModel, Measured
from evalreport.stats import intervals
from evalreport.stats.intervals import Variance

_ROUNDING = 1e-12


def by_judge(test_set: TestSet, metric: GradeMetric) -> dict[str, Estimate]:
    """Every model's score by the judge's grades alone."""
    plain = uncorrected(metric, test_set.design.truth)
    predictions = test_set.predictions(metric).items()
    return {name: Estimate.of(test_set.design, plain, of_model) for name, of_model in predictions}


def judge(test_set: TestSet, metric: GradeMetric) -> Judge:
    gold, raw = metric.grading.gold, by_judge(test_set, metric)
    assert gold is not None
    corrected = test_set.estimates(metric)
    # One sentence speaks of every model's bias, so their intervals must hold together.
    together = 1 - (1 - test_set.design.confidence) / len(corrected)
    models = {}
    for name, model in raw.items():
        labels = correction(metric.column, model.truth, model.once).labels
        fields = _against_gold(corrected[name]) if name in corrected else {}
        # A bias is a difference, so it means nothing between passes and marks out of ten.
        if name in corrected and gold.on_judges_scale:
            fields["bias"] = _bias(model, corrected[name], together)
        models[name] = JudgedModel(labels=int(labels.labelled.sum()), raw=_score(model), **fields)
    return Judge(
        gold=gold.column, shared=gold.shared, models=models, uncorrected=[*gold.uncorrected]
    )


def _score(model: Estimate) -> Measured:
    try:
        low, high = for_interval(model).interval(model, model.design.confidence)
    except NotEstimable:
        return Measured(value=model.value)
    return Measured(value=model.value, low=low, high=high)


def _bias(raw: Estimate, corrected: Estimate, confidence: float) -> Measured:
    excess = corrected.value - raw.value
    with suppress(NotEstimable):
        variance = corrected.influences(of_bias).variance
        if variance.value > _ROUNDING**2 * max(raw.value**2, 1):
            low, high = intervals.student(excess, variance, confidence)
            low, high = intervals.clip((-high, -low), (-raw.metric.width, raw.metric.width))
            return Measured(value=-excess, low=low, high=high)
    return Measured(value=-excess)


def _against_gold(model: Estimate) -> dict[str, Measured | None]:
    """The agreement and kappa of passes, or else the correlation of marks."""
    assert isinstance(model.metric, GradeMetric)
    scale, corrected = model.metric.grading, correction_of(model)
    units, confidence = model.design.units, model.design.confidence
    is_reduced = bool(scale.params.keys() & {"pass_at", "reducer"})
    if not (model.metric.scale == "share" and (scale.whole if is_reduced else scale.shares)):
        return {"correlation": correlation(corrected, units, confidence)}
    agreed = agreement(corrected, units, confidence)
    return {"agreement": agreed, "kappa": kappa(corrected, agreed)}


def _variance(corrected: Correction, values: Array, units: Array) -> Variance:
    """The variance of the mean of `values` over the labelled answers."""
    by_unit = of_mean(values, corrected.label_weights, units).mean(axis=0)
    return Variance(float(by_unit @ by_unit), max(labelled_units(corrected, units) - 1, 1))


def agreement(corrected: Correction, units: Array, confidence: float) -> Measured:
    """The share of the labelled answers on which the judge is right, with Wilson's interval."""
    share = min(corrected.on_labels(corrected.labels.agreed), 1)
    variance = _variance(corrected, corrected.labels.agreed, units)
    size = float(corrected.labels.labelled.sum())
    if min(share, 1 - share) < _ROUNDING:
        # Nothing shows how alike the answers of an item or a group are.
        share, size = round(share), variance.df + 1
    low, high = intervals.effective_wilson(share, variance, size, confidence)
    return Measured(value=share, low=low, high=high)


def kappa(corrected: Correction, agreed: Measured) -> Measured | None:
    """Cohen's kappa, whose limits are the agreement's. It is None if every label is the same."""
    gold, judged = map(corrected.on_labels, corrected.labels[:2])
    if min(gold, 1 - gold) < _ROUNDING or agreed.low is None or agreed.high is None:
        return None
    chance = gold * judged + (1 - gold) * (1 - judged)
    value, low, high = (
        max((share - chance) / (1 - chance), -1)
        for share in (agreed.value or 0, agreed.low, agreed.high)
    )
    return Measured(value=value, low=low, high=high)


def correlation(corrected: Correction, units: Array, confidence: float) -> Measured | None:
    """Pearson's correlation over the labelled items, with an interval on Fisher's scale."""
    standard = []
    for values in corrected.labels[:2]:
        if not (spread := corrected.spread(values)):
            return None
        standard.append((values - corrected.on_labels(values)) / math.sqrt(spread))
    gold, judged = standard
    value = corrected.on_labels(gold * judged)
    if 1 - abs(value) < _ROUNDING:
        return Measured(value=round(value))
    moves = (gold * judged - value * (gold**2 + judged**2) / 2) / (1 - value**2)
    variance = _variance(corrected, moves, units)
    # The jackknife runs low on few items, so Fisher's variance for normal marks is its floor.
    least = 1 / max(corrected.effective_items - 3, 1)
    limits = intervals.student(
        math.atanh(value), Variance(max(variance.value, least), variance.df), confidence
    )
    return Measured(value=value, low=math.tanh(limits[0]), high=math.tanh(limits[1]))
