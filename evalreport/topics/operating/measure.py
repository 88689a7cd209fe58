"""What each threshold catches and costs: counts, rates, costs, gains and net benefit."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalreport.analysis import hooks
from evalreport.analysis.curves import Sweep
from evalreport.analysis.hooks import Fields
from evalreport.analysis.testset import TestSet
from evalreport.metrics.metric import Metric
from evalreport.metrics.operating import prices
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.thresholds import positive_scores
from evalreport.results.geometry import Curve
from evalreport.results.operating import (
    RECALL_SLACK,
    ROUND_RECALLS,
    Costs,
    ThresholdCounts,
    Thresholds,
)
from evalreport.results.rounding import decimals
from evalreport.stats.disclosure import roundest
from evalreport.stats.runs import mean_count

_EVEN_STEPS = 50
_QUANTILES = 40
_MOST_PLACES = 10
# A decision curve's x axis ends at the first of these that is at least twice the prevalence and the
# study's thresholds.
_ENDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


def thresholds(
    truth: Truth, prediction: Prediction, metrics: Sequence[Metric], chosen: float | None
) -> Thresholds:
    """Rates, counts and costs at a range of thresholds, with any `chosen` one among them.

    With several runs, each is the mean of theirs at that threshold.
    """
    runs = prediction.runs
    by_run = [Sweep.of(positive_scores(run, truth), truth.positive, truth) for run in runs]
    truth, prediction = truth.tiled(len(runs)), Prediction.join(runs)
    scores, chances = positive_scores(prediction, truth), prediction.probabilities is not None
    sweep = Sweep.of(scores, truth.positive, truth) if len(runs) > 1 else by_run[0]
    used = _default(truth, prediction) if chosen is None else chosen
    # Counts are of all rows, even those of no weight, as in the confusion matrix.
    rows = Sweep.of(scores, truth.positive, replace(truth, weights=np.ones(len(truth))))
    grid, priced = _cuts(sweep, chances), [m for m in metrics if m.builtin == "cost"]
    best = [*_for_recalls(sweep, rows), *(_cheapest(truth, prediction, rows, m) for m in priced)]
    exact = [_just_below(rows, index) for index in best if index + 1 < len(rows.scores)]
    # The lowest score needs no threshold of its own, since the grid has one.
    cuts = np.unique([*grid, *exact, *([] if used is None else [used])])
    flagged, caught_weight = np.stack([run.at(cuts) for run in by_run], axis=1)
    positives, flagging = by_run[0].caught[-1], (flagged > 0).sum(axis=0)
    precisions = (caught_weight / np.where(flagged > 0, flagged, 1)).sum(axis=0)
    flagged_rows, caught = rows.at(cuts)
    cases = rows.caught[-1] // len(runs)
    return Thresholds(
        scale="probability" if chances else "score",
        thresholds=cuts.tolist(),
        precision=(precisions / np.where(flagging, flagging, np.nan)).tolist(),
        recall=(caught_weight / positives).mean(axis=0).tolist(),
        f1=(2 * caught_weight / (flagged + positives)).mean(axis=0).tolist(),
        counts=ThresholdCounts(
            positives=cases,
            negatives=rows.flagged[-1] // len(runs) - cases,
            caught=(cases - mean_count(rows.caught[-1] - caught, len(runs))).tolist(),
            false_alarms=mean_count(flagged_rows - caught, len(runs)).tolist(),
        ),
        used=used,
        costs={m.name: _costs(truth, prediction, cuts, m) for m in priced},
    )


def _as_written(rates: Thresholds) -> Thresholds:
    """Thresholds on a negated score, put back on the scale of the score itself."""
    # Subtracting from 0 avoids a threshold of -0.
    cuts = [0 - cut for cut in rates.thresholds]
    used = None if rates.used is None else 0 - rates.used
    return rates.model_copy(update={"thresholds": cuts, "used": used, "at_most": True})


def _default(truth: Truth, prediction: Prediction) -> float | None:
    """The default threshold (0.5, or 0 for scores), or None if the predictions disagree with it."""
    if not prediction.has_values:
        return None
    usual = 0.0 if prediction.probabilities is None else 0.5
    scores = positive_scores(prediction, truth).astype(float)
    for threshold in (usual, math.nextafter(usual, 1)):
        if np.array_equal(scores >= threshold, prediction.values == truth.positive):
            return threshold
    return None


def _cuts(sweep: Sweep, chances: bool) -> list[float]:
    """Candidate thresholds: an even grid and the scores' quantiles, rounded down to few digits."""
    quantiles = sweep.quantiles(_QUANTILES).astype(float)
    if chances:
        even = np.linspace(0, 1, _EVEN_STEPS + 1).round(2).tolist()
        return [*even, *(_floor(q, decimals(min(q, 1 - q))) for q in quantiles.tolist())]
    low, high = np.quantile(quantiles, [0.25, 0.75])
    even = np.linspace(quantiles[0], quantiles[-1], _EVEN_STEPS + 1).tolist()
    return [_floor(cut, decimals(high, low, high) + 1) for cut in (*even, *quantiles.tolist())]


def _for_recalls(sweep: Sweep, rows: Sweep) -> Iterator[int]:
    """For each round recall, the index of the score that reaches it with the fewest false alarms.

    Of several that tie, it catches the most. The index is into `rows`, the unweighted sweep.
    """
    alarms, (_, caught) = rows.flagged - rows.caught, sweep.at(rows.scores)
    for recall in ROUND_RECALLS:
        first = np.searchsorted(caught, (recall - RECALL_SLACK) * caught[-1])
        yield int(np.searchsorted(alarms, alarms[first], side="right")) - 1


def _cheapest(truth: Truth, prediction: Prediction, sweep: Sweep, metric: Metric) -> int:
    """The index of the score that costs least as a threshold."""
    rising = _costs(truth, prediction, sweep.scores[::-1], metric).values
    return int(np.argmin(rising[::-1]))


def _just_below(sweep: Sweep, index: int) -> float:
    """A round threshold between a score and the next lower one, which discloses neither."""
    inside, outside = sweep.scores[index : index + 2].astype(float).tolist()
    return max(roundest(outside, inside), math.nextafter(outside, math.inf))


def _floor(value: float, places: int) -> float:
    places = min(places, _MOST_PLACES)
    nearest = round(value, places)
    return nearest if nearest <= value else round(nearest - 10**-places, places)


def _costs(truth: Truth, prediction: Prediction, cuts: Array, metric: Metric) -> Costs:
    scores = positive_scores(prediction, truth)
    stakes = prices(truth, **metric.params) * truth.relative_weights / truth.relative_weights.sum()
    positive, passed = truth.values == truth.positive, np.searchsorted(cuts, scores, side="right")
    # Cumulative misclassification costs of the rows below each threshold. The last is the total.
    misses, spared = (
        np.bincount(passed, stakes * rows, len(cuts) + 1).cumsum() for rows in (positive, ~positive)
    )
    values = misses + (spared[-1] - spared)
    used = stakes @ (prediction.values != truth.values) if prediction.has_values else None
    return Costs(values=values[:-1].tolist(), all=spared[-1], none=misses[-1], used=used)


def gains(sweep: Sweep, metrics: Sequence[Metric]) -> Curve | None:
    """The cumulative gains curve, if a metric is a lift. Rows that tie count in proportion."""
    if not (tops := [m.params["top"] for m in metrics if m.builtin == "lift"]):
        return None
    shares = np.unique([*np.arange(101) / 100, *tops])
    flagged, caught = (np.append(0, sums / sums[-1]) for sums in (sweep.flagged, sweep.caught))
    return Curve(x=shares.tolist(), y=np.interp(shares, flagged, caught).tolist())


def _mean_gains(truth: Truth, prediction: Prediction, metrics: Sequence[Metric]) -> Curve | None:
    positive = truth.positive or 0
    rankings = (run.ranking for run in prediction.runs if run.ranking is not None)
    sweeps = (Sweep.of(ranking[:, positive], positive, truth) for ranking in rankings)
    if not (runs := [*filter(None, (gains(sweep, metrics) for sweep in sweeps))]):
        return None
    return Curve(x=runs[0].x, y=np.mean([run.y for run in runs], axis=0).tolist())


def net_benefit(truth: Truth, prediction: Prediction, metrics: Sequence[Metric]) -> Curve | None:
    """The decision curve of Vickers and Elkin (2006)."""
    named = [m.params["threshold"] for m in metrics if m.builtin == "net_benefit"]
    if not named or prediction.probabilities is None:
        return None
    # The benefit is a mean over rows, so that of all runs' rows is the mean of the runs'.
    truth, prediction = truth.tiled(len(prediction.runs)), Prediction.join(prediction.runs)
    sweep = Sweep.of(positive_scores(prediction, truth), truth.positive, truth)
    needed = 2 * max(*named, sweep.caught[-1] / sweep.flagged[-1])
    end = next((end for end in _ENDS if end >= needed), 1)
    even = np.linspace(0, end, _EVEN_STEPS + 1).round(6)
    cuts = np.unique([*even[even < 1], *named])
    flagged, caught = sweep.at(cuts)
    benefit = (caught - (flagged - caught) * cuts / (1 - cuts)) / sweep.flagged[-1]
    return Curve(x=cuts.tolist(), y=benefit.tolist())


def measure(test_set: TestSet, model: str) -> Fields:
    """The thresholds, gains and net benefit of a classifier of two classes."""
    truth, prediction, metrics = (
        test_set.truth,
        test_set.predicted(model),
        test_set.experiment.named_metrics,
    )
    if not test_set.dataset.task.is_binary or prediction.ranking is None:
        return {}
    rates = thresholds(truth, prediction, metrics, test_set.threshold(model))
    return {
        "thresholds": _as_written(rates) if test_set.flags_low_scores(model) else rates,
        "gains": _mean_gains(truth, prediction, metrics),
        "net_benefit": net_benefit(truth, prediction, metrics),
    }


PARTS = [hooks.ON_CURVES.answered_by(measure)]
