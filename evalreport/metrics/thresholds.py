"""Turns probabilities or decision scores into classes at a threshold, and finds the best one."""

import contextlib
from dataclasses import replace

import numpy as np

from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import NotAvailable

MOST_CUTS = 200


def positive_scores(prediction: Prediction, truth: Truth) -> Array:
    """What a threshold applies to: the positive class's probabilities, or else its scores."""
    ranking = prediction.scores if prediction.probabilities is None else prediction.probabilities
    if ranking is None:
        raise NotAvailable("A threshold needs probabilities or scores, and the model gives none.")
    return ranking[:, truth.positive]


def apply_threshold(prediction: Prediction, threshold: float | None, truth: Truth) -> Prediction:
    """Reassigns classes: positive where the score is at least `threshold`. None changes nothing."""
    if threshold is None:
        return prediction
    if prediction.other_runs:
        return prediction.in_each_run(lambda run: apply_threshold(run, threshold, truth))
    if prediction.probabilities is not None and not 0 <= threshold <= 1 + 1e-9:
        raise NotAvailable(
            f"The threshold {threshold:g} is no probability, and the model gives them."
        )
    flagged = positive_scores(prediction, truth) >= threshold
    return replace(
        prediction, values=(flagged == bool(truth.positive)).astype(int), unlabelled=None
    )


def best_threshold(metric: Metric, truth: Truth, prediction: Prediction) -> float:
    """The threshold with the best score on `metric`. Of several that tie, the middle one.

    It tries the midpoint below each positive row's score, for up to `MOST_CUTS` scores, and one
    threshold that flags no row. Below the lowest score it tries one that flags every row.
    """
    counted = np.flatnonzero(truth.relative_weights)
    truth, prediction = truth.take(counted), prediction.take(counted)
    if not len(counted):
        raise NotAvailable("Every scored row has a weight of 0.")
    scores = positive_scores(prediction, truth)
    distinct = np.unique(scores)
    # Lowering a threshold gains nothing until it reaches another positive row.
    places = np.searchsorted(distinct, np.unique(scores[truth.values == truth.positive]))
    if len(places) > MOST_CUTS:
        places = places[np.linspace(0, len(places) - 1, MOST_CUTS).round().astype(int)]
    least, most = (0, 1) if prediction.probabilities is not None else distinct[[0, -1]] + [-1, 1]
    edges = np.concatenate([[least], distinct, [most]])
    places = np.append(places, len(distinct))
    halfway = edges[places] / 2 + edges[places + 1] / 2
    options = np.where(places > 0, np.maximum(halfway, np.nextafter(edges[places], np.inf)), least)
    by_threshold = {}
    for option in options.tolist():
        with contextlib.suppress(NotAvailable):
            by_threshold[option] = metric.oriented(
                metric.score(truth, apply_threshold(prediction, option, truth))
            )
    if not by_threshold:
        # This raises the reason why no threshold has a score.
        metric.score(truth, apply_threshold(prediction, options[0], truth))
    best = max(by_threshold.values())
    tied = [option for option, score in by_threshold.items() if score >= best - 1e-12 * abs(best)]
    return float(tied[(len(tied) - 1) // 2])
