"""Where a model goes wrong: its scores by class, or its residuals in bins."""

import numpy as np

from evalreport.analysis.binning import density, histogram, scale_of
from evalreport.analysis.hooks import Fields
from evalreport.analysis.testset import TestSet
from evalreport.data.slicing import bins_of
from evalreport.metrics import counts
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.results.mistakes import ClassReport, ClassScores, ErrorBand, Residuals
from evalreport.stats.disclosure import FEWEST_FOR_RANGE, Ends, bin_ends

_BANDS = 8
_ROWS_IN_BAND = 30


def mistakes(test_set: TestSet, model: str) -> Fields:
    """A classifier's report by class, or a regressor's residuals."""
    task, truth, prediction = test_set.dataset.task, test_set.truth, test_set.predicted(model)
    if not prediction.has_values:
        return {}
    if task.classes:
        return {"class_report": class_report(truth, prediction)}
    if task.has_target:
        return {"residuals": residuals(truth, prediction, test_set.baseline)}
    return {}


def class_report(truth: Truth, prediction: Prediction) -> ClassReport:
    """Scores by class. An answer that is no class is wrong, and has no cell in the matrix."""
    totals = counts.Counts.of(truth, prediction)
    precision, recall, f1 = (
        rate(totals)[0] for rate in (counts.precision, counts.recall, counts.f1)
    )
    seen = counts.class_weights(truth, totals, "macro")

    def average(kind: counts.Average) -> ClassScores:
        weights = counts.class_weights(truth, totals, kind)
        return ClassScores(
            label=f"{kind.capitalize()} average",
            precision=float(counts.mean_over_classes(precision, weights)),
            recall=float(counts.mean_over_classes(recall, weights)),
            f1=float(counts.mean_over_classes(f1, weights)),
            support=len(truth),
        )

    size, matched = len(truth.classes), prediction.values >= 0
    cells = (truth.values * size + prediction.values)[matched]
    confusion = np.bincount(cells, minlength=size**2).reshape(size, size)
    rows, shares = truth.class_rows, None
    if truth.weighted:
        weights = np.bincount(cells, truth.relative_weights[matched], size**2).reshape(size, size)
        shares = (weights / np.maximum(totals.actual, 1e-300)[:, None]).tolist()
    return ClassReport(
        classes=[
            ClassScores(
                label=label,
                precision=precision[code] if seen[code] else None,
                recall=recall[code] if totals.actual[code] else None,
                f1=f1[code] if seen[code] else None,
                support=int(rows[code]),
            )
            for code, label in enumerate(map(str, truth.classes))
        ],
        macro=average("macro"),
        weighted=average("weighted"),
        confusion=confusion.tolist(),
        weighted_shares=shares,
    )


def residuals(truth: Truth, model: Prediction, baseline: Prediction | None) -> Residuals | None:
    """A regressor's errors in bins, or None if the rows are too few to publish them."""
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
            _band(
                truth.take(rows), predicted[rows], baseline.values[rows] if baseline else None, ends
            )
            for rows, ends in zip(bands, bin_ends(actual, bands), strict=True)
        ],
    )


def _band(truth: Truth, predicted: Array, baseline: Array | None, ends: Ends) -> ErrorBand:
    """The errors of the rows whose true values lie between these `ends`."""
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
