"""The built-in metrics, in a table for each kind of target."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from evalreport.metrics import calibration, counts, losses, operating, ranking
from evalreport.metrics.metric import FEW_CASES, SMALL_FOLD, Formula, Metric, Size
from evalreport.stats.weights import median


def share(title: str, formula: Formula, size: Size, **more: Any) -> Metric:
    more = {"depends_on_classes": True} | more
    return Metric(title=title, formula=formula, range=(0, 1), scale="share", size=size, **more)


def loss(title: str, formula: Formula, **more: Any) -> Metric:
    more = {"higher_is_better": False, "range": (0, math.inf), **more}
    return Metric(title=title, formula=formula, scale="positive", **more)


def _explained(title: str, formula: Formula, **more: Any) -> Metric:
    return Metric(title=title, formula=formula, range=(-math.inf, 1), **more)


def _agreement(title: str, formula: Formula, **more: Any) -> Metric:
    return Metric(
        title=title,
        formula=formula,
        range=(-1, 1),
        depends_on_classes=True,
        size=counts.balanced_rows,
        **more,
    )


def _averaged(title: str, per_class: counts.PerClass, average: counts.Average) -> Metric:
    if average in ("macro", "weighted"):
        title = f"{title} ({average})"
    return share(title, counts.averaged(per_class, average), counts.size_of(per_class, average))


def _auc(
    title: str,
    judged: ranking.Judged = ranking.present_classes,
    *,
    calibrated: bool = True,
    **how: bool,
) -> Metric:
    return share(
        title,
        ranking.auc(judged, calibrated=calibrated, **how),
        counts.all_rows if how.get("weighted") else counts.balanced_rows,
        needs="probabilities" if calibrated else "scores",
        kind="auc",
    )


_ACCURACY = share(
    "Accuracy", counts.accuracy, counts.all_rows, kind="accuracy", depends_on_classes=False
)
_PER_CLASS: dict[str, tuple[str, counts.PerClass]] = {
    "precision": ("Precision", counts.precision),
    "recall": ("Recall", counts.recall),
    "f1": ("F1", counts.f1),
    "jaccard": ("Jaccard index", counts.jaccard),
}
_AVERAGES: tuple[counts.Average, ...] = ("macro", "weighted")
_BRIER = loss("Brier score", losses.mean(losses.brier), needs="probabilities", range=(0, 1))
_AUCS = {
    "roc_auc_ovr": _auc("ROC AUC (one against the rest)"),
    "roc_auc_ovo": _auc("ROC AUC (pairwise)", pairwise=True),
    "roc_auc_ovr_weighted": _auc("ROC AUC (one against the rest, weighted)", weighted=True),
    "roc_auc_ovo_weighted": _auc("ROC AUC (pairwise, weighted)", pairwise=True, weighted=True),
}

_CLASSIFICATION: dict[str, Metric] = {
    "accuracy": _ACCURACY,
    "balanced_accuracy": share(
        "Balanced accuracy", counts.from_counts(counts.balanced_accuracy), counts.balanced_rows
    ),
    **{
        f"{name}_{average}": _averaged(title, per_class, average)
        for name, (title, per_class) in _PER_CLASS.items()
        for average in _AVERAGES
    },
    # With one answer to a row, these micro averages are all the accuracy.
    **{
        f"{name}_micro": replace(_ACCURACY, title=f"{_PER_CLASS[name][0]} (micro)")
        for name in ("precision", "recall", "f1")
    },
    "jaccard_micro": share(
        "Jaccard index (micro)", counts.micro_jaccard, counts.all_rows, depends_on_classes=False
    ),
    "matthews_corrcoef": _agreement("MCC", counts.from_counts(counts.matthews)),
    "kappa": _agreement("Cohen's kappa", counts.from_counts(counts.kappa)),
    "log_loss": loss("Log loss", losses.mean(losses.log_loss), needs="probabilities"),
    "d2_log_loss_score": _explained(
        "D² (log loss)", losses.d2_log_loss, needs="probabilities", depends_on_classes=True
    ),
    "d2_brier_score": _explained(
        "D² (Brier)", losses.d2_brier, needs="probabilities", depends_on_classes=True
    ),
}

BINARY: dict[str, Metric] = {
    **_CLASSIFICATION,
    **{name: _averaged(title, each, "positive") for name, (title, each) in _PER_CLASS.items()},
    "specificity": _averaged("Specificity", counts.recall, "negative"),
    "roc_auc": _auc("ROC AUC", ranking.positive_class, calibrated=False),
    # Two classes have one curve, so there is nothing to average.
    **{name: _auc(auc.title, ranking.positive_class) for name, auc in _AUCS.items()},
    "average_precision": share(
        "Average precision",
        partial(ranking.average_precision, ranking.positive_class),
        counts.positive_rows,
        needs="scores",
    ),
    "brier_score": _BRIER,
    "positive_likelihood_ratio": loss(
        "Positive likelihood ratio",
        counts.from_counts(counts.positive_likelihood_ratio),
        higher_is_better=True,
        depends_on_classes=True,
    ),
    "negative_likelihood_ratio": loss(
        "Negative likelihood ratio",
        counts.from_counts(counts.negative_likelihood_ratio),
        depends_on_classes=True,
    ),
}

MULTICLASS: dict[str, Metric] = {
    **_CLASSIFICATION,
    **{name: _CLASSIFICATION[f"{name}_macro"] for name in _PER_CLASS},
    "specificity": _averaged("Specificity", counts.specificity, "macro"),
    "roc_auc": _auc("ROC AUC (macro)", calibrated=False),
    **_AUCS,
    "average_precision": share(
        "Average precision (macro)",
        partial(ranking.average_precision, ranking.present_classes),
        counts.balanced_rows,
        needs="scores",
    ),
    "brier_score": replace(_BRIER, range=(0, 2)),
    "top_k_accuracy": share(
        "Top-2 accuracy",
        ranking.top_two_accuracy,
        counts.all_rows,
        needs="scores",
        depends_on_classes=False,
    ),
}

# Means over rows, which a fold of any size estimates.
_MEAN_ERRORS = {
    "mean_squared_error": loss("MSE", losses.mean(losses.squared), best_at_centre=True),
    "mean_absolute_error": loss("MAE", losses.mean(losses.absolute), best_at_centre=True),
    "mean_absolute_percentage_error": loss("MAPE", losses.mean(losses.relative)),
    "mean_squared_log_error": loss("MSLE", losses.mean(losses.squared_log)),
    "mean_poisson_deviance": loss(
        "Poisson deviance", losses.mean(losses.poisson), best_at_centre=True
    ),
    "mean_gamma_deviance": loss("Gamma deviance", losses.mean(losses.gamma), best_at_centre=True),
}
_OTHER_ERRORS = {
    "root_mean_squared_error": loss("RMSE", losses.root_mean(losses.squared), best_at_centre=True),
    "root_mean_squared_log_error": loss("RMSLE", losses.root_mean(losses.squared_log)),
    "median_absolute_error": loss("Median absolute error", losses.summary(losses.absolute, median)),
    "max_error": loss(
        "Largest error", losses.summary(losses.absolute, losses.largest), kind="extreme"
    ),
    **{
        name: _explained(title, formula, depends_on_spread=True, best_at_centre=True)
        for name, title, formula in (
            ("r2", "R²", losses.r2),
            ("explained_variance", "Explained variance", losses.explained_variance),
            ("d2_absolute_error_score", "D² (absolute error)", losses.d2_absolute),
        )
    },
}
REGRESSION = {
    name: replace(metric, heavy_tailed=True, fewest_rows=1 if name in _MEAN_ERRORS else SMALL_FOLD)
    for name, metric in (_MEAN_ERRORS | _OTHER_ERRORS).items()
}

ALIASES = {
    "mae": "mean_absolute_error",
    "mse": "mean_squared_error",
    "rmse": "root_mean_squared_error",
    "mape": "mean_absolute_percentage_error",
    "mcc": "matthews_corrcoef",
    "brier": "brier_score",
}


# A study may not give these names to metrics of its own. Any other built-in yields to the study's.
RESERVED = frozenset({*BINARY, *MULTICLASS, *REGRESSION, *ALIASES})

_ORDINAL = {
    "kappa_linear": _agreement("Linear kappa", counts.weighted_kappa(1), needs_order=True),
    "kappa_quadratic": _agreement("Quadratic kappa", counts.weighted_kappa(2), needs_order=True),
}


def _calibration(title: str, formula: Formula, ideal: float, **more: Any) -> Metric:
    more = {"depends_on_classes": True, "fewest_cases": FEW_CASES, **more}
    return Metric(
        title=title,
        formula=formula,
        needs="probabilities",
        higher_is_better=False,
        ideal=ideal,
        **more,
    )


BINARY |= {
    **_ORDINAL,
    "npv": _averaged("NPV", counts.precision, "negative"),
    "ks": share(
        "KS",
        operating.swept(operating.ks),
        counts.balanced_rows,
        needs="scores",
        fewest_cases=FEW_CASES,
    ),
    "gini": _agreement("Gini", ranking.gini, needs="scores", kind="auc"),
    # A fold's own slope is biased, and infinite where the fold happens to have no mistake.
    "calibration_slope": _calibration(
        "Calibration slope", calibration.slope, 1, fewest_rows=math.inf
    ),
    "calibration_intercept": _calibration("Calibration intercept", calibration.intercept, 0),
    "observed_expected": _calibration(
        "Observed over expected",
        calibration.observed_expected,
        1,
        range=(0, math.inf),
        scale="positive",
    ),
}
MULTICLASS |= _ORDINAL
REGRESSION |= {
    "mase": loss("MASE", losses.mase, heavy_tailed=True, scaled=True),
    "wape": loss(
        "WAPE", losses.wape, heavy_tailed=True, best_at_centre=True, fewest_rows=SMALL_FOLD
    ),
    "bias": Metric(
        title="Bias",
        formula=losses.mean(losses.signed),
        higher_is_better=False,
        ideal=0,
        heavy_tailed=True,
        best_at_centre=True,
    ),
}


def canonical(name: str) -> str:
    """Scores keep their natural sign, so scikit-learn's `neg_` says nothing."""
    return name.removeprefix("neg_")


def known_names() -> list[str]:
    return sorted({*BINARY, *MULTICLASS, *REGRESSION, *ALIASES})
