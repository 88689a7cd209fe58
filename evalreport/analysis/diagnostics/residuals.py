"""Residuals, counted in bins so that a chart's size does not grow with the data."""

import numpy as np

from evalreport.analysis.binning import density, histogram, scale_of
from evalreport.data.slicing import bins_of
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.results.models import ErrorBand, Residuals
from evalreport.stats.disclosure import FEWEST_FOR_RANGE, Ends, bin_ends

_BANDS = 8
_ROWS_IN_BAND = 30


def _band(truth: Truth, predicted: Array, baseline: Array | None, ends: Ends) -> ErrorBand:
    actual = truth.values
    with np.errstate(invalid="ignore"):
        return ErrorBand(
            low=ends[0],
            high=ends[1],
            rows=len(actual),
            mae=truth.mean(np.abs(actual - predicted)),
            rmse=np.sqrt(truth.mean((actual - predicted) ** 2)),
            bias=truth.mean(actual - predicted),
            baseline_mae=None if baseline is None else truth.mean(np.abs(actual - baseline)),
        )


def residuals(truth: Truth, model: Prediction, baseline: Prediction | None) -> Residuals | None:
    actual, predicted = truth.values, model.values
    if len(actual) < FEWEST_FOR_RANGE:
        return None
    bands = bins_of(actual, int(np.clip(len(actual) // _ROWS_IN_BAND, 2, _BANDS)))
    residual = actual - predicted
    # One scale for both axes keeps perfect predictions on the diagonal.
    both = scale_of(actual, predicted)
    return Residuals(
        predicted_by_actual=density(actual, predicted, both, both),
        residual_by_predicted=density(
            predicted, residual, scale_of(predicted), scale_of(residual), around_zero=True
        ),
        histogram=histogram(residual, from_zero=True),
        mae=truth.mean(np.abs(actual - predicted)),
        by_size=[
            _band(truth.take(at), predicted[at], baseline.values[at] if baseline else None, ends)
            for at, ends in zip(bands, bin_ends(actual, bands), strict=True)
        ],
    )
