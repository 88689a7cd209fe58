"""The built-in metrics, in a table for each kind of target."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from evalreport.metrics import calibration, counts, losses, operating, ranking
from evalreport.metrics.metric import (
    ANY_ROWS,
    ENOUGH_CASES,
    SMALL_FOLD,
    TWO_CLASSES,
    Formula,
    Metric,
    Requirements,
    Size,
    loss,
    share,
)
from evalreport.metrics.quantiles import QUANTILE_METRICS
from evalreport.stats.weights import median

_ENOUGH_ROWS = Requirements(rows=SMALL_FOLD)
_SPREAD = Requirements(rows=SMALL_FOLD, spread=True)
_AVERAGING = {
    "macro": ", averaged over the classes",
    "weighted": ", averaged over the classes by their size",
    "micro": ", with all classes' counts added up",
}
_AGREEMENT = "agreement with the truth, from 0 for guessing to 1 for no mistake"


def over_classes(metric: Metric, average: str) -> Metric:
    """The metric, with a title and a meaning that say how it is averaged, if it is."""
    if average not in _AVERAGING:
        return metric
    meaning = metric.meaning.format(rows="a class's rows") + _AVERAGING[average]
    return replace(metric, title=f"{metric.title} ({average})", meaning=meaning)


def _explained(title: str, meaning: str, formula: Formula, **more: Any) -> Metric:
    """Builds a skill score such as R²: the fraction of a constant's error that a model removes."""
    return Metric(title=title, meaning=meaning, formula=formula, range=(-math.inf, 1), **more)


def _agreement(title: str, meaning: str, formula: Formula, **more: Any) -> Metric:
    """A metric from -1 to 1, on which guessing scores 0."""
    more = {"requires": TWO_CLASSES, "range": (-1, 1), "size": counts.mixed_rows, **more}
    return Metric(title=title, meaning=meaning, formula=formula, **more)


def averaged(
    title: str, meaning: str, per_class: counts.PerClass, average: counts.Average
) -> Metric:
    """Builds a metric from a per-class one such as recall, for one class or averaged over them."""
    formula, size = counts.averaged(per_class, average), counts.size_of(per_class, average)
    return over_classes(share(title, meaning, formula, size), average)


def _auc(
    title: str,
    judged: ranking.Judged = ranking.present_classes,
    *,
    calibrated: bool = True,
    **how: bool,
) -> Metric:
    return share(
        title,
        "how often {rows} are ranked above other rows, from 0.5 for guessing to 1",
        ranking.auc(judged, calibrated=calibrated, **how),
        counts.all_rows if how.get("weighted") else counts.balanced_rows,
        needs="probabilities" if calibrated else "scores",
        kind="auc",
    )


def _average_precision(judged: ranking.Judged, size: Size) -> Metric:
    meaning = "the share of alarms that are right, on average, as ever more of {rows} are found"
    formula = partial(ranking.average_precision, judged)
    return share("Average precision", meaning, formula, size, needs="scores")


def _calibration(title: str, meaning: str, formula: Formula, ideal: float, **more: Any) -> Metric:
    more = {"requires": ENOUGH_CASES, "needs": "probabilities", "higher_is_better": False, **more}
    return Metric(title=title, meaning=meaning, formula=formula, ideal=ideal, **more)


_ACCURACY = share(
    "Accuracy",
    "the share of rows that are answered rightly",
    counts.accuracy,
    counts.all_rows,
    kind="accuracy",
    requires=ANY_ROWS,
)
_PRECISION = "the share of the rows flagged as {rows} that really are"
_PER_CLASS: dict[str, tuple[str, str, counts.PerClass]] = {
    "precision": ("Precision", _PRECISION, counts.precision),
    "recall": ("Recall", "the share of {rows} that are found", counts.recall),
    "f1": ("F1", "a score from 0 to 1 for finding {rows} without false alarms", counts.f1),
    "jaccard": (
        "Jaccard index",
        "the share of hits among hits, misses and false alarms on {rows}",
        counts.jaccard,
    ),
}
_SPECIFICITY = "Specificity", "the share of other rows that are not taken for {rows}"
_AVERAGES: tuple[counts.Average, ...] = ("macro", "weighted")
_BRIER = loss(
    "Brier score",
    "the mean squared error of the probabilities",
    losses.mean(losses.brier),
    needs="probabilities",
    range=(0, 1),
    citation="Brier, 1950",
)
_AUCS = {
    "roc_auc_ovr": _auc("ROC AUC (one against the rest)"),
    "roc_auc_ovo": _auc("ROC AUC (pairwise)", pairwise=True),
    "roc_auc_ovr_weighted": _auc("ROC AUC (one against the rest, weighted)", weighted=True),
    "roc_auc_ovo_weighted": _auc("ROC AUC (pairwise, weighted)", pairwise=True, weighted=True),
}
_ERROR_REMOVED = "the share of a constant guess's error that a model removes"

_CLASSIFICATION: dict[str, Metric] = {
    "accuracy": _ACCURACY,
    "balanced_accuracy": share(
        "Balanced accuracy",
        "the share of a class's rows that are answered rightly, with every class counted alike",
        counts.from_counts(counts.balanced_accuracy),
        counts.balanced_rows,
    ),
    **{
        f"{name}_{average}": averaged(*rate, average)
        for name, rate in _PER_CLASS.items()
        for average in _AVERAGES
    },
    # In single-label classification, micro precision, recall and F1 all equal accuracy.
    **{
        f"{name}_micro": over_classes(replace(_ACCURACY, title=title, meaning=meaning), "micro")
        for name, (title, meaning, _) in _PER_CLASS.items()
        if name != "jaccard"
    },
    "jaccard_micro": over_classes(
        share(*_PER_CLASS["jaccard"][:2], counts.micro_jaccard, counts.all_rows, requires=ANY_ROWS),
        "micro",
    ),
    "matthews_corrcoef": _agreement(
        "MCC", _AGREEMENT, counts.from_counts(counts.matthews), citation="Matthews, 1975"
    ),
    "kappa": _agreement(
        "Cohen's kappa", _AGREEMENT, counts.from_counts(counts.kappa), citation="Cohen, 1960"
    ),
    **{
        name: _agreement(
            title,
            f"{_AGREEMENT}, where a mistake counts by {cost}",
            counts.weighted_kappa(power),
            requires=replace(TWO_CLASSES, order=True),
            citation="Cohen, 1968",
        )
        for name, title, cost, power in (
            ("kappa_linear", "Linear kappa", "its distance", 1),
            ("kappa_quadratic", "Quadratic kappa", "its distance squared", 2),
        )
    },
    "log_loss": loss(
        "Log loss",
        "the error of the probabilities, where confident mistakes cost most",
        losses.mean(losses.log_loss),
        needs="probabilities",
    ),
    "d2_log_loss_score": _explained(
        "D² (log loss)",
        _ERROR_REMOVED,
        losses.d2_log_loss,
        needs="probabilities",
        requires=TWO_CLASSES,
    ),
    "d2_brier_score": _explained(
        "D² (Brier)", _ERROR_REMOVED, losses.d2_brier, needs="probabilities", requires=TWO_CLASSES
    ),
}

BINARY: dict[str, Metric] = {
    **_CLASSIFICATION,
    **{name: averaged(*rate, "positive") for name, rate in _PER_CLASS.items()},
    "specificity": averaged(*_SPECIFICITY, counts.recall, "negative"),
    "roc_auc": _auc("ROC AUC", ranking.positive_class, calibrated=False),
    # Two classes have one curve, so there is nothing to average.
    **{name: _auc(auc.title, ranking.positive_class) for name, auc in _AUCS.items()},
    "average_precision": _average_precision(ranking.positive_class, counts.positive_rows),
    "brier_score": _BRIER,
    "positive_likelihood_ratio": loss(
        "Positive likelihood ratio",
        "how many times as often {rows} are flagged as other rows are",
        counts.from_counts(counts.positive_likelihood_ratio),
        higher_is_better=True,
        requires=TWO_CLASSES,
    ),
    "negative_likelihood_ratio": loss(
        "Negative likelihood ratio",
        "how many times as often {rows} go unflagged as other rows do",
        counts.from_counts(counts.negative_likelihood_ratio),
        requires=TWO_CLASSES,
    ),
    "npv": averaged(
        "NPV",
        "the share of the rows that are not flagged that really are no {rows}",
        counts.precision,
        "negative",
    ),
    "ks": share(
        "KS",
        "the most by which the share of {rows} found exceeds the share of others flagged",
        operating.swept(operating.ks),
        counts.balanced_rows,
        needs="scores",
        requires=ENOUGH_CASES,
    ),
    "gini": _agreement(
        "Gini",
        "how well {rows} are ranked above other rows, from 0 for guessing to 1",
        ranking.gini,
        needs="scores",
        kind="auc",
    ),
    # Folds are always pooled: one fold's slope is biased, and infinite under perfect separation.
    "calibration_slope": _calibration(
        "Calibration slope",
        "below 1 where probabilities are too extreme, and above where too timid",
        calibration.slope,
        1,
        requires=replace(ENOUGH_CASES, rows=math.inf),
        citation="Cox, 1958",
    ),
    "calibration_intercept": _calibration(
        "Calibration intercept",
        "below 0 where probabilities are too high, and above where too low",
        calibration.intercept,
        0,
        citation="Cox, 1958",
    ),
    "observed_expected": _calibration(
        "Observed over expected",
        "the number of {rows} over the number that the probabilities expect",
        calibration.observed_expected,
        1,
        range=(0, math.inf),
        scale="positive",
    ),
}

MULTICLASS: dict[str, Metric] = {
    **_CLASSIFICATION,
    **{name: _CLASSIFICATION[f"{name}_macro"] for name in _PER_CLASS},
    "specificity": averaged(*_SPECIFICITY, counts.specificity, "macro"),
    "roc_auc": over_classes(_auc("ROC AUC", calibrated=False), "macro"),
    **_AUCS,
    "average_precision": over_classes(
        _average_precision(ranking.present_classes, counts.balanced_rows), "macro"
    ),
    "brier_score": replace(_BRIER, range=(0, 2)),
    "top_k_accuracy": share(
        "Top-2 accuracy",
        "how often the true class is among the two likeliest",
        ranking.top_k_accuracy,
        counts.all_rows,
        needs="scores",
        requires=ANY_ROWS,
    ),
}

# Metrics that are means over rows have no `requires`: a fold of any size estimates them.
REGRESSION = {
    "mean_squared_error": loss(
        "MSE",
        "the mean squared error, where large errors count most",
        losses.mean(losses.squared),
        best_at_centre=True,
    ),
    "mean_absolute_error": loss(
        "MAE",
        "the size of the average error, in the target's units",
        losses.mean(losses.absolute),
        best_at_centre=True,
    ),
    "mean_absolute_percentage_error": loss(
        "MAPE",
        "the average error as a share of the true value, where 0.1 is 10%",
        losses.mean(losses.relative),
    ),
    "mean_squared_log_error": loss(
        "MSLE",
        "the mean squared error on a log scale, which weighs ratios, not units",
        losses.mean(losses.squared_log),
    ),
    "mean_poisson_deviance": loss(
        "Poisson deviance",
        "an error for counts, which is 0 if perfect",
        losses.mean(losses.poisson),
        best_at_centre=True,
    ),
    "mean_gamma_deviance": loss(
        "Gamma deviance",
        "an error relative to the size of each amount",
        losses.mean(losses.gamma),
        best_at_centre=True,
    ),
    "root_mean_squared_error": loss(
        "RMSE",
        "the size of a typical error, in the target's units, where large errors count most",
        losses.root_mean(losses.squared),
        best_at_centre=True,
        requires=_ENOUGH_ROWS,
    ),
    "root_mean_squared_log_error": loss(
        "RMSLE",
        "the size of a typical error on a log scale, which weighs ratios, not units",
        losses.root_mean(losses.squared_log),
        requires=_ENOUGH_ROWS,
    ),
    "median_absolute_error": loss(
        "Median absolute error",
        "the error that half the rows stay under",
        losses.summary(losses.absolute, median),
        requires=_ENOUGH_ROWS,
    ),
    "max_error": loss(
        "Largest error",
        "the worst error on any test row",
        losses.summary(losses.absolute, losses.largest),
        kind="extreme",
        requires=_ENOUGH_ROWS,
    ),
    **{
        name: _explained(title, meaning, formula, requires=_SPREAD, best_at_centre=True)
        for name, title, meaning, formula in (
            (
                "r2",
                "R²",
                "the share of a constant guess's squared error that a model removes",
                losses.r2,
            ),
            (
                "explained_variance",
                "Explained variance",
                "the share of the target's variance that a model accounts for, ignoring a "
                "constant bias",
                losses.explained_variance,
            ),
            ("d2_absolute_error_score", "D² (absolute error)", _ERROR_REMOVED, losses.d2_absolute),
        )
    },
    "mase": loss(
        "MASE",
        "the average error, as a multiple of how much the series changed over one period "
        "in its training rows",
        losses.mase,
        requires=Requirements(scales=True),
        citation="Hyndman and Koehler, 2006",
    ),
    "wape": loss(
        "WAPE",
        "the sum of the errors as a share of the sum of the true values, where 0.1 is 10%",
        losses.wape,
        best_at_centre=True,
        requires=_ENOUGH_ROWS,
    ),
    "bias": Metric(
        title="Bias",
        meaning="the mean of predicted minus actual, so above 0 where predictions run high",
        formula=losses.mean(losses.signed),
        higher_is_better=False,
        ideal=0,
        best_at_centre=True,
    ),
}

ALIASES = {
    "mae": "mean_absolute_error",
    "mse": "mean_squared_error",
    "rmse": "root_mean_squared_error",
    "mape": "mean_absolute_percentage_error",
    "mcc": "matthews_corrcoef",
    "brier": "brier_score",
}


def canonical(name: str) -> str:
    """A metric's name without scikit-learn's `neg_` prefix. Scores here are never negated."""
    return name.removeprefix("neg_")


def known_names() -> list[str]:
    return sorted({*BINARY, *MULTICLASS, *REGRESSION, *QUANTILE_METRICS, *ALIASES})
