"""Residuals, counted in bins so that a chart's size does not grow with the data."""

import numpy as np

from evalreport.data.slicing import bins_of
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.results.models import Density, ErrorBand, Histogram, Residuals

_GRID = 30
_BANDS = 8
_ROWS_IN_BAND = 30


def edges(values: Array, bins: int) -> Array:
    low, high = float(values.min()), float(values.max())
    # Too narrow a range has no room for distinct edges.
    if high - low <= 1e-9 * max(abs(low), abs(high), 1e-290):
        pad = max(abs(low) * 0.01, 0.5)
        low, high = low - pad, high + pad
    return np.linspace(low, high, bins + 1)


def histogram(values: Array) -> Histogram:
    bins = int(np.clip(np.sqrt(len(values)), 5, _GRID))
    counts, cuts = np.histogram(values, edges(values, bins))
    return Histogram(edges=cuts.tolist(), counts=counts.tolist())


def _density(x: Array, y: Array, x_edges: Array, y_edges: Array) -> Density:
    counts, _, _ = np.histogram2d(x, y, (x_edges, y_edges))
    cells = [(int(i), int(j), int(counts[i, j])) for i, j in np.argwhere(counts)]
    return Density(x_edges=x_edges.tolist(), y_edges=y_edges.tolist(), cells=cells)


def _band(truth: Truth, predicted: Array, baseline: Array | None) -> ErrorBand:
    actual = truth.values
    with np.errstate(invalid="ignore"):
        return ErrorBand(
            low=actual.min(),
            high=actual.max(),
            rows=len(actual),
            mae=truth.mean(np.abs(actual - predicted)),
            rmse=np.sqrt(truth.mean((actual - predicted) ** 2)),
            bias=truth.mean(actual - predicted),
            baseline_mae=None if baseline is None else truth.mean(np.abs(actual - baseline)),
        )


def residuals(truth: Truth, model: Prediction, baseline: Prediction | None) -> Residuals:
    actual, predicted = truth.values, model.values
    residual = actual - predicted
    # One scale for both axes keeps perfect predictions on the diagonal.
    both = edges(np.concatenate([actual, predicted]), _GRID)
    centred = edges(np.concatenate([residual, -residual]), _GRID + 1)
    return Residuals(
        predicted_by_actual=_density(actual, predicted, both, both),
        residual_by_predicted=_density(predicted, residual, edges(predicted, _GRID), centred),
        histogram=histogram(residual),
        mae=truth.mean(np.abs(actual - predicted)),
        by_size=[
            _band(truth.take(at), predicted[at], baseline.values[at] if baseline else None)
            for at in bins_of(actual, int(np.clip(len(actual) // _ROWS_IN_BAND, 2, _BANDS)))
        ],
    )
