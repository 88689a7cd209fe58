"""Permutation importance: scores a fitted model with one feature shuffled at a time."""

import numpy as np

from evalreport.core.errors import describe_error
from evalreport.data.columns import Columns
from evalreport.data.dataset import Dataset
from evalreport.execution.fits import Fit, Permutations
from evalreport.learners.learner import Predictor
from evalreport.metrics.prediction import Array
from evalreport.metrics.statistic import NotAvailable
from evalreport.metrics.thresholds import apply_threshold

SHUFFLES = 5
MOST_ROWS = 10_000


def permute_features(fit: Fit, predictor: Predictor, dataset: Dataset) -> Permutations | None:
    """A fit's importances, or None if not requested. If shuffled rows fail, returns the reason."""
    if fit.importance is None:
        return None
    random = np.random.default_rng(fit.learner.seed)
    rows = fit.split.test
    if len(rows) > MOST_ROWS:
        rows = random.choice(rows, MOST_ROWS, replace=False)
    metric = fit.importance.find(dataset.task, dataset.truth, fit.learner.code)
    truth = dataset.scaled_truth([(fit.split.train, rows)]).take(rows)
    needs = metric.needs if fit.threshold is None else None

    units = (
        np.arange(len(rows))
        if truth.groups is None
        else np.unique(truth.groups, return_inverse=True)[1]
    )

    def scores(columns: Columns) -> tuple[Array, Array | None]:
        """Each shuffle's score, with higher better, and each row's or group's mean influence."""
        prediction = apply_threshold(
            predictor.predict(predictor.features.apply(columns), needs), fit.threshold, truth
        )
        copies = np.arange(len(prediction.values)).reshape(-1, len(rows))
        parts = [prediction.take(copy) for copy in copies]
        values = np.array([metric.score(truth, part) for part in parts])
        with np.errstate(all="ignore"):
            by_shuffle = [metric.statistic(truth, part).influence() for part in parts]
        influences = [influence for influence in by_shuffle if influence is not None]
        side = 1 if metric.ideal is None else np.sign(values.mean() - metric.ideal)
        oriented = np.array([*map(metric.oriented, values)])
        return oriented, side * np.bincount(
            units, np.mean(influences, axis=0)
        ) if influences else None

    # All shuffles of a feature go through one call, as most of a small call's time is overhead.
    tiled = np.tile(rows, SHUFFLES)
    intact = {name: dataset.columns[name].take(tiled) for name in fit.learner.features}
    order = np.concatenate([random.permutation(rows) for _ in range(SHUFFLES)])
    try:
        (intact_scores, influence), shuffled, moments = scores(intact), [], []
        for name in intact:
            mixed = dataset.columns[name].changed(tiled, dataset.columns[name].values[order])
            values, shuffled_influence = scores({**intact, name: mixed})
            shuffled.append(values)
            if influence is not None and shuffled_influence is not None:
                moments.append(
                    [((influence - shuffled_influence) ** power).sum() for power in (2, 3)]
                )
    except NotAvailable as reason:
        return Permutations(
            None, len(rows), f"{metric.title} is not available in a split. {reason}"
        )
    except MemoryError:
        return Permutations(None, len(rows), "The shuffled rows did not fit in memory.")
    except Exception as error:
        return Permutations(None, len(rows), f"On shuffled rows: {describe_error(error)}")
    losses = intact_scores - np.array(shuffled)
    return Permutations(losses, len(rows), moments=np.array(moments) if moments else None)
