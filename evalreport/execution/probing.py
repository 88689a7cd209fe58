"""The values at which a fitted model is tried. They go by the whole column, so splits agree."""

import numpy as np

from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset
from evalreport.data.schema import is_free_text
from evalreport.execution.fits import Fit
from evalreport.metrics.prediction import Array
from evalreport.stats.disclosure import common, quantiles

MOST_LEVELS = 50
_GRID_LEVELS = 12
_SHARES = np.arange(1, 20) / 20


def levels(column: Column, most: int = MOST_LEVELS) -> Array:
    """The codes of the commonest categories that may be named, in order and with missing last."""
    codes = common(column.values)
    rows = np.bincount(column.values + 1)[codes + 1]
    kept = codes[np.argsort(-rows, kind="stable")[:most]]
    return np.array(sorted(kept, key=lambda code: (code < 0, code)), column.values.dtype)


def grid(column: Column) -> Array:
    """The values for a column's partial dependence. Free text has none."""
    if column.categories is not None:
        return levels(column, 0 if is_free_text(column.categories) else _GRID_LEVELS)
    known = column.values[~column.missing]
    if len(np.unique(known)) <= len(_SHARES) and len(held := common(known)) > 1:
        return held
    if len(points := quantiles(known, _SHARES)) < 3:
        # Nearly all rows have one value, so the others would go unseen.
        points = np.union1d(points, quantiles(known[~np.isin(known, points)], _SHARES))
    return points


def known_rows(fit: Fit, dataset: Dataset) -> Array:
    """The rows whose values a fit has met. One from elsewhere is taken to know them all."""
    return fit.split.train if fit.learner.trains else np.arange(len(dataset.y))


def sample(rows: Array, most: int, seed: int) -> Array:
    return rows if len(rows) <= most else np.random.default_rng(seed).choice(rows, most, False)
