"""A classifier's right and wrong answers as rates, which the conclusion gives as counts."""

from dataclasses import replace

import numpy as np

from evalreport.analysis.testset import TestSet
from evalreport.inference.scores import Scorer
from evalreport.metrics import counts
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.results.base import BASELINE
from evalreport.results.mistakes import Rate, Tally
from evalreport.stats.disclosure import FEWEST_ROWS
from evalreport.stats.weights import effective_size


def tally(test_set: TestSet, model: str) -> Tally | None:
    """A classifier's rates over all repeats and runs. Guessing's have no intervals."""
    task = test_set.dataset.task
    if not task.classes or not test_set.fits(model).test[0].has_values:
        return None
    runs = Prediction.join([part.without_tables for part in test_set.fits(model).test]).runs
    truth = test_set.design.truth.take(np.concatenate(test_set.design.rows))
    totals = counts.Counts.of(truth.tiled(len(runs)), Prediction.join(runs))
    with np.errstate(invalid="ignore"):
        recalls = totals.right / totals.actual
        pooled = Tally(
            accuracy=totals.right.sum() / totals.actual.sum(),
            recall=recalls.tolist(),
            precision=(totals.right / totals.predicted).tolist(),
            is_scored=test_set.experiment.metrics[0].needs == "values",
        )
    if model == BASELINE or np.isnan(recalls).all():
        return pooled
    if len(task.classes) == 1:
        return pooled.with_fields({"right": _rate(test_set, model, task.metric("accuracy"))})
    if not task.is_binary:
        # A class of a few rows would be the weakest by chance, and counts would describe them.
        is_large = test_set.truth.class_rows >= FEWEST_ROWS
        code = int(np.nanargmin(np.where(is_large, recalls, recalls + 2)))
        rates = {
            "right": _rate(test_set, model, task.metric("accuracy")),
            "found": _rate(test_set, model, _recall_of(code, task.metric("recall"))),
        }
    else:
        code = task.require_positive()
        rates = {
            "found": _rate(test_set, model, task.metric("recall")),
            "false_alarms": _rate(test_set, model, _false_alarms(task.metric("recall"))),
        }
    share = float(totals.actual[code] / totals.actual.sum())
    return pooled.with_fields({**rates, "label": task.labels[code], "share": share})


def _rate(test_set: TestSet, model: str, metric: Metric) -> Rate | None:
    """A rate with its interval: the leaderboard's, or what that would be."""
    shown = [m for m in test_set.experiment.named_metrics if m.builtin == metric.builtin]
    if metric.builtin and shown:
        scorer, metric = test_set.scorer, shown[0]
    else:
        scorer = Scorer(test_set.design)
    score = scorer.score(metric, test_set.fits(model).test)
    return None if score.value is None else Rate(value=score.value, low=score.low, high=score.high)


def _recall_of(code: int, like: Metric) -> Metric:
    """The share of one class's rows that are found."""

    def found(truth: Truth, totals: counts.Counts) -> Array:
        return counts.recall(totals)[0][..., code]

    def size(truth: Truth, prediction: Prediction) -> float:
        return _effective_rows(truth, code)

    return replace(like, builtin=None, formula=counts.from_counts(found), size=size)


def _false_alarms(like: Metric) -> Metric:
    """The share of the negative rows that are flagged. An answer that is no class flags none."""

    def flagged(truth: Truth, totals: counts.Counts) -> Array:
        return 1 - counts.specificity(totals)[0][..., truth.positive]

    def size(truth: Truth, prediction: Prediction) -> float:
        return _effective_rows(truth, 1 - (truth.positive or 0))

    formula = counts.from_counts(flagged)
    return replace(like, builtin=None, formula=formula, size=size, higher_is_better=False)


def _effective_rows(truth: Truth, code: int) -> float:
    return float(effective_size(truth.class_weights[code], truth.squared.class_weights[code]))
