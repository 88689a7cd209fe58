"""Scores a learning curve, and says what it shows."""

import math
from collections.abc import Sequence
from dataclasses import replace

from evalreport import topics
from evalreport.analysis import hooks
from evalreport.analysis.hooks import Fields
from evalreport.analysis.testset import TestSet
from evalreport.execution.phases import Fits
from evalreport.inference.comparisons import Family, compare
from evalreport.inference.scores import Scorer
from evalreport.metrics.metric import Metric
from evalreport.results.base import BASELINE
from evalreport.results.learning import CurveReading, LearningCurve
from evalreport.results.models import ModelResult
from evalreport.results.scores import Score
from evalreport.stats.extrapolation import further_fall
from evalreport.topics.learning.reading import WORTHWHILE, Change, error_of, read

# Fewer bootstrap resamples than for a headline score, since each training size needs its own.
_RESAMPLES = 50
# A curve is extended from its sizes of about half the last and more, to about twice the last.
_REACH = 2.2


def learning_curve(
    test_set: TestSet, points: Sequence[Fits], baseline: Sequence[Fits]
) -> LearningCurve:
    """A model's learning curve, on the first repeat. The baseline's has no `reading`."""
    experiment = test_set.experiment
    metric, splits = experiment.metrics[0], experiment.splits
    # More repeats would give the curve no more fits, so its test is never withheld for them.
    once = replace(splits, splits=splits.first_repeat, repeats=1, shuffled=False)
    design = experiment.design(once)
    scorer = Scorer(replace(design, resamples=_RESAMPLES, resample=test_set.design.resample))
    scores = [
        Score(reason=point.error) if point.error else scorer.score(metric, point.test, point.train)
        for point in points
    ]
    times = [(None, None) if point.error else point.mean_times for point in points]
    curve = LearningCurve(
        sizes=[sum(len(s.train) for s in splits) // len(splits) for splits in experiment.curve],
        train=[score.train for score in scores],
        test=[score.value for score in scores],
        test_low=[score.low for score in scores],
        test_high=[score.high for score in scores],
        fit_time=[fit for fit, _ in times],
        predict_time=[predict for _, predict in times],
        errors=[score.reason if score.value is None else None for score in scores],
    )
    if points is baseline:
        return curve
    # Under distribution shift a train–test gap is not overfitting. Omitting the baseline skips that
    # test.
    is_shifted = any(topics.ask(hooks.IS_SHIFTED, experiment))
    trained = sum(len(split.train) for split in splits.first_repeat) // splits.folds
    reading = _interpret(curve, points, () if is_shifted else baseline, metric, scorer, trained)
    curve = curve.with_fields({"reading": reading})
    # In time, or under a shift, the rows that a full fit adds are unlike the curve's.
    if reading is None or reading.trend != "rising" or is_shifted or experiment.splitter.in_time:
        return curve
    rows = len(experiment.development_rows)
    gain = _full_fit_gain(curve, metric, rows) if curve.sizes[-1] == trained else None
    return curve.with_fields({"full_fit_gain": gain})


def _full_fit_gain(curve: LearningCurve, metric: Metric, rows: int) -> float | None:
    """How much better a fit on so many `rows` probably scores than the curve's last size.

    It is None if the curve is too short to tell, or if the gain is too small to mention.
    """
    largest, last = curve.sizes[-1], curve.test[-1]
    upper = {
        size: score
        for size, score in zip(curve.sizes, curve.test, strict=True)
        if score is not None and size * _REACH >= largest
    }
    if last is None or len(upper) < 2 or rows > _REACH * largest or metric.ideal is not None:
        return None
    errors = [error_of(metric, score) for score in upper.values()]
    if metric.info.perfect is None:
        gain = further_fall([*upper], [-metric.oriented(score) for score in upper.values()], rows)
    elif min(errors) > 0:
        # On the log scale, no gain can exceed the error that is left.
        fall = further_fall([*upper], [*map(math.log, errors)], rows)
        gain = errors[-1] * -math.expm1(-fall)
    else:
        return None
    return gain if gain > WORTHWHILE * errors[-1] else None


def _interpret(
    curve: LearningCurve,
    points: Sequence[Fits],
    baseline: Sequence[Fits],
    metric: Metric,
    scorer: Scorer,
    trained: int,
) -> CurveReading | None:
    """The curve's trend, from a paired test of the largest size against about half of it."""
    scored = [size for size, value in enumerate(curve.test) if value is not None]
    if len(scored) < 2:
        return None
    last = scored[-1]
    half = min(scored[:-1], key=lambda size: abs(curve.sizes[size] - curve.sizes[last] / 2))
    more, fewer = (scorer.estimate(metric, points[size].test) for size in (last, half))
    value, more, fewer = more.value, more.compared, fewer.compared
    family = Family("curve", (("more", "fewer"),), metric)
    (pair,) = compare(scorer, family, {"more": points[last].test, "fewer": points[half].test})
    sign, low, high = more.metric.sign, pair.low, pair.high
    if low is not None and high is not None:
        low, high = sorted((sign * low, sign * high))
    error, gain = error_of(more.metric, fewer.value), sign * (more.value - fewer.value)
    change = Change(curve.sizes[half], curve.sizes[last], error, gain, low, high)
    score = Score(
        value=value,
        low=curve.test_low[last],
        high=curve.test_high[last],
        train=curve.train[last],
    )
    fitted = baseline and not baseline[last].error
    chance = scorer.score(metric, baseline[last].test).value if fitted else None
    return read(change, metric.info.spoken, trained, overfits=score.overfits(chance, metric.info))


def measure(test_set: TestSet, model: str, result: ModelResult) -> Fields:
    runs = test_set.runs
    if not runs[model].curve:
        return {}
    baseline = runs[BASELINE].curve if BASELINE in runs else ()
    return {"learning_curve": learning_curve(test_set, runs[model].curve, baseline)}


PARTS = [hooks.ON_MODEL.answered_by(measure)]
