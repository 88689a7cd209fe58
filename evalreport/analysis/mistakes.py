"""Where a model goes wrong: its scores by class, or its residuals in bins."""

from collections.abc import Callable
from statistics import fmean

import numpy as np

from evalreport.analysis.binning import density, histogram, scale_of
from evalreport.analysis.hooks import Fields
from evalreport.analysis.testset import TestSet
from evalreport.data.slicing import bins_of
from evalreport.metrics import counts
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.results.mistakes import ClassReport, ClassScores, ErrorBand, Residuals
from evalreport.stats.disclosure import FEWEST_FOR_RANGE, Ends, bin_ends
from evalreport.stats.runs import mean_count, mean_counts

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
    """Scores by class. An answer that is no class is wrong, and has no cell in the matrix.

    With several runs, each score and count is the mean of theirs.
    """
    runs = prediction.without_tables.runs
    by_run = [counts.Counts.of(truth, run) for run in runs]
    rates = counts.precision, counts.recall, counts.f1
    precision, recall, f1 = (np.mean([rate(run)[0] for run in by_run], axis=0) for rate in rates)
    seen = np.any([counts.class_weights(truth, run, "macro") for run in by_run], axis=0)

    def average(kind: counts.Average) -> ClassScores:
        def mean(rate: counts.PerClass) -> float:
            pairs = ((rate(run)[0], counts.class_weights(truth, run, kind)) for run in by_run)
            return fmean(float(counts.mean_over_classes(*pair)) for pair in pairs)

        return ClassScores(
            label=f"{kind.capitalize()} average",
            precision=mean(counts.precision),
            recall=mean(counts.recall),
            f1=mean(counts.f1),
            support=len(truth),
        )

    # The last column is for answers that are no class, whose code is -1.
    size, tiled = len(truth.classes), truth.tiled(len(runs))
    cells = tiled.values * (size + 1) + Prediction.join(runs).values.astype(int) % (size + 1)
    in_all = np.bincount(cells, minlength=size * (size + 1)).reshape(size, -1)
    confusion = _mean_confusion(in_all, len(runs))[:, :-1]
    rows, shares, actual = truth.class_rows, None, by_run[0].actual
    if truth.weighted:
        weights = np.bincount(cells, tiled.relative_weights, in_all.size).reshape(size, -1)[:, :-1]
        shares = (weights / np.maximum(len(runs) * actual, 1e-300)[:, None]).tolist()
    return ClassReport(
        classes=[
            ClassScores(
                label=label,
                precision=precision[code] if seen[code] else None,
                recall=recall[code] if actual[code] else None,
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


def _mean_confusion(totals: Array, runs: int) -> Array:
    """The mean of the runs' matrices in whole rows, so that each class still adds up."""
    if runs == 1:
        return totals
    mistakes = totals * (np.arange(len(totals))[:, None] != np.arange(len(totals) + 1))
    # Two classes are rounded apart, as the counts at a threshold are.
    wrong = (mean_count if len(totals) == 2 else mean_counts)(mistakes.sum(axis=1), runs)
    confusion = mistakes // runs
    places = np.argsort(np.argsort(-(mistakes % runs), axis=1, kind="stable"), axis=1)
    confusion += places < (wrong - confusion.sum(axis=1))[:, None]
    np.fill_diagonal(confusion, totals.sum(axis=1) // runs - wrong)
    return np.asarray(confusion)


def residuals(truth: Truth, model: Prediction, baseline: Prediction | None) -> Residuals | None:
    """A regressor's errors in bins, or None if the rows are too few to publish them.

    With several runs, the histograms are of the first, and the mean errors of all.
    """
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
        mae=_over_runs(truth, model, np.abs),
        by_size=[
            _band(truth.take(rows), model.take(rows), baseline and baseline.take(rows), ends)
            for rows, ends in zip(bands, bin_ends(actual, bands), strict=True)
        ],
    )


def _over_runs(truth: Truth, model: Prediction, of_error: Callable[[Array], Array]) -> float:
    """The mean of a function of the errors, over the rows and the runs."""
    return fmean(truth.mean(of_error(truth.values - run.values)) for run in model.runs)


def _band(truth: Truth, model: Prediction, baseline: Prediction | None, ends: Ends) -> ErrorBand:
    """The errors of the rows whose true values lie between these `ends`."""
    with np.errstate(invalid="ignore"):
        return ErrorBand(
            low=ends[0],
            high=ends[1],
            rows=len(truth),
            mae=_over_runs(truth, model, np.abs),
            rmse=fmean(np.sqrt(_over_runs(truth, run, np.square)) for run in model.runs),
            bias=_over_runs(truth, model, np.positive),
            baseline_mae=None if baseline is None else _over_runs(truth, baseline, np.abs),
        )
