"""Checks on a forecast: its lags, its series, and its models against the naive forecast."""

from collections.abc import Iterable

import numpy as np

from evalreport.analysis.checks.check import (
    CannotCheck,
    Evaluated,
    Remark,
    Remarks,
    data_check,
    model_check,
    note,
    voiding,
    warning,
)
from evalreport.analysis.checks.lags import lags_within, near_lags, reach_of
from evalreport.data.history import History
from evalreport.data.series import SHARED
from evalreport.execution.experiment import Experiment
from evalreport.learners.naive import fallback_note, fallen_back
from evalreport.metrics.prediction import Array
from evalreport.resampling.splits import Split
from evalreport.results.forecast import is_ahead_unproven, steps_ahead, why_unproven
from evalreport.results.rounding import decimals, number, places_apart, with_interval
from evalreport.results.wording import count, joined, quoted
from evalreport.topics.forecast.measure import naive_baseline, without_history

# Series without a history are a warning, not a note, from this share of the test rows.
_MANY = 0.05


@data_check("lagged-target")
def lagged_target(experiment: Experiment) -> Remarks:
    if (history := experiment.splitter.history) is None or not experiment.features:
        return None
    if not (lags := near_lags(experiment)):
        return _lags_in_final(experiment, history)
    lead, reach = min(lag.steps for lag in lags.values()), reach_of(experiment, history)
    listed = joined([f"{quoted(name)} ({lag})" for name, lag in lags.items()], "columns")
    text = (
        f"Test rows lie up to {count(reach, 'step')} after their training rows, yet they are told "
        f"the target's own past, in {listed}. The scores of a model that reads that are for "
        f"{steps_ahead(lead)}. To forecast further, use lags of {reach:,} or more; if that is as "
        f"far as you need, set horizon = {lead}"
    )
    voids = {
        model: f"is scored for {steps_ahead(min(lags[name].steps for name in read))}, not {reach:,}"
        for model, read in experiment.readers([*lags]).items()
    }
    return [
        voiding(text + (" and no gap." if experiment.splitter.spec.gap else "."), voids, [*lags])
    ]


def _lags_in_final(experiment: Experiment, history: History) -> Remarks:
    """A warning if the final test set runs further ahead than lags that suit the folds."""
    final = experiment.final
    if final is None or not (lags := dict(lags_within(experiment, [final]))):
        return []
    reach = int(history.ahead(final.train, final.test).max())
    lead = min(lag.steps for lag in lags.values())
    listed = joined([f"{quoted(name)} ({lag})" for name, lag in lags.items()], "columns")
    text = (
        f"The final test rows lie up to {count(reach, 'step')} after their training rows, yet they "
        f"are told the target's own past, in {listed}. Its scores are for {steps_ahead(lead)}, "
        "and flatter a model against a naive forecast. Shorten the final test set, or use longer "
        "lags."
    )
    return [warning(text, [*lags])]


@data_check("unnamed-series")
def unnamed_series(experiment: Experiment) -> Remarks:
    history = experiment.splitter.history
    if history is None or history.repeats is None:
        return None
    if len(np.unique(history.places)) > (1 - SHARED) * len(history.y):
        return []
    return [
        note(
            "Rows share their times, and no column or two tell them apart, so the naive forecast "
            "is the mean of the last time's rows. If they are several series, that is easy to "
            "beat: name their columns in series."
        )
    ]


@data_check("short-series")
def short_series(experiment: Experiment) -> Remarks:
    history, splits = experiment.splitter.history, experiment.named_splits.values()
    scaled = any(metric.requires.scales for metric in experiment.named_metrics)
    if history is None or not history.has_past or not (history.columns or scaled):
        return None
    tested, remarks = sum(len(split.test) for split in splits), []

    def remark(rows: Array, fault: str, effect: str) -> Remark:
        names = [quoted(history.names[code]) for code in np.unique(history.series[rows])]
        subject, listed = "The series has", ""
        if history.columns:
            verb = "has" if len(names) == 1 else "have"
            subject = f"{len(names):,} of {len(history.names):,} series {verb}"
            listed = f": {joined(names, 'series')}"
        return (warning if len(rows) >= _MANY * tested else note)(
            f"{subject} {fault}{listed}. That is {len(rows):,} of {tested:,} test rows. {effect}"
        )

    if len(new := without_history(history, splits)):
        effect = "A naive forecast gives them the mean of all training rows"
        effect += ", and MASE leaves them out." if scaled else "."
        remarks.append(remark(new, "no history in a split that tests it", effect))
    if history.backtest and len(stale := _stale(history, splits)):
        effect = "The baselines and the models here know less of them than the backtest's did."
        remarks.append(remark(stale, "a history that stops before a cutoff", effect))
    if scaled:
        flat = [s.test[np.isnan(history.scales(s.train)[history.series[s.test]])] for s in splits]
        if len(rows := np.setdiff1d(np.concatenate(flat), new)):
            apart = count(history.period, "step")
            fault = f"no two values {apart} apart that differ, in a split's training rows"
            remarks.append(remark(rows, fault, "MASE has no scale for them, and leaves them out."))
    return remarks


def _stale(history: History, splits: Iterable[Split]) -> Array:
    """A backtest's test rows whose series has known values, but not the one at their cutoff."""
    stale = []
    for split in splits:
        last = history.last_steps(split.train)[history.series[split.test]]
        origins = history.steps[split.test] - history.ahead(split.train, split.test)
        stale.append(split.test[(last >= 0) & (last < origins)])
    return np.concatenate(stale)


@model_check("naive-fallback")
def naive_fallback(evaluated: Evaluated) -> Remarks:
    splitter, tests = evaluated.experiment.splitter, evaluated.run.outer.test
    if tests[0].fell_back is None:
        return None
    is_many = len(fallen_back(splitter, tests)) >= _MANY * len(splitter.outer[0].tested)
    return [(warning if is_many else note)(text) for text in fallback_note(splitter, tests)]


@model_check("no-better-than-naive")
def no_better_than_naive(evaluated: Evaluated) -> Remarks:
    forecast = evaluated.dataset.forecast
    if forecast is None or (versus := forecast.models.get(evaluated.name)) is None:
        return None
    baseline = naive_baseline(evaluated.experiment)
    # The no-better-than-baseline check has already made this comparison.
    if (baseline and baseline.period == 1 and versus.lead is None) or not versus.comparison:
        return None
    pair, score = versus.comparison, evaluated.dataset.primary(evaluated.name)
    if pair.difference is None:
        raise CannotCheck(pair.note or "There is no score to compare.")
    if pair.verdict == "better":
        return []
    hopeful = pair.difference * evaluated.metric.sign > 0
    rival, info = f"repeating {forecast.last_value(versus.lead)}", evaluated.metric.info
    claim = f"{'does worse than' if pair.verdict == 'worse' else 'is not shown to beat'} {rival}"
    if is_ahead_unproven(pair, info):
        claim = f"scores better than {rival}{why_unproven(score, versus.naive, info)}"
    fix = "More test periods could settle it." if hopeful else "Try other features, or use that."
    scores = score.value, versus.naive.value
    places = places_apart(*scores, decimals(score.value, score.low, score.high))
    gap = with_interval(pair.difference, *pair.interval or (None, None), signed=True, places=places)
    text = (
        f"It {claim}. {evaluated.metric.title}: "
        f"{' against '.join(number(x, places) for x in scores)}, a difference of {gap}. "
        f"{fix if pair.tested else pair.note or fix}"
    )
    return [(note if hopeful else warning)(text)]
