"""Partial dependence: a fitted model's mean prediction, with one feature set to each value in turn.

Friedman (2001), Greedy function approximation: a gradient boosting machine, section 8.2.
"""

import numpy as np

from evalreport.core.errors import describe_error
from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset
from evalreport.data.schema import is_free_text
from evalreport.execution.fits import Fit, Permutations, Responses
from evalreport.learners.learner import Predictor
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.thresholds import apply_threshold
from evalreport.results.base import DependenceScale
from evalreport.stats.disclosure import common, quantiles

# Each split varies more columns than are shown, since the top ones are known only at the end.
MOST_VARIED = 30
MOST_ROWS = 1_000
# A grid has these quantiles of a numeric column, or at most this many categories.
_QUANTILES = np.arange(1, 20) / 20
_GRID_LEVELS = 12
# The most categories of one column that get a coefficient.
MOST_LEVELS = 50


def vary_features(
    fit: Fit, predictor: Predictor, dataset: Dataset, permutations: Permutations
) -> Responses:
    """Partial dependence on a fit's most important features. On an error, returns the reason."""
    if permutations.losses is None:
        return Responses("It is for the most important columns, and importance is not available.")
    names, known = fit.learner.features, known_rows(fit, dataset)
    ranked = np.argsort(-permutations.losses.mean(axis=1), kind="stable")
    rows = sample(fit.split.test[_has_weight(dataset, fit.split.test)], MOST_ROWS, fit.learner.seed)
    truth, means = dataset.truth.take(rows), {}
    scale: DependenceScale = "target"
    try:
        for name in (names[index] for index in ranked[:MOST_VARIED]):
            column = dataset.columns[name]
            points = grid(column)
            seen = np.isin(points, column.values[known]) | (column.categories is None)
            if seen.sum() < 2:
                continue
            tiled = np.tile(rows, seen.sum())
            columns = {other: dataset.columns[other].take(tiled) for other in names}
            columns[name] = column.changed(tiled, np.repeat(points[seen], len(rows)))
            prediction = predictor.predict(predictor.features.apply(columns), None)
            scale, outputs = _outputs(apply_threshold(prediction, fit.threshold, truth), truth)
            curve = np.full((len(points), outputs.shape[1]), np.nan)
            by_point = outputs.reshape(seen.sum(), len(rows), -1)
            curve[seen] = np.average(by_point, axis=1, weights=truth.relative_weights)
            means[name] = curve.tolist()
    except MemoryError:
        return Responses("The rows with changed values did not fit in memory.")
    except Exception as error:
        return Responses(f"On rows with a changed value: {describe_error(error)}")
    return Responses(None, scale, means, len(rows))


def grid(column: Column) -> Array:
    """The values at which to compute a column's partial dependence. Empty for free text."""
    if column.categories is not None:
        return levels(column, 0 if is_free_text(column.categories) else _GRID_LEVELS)
    known = column.values[~column.missing]
    if len(np.unique(known)) <= len(_QUANTILES) and len(frequent := common(known)) > 1:
        return frequent
    points = quantiles(known, _QUANTILES)
    if len(points) < 3:
        # Nearly all rows have one value, so the others would go unseen.
        points = np.union1d(points, quantiles(known[~np.isin(known, points)], _QUANTILES))
    return points


def levels(column: Column, most: int = MOST_LEVELS) -> Array:
    """The codes of up to `most` of the commonest categories, sorted, with missing last.

    Categories too rare to be published are left out.
    """
    codes = common(column.values)
    rows = np.bincount(column.values + 1)[codes + 1]
    kept = codes[np.argsort(-rows, kind="stable")[:most]]
    return np.array(sorted(kept, key=lambda code: (code < 0, code)), column.values.dtype)


def known_rows(fit: Fit, dataset: Dataset) -> Array:
    """A fit's training rows, or all rows for a model that was fitted elsewhere."""
    return fit.split.train if fit.learner.trains else np.arange(len(dataset.y))


def sample(rows: Array, most: int, seed: int) -> Array:
    """The rows, or a seeded sample of them if there are more than `most`."""
    return rows if len(rows) <= most else np.random.default_rng(seed).choice(rows, most, False)


def _has_weight(dataset: Dataset, rows: Array) -> Array:
    return np.asarray(dataset.truth.relative_weights[rows] > 0)


def _outputs(prediction: Prediction, truth: Truth) -> tuple[DependenceScale, Array]:
    """The outputs to average, with a column for each class or one for a numeric target."""
    if not truth.classes:
        return "target", prediction.values[:, None]
    if prediction.probabilities is not None:
        return "probability", prediction.probabilities
    return "share", prediction.values[:, None] == np.arange(len(truth.classes))
