"""What an inconclusive comparison could have detected, and how much data would settle it."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from evalreport.inference.estimate import Estimate
from evalreport.inference.gold import correction_of, label_variances, of_corrected
from evalreport.inference.influences import training
from evalreport.inference.intervals import Test, floor_of_pair
from evalreport.inference.methods.method import Method
from evalreport.metrics.folds import FoldMetric
from evalreport.metrics.grades import GradeMetric, has_runs, is_corrected
from evalreport.metrics.metric import Metric
from evalreport.results import rounding
from evalreport.results.scores import Comparison, NextStep
from evalreport.stats import intervals, power
from evalreport.stats.intervals import Variance

# No sample size is given past this multiple of the data, since the models would be too different.
_MOST_GROWTH = 100
_MOST_HALF_WIDTHS = 2.25
_DOMINANT_SHARE = 0.5
_COUNTS_TRIED = 500


def next_step(
    pair: Comparison, a: Estimate, b: Estimate, method: Method, test: Test, alpha: float
) -> NextStep | None:
    """How much data would settle an inconclusive pair, whose p-value must reach `alpha`."""
    if pair.difference is None or (interval := pair.interval) is None:
        return None
    design, gap, margin, offset = a.design, abs(pair.difference), pair.margin or 0, 0.0
    # Use the half-width on the side of 0: it decides the test, and is never clipped.
    half_width = (
        pair.difference - interval[0] if pair.difference >= 0 else interval[1] - pair.difference
    )
    variance = test.variance or Variance((half_width / intervals.quantile(1 - alpha)) ** 2)
    # Only the limit on the side of 0 decides the test, so take that side's standard error.
    variance = replace(variance, value=variance.error(-pair.difference) ** 2, skew=0)
    if pair.chances:
        # The Bayesian test is one-sided, against the margin.
        alpha, offset = min(2 * alpha, 0.999), margin

    floor = floor_of_pair(a, b)
    per_row = floor.binds * (1 + training(design, a.rarest).cap)

    def variance_at(difference: float) -> float:
        """The variance at another difference. A larger one implies more discordant rows."""
        return variance.value + per_row * max(floor.at(difference) - floor.at(gap), 0)

    smallest = offset + power.detectable(variance_at, variance.df, alpha)
    # More data gives more rows and groups to count, but no more folds or periods.
    is_backtest = bool(design.history and design.history.backtest) and design.splits.folds > 1
    df_grows = is_backtest or not (design.periods or method.wording.by_split)
    to_differ = power.growth(gap - offset, variance, alpha, df_grows=df_grows)
    # Equivalence can fail at either end of the interval, so each end gets half the risk.
    to_match = power.growth(margin - gap, variance, alpha, (1 + power.POWER) / 2, df_grows=df_grows)
    growth, reason = min(to_differ, to_match), None
    if isinstance(a.metric, FoldMetric):
        reason = "More folds or repeats of the same rows would add little: it takes more data."
    elif (a.runs or b.runs) and variance.luck * max(growth, 1) > _DOMINANT_SHARE * variance.value:
        reason = "More rows would leave the spread between runs, so more runs would help first."
    elif variance.luck > _DOMINANT_SHARE * variance.value and not design.periods:
        reason = (
            "Most of the doubt is luck in the fits, so more repeats would help before more rows do."
        )
        if has_runs(a.metric):
            reason = "Most of the doubt is between runs, so more runs would help before more items."
    elif growth > _MOST_GROWTH:
        reason = _out_of_reach(pair)
    groups = None if design.periods else design.truth.groups
    available = len(design.truth if groups is None else np.unique(groups))
    available = design.splits.folds if is_backtest else available
    # Outside these limits, the detectable difference would seem to contradict the interval.
    agrees = (
        max(map(abs, interval))
        <= smallest
        <= min(offset + _MOST_HALF_WIDTHS * half_width, a.metric.width)
    )
    is_graded = isinstance(a.metric, GradeMetric)
    graded: Literal["folds", "items"] = "folds" if isinstance(a.metric, FoldMetric) else "items"
    rows: Literal["folds", "items", "rows"] = graded if is_graded else "rows"
    step = NextStep(
        detectable=smallest if agrees else None,
        unit="cutoffs" if is_backtest else "groups" if groups is not None else rows,
        available=available,
        needed=None if reason else _rounded_up(max(available * growth, available + 1)),
        reason=reason,
    )
    if is_corrected(a.metric):
        step = _with_labels(step, a, b, test, growth)
    text = _sentence(step, a.metric, equivalence=to_match < to_differ)
    return step.model_copy(update={"text": text})


def _with_labels(step: NextStep, a: Estimate, b: Estimate, test: Test, growth: float) -> NextStep:
    """The step as a number of gold labels for each model, if labels on these items would do.

    The variance must fall by the factor `growth`.
    """
    assert test.variance is not None
    labels = [correction_of(model).labels for model in (a, b)]
    now = np.array([of_model.labelled.sum() for of_model in labels])
    most = np.array([of_model.answers.sum() for of_model in labels])
    if (now == most).all():
        return step
    seen = (a.influences(of_corrected) - b.influences(of_corrected)).variance.value
    # What the floor adds is for errors of the judge that more labels would show.
    by_labels = label_variances(a, b) + (test.variance.value - seen) / 2
    counts = np.geomspace(now.min() + 1, most.max(), _COUNTS_TRIED).round()
    gains = (1 - now / np.clip(counts[:, None], now, most)) @ by_labels
    enough = counts[test.variance.value - gains <= test.variance.value / growth]
    if not len(enough):
        return step
    needed = min(_rounded_up(enough[0]), int(most.max()))
    fields = {"unit": "labels", "available": int(now.min()), "needed": needed, "reason": None}
    return step.model_copy(update=fields)


def _rounded_up(count: float) -> int:
    """A count rounded up to two figures, which is all that such an estimate is worth."""
    unit: int = 10 ** max(math.floor(math.log10(count)) - 1, 0)
    return math.ceil(count / unit) * unit


def _out_of_reach(pair: Comparison) -> str:
    advice = "" if pair.margin else " Set a margin to test for equivalence."
    if not pair.difference and not pair.margin:
        return f"The observed difference is 0, which no amount of data would confirm.{advice}"
    return (
        f"Settling the observed difference would take over {_MOST_GROWTH} times the data.{advice}"
    )


def _sentence(step: NextStep, metric: Metric, *, equivalence: bool) -> str:
    sentences = []
    if step.detectable is not None:
        size = rounding.number(step.detectable, rounding.decimals(None, 0, step.detectable))
        sentences.append(f"This design detects a difference of about {size} four times in five.")
    if step.needed is None:
        return " ".join([*sentences, step.reason or ""])
    aim = "show equivalence" if equivalence else "settle it"
    more = f"{step.needed:,} {step.unit} of data (now {step.available:,}), split the same way,"
    if step.unit == "labels":
        more = f"{step.needed:,} gold labels for each model (now {step.available:,})"
    elif step.unit == "cutoffs":
        more = f"{step.needed:,} cutoffs (now {step.available:,}), as far apart as these,"
    elif isinstance(metric, GradeMetric):
        more = f"{step.needed:,} {step.unit} (now {step.available:,})"
        more += ", with the same share labelled," if is_corrected(metric) else ""
    sentences.append(f"If the observed difference holds, roughly {more} would {aim}.")
    return " ".join(sentences)
